"""One part's columns, as each check sees them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from blobgate.catalogue import ColumnUse, Method
from blobgate.checks import arguments, typechecks
from blobgate.checks.compile import Compiled
from blobgate.checks.conditions import Condition
from blobgate.checks.plan import LENSES, Plan
from blobgate.checks.states.rows import Found
from blobgate.reading import Column, Context, Lens, Part, View, alphabet, lenses
from blobgate.reading.arrays import Mask, Rows
from blobgate.reading.cells import Tag
from blobgate.reading.view import Memo
from blobgate.result import LINES_SHOWN
from blobgate.wording import example_of


class FlawKind(Enum):
    """Why a check has to do without a cell that is filled."""

    NOT_CONVERTED = auto()
    IN_DOUBT = auto()
    NO_ORDER = auto()


class Flaw(NamedTuple):
    """Cells of one column that a lens could not read, among the rows of one condition or among all."""

    column: str
    lens: Lens
    kind: FlawKind
    scope: str | None


@dataclass
class _Selection:
    """The rows that a check is about, which are all where `rows` is None. `scope` is the condition that chose them."""

    rows: Rows | None = None
    scope: str | None = None
    flaws: set[Flaw] = field(default_factory=set)


class PartColumns:
    """Makes each column and each choice of rows once, and gathers the flaws and notes of those that checks see."""

    def __init__(self, part: Part, plan: Plan, context: Context) -> None:
        self.part = part
        self.plan = plan
        self.flaws: dict[Flaw, Found] = {}
        self.notes: set[tuple[str, str]] = set()
        self._context = context
        self._columns: dict[str, Column] = {}
        self._memo = Memo()

    def column(self, name: str) -> Column:
        if name not in self._columns:
            self._columns[name] = Column(name, self.part.column(name), self._context, self.plan.stated.get(name))
        return self._columns[name]

    def limit_cells(self, names: Sequence[str]) -> None:
        """Raises Unreadable for a cell that is too long to be checked."""
        request = self.plan.request
        for name in names:
            if (
                name not in self._columns
                and (cells := self.column(name).cells).array.nbytes > request.limits.max_cell_bytes
            ):
                request.limit_cell(cells.longest())

    def release(self, names: Sequence[str]) -> None:
        """Free some columns' views, so that the next columns can have their memory."""
        for name in names:
            self._columns.pop(name, None)

    def seen_by(self, compiled: Compiled) -> "Seen":
        selection = self._selected(compiled.condition)
        if compiled.on_dates and self._holds_dates(compiled, selection):
            compiled = compiled.on_dates
        names = compiled.check.columns
        if compiled.entry.method is Method.TYPES:
            views = [self._typed(compiled, selection)]
        elif compiled.custom:
            views = [self._for_plugin(name, selection) for name in names]
        else:
            views = self._views(names, compiled.uses, selection, alike=True)
        if spelling := compiled.check.kwargs.get("strftime_format"):
            views = [_spelled(self.column(names[0]), views[0], spelling)]
        if selection.rows is not None:
            views = [view.at(selection.rows) for view in views]
        return Seen(compiled, self, views, selection.rows, selection.flaws)

    def _holds_dates(self, compiled: Compiled, selection: _Selection) -> bool:
        column = self.column(compiled.check.columns[0])
        if any(map(arguments.is_compact_date, arguments.compared_values(compiled.check))):
            return lenses.order_lens(column, selection.rows, selection.scope) == "date"
        return lenses.holds_real_dates(column)

    def _selected(self, condition: Condition | None) -> _Selection:
        if condition is None:
            return _Selection()
        selection = self._memo.once(("rows", condition.query), lambda: self._select(condition))
        return replace(selection, flaws=set(selection.flaws))

    def _select(self, condition: Condition) -> _Selection:
        everything = _Selection()
        uses = list(condition.columns.values())
        views = self._views(list(condition.columns), uses, everything, alike=len(set(uses)) == 1)
        series = {
            name: view.markers() if use is ColumnUse.PRESENCE else view.padded()
            for (name, use), view in zip(condition.columns.items(), views, strict=True)
        }
        return _Selection(condition.rows(pd.DataFrame(series)), condition.query, everything.flaws)

    def _views(self, names: Sequence[str], uses: Sequence[ColumnUse], selection: _Selection, alike: bool) -> list[View]:
        """Columns that are compared with each other must be seen `alike`."""
        columns = [self.column(name) for name in names]
        views = []
        for column, use in zip(columns, uses, strict=True):
            if use is ColumnUse.PRESENCE:
                view = column.presence()
            else:
                view = self._through(use, column, columns if alike else [column], selection)
            self._note(column.name, view)
            views.append(view)
        return views

    def _through(self, use: ColumnUse, column: Column, peers: list[Column], selection: _Selection) -> View:
        lens = _lens(use, column, peers, selection)
        kind = FlawKind.NOT_CONVERTED
        if use is ColumnUse.NUMBER:
            view = lenses.numbers_or_flags(column)
        elif use is ColumnUse.ORDER and lens == "text" and column.name not in self.plan.declared_text:
            view = alphabet.alphabetical(column, peers, selection.rows, selection.scope)
            kind = FlawKind.NO_ORDER
        elif use in (ColumnUse.IDENTITY, ColumnUse.MIXED, ColumnUse.NATURAL) and lens != "text":
            view = column.mixed(lens)
        else:
            view = column.view(lens)
        self._record(Flaw(column.name, lens, kind, selection.scope), view, view.bad, selection)
        self._record(Flaw(column.name, lens, FlawKind.IN_DOUBT, selection.scope), view, view.doubtful, selection)
        return view

    def _record(self, flaw: Flaw, view: View, entries: Mask | None, selection: _Selection) -> None:
        if entries is None:
            return
        rows = view.rows_of(entries)
        if selection.rows is not None:
            # A cell in any other row need not convert.
            rows = np.intersect1d(rows, selection.rows, assume_unique=True)
        if len(rows):
            selection.flaws.add(flaw)
            if flaw not in self.flaws:
                self.flaws[flaw] = self.found([flaw.column], rows)

    def _note(self, name: str, view: View) -> None:
        self.notes.update((name, note) for note in view.notes)

    def _typed(self, compiled: Compiled, selection: _Selection) -> View:
        """The cells as text, where `bad` marks those that have none of the check's types."""
        column = self.column(compiled.check.columns[0])
        lens = typechecks.lens_of_types(compiled.types)
        misfits = typechecks.misfits(column, compiled.types)
        present = column.presence(lens)
        self._note(column.name, present)
        for view in typechecks.converted_views(column, compiled.types):
            self._note(column.name, view)
            if lens == "number" and view.doubtful is not None and any(map(typechecks.limits_numbers, compiled.types)):
                self._record(
                    Flaw(column.name, lens, FlawKind.IN_DOUBT, selection.scope), view, view.doubtful, selection
                )
        values = column.view("text").values if misfits.any() else present.values
        return View(values, present.usable | misfits, present.codes, bad=misfits)

    def _for_plugin(self, name: str, selection: _Selection) -> View:
        lens = _plugin_lens(self.column(name))
        return self._views([name], [_USES[lens]], selection, alike=False)[0]

    def frame_for(self, seen: "Seen") -> pd.DataFrame:
        """What a plugin gets: the rows of its condition, with each column as pandas would have it."""
        names = self.part.cells if seen.compiled.reads_other_columns else seen.compiled.check.columns
        series = {}
        for name in names:
            column = self.column(name)
            lens = _plugin_lens(column)
            view = column.view(lens) if name in seen.compiled.check.columns else column.mixed(lens)
            if lens == "number":
                view = lenses.in_one_type(column, view)
            series[name] = view.padded(nullable=True)
        frame = pd.DataFrame(series, copy=False)
        return frame if seen.selected is None else frame.iloc[seen.selected]

    def found(self, names: Sequence[str], rows: Rows, values: Sequence[Any] = ()) -> Found:
        """These rows of the part, with their cells as sent."""
        return Found.of(self.part, [self.column(name).cells for name in names], rows, list(values))


_USES = {lens: use for use, lens in LENSES.items()}


def _plugin_lens(column: Column) -> Lens:
    lens = lenses.natural_lens(column) or "text"
    # As from pandas, text stays text even where it spells a date.
    return "text" if lens == "time" or (lens == "date" and not column.own()) else lens


def _lens(use: ColumnUse, column: Column, peers: list[Column], selection: _Selection) -> Lens:
    if use in LENSES:
        return LENSES[use]
    if use is ColumnUse.MIXED:
        return "number"
    if use is ColumnUse.IDENTITY:
        return column.stated or column.own() or "text"
    for peer in peers:
        if peer.stated in ("number", "date", "time"):
            return peer.stated
    if use is ColumnUse.ORDER:
        found = [lenses.order_lens(peer, selection.rows, selection.scope) for peer in peers]
        # Beside a column of numbers, words are cells that do not convert.
        return next((lens for lens in found if lens and lens != "text"), "text" if "text" in found else "number")
    natural = {lenses.natural_lens(peer) for peer in peers} - {None}
    if len(natural) == 1:
        return natural.pop() or "text"
    return "date" if "date" in natural else "text"


def _spelled(column: Column, view: View, spelling: str) -> View:
    """A real date or time, as Excel and Parquet have them, has no spelling that could be wrong."""
    real = column.tagged(Tag.DATE)
    if arguments.is_clock_format(spelling):
        real = real | column.tagged(Tag.TIME)
    if not real.any():
        return view
    return replace(view, values=pc.if_else(pa.array(real), example_of(spelling), view.values.cast(pa.string())))


@dataclass(frozen=True)
class Seen:
    """One check's columns in one part. The `views` have only the `selected` rows, which are all for None."""

    compiled: Compiled
    columns: PartColumns
    views: list[View]
    selected: Rows | None
    flaws: set[Flaw]
    memo: Memo = field(default_factory=Memo)

    @property
    def size(self) -> int:
        return len(self.columns.part if self.selected is None else self.selected)

    def frame(self, rows: Rows | None = None) -> pd.DataFrame:
        """Its columns are numbered, as a check may name one twice."""
        views = self.views if rows is None else [view.at(rows) for view in self.views]
        return pd.DataFrame({place: view.padded() for place, view in enumerate(views)}, copy=False)

    def found(self, rows: Rows) -> Found | None:
        """These rows of the views, as failures of the check."""
        if not len(rows):
            return None
        in_part = rows if self.selected is None else self.selected[rows]
        return self.columns.found(self.compiled.check.columns, in_part, self._values(rows[:LINES_SHOWN]))

    def _values(self, rows: Rows) -> list[Any]:
        """The cells as the check saw them, in the shape that GX lists them in."""
        columns = [view.at(rows).padded().tolist() for view in self.views]
        if len(columns) == 1:
            return list(columns[0])
        values = zip(*columns, strict=True)
        if "column_list" in self.compiled.check.kwargs:
            return [dict(zip(self.compiled.check.columns, row, strict=True)) for row in values]
        return list(values)
