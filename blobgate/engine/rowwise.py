"""Which rows break a row-wise expectation. GX's own condition decides, on as few cells as can tell."""

from decimal import Decimal
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from blobgate.engine.checks import Compiled
from blobgate.engine.data import markers
from blobgate.engine.gx import engine_of
from blobgate.engine.repeats import possible_repeats
from blobgate.reading import View
from blobgate.reading.arrays import Mask, Rows, in_parallel

# For all other conditions on one column, a cell's own value decides.
_NEED_OTHER_ROWS = ("increasing", "decreasing", "z_scores", "outliers")
# GX takes these row by row in Python, so equal rows are worth finding first.
_SLOW_FOR_A_ROW = ("column_pair_values_to_be_in_set", "select_column_values_to_be_unique_within_record")
_SLICE_BYTES = 6 << 20
NO_ROWS: Rows = np.empty(0, np.intp)


class Broken(NamedTuple):
    """`counted` is the number of rows that the check was about."""

    rows: Rows
    counted: int


def unread() -> dict[str, Any]:
    """The metrics on the table that every provider depends on, and that none of those on a column reads."""
    return {"table.columns": None, "table.column_types": None, "table.row_count": None}


def _holds(compiled: Compiled, data: Any) -> Mask:
    assert compiled.row_metric
    if not len(data):
        return np.empty(0, bool)
    return np.asarray(compiled.row_metric.on_columns(lambda: data, unread()), bool)


def as_floats(series: pd.Series) -> pd.Series:
    """For statistics, which pandas cannot take of integers beyond 64 bits."""
    return series.astype(float) if series.dtype == object else series


def in_one_column(compiled: Compiled, view: View) -> Broken:
    kind = compiled.check.kind
    if compiled.sees == ["presence"]:
        wanted = kind == "column_values_to_not_be_null"
        failing = NO_ROWS if wanted and view.complete else np.flatnonzero(view.by_row(view.usable != wanted))
    elif kind == "column_values_to_be_unique":
        suspects = possible_repeats([view], None if view.complete else view.by_row(view.usable))
        failing = suspects[~_holds(compiled, view.at(suspects).rows())] if len(suspects) else NO_ROWS
    elif any(word in kind for word in _NEED_OTHER_ROWS):
        series = view.rows() if "creasing" in kind else as_floats(view.rows())
        failing = np.flatnonzero(view.by_row(view.usable))[~_holds(compiled, series)]
    else:
        failing = rows_of(view, ~_each_entry(compiled, view))
    return Broken(failing, view.filled)


def _each_entry(compiled: Compiled, view: View) -> Mask:
    """Much text goes in slices, which both cores can take and which need little memory each."""
    size = len(view.usable)
    slices = 1 if isinstance(view.values, np.ndarray) else 1 + view.values.nbytes // _SLICE_BYTES
    if slices == 1:
        return _each(compiled, view.entries)
    edges = np.linspace(0, size, slices + 1).astype(int).tolist()
    parts = (View(view.values[start:stop], view.usable[start:stop]) for start, stop in pairwise(edges))
    return np.concatenate(list(in_parallel(lambda part: _each(compiled, part.entries), parts)))


def _each(compiled: Compiled, entries: pd.Series) -> Mask:
    if not compiled.json_first:
        return _holds(compiled, entries)
    holds = _holds(compiled.json_first, entries).copy()
    holds[holds] = _holds(compiled, entries[holds])
    return holds


def rows_of(view: View, flags: Mask) -> Rows:
    """The rows of the flagged entries. There is a flag for each usable entry."""
    if not flags.any():
        return NO_ROWS
    if not view.complete:
        flags, among_usable = np.zeros(len(view.usable), bool), flags
        flags[view.usable] = among_usable
    return np.flatnonzero(view.by_row(flags))


def frame_of(views: list[View], rows: Rows | None = None) -> pd.DataFrame:
    """Its columns are numbered, as a check may name one twice."""
    return pd.DataFrame(
        {n: (view if rows is None else view.at(rows)).padded() for n, view in enumerate(views)}, copy=False
    )


def in_several_columns(compiled: Compiled, views: list[View], size: int) -> Broken:
    counted = _not_ignored(compiled, views, size)
    rows: Rows | None = None if counted is None else np.flatnonzero(counted)
    total = size if rows is None else len(rows)
    kind = compiled.check.kind
    if kind == "compound_columns_to_be_unique":
        rows = possible_repeats(views, counted)
    if rows is not None and not len(rows):
        return Broken(NO_ROWS, total)
    frame = frame_of(views, rows)
    if kind in _SLOW_FOR_A_ROW:
        groups = frame.groupby(list(frame.columns), dropna=False, sort=False).ngroup().to_numpy()
        distinct = frame.iloc[np.unique(groups, return_index=True)[1]]
        holds = _holds(compiled, distinct.astype(object))[groups]
    elif kind == "multicolumn_sum_to_equal":
        holds = _exact_sums(compiled, frame)
    else:
        holds = _holds(compiled, frame)
    failing = np.flatnonzero(~holds)
    return Broken(failing if rows is None else rows[failing], total)


def _not_ignored(compiled: Compiled, views: list[View], size: int) -> Mask | None:
    """By the check's `ignore_row_if`. A row with a cell that did not convert has a problem of its own."""
    if all(view.complete for view in views):
        return None
    names = [str(n) for n in range(len(views))]
    pair = "column_A" in compiled.check.kwargs
    domain: dict[str, Any] = {"column_A": "0", "column_B": "1"} if pair else {"column_list": names}
    engine = engine_of(pd.DataFrame(dict(zip(names, map(markers, views), strict=True)), copy=False))
    counted = np.zeros(size, bool)
    counted[engine.get_domain_records(domain | {"ignore_row_if": compiled.expectation.ignore_row_if}).index] = True
    for view in views:
        if view.bad is not None:
            counted &= ~view.by_row(view.bad)
    return counted


def _exact_sums(compiled: Compiled, frame: pd.DataFrame) -> Mask:
    """In binary, 0.1 + 0.2 is not 0.3, and large integers wrap around. Near misses are added up in decimal."""
    holds, total = _holds(compiled, frame).copy(), compiled.expectation.sum_total
    floats = frame.astype(float)
    scale = floats.abs().sum(axis=1).to_numpy()
    near = np.abs(floats.sum(axis=1, skipna=False).to_numpy() - total) <= 1e-12 * scale
    holds &= near
    for row in np.flatnonzero(near & ~holds & np.isfinite(scale)):
        holds[row] = sum(Decimal(str(frame.iat[row, at])) for at in range(frame.shape[1])) == Decimal(str(total))
    return holds
