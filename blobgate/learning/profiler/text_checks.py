"""The checks of text that keeps to no set of values: its pattern, or else its length and letter case."""

import math
from collections.abc import Iterator

from blobgate.learning.profiler.bounds import allowing, extent, percentages, round_up
from blobgate.learning.profiler.evidence import CELLS_FOR_BOUNDS, PROOF, Evidence
from blobgate.learning.statistics.bands import Share, share_band
from blobgate.learning.statistics.shapes import EMAIL
from blobgate.learning.statistics.traits import common_shapes
from blobgate.result import Severity
from blobgate.rules import Check

# Text may be this many times as long as in the samples, and this many characters more.
_LONGER = 1.5
_SPARE_CHARACTERS = 4
# Text of at least this length may be half as long. Shorter text gets no lower bound.
_LENGTH_FOR_A_MINIMUM = 4
_LETTERS_FLOOR = 0.25
# A kind of letter is demanded where the first share of cells usually has it, and the band starts at the second.
_USUAL_TO_DEMAND = 0.4
_LEAST_TO_DEMAND = 0.1
# Otherwise it is limited, unless more than this share of cells may have it.
_MOST_TO_LIMIT = 0.9


def text_checks(column: Evidence) -> Iterator[Check]:
    if column.total_cells < CELLS_FOR_BOUNDS:
        return
    shapes = common_shapes(column.files)
    if not shapes:
        yield _lengths(column)
        yield from _letter_case(column)
        return
    yield _pattern(column, shapes[0])
    # Every other pattern says which letters there may be.
    if shapes[0] == EMAIL:
        yield from _letter_case(column)


def _pattern(column: Evidence, shape: str) -> Check:
    # A few codes that keep coming back are little proof of what the next one will look like.
    is_varied = max(stats.distinct for stats in column.files) >= PROOF
    # A larger amount has a thousands mark, and a refund has a minus sign.
    severity: Severity = "critical" if is_varied and not column.has_amounts else "warning"
    return column.check("column_values_to_match_regex", "all had this shape", severity, regex=shape)


def _lengths(column: Evidence) -> Check:
    shortest = min(stats.low for stats in column.files)
    longest = max(stats.high for stats in column.files)
    bounds = {}
    if shortest >= _LENGTH_FOR_A_MINIMUM:
        bounds["min_value"] = int(shortest / 2)
    bounds["max_value"] = math.ceil(round_up(longest * (_LONGER + 1 / len(column.files)) + _SPARE_CHARACTERS))
    seen = f"all but a few had {extent([shortest, longest])} characters"
    return column.check("column_value_lengths_to_be_between", seen, **bounds, **column.allowing_outliers())


def _letter_case(column: Evidence) -> Iterator[Check]:
    files = column.files
    if any(stats.upper or stats.lower for stats in files):
        yield from _letters(column, "[A-Z]", "a capital", [Share(stats.upper, stats.filled) for stats in files])
        yield from _letters(column, "[a-z]", "a small letter", [Share(stats.lower, stats.filled) for stats in files])


def _letters(column: Evidence, regex: str, letter: str, shares: list[Share]) -> Iterator[Check]:
    found = share_band(shares, column.planned_cells, _LETTERS_FLOOR, follow=False)
    seen = f"{percentages(shares)} of a file's values had {letter}"
    if found.low >= _LEAST_TO_DEMAND and found.usual >= _USUAL_TO_DEMAND:
        yield column.check("column_values_to_match_regex", seen, regex=regex, **allowing(1 - found.low))
    elif found.high <= _MOST_TO_LIMIT:
        yield column.check("column_values_to_not_match_regex", seen, regex=regex, **allowing(found.high))
