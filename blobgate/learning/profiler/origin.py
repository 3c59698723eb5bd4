"""Which checks of a suite are the profiler's, and what is left of a suite when it is learned anew."""

import hashlib
import json
from dataclasses import replace
from typing import NamedTuple

from blobgate.learning.define import merge
from blobgate.privacy.checks import LEARNED, PRIVATE, is_profiler_note, tells_of_cells
from blobgate.rules import Check, Suite

# Enough hex digits that an edit does not keep a check's fingerprint by chance.
_FINGERPRINT_LENGTH = 12


class Relearned(NamedTuple):
    """A suite that was learned anew, and what became of the earlier one's checks.

    `kept` are the operator's. `maybe_edited` are gone, and bore no fingerprint that could show an edit.
    `new_columns` had no check before, perhaps because they were left out on purpose.
    """

    suite: Suite
    kept: list[Check]
    maybe_edited: list[Check]
    new_columns: list[str]


def marked(check: Check) -> Check:
    """The check with the profiler's fingerprint, and marked private if it tells of the samples' cells."""
    meta: dict[str, object] = {LEARNED: _fingerprint(check)}
    if tells_of_cells(check.to_dict()):
        meta[PRIVATE] = True
    return replace(check, meta=meta)


def relearn(earlier: Suite, learned: Suite) -> Relearned:
    """The learned suite, with all that the operator wrote, edited or adopted in the earlier one."""
    kept = [check for check in earlier.checks if not _is_the_profilers(check)]
    # A check on some of the rows cannot stand in for one on all of them.
    conditional = [check for check in kept if check.kwargs.get("row_condition")]
    merged = merge(learned, [check for check in kept if check not in conditional])
    suite = replace(
        merged,
        checks=(*merged.checks, *conditional),
        parameters=earlier.parameters,
        notes=_notes(earlier, learned),
    )
    maybe_edited = [
        check
        for check in earlier.checks
        if check not in kept and LEARNED not in check.meta and not _is_among(check, learned)
    ]
    known = _checked_columns(earlier)
    new_columns = [name for name in _checked_columns(learned) if name not in known]
    return Relearned(suite, kept, maybe_edited, new_columns)


def _checked_columns(suite: Suite) -> list[str]:
    return list(dict.fromkeys(name for check in suite.checks for name in check.columns))


def _is_the_profilers(check: Check) -> bool:
    """Whether the check is as the profiler left it."""
    if LEARNED in check.meta:
        return check == marked(check)
    # Version 0.1.0 left no fingerprint, and wrote neither `meta` nor a description.
    return is_profiler_note(check.notes) and not check.meta and not check.description


def _is_among(check: Check, suite: Suite) -> bool:
    return any(
        (other.type, other.kwargs, other.severity) == (check.type, check.kwargs, check.severity)
        for other in suite.checks
    )


def _notes(earlier: Suite, learned: Suite) -> str | None:
    if earlier.notes and not is_profiler_note(earlier.notes):
        return earlier.notes
    return learned.notes


def _fingerprint(check: Check) -> str:
    content = json.dumps(replace(check, meta={}).to_dict(), sort_keys=True, default=str)
    return hashlib.sha256(content.encode()).hexdigest()[:_FINGERPRINT_LENGTH]
