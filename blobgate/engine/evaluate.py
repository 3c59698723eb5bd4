"""One check on one file: its metrics, then GX's verdict on them."""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from blobgate.engine.checks import Compiled
from blobgate.engine.data import Data, Flaw, NotRun
from blobgate.engine.gx import LOCK, PandasExecutionEngine, decide, engine_of
from blobgate.engine.lenses import holdings, stated_by_type
from blobgate.engine.metrics import Metric, condition_of, dependencies
from blobgate.engine.plain import plain
from blobgate.engine.plugins import load
from blobgate.engine.rowwise import (
    NO_ROWS,
    Broken,
    as_floats,
    frame_of,
    in_one_column,
    in_several_columns,
    rows_of,
    unread,
)
from blobgate.errors import Outage
from blobgate.reading import Column, View
from blobgate.reading.arrays import Mask, Rows
from blobgate.reading.cells import EXACT_FLOATS, Tag
from blobgate.result import LINES_SHOWN
from blobgate.rules import Plugins, example_of

# These give the same answer on a column's distinct values as on all its rows.
_ON_DISTINCT = ("distinct_values", "unique_value", "column_min", "column_max")
# pandas adds up in pairs, so these keep the nulls in place to get the very float that plain GX gets.
_SUMS = ("column_mean", "column_sum", "column_stdev")


@dataclass
class Outcome:
    """`result` is GX's. `rows` are the table's rows that break the check, as far as they can be named."""

    compiled: Compiled
    success: bool = False
    result: dict[str, Any] = field(default_factory=dict)
    rows: Rows = field(default_factory=lambda: NO_ROWS)
    flaws: list[Flaw] = field(default_factory=list)
    not_run: str | None = None
    error: Exception | None = None


def evaluate(compiled: Compiled, data: Data, plugins: Plugins) -> Outcome:
    outcome = Outcome(compiled)
    try:
        verdict = _evaluate(compiled, data, plugins, outcome)
        outcome.success, outcome.result = bool(verdict["success"]), plain(verdict.get("result") or {})
    except NotRun as reason:
        outcome.not_run = str(reason)
    except (MemoryError, Outage):
        raise
    except Exception as error:
        outcome.not_run, outcome.error = "it raised an exception", error.with_traceback(None)
    return outcome


def _evaluate(compiled: Compiled, data: Data, plugins: Plugins, outcome: Outcome) -> dict[str, Any]:
    table, names = data.table, compiled.check.columns
    columns = [data.column(name) for name in names]
    if not table.rows and not (data.options.allow_empty and not table.broken) and (names or compiled.custom):
        raise NotRun("the file has no sound rows")
    selected = data.selected(compiled, outcome.flaws)
    size = table.rows if selected is None else len(selected)
    if compiled.vacuous:
        return {"success": True}
    if compiled.custom:
        return _custom(compiled, data, plugins, selected, outcome)
    if not names:
        sent = size + table.left_out * (selected is None)  # A broken row is still a row.
        return _decide(compiled, lambda: None, {"table.columns": table.header, "table.row_count": sent})
    if compiled.on_dates and columns[0].tagged(Tag.DATE).any():
        compiled = compiled.on_dates

    seen_flaws = len(outcome.flaws)
    if compiled.sees == ["type"]:
        views = [_typed(compiled, data, outcome.flaws)]
    else:
        views = data.views(names, compiled.sees, outcome.flaws)
    if "strftime_format" in compiled.check.kwargs:
        views = [_spelled(columns[0], views[0], compiled.check.kwargs["strftime_format"])]
    if selected is not None:
        views = [view.at(selected) for view in views]
        # A cell in a row that the check is not about need not convert.
        inside = np.zeros(table.rows, bool)
        inside[selected] = True
        outcome.flaws[seen_flaws:] = [flaw._replace(rows=flaw.rows & inside) for flaw in outcome.flaws[seen_flaws:]]

    if compiled.sees == ["type"]:
        verdict, rows = _type_verdict(compiled, views[0], size)
    elif any(not view.filled and view.bad is not None and view.bad.any() for view in views):
        raise NotRun("none of the cells could be read")
    elif hasattr(compiled.expectation, "map_metric"):
        broken = (
            in_one_column(compiled, views[0])
            if "column" in compiled.check.kwargs
            else in_several_columns(compiled, views, size)
        )
        verdict, rows = decide(compiled.expectation, _counts(compiled, views, broken, size, selected)), broken.rows
    else:
        verdict = _aggregate(compiled, views[0], size)
        rows = (
            in_one_column(compiled.locator, views[0]).rows if not verdict["success"] and compiled.locator else NO_ROWS
        )
    outcome.rows = rows if selected is None else selected[rows]
    return verdict


def _counts(compiled: Compiled, views: list[View], broken: Broken, size: int, selected: Rows | None) -> dict[str, Any]:
    """The metrics that GX derives from a condition, each of which would go through the whole frame again."""
    first, values = broken.rows[:LINES_SHOWN], []
    if len(first) and len(views) == 1:
        values = views[0].at(first).padded().tolist()
    elif len(first):
        values = list(zip(*(cells.tolist() for _, cells in frame_of(views, first).items()), strict=True))
        if "column_list" in compiled.check.kwargs:
            values = [dict(zip(compiled.check.columns, row, strict=True)) for row in values]
    name = compiled.expectation.map_metric
    return {
        "table.row_count": size,
        "column_values.nonnull.unexpected_count": size - broken.counted,
        f"{name}.filtered_row_count": broken.counted,
        f"{name}.unexpected_count": len(broken.rows),
        f"{name}.unexpected_values": values,
        f"{name}.unexpected_index_list": (first if selected is None else selected[first]).tolist(),
    }


def _decide(compiled: Compiled, data: Any, known: dict[str, Any]) -> dict[str, Any]:
    values = {}
    for name, metric in compiled.metrics.items():
        values[name] = metric.on_columns(data, known)
        # One check can need a metric twice, with other arguments.
        if name != metric.name:
            del known[metric.name]
    verdict = decide(compiled.expectation, values)
    if not verdict["success"] and compiled.check.kind.startswith(_SUMS[:2]):
        # In binary, 0.1 + 0.2 is above 0.3. A float has 15 digits that can be trusted.
        rounded = {name: float(f"{v:.15g}") if isinstance(v, float) else v for name, v in values.items()}
        return again if (again := decide(compiled.expectation, rounded))["success"] else verdict
    return verdict


def _aggregate(compiled: Compiled, view: View, size: int) -> dict[str, Any]:
    kind = compiled.check.kind

    @cache
    def series() -> pd.Series:
        if any(word in kind for word in _ON_DISTINCT):
            return view.entries
        if kind.startswith("column_sum") and view.values.dtype != float:
            exact = not view.filled or float(as_floats(view.entries).astype(float).abs().max()) * size < EXACT_FLOATS
            return view.rows() if exact else view.rows().astype(object)
        rows = view.padded() if kind.startswith(_SUMS) else view.rows()
        return as_floats(rows) if compiled.sees == ["number"] and "value_set" not in compiled.check.kwargs else rows

    known = unread() | {
        "table.row_count": size,
        "column.non_null_count": view.filled,
        "column_values.null.unexpected_count": view.filled,
        "column_values.nonnull.unexpected_count": size - view.filled,
    }
    return _decide(compiled, series, known)


def _spelled(column: Column, view: View, spelling: str) -> View:
    """A real date, as Excel and Parquet have them, has no spelling that could be wrong."""
    if not (dates := column.tagged(Tag.DATE)).any():
        return view
    return replace(view, values=pc.if_else(pa.array(dates), example_of(spelling), view.values.cast(pa.string())))


def _typed(compiled: Compiled, data: Data, flaws: list[Flaw]) -> View:
    """The cells as written, with those that hold none of the check's types marked as `bad`."""
    (name,), held = compiled.check.columns, holdings(compiled.check)
    column, lens = data.column(name), stated_by_type(held)
    present = column.presence(lens)
    fits: Mask = ~present.usable
    for kind in held:
        if kind in ("text", "binary", "nested"):
            fits = fits | column.tagged(Tag[kind.upper()]) | (kind == "text" and not data.table.typed)
            continue
        view = column.view("number" if kind in ("integer", "number") else "date" if kind == "date" else "boolean")
        data.note(name, view, present)
        if kind == "integer" and "number" not in held and view.values.dtype != np.int64:
            if view.doubtful is not None and lens:
                data.views([name], ["number"], flaws)
            with np.errstate(invalid="ignore"):
                fits = fits | (view.usable & (view.values % 1 == 0))
        else:
            fits = fits | view.usable
    shown = column.mixed(lens or column.natural()) if fits.all() else column.view("text")
    return View(shown.values, present.usable, present.codes, bad=~fits)


def _type_verdict(compiled: Compiled, view: View, size: int) -> tuple[dict[str, Any], Rows]:
    """GX would look at the dtype, which says what pandas chose and not what the cells hold."""
    assert view.bad is not None
    broken = Broken(rows_of(view, view.bad[view.usable]), view.filled)
    verdict: dict[str, Any] = {"success": not len(broken.rows), "result": {}}
    if hasattr(compiled.expectation, "map_metric"):
        verdict = decide(compiled.expectation, _counts(compiled, [view], broken, size, None), as_map=True)
    verdict["result"]["observed_value"] = (
        view.values.dtype.type.__name__ if isinstance(view.values, np.ndarray) else "str"
    )
    return verdict, broken.rows


def _custom(
    compiled: Compiled, data: Data, plugins: Plugins, selected: Rows | None, outcome: Outcome
) -> dict[str, Any]:
    """Nothing is known of what a plugin reads, so it gets every column and GX's whole graph."""
    series = {}
    for name, column in data.columns.items():
        own = name in compiled.check.columns
        lens = "text" if (lens := column.natural()) == "date" and column.stated == "date" and not column.own() else lens
        view = data.views([name], [lens], outcome.flaws)[0] if own else column.mixed(lens)
        series[name] = view.padded(nullable=True)
    frame = pd.DataFrame(series, copy=False)
    verdict, outcome.rows = _as_gx_does(
        compiled, engine_of(frame if selected is None else frame.iloc[selected]), plugins
    )
    return verdict


def _as_gx_does(compiled: Compiled, engine: PandasExecutionEngine, plugins: Plugins) -> tuple[dict[str, Any], Rows]:
    expectation, known = compiled.expectation, dict[Any, Any]()
    with LOCK:
        load(plugins)
        needed = {name: Metric.build(metric, engine) for name, metric in dependencies(expectation, engine).items()}
        row_wise = f"{getattr(expectation, 'map_metric', None)}.unexpected_count" in needed
        condition = condition_of(expectation, engine) if row_wise else None
    verdict = decide(expectation, {name: metric.on_engine(engine, known) for name, metric in needed.items()}, engine)
    failing = condition.on_engine(engine, known)[0] if condition else None
    if not isinstance(failing, pd.Series):
        return verdict, NO_ROWS
    return verdict, np.sort(failing.index[failing.fillna(False).astype(bool)].to_numpy())
