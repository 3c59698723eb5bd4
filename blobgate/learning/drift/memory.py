"""Which of a feed's past files count as normal.

A file that only warns is accepted, and so is in the history. It must not make the same fault look normal the
next time, yet a change that lasts must.
"""

from collections.abc import Sequence
from itertools import groupby

from blobgate.learning.statistics.summary import Summary

# A change is taken as lasting once this many files in a row have it, or one more than that with gaps.
LASTING = 3
# After this many files since a lasting change, those before it are forgotten.
_SETTLED = 8


def normal(history: Sequence[Summary], figure: str) -> list[Summary]:
    """The files, oldest first, that say what to expect of this figure."""
    moved = [figure in past.moved for past in history]
    if not any(moved):
        return list(history)
    recurring, kept, at = sum(moved) > LASTING, list[Summary](), 0
    for odd, run in groupby(moved):
        length = len(list(run))
        lasting = odd and length >= LASTING
        if lasting and len(history) - at >= _SETTLED:
            kept = []
        if lasting or recurring or not odd:
            kept += history[at : at + length]
        at += length
    return kept
