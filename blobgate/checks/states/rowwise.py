"""Which rows break a row-wise expectation. GX's own condition decides, on as few cells as can tell."""

from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from blobgate.checks.compile import Compiled
from blobgate.checks.gx.metrics import table_metrics
from blobgate.checks.seeing import Seen
from blobgate.checks.states.rows import FailingRows, Found
from blobgate.reading.arrays import NO_ROWS, Mask, Rows

# The values of `ignore_row_if`, by what they leave out.
_IF_ALL_MISSING = ("both_values_are_missing", "all_values_are_missing")
_IF_ANY_MISSING = ("either_value_is_missing", "any_value_is_missing")
# A sum of floats that is off by no more than this share of its terms may be right in decimal.
_NEAR_MISS = 1e-12


class Judged(NamedTuple):
    """The failing `rows` of a part, among the `counted` ones that the check is about."""

    rows: Rows
    counted: int


@dataclass
class RowState:
    """The rows that `judge` finds in each part."""

    judge: Callable[[Seen], Judged]
    failing: FailingRows = field(default_factory=FailingRows)
    counted: int = 0

    def scan(self, seen: Seen) -> tuple[int, Found | None]:
        judged = self.judge(seen)
        return judged.counted, seen.found(judged.rows)

    def merge(self, scanned: tuple[int, Found | None], offset: int) -> None:
        counted, found = scanned
        self.counted += counted
        self.failing.add(found, offset)


def holds(compiled: Compiled, data: pd.Series | pd.DataFrame, known: dict[str, Any] | None = None) -> Mask:
    """GX's condition. `known` has metrics of the whole file that it depends on."""
    assert compiled.row_metric
    if not len(data):
        return np.empty(0, bool)
    return np.asarray(compiled.row_metric.on_columns(lambda: data, table_metrics() | (known or {})), bool)


def empty_cells(seen: Seen) -> Judged:
    view = seen.views[0]
    return Judged(NO_ROWS if view.complete else view.rows_of(~view.usable), view.filled)


def filled_cells(seen: Seen) -> Judged:
    view = seen.views[0]
    return Judged(view.rows_of(view.usable), view.filled)


def misfit_cells(seen: Seen) -> Judged:
    view = seen.views[0]
    return Judged(view.rows_of(view.bad), view.filled)


def each_cell(seen: Seen) -> Judged:
    """For a condition that a cell's own value decides, so that each different value is judged once."""
    return _on_entries(seen.compiled, seen)


def located_cells(seen: Seen) -> Judged:
    locator = seen.compiled.locator
    return _on_entries(locator, seen) if locator else Judged(NO_ROWS, 0)


def _on_entries(compiled: Compiled, seen: Seen) -> Judged:
    view = seen.views[0]
    if compiled.json_first:
        holding = holds(compiled.json_first, view.entries).copy()
        holding[holding] = holds(compiled, view.entries[holding])
    else:
        holding = holds(compiled, view.entries)
    return Judged(view.rows_of_usable(~holding), view.filled)


def against_statistics(known: dict[str, Any], seen: Seen) -> Judged:
    view = seen.views[0]
    return Judged(view.rows_of_usable(~holds(seen.compiled, view.entries.astype(float), known)), view.filled)


def each_row(seen: Seen) -> Judged:
    return _on_counted_rows(seen, holds)


def each_distinct_row(seen: Seen) -> Judged:
    """For a condition that GX takes row by row in Python, so that equal rows are worth finding first."""

    def on_distinct(compiled: Compiled, frame: pd.DataFrame) -> Mask:
        groups = frame.groupby(list(frame.columns), dropna=False, sort=False).ngroup().to_numpy()
        distinct = frame.iloc[np.unique(groups, return_index=True)[1]]
        holding: Mask = holds(compiled, distinct.astype(object))[groups]
        return holding

    return _on_counted_rows(seen, on_distinct)


def each_row_sum(seen: Seen) -> Judged:
    return _on_counted_rows(seen, _exact_sums)


def _on_counted_rows(seen: Seen, judge: Callable[[Compiled, pd.DataFrame], Mask]) -> Judged:
    counted = counted_rows(seen)
    if counted is None:
        return Judged(np.flatnonzero(~judge(seen.compiled, seen.frame())), seen.size)
    rows = np.flatnonzero(counted)
    if not len(rows):
        return Judged(NO_ROWS, 0)
    return Judged(rows[~judge(seen.compiled, seen.frame(rows))], len(rows))


def counted_rows(seen: Seen) -> Mask | None:
    """The rows that a check on several columns is about, by its `ignore_row_if`. None stands for all.

    A row with a cell that did not convert has a problem of its own.
    """
    if all(view.complete for view in seen.views):
        return None
    filled = np.array([view.by_row(view.usable) for view in seen.views])
    ignore = getattr(seen.compiled.expectation, "ignore_row_if", _IF_ANY_MISSING[0])
    counted: Mask = np.ones(seen.size, bool)
    if ignore in _IF_ALL_MISSING:
        counted &= filled.any(axis=0)
    elif ignore in _IF_ANY_MISSING:
        counted &= filled.all(axis=0)
    for view in seen.views:
        if view.bad is not None:
            counted &= ~view.by_row(view.bad)
    return counted


def _exact_sums(compiled: Compiled, frame: pd.DataFrame) -> Mask:
    """In binary, 0.1 + 0.2 is not 0.3, and large integers wrap around. Near misses are added up in decimal."""
    total = compiled.expectation.sum_total
    floats = frame.astype(float)
    scale = floats.abs().sum(axis=1).to_numpy()
    near = np.abs(floats.sum(axis=1, skipna=False).to_numpy() - total) <= _NEAR_MISS * scale
    holding: Mask = holds(compiled, frame) & near
    for row in np.flatnonzero(near & ~holding & np.isfinite(scale)):
        terms = (Decimal(str(frame.iat[row, place])) for place in range(frame.shape[1]))
        holding[row] = sum(terms) == Decimal(str(total))
    return holding
