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
    keeps_moving = sum(figure in past.moved for past in history) > LASTING
    kept: list[Summary] = []
    files_left = len(history)
    for has_moved, files in groupby(history, key=lambda past: figure in past.moved):
        streak = list(files)
        is_lasting = has_moved and len(streak) >= LASTING
        if is_lasting and files_left >= _SETTLED:
            kept = []
        if is_lasting or keeps_moving or not has_moved:
            kept += streak
        files_left -= len(streak)
    return kept
