"""One check on one file: the cells that it sees, its metrics, and GX's verdict on them."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from blobgate.engine import aggregates
from blobgate.engine.checks import Compiled
from blobgate.engine.custom import frame_for, run_custom
from blobgate.engine.data import Data, Flaw, NotRun
from blobgate.engine.plain import plain
from blobgate.engine.rowwise import NO_ROWS, Broken, frame_of, in_one_column, in_several_columns, rows_of
from blobgate.engine.typechecks import type_name, typed
from blobgate.engine.verdicts import Verdict, on_rows
from blobgate.errors import Outage
from blobgate.reading import Column, View
from blobgate.reading.arrays import Rows
from blobgate.reading.cells import Tag
from blobgate.result import LINES_SHOWN
from blobgate.rules import Plugins, example_of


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
        verdict, outcome.rows = _evaluate(compiled, data, plugins, outcome.flaws)
        outcome.success, outcome.result = bool(verdict["success"]), plain(verdict.get("result") or {})
    except NotRun as reason:
        outcome.not_run = str(reason)
    except (MemoryError, Outage):
        raise
    except Exception as error:
        outcome.not_run, outcome.error = "it raised an exception", error.with_traceback(None)
    return outcome


def _evaluate(compiled: Compiled, data: Data, plugins: Plugins, flaws: list[Flaw]) -> tuple[Verdict, Rows]:
    table, names = data.table, compiled.check.columns
    columns = [data.column(name) for name in names]
    if not table.rows and not (data.options.allow_empty and not table.broken) and (names or compiled.custom):
        raise NotRun("the file has no sound rows")
    selected = data.selected(compiled, flaws)
    size = table.rows if selected is None else len(selected)
    if compiled.vacuous:
        return {"success": True}, NO_ROWS
    if compiled.custom:
        frame = frame_for(compiled, data, flaws)
        return run_custom(compiled, frame if selected is None else frame.iloc[selected], plugins)
    if not names:
        # A broken row is still a row.
        return aggregates.of_table(compiled, table.header, size + table.left_out * (selected is None)), NO_ROWS
    if compiled.on_dates and columns[0].tagged(Tag.DATE).any():
        compiled = compiled.on_dates

    views = _views(compiled, data, selected, flaws)
    if compiled.sees == ["type"]:
        broken = Broken(rows_of(views[0], np.asarray(views[0].bad)[views[0].usable]), views[0].filled)
    elif any(not view.filled and view.bad is not None and view.bad.any() for view in views):
        raise NotRun("none of the cells could be read")
    elif not hasattr(compiled.expectation, "map_metric"):
        verdict = aggregates.of_column(compiled, views[0], size)
        locator = None if verdict["success"] else compiled.locator
        return verdict, _in_table(in_one_column(locator, views[0]).rows if locator else NO_ROWS, selected)
    elif "column" in compiled.check.kwargs:
        broken = in_one_column(compiled, views[0])
    else:
        broken = in_several_columns(compiled, views, size)

    rows, values = _in_table(broken.rows, selected), _values(compiled, views, broken.rows[:LINES_SHOWN])
    verdict = on_rows(compiled, size, broken.counted, len(rows), values, rows[:LINES_SHOWN].tolist())
    if compiled.sees == ["type"]:
        verdict["result"]["observed_value"] = type_name(views[0])
    return verdict, rows


def _in_table(rows: Rows, selected: Rows | None) -> Rows:
    return rows if selected is None else selected[rows]


def _views(compiled: Compiled, data: Data, selected: Rows | None, flaws: list[Flaw]) -> list[View]:
    """The check's columns, in the rows that it is about."""
    names, earlier = compiled.check.columns, len(flaws)
    views = [typed(compiled, data, flaws)] if compiled.sees == ["type"] else data.views(names, compiled.sees, flaws)
    if spelling := compiled.check.kwargs.get("strftime_format"):
        views = [_spelled(data.column(names[0]), views[0], spelling)]
    if selected is None:
        return views
    # A cell in any other row need not convert.
    inside = np.zeros(data.table.rows, bool)
    inside[selected] = True
    flaws[earlier:] = [flaw._replace(rows=flaw.rows & inside) for flaw in flaws[earlier:]]
    return [view.at(selected) for view in views]


def _spelled(column: Column, view: View, spelling: str) -> View:
    """A real date, as Excel and Parquet have them, has no spelling that could be wrong."""
    if not (dates := column.tagged(Tag.DATE)).any():
        return view
    return replace(view, values=pc.if_else(pa.array(dates), example_of(spelling), view.values.cast(pa.string())))


def _values(compiled: Compiled, views: list[View], rows: Rows) -> list[Any]:
    """The cells of these rows, in the shape that GX lists them in."""
    if not len(rows):
        return []
    if len(views) == 1:
        return list(views[0].at(rows).padded().tolist())
    values = zip(*(cells.tolist() for _, cells in frame_of(views, rows).items()), strict=True)
    named = "column_list" in compiled.check.kwargs
    return [dict(zip(compiled.check.columns, row, strict=True)) if named else row for row in values]
