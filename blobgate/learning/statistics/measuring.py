"""The figures of a column whose kind is known: its counts, its range, its centre and its spread."""

import math
import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from blobgate.learning.statistics.names import role_of
from blobgate.learning.statistics.summary import MOST_CATEGORIES, NEAR, ColumnStats
from blobgate.reading import View
from blobgate.reading.arrays import Mask, matching

# The fourth power of a larger number may not be a float.
_LARGEST_NUMBER = 1e60
# A few ids below this, as of a vendor or a tariff, are an enumeration.
_SMALL_ID = 100
# A year or a long number, an address, long text, several lines, or a token.
_NO_CATEGORY = re.compile(r"\d{4}|@|://|.{41}|(\S+\s+){5}|\n|^(?=.*\d.*\d)[A-Za-z0-9+/=]{12,}$")
_NUMBERED_KEY = re.compile(r"(?P<prefix>.*?)(?P<number>\d{1,18})")
# From this many values on, the range leaves out one in so many at each end, and at least so many.
_VALUES_TO_TRIM = 20
_TRIMMED_ONE_IN = 250
_FEWEST_TRIMMED = 2
# However large a file, its mix shifts by about this share, and a median on the edge of a step then jumps.
_MIX_SHIFT = 0.06
_LOWEST_NEAR_QUANTILE = 0.05
# From this many values on, the mean and the spread are taken with this share at each end drawn in.
_VALUES_TO_DRAW_IN = 10
_DRAWN_IN_SHARE = 0.03


class _Tally(NamedTuple):
    """Different values, and how many rows have each."""

    values: Any
    counts: NDArray[np.int64]


def with_value_figures(stats: ColumnStats, name: str, view: View) -> ColumnStats:
    """Add the figures of numbers. Booleans and real dates are counted the same way, but not measured."""
    values = view.rows().to_numpy()
    if not _can_be_measured(values):
        return ColumnStats("other", stats.filled)
    rising = bool((values[1:] >= values[:-1]).all())
    ordered = values if rising else np.sort(values)
    edges = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
    counts = np.diff(edges)
    # NumPy's letters for integers and for times.
    whole = values.dtype.kind in "iM"
    stats = replace(stats, whole=whole, rising=rising, distinct=len(counts), top=int(counts.max()))
    if stats.kind == "date":
        return stats
    if stats.distinct <= MOST_CATEGORIES:
        stats.counts = _number_categories(name, _Tally(ordered[edges[:-1]], counts))
    if stats.kind == "number":
        stats = _measured(stats, ordered.astype(float, copy=False))
        stats.span = stats.most - stats.least + 1
    return stats


def _can_be_measured(values: NDArray[Any]) -> bool:
    if values.dtype.kind == "f":
        return bool(np.abs(values).max() < _LARGEST_NUMBER)
    return bool(values.dtype != object)


def _number_categories(name: str, tally: _Tally) -> dict[str, int] | None:
    values = tally.values.tolist()
    role = role_of(name)
    are_small_ids = role == "identifier" and values[-1] < _SMALL_ID
    if role not in (None, "code") and not are_small_ids:
        return None
    spelled = [str(value).lower().removesuffix(".0") for value in values]
    return dict(zip(spelled, tally.counts.tolist(), strict=True))


def with_text_figures(stats: ColumnStats, name: str, view: View, usable: Mask) -> ColumnStats:
    """Add the figures of the `usable` entries of text. Written dates are counted the same way, but not measured."""
    cells = view.values if usable.all() else view.values.filter(usable)
    if view.codes is None:
        rows_of_cell = np.ones(len(cells), np.int64)
        rising = pc.all(pc.greater(cells[1:], cells[:-1])).as_py() is True
    else:
        rows_of_cell = np.bincount(view.codes, minlength=len(usable))[usable]
        rising = False
    tally = _Tally(cells, rows_of_cell) if rising else _tally_text(cells, rows_of_cell)
    stats = replace(stats, rising=rising, distinct=int(np.count_nonzero(tally.counts)), top=int(tally.counts.max()))
    if stats.kind == "date":
        return stats
    if stats.kind == "text" or stats.whole:
        stats.counts = _text_categories(name, tally)
    if stats.top == 1 and (stats.shapes or stats.kind == "digits"):
        stats.span = _span_of_keys(cells)
    stats.upper = int(rows_of_cell[matching(cells, "[A-Z]")].sum())
    stats.lower = int(rows_of_cell[matching(cells, "[a-z]")].sum())
    lengths = np.repeat(pc.utf8_length(cells).to_numpy(), rows_of_cell)
    return _measured(stats, np.sort(lengths).astype(float))


def _tally_text(cells: pa.ChunkedArray, rows_of_cell: NDArray[np.int64]) -> _Tally:
    # Trimming can make two entries of a view the same.
    coded = pc.dictionary_encode(cells.cast(pa.large_string())).combine_chunks()
    return _Tally(coded.dictionary, np.bincount(coded.indices.to_numpy(), rows_of_cell).astype(np.int64))


def _text_categories(name: str, tally: _Tally) -> dict[str, int] | None:
    if len(tally.counts) > MOST_CATEGORIES or role_of(name) not in (None, "code"):
        return None
    values = tally.values.to_pylist()
    if any(map(_NO_CATEGORY.search, values)):
        return None
    return {value: count for value, count in zip(values, tally.counts.tolist(), strict=True) if count}


def _span_of_keys(cells: pa.ChunkedArray) -> int:
    """How many keys fit from the first to the last, as from A017 to A120. It is 0 where they are not alike."""
    ends = pc.min_max(cells).as_py()
    first = _NUMBERED_KEY.fullmatch(ends["min"])
    last = _NUMBERED_KEY.fullmatch(ends["max"])
    if not first or not last:
        return 0
    if first["prefix"] != last["prefix"] or len(first["number"]) != len(last["number"]):
        return 0
    return int(last["number"]) - int(first["number"]) + 1


def _measured(stats: ColumnStats, ordered: NDArray[np.float64]) -> ColumnStats:
    return _with_moments(_with_quantiles(stats, ordered), ordered)


def _with_quantiles(stats: ColumnStats, ordered: NDArray[np.float64]) -> ColumnStats:
    size = len(ordered)
    trimmed = 0
    if size >= _VALUES_TO_TRIM:
        trimmed = max(_FEWEST_TRIMMED, size // _TRIMMED_ONE_IN)
    # The share of the values that fall below the true median has a standard error of 0.5 / sqrt(size).
    chance = math.hypot(NEAR * 0.5 / math.sqrt(size), _MIX_SHIFT)
    near = int(size * max(_LOWEST_NEAR_QUANTILE, 0.5 - chance))
    return replace(
        stats,
        least=float(ordered[0]),
        most=float(ordered[-1]),
        low=float(ordered[trimmed]),
        high=float(ordered[-1 - trimmed]),
        median=float(ordered[size // 2] + ordered[(size - 1) // 2]) / 2,
        near=(float(ordered[near]), float(ordered[-1 - near])),
    )


def _with_moments(stats: ColumnStats, ordered: NDArray[np.float64]) -> ColumnStats:
    """One scratch array serves every step, as a column can be large."""
    size = len(ordered)
    plain_mean = float(ordered.sum() / size)
    scratch = ordered - plain_mean
    plain_spread = math.sqrt(float(np.square(scratch, out=scratch).sum()) / max(1, size - 1))

    # Counted among the other values, or a column that is nearly all zeros would be left with nothing else.
    others = size - stats.top
    far = math.ceil(_DRAWN_IN_SHARE * others) if others >= _VALUES_TO_DRAW_IN else 0
    lowest = ordered[far]
    highest = ordered[-1 - far]
    drawn_in = ordered.clip(lowest, highest, out=scratch)
    stats = replace(stats, plain_mean=plain_mean, plain_spread=plain_spread, mean=float(drawn_in.sum() / size))
    if lowest < highest:
        drawn_in -= stats.mean
        squares = np.square(drawn_in, out=scratch)
        variance = float(squares.sum() / size)
        stats.spread = math.sqrt(variance)
        if variance:
            stats.kurtosis = float(np.square(squares / variance).sum() / size)
    return stats
