"""Checks on one figure of a column or of the table."""

from collections.abc import Callable
from functools import cache
from typing import Any

import pandas as pd

from blobgate.engine.checks import Compiled
from blobgate.engine.rowwise import as_floats, unread
from blobgate.engine.verdicts import Verdict, on_figures
from blobgate.reading import View
from blobgate.reading.cells import EXACT_FLOATS

# These give the same answer on a column's distinct values as on all its rows.
_ON_DISTINCT = ("distinct_values", "unique_value", "column_min", "column_max")
# pandas adds up in pairs, so these keep the nulls in place to get the very float that plain GX gets.
_SUMS = ("column_mean", "column_sum", "column_stdev")


def of_table(compiled: Compiled, header: list[str], size: int) -> Verdict:
    return _decide(compiled, lambda: None, {"table.columns": header, "table.row_count": size})


def of_column(compiled: Compiled, view: View, size: int) -> Verdict:
    known = unread() | {
        "table.row_count": size,
        "column.non_null_count": view.filled,
        "column_values.null.unexpected_count": view.filled,
        "column_values.nonnull.unexpected_count": size - view.filled,
    }
    return _decide(compiled, cache(lambda: _series(compiled, view, size)), known)


def _series(compiled: Compiled, view: View, size: int) -> pd.Series:
    kind = compiled.check.kind
    if any(word in kind for word in _ON_DISTINCT):
        return view.entries
    if kind.startswith("column_sum") and view.values.dtype != float:
        fits = not view.filled or view.entries.astype(float).abs().max() * size < EXACT_FLOATS
        return view.rows() if fits else view.rows().astype(object)
    rows = view.padded() if kind.startswith(_SUMS) else view.rows()
    return as_floats(rows) if compiled.sees == ["number"] and "value_set" not in compiled.check.kwargs else rows


def _decide(compiled: Compiled, data: Callable[[], Any], known: dict[str, Any]) -> Verdict:
    values = {}
    for name, metric in compiled.metrics.items():
        values[name] = metric.on_columns(data, known)
        # One check can need a metric twice, with other arguments.
        if name != metric.name:
            del known[metric.name]
    return on_figures(compiled.expectation, values)
