"""Whether a column keeps to a few values, and how many others a good file may yet bring."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from blobgate.learning.statistics.summary import MOST_CATEGORIES, ColumnStats

_ROWS_FOR_EACH_VALUE = 10
# What is the same all through fewer files than this may be their own, such as their region.
FILES_FOR_A_CONSTANT = 3
# A set is closed if its rarest value came this often, or else that often and in that share of the rows.
_COMMON_ROWS = 25
_FAIRLY_COMMON_ROWS = 8
_FAIRLY_COMMON_SHARE = 0.02
# Values that were seen at most this often tell how many have not been seen yet.
_RARE_ROWS = 2
# Room above the expected number of rows with unseen values: in rows, and in standard deviations.
_SPARE_ROWS = 1.5
_SPARE_DEVIATIONS = 4
# The next file may have this many times as much of its own as any before it.
_NOVELTY_ROOM = 2
# A set says nothing if it must allow, or expects, a larger share of other values.
_MOST_ALLOWED_UNSEEN = 0.25
_MOST_EXPECTED_UNSEEN = 0.03
# More different numbers than this are a quantity: fractions, whole numbers, and whole numbers that thin out.
_MOST_FRACTIONS = 12
_MOST_WHOLE_NUMBERS = 24
_MOST_THINNING_NUMBERS = 6
_THIN_SHARE = 0.01


class Categories(NamedTuple):
    """`unseen` is the share of a good file's cells that may hold other values."""

    counts: Counter[str]
    unseen: float


def categories(files: Sequence[ColumnStats], size: int) -> Categories | None:
    """The values of a column that keeps to a few, for a file of `size` cells. None where new ones keep coming."""
    by_file = [stats.counts for stats in files if stats.counts is not None]
    if len(by_file) < len(files):
        return None
    counts: Counter[str] = Counter()
    for file_counts in by_file:
        counts.update(file_counts)
    if len(counts) > MOST_CATEGORIES or counts.total() < _ROWS_FOR_EACH_VALUE * len(counts):
        return None
    if len(counts) == 1 and len(files) < FILES_FOR_A_CONSTANT:
        return None
    if files[0].kind == "number" and _is_quantity(files, counts):
        return None
    novelty = _novelty(by_file)
    if not novelty and _are_all_common(counts):
        return Categories(counts, 0)
    return _open_set(counts, novelty, size)


def number_of(value: str) -> float:
    """A key of `ColumnStats.counts` as the number that it spells."""
    if value.lstrip("-").isdigit():
        return int(value)
    return float(value)


def _is_quantity(files: Sequence[ColumnStats], counts: Counter[str]) -> bool:
    """Numbers that thin out towards an end have no last value."""
    thins_out = min(counts.values()) < _THIN_SHARE * counts.total()
    if not all(stats.whole for stats in files):
        return len(counts) > _MOST_FRACTIONS or thins_out
    if len(counts) > _MOST_WHOLE_NUMBERS:
        return True
    span = max(stats.most for stats in files) - min(stats.least for stats in files) + 1
    has_few_gaps = len(counts) > span / 2
    return len(counts) > _MOST_THINNING_NUMBERS and thins_out and has_few_gaps


def _novelty(by_file: list[dict[str, int]]) -> float:
    """The largest share of a file's cells whose values no other file has. The next file will differ as much."""
    if len(by_file) == 1:
        return 0
    files_with = Counter(value for counts in by_file for value in counts)
    shares = []
    for counts in by_file:
        own_rows = sum(rows for value, rows in counts.items() if files_with[value] == 1)
        shares.append(own_rows / sum(counts.values()))
    return max(shares)


def _are_all_common(counts: Counter[str]) -> bool:
    rarest = min(counts.values())
    if rarest >= _COMMON_ROWS:
        return True
    return rarest >= _FAIRLY_COMMON_ROWS and rarest >= _FAIRLY_COMMON_SHARE * counts.total()


def _open_set(counts: Counter[str], novelty: float, size: int) -> Categories | None:
    rare_values = sum(rows <= _RARE_ROWS for rows in counts.values())
    expected_rows = (1 + rare_values) / counts.total() * size
    allowed_rows = _SPARE_ROWS + expected_rows + _SPARE_DEVIATIONS * math.sqrt(expected_rows)
    unseen = max(allowed_rows / size, _NOVELTY_ROOM * novelty)
    if unseen <= _MOST_ALLOWED_UNSEEN and expected_rows <= _MOST_EXPECTED_UNSEEN * size:
        return Categories(counts, unseen)
    return None
