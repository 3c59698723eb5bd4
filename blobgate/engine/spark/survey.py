"""In a task: what one part says about each check, and the values that it gives to a check on the whole file."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from blobgate.engine.checks import Compiled
from blobgate.engine.data import Data, NotRun, markers
from blobgate.engine.evaluate import Outcome, evaluate
from blobgate.engine.lenses import holdings, stated_by_type
from blobgate.engine.program import Program
from blobgate.engine.rowwise import NO_ROWS
from blobgate.reading import Column, View
from blobgate.reading.arrays import Rows, matching
from blobgate.reading.cells import EXACT_FLOATS, Tag
from blobgate.reading.numbers import parse_numbers
from blobgate.rules import ReadOptions

# The Spark type of a view's values. `mixed` has numbers among text, or integers beyond 64 bits.
_TYPES = {"i": "long", "f": "double", "M": "timestamp_ntz", "b": "boolean", "O": "mixed"}
_FAMILIES = {"long": "number", "double": "number"}
_ARROW = {"long": pa.int64(), "double": pa.float64(), "timestamp_ntz": pa.timestamp("us"), "boolean": pa.bool_()}
_NEED_OTHER_ROWS = re.compile("to_be_unique$|creasing|z_scores|outliers")


@dataclass
class Tally:
    """One check on one part. `outcome` lacks its rows and flaws, and is `troubled` if it had any.

    `size` is the number of rows that the check is about, or None where its columns could not be seen. `types` has
    the Spark types of each column's values. `readings` are (column, what was decided from the cells, how).
    It is `respelled` if it reads as text a time that Spark has moved to UTC.
    """

    outcome: Outcome
    troubled: bool
    size: int | None = None
    filled: int = 0
    on_dates: bool = False
    respelled: bool = False
    types: list[set[str]] = field(default_factory=list)
    readings: set[tuple[str, str, str]] = field(default_factory=set)


def needs_whole_file(compiled: Compiled) -> bool:
    if not compiled.check.columns or compiled.sees == ["type"] or compiled.vacuous:
        return False
    return not hasattr(compiled.expectation, "map_metric") or bool(_NEED_OTHER_ROWS.search(compiled.check.kind))


def tally(program: Program, compiled: Compiled, data: Data) -> Tally:
    outcome = evaluate(compiled, data, program.rules.plugins)
    troubled = bool(len(outcome.rows) or outcome.flaws)
    found = Tally(replace(outcome, compiled=None, rows=NO_ROWS, flaws=[]), troubled)  # type: ignore[arg-type]
    if any(flaw.doubtful for flaw in outcome.flaws):
        return found
    try:
        rows, views, found.on_dates = _seen(compiled, data)
        for name, view in _every_view(compiled, data):
            found.readings |= {(name, *reading) for reading in _readings(data.column(name), view)}
    except NotRun:
        return found
    found.size, found.filled = len(rows), views[0].filled if views else 0
    if re.search("regex|lengths", compiled.check.kind):
        cells = data.table.cells[data.binding.places[compiled.check.columns[0]]]
        found.respelled = bool(getattr(cells.array.type, "tz", None))
    found.types = [_types(view) for view in views] if needs_whole_file(compiled) else []
    return found


def values(compiled: Compiled, data: Data, types: list[str]) -> dict[str, Any]:
    """The rows that the check is about, and their cells as v0, v1 and so on: null where they are not usable."""
    rows, views, _ = _seen(compiled, data)
    columns = {"row": pa.array(rows, pa.int64())}
    for at, (view, kind) in enumerate(zip(views, types, strict=True)):
        series = markers(view) if compiled.sees == ["presence"] else view.padded(nullable=True)
        if kind == "mixed":
            series = series.astype(object).map(_spelling, na_action="ignore")
        elif kind == "double" and view.filled:
            series = series.astype(float)
        arrow = _ARROW.get(kind, pa.string())
        cells = pa.array(series, from_pandas=True).cast(arrow) if view.filled else pa.nulls(len(rows), arrow)
        columns[f"v{at}"] = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    # A row with a cell that did not convert has a problem of its own.
    sound = np.ones(len(rows), bool)
    for view in views:
        sound &= True if view.bad is None else ~view.by_row(view.bad)
    return columns | {"sound": pa.array(sound)}


def _spelling(value: Any) -> str:
    """The same text for equal values."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _seen(compiled: Compiled, data: Data) -> tuple[Rows, list[View], bool]:
    names, selected = compiled.check.columns, data.selected(compiled, [])
    dated = compiled.on_dates if compiled.on_dates and data.column(names[0]).tagged(Tag.DATE).any() else None
    views = data.views(names, (dated or compiled).sees, [])
    if selected is None:
        return np.arange(data.table.rows), views, bool(dated)
    return selected, [view.at(selected) for view in views], bool(dated)


def _every_view(compiled: Compiled, data: Data) -> list[tuple[str, View]]:
    """The views that the check and its condition look through, on all rows."""
    names, found = compiled.check.columns, []
    if compiled.sees == ["type"]:
        lenses = {stated_by_type({held}) for held in holdings(compiled.check)} & {"number", "date"}
        found += [(names[0], data.column(names[0]).view(lens)) for lens in lenses if lens]
    elif compiled.sees != ["presence"]:
        found += zip(names, data.views(names, compiled.sees, []), strict=True)
    if condition := compiled.condition:
        sees = list(condition.columns.values())
        views = data.views(list(condition.columns), sees, [], alike=len(set(sees)) == 1)
        found += [(name, v) for name, seen, v in zip(condition.columns, sees, views, strict=True) if seen != "presence"]
    return found


def _types(view: View) -> set[str]:
    if not view.filled:
        return set()
    if not isinstance(view.values, np.ndarray):
        return {"string"}
    kind = _TYPES[view.values.dtype.kind]
    return {kind, "huge"} if kind == "long" and pd.Series(view.values).abs().max() >= EXACT_FLOATS else {kind}


def _readings(column: Column, view: View) -> set[tuple[str, str]]:
    """What the part's cells settled that the rest of the file might settle otherwise."""
    kinds = _types(view) - {"huge"}
    found = {("type", _FAMILIES.get(kind, kind)) for kind in kinds - {"mixed"}}
    if "timestamp_ntz" in kinds or ("mixed" in kinds and column.stated == "date"):
        return found | ({("date_format", view.note)} if view.note else set())
    if kinds & {"long", "double", "mixed"} and not column.own():
        numbers, text = column.view("number"), column.view("text").values
        marked = numbers.usable & matching(text, "[.,]")
        if marked.any():
            at = int(marked.argmax())
            with_point = parse_numbers(pc.utf8_trim_whitespace(text[at : at + 1]), ReadOptions(decimal="."))
            found.add(("decimal", "." if with_point.ok[0] and with_point.values[0] == numbers.values[at] else ","))
    return found
