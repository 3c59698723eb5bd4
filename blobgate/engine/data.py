"""One file's columns, as each check wants to see them."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd
import pyarrow as pa

from blobgate.engine.checks import Compiled
from blobgate.engine.lenses import Seeing
from blobgate.engine.program import Program, Stated
from blobgate.reading import Column, Lens, Table, View
from blobgate.reading.arrays import Mask, Rows
from blobgate.reading.header import bind


class NotRun(Exception):
    """The file lacks what a check needs. Another problem tells the sender so."""


class Flaw(NamedTuple):
    """The rows of a column that a lens could not read, or could read in two ways."""

    column: str
    lens: Lens
    rows: Mask
    doubtful: bool = False


class Data:
    """The state of one run. Nothing in it is shared with another file."""

    def __init__(self, table: Table, program: Program) -> None:
        self.table, self.options = table, program.wants.options
        self.binding = bind(table, program.wants)
        places = self.binding.places
        unnamed = {table.header[place]: place for place in table.cells.keys() - places.values()}
        self.columns: dict[str, Column] = {}
        for name, place in sorted((unnamed | places).items(), key=lambda item: item[1]):
            if place in table.cells and name not in self.binding.repeated:
                said = program.stated.get(name) or Stated()
                cells = table.cells[place]
                self.columns[name] = Column(cells, table, self.options, said.lens, said.listed, said.date_format)
        self.notes: dict[tuple[str, str], None] = {}
        self._selections: dict[str, tuple[Rows, list[Flaw]]] = {}

    def column(self, name: str) -> Column:
        if name not in self.columns:
            raise NotRun(f"the file has {'more than one' if name in self.binding.repeated else 'no'} column {name}")
        return self.columns[name]

    def release(self, name: str, keep_cells: bool) -> None:
        self.columns[name].release()
        if not keep_cells:
            del self.columns[name]
            self.table.cells.pop(self.binding.places[name], None)
            pa.default_memory_pool().release_unused()

    def views(self, names: Sequence[str], sees: Sequence[Seeing], flaws: list[Flaw], alike: bool = True) -> list[View]:
        """Adds to `flaws` the cells that did not convert. Columns that are compared must be seen `alike`."""
        columns = [self.column(name) for name in names]
        views = []
        for name, column, seen in zip(names, columns, sees, strict=True):
            peers = columns if alike else [column]
            lens = _lens(seen, column, peers)
            if lens is None:
                view = column.presence()
            else:
                lenient = seen in ("identity", "mixed", "natural") and lens != "text"
                view = column.mixed(lens) if lenient else column.view(lens)
            self.note(name, view, column.presence(lens))
            if lens and view.doubtful is not None:
                flaws.append(Flaw(name, lens, view.by_row(view.doubtful), doubtful=True))
                raise NotRun(f"the cells of {name} can be read in two ways")
            if lens and view.bad is not None:
                flaws.append(Flaw(name, lens, view.by_row(view.bad)))
            views.append(view)
        return views

    def note(self, name: str, *views: View) -> None:
        self.notes.update({(name, view.note): None for view in views if view.note})

    def selected(self, compiled: Compiled, flaws: list[Flaw]) -> Rows | None:
        """The rows that meet the check's condition, or None where it has none."""
        if (condition := compiled.condition) is None:
            return None
        if condition.query not in self._selections:
            names, sees, found = list(condition.columns), list(condition.columns.values()), len(flaws)
            views = self.views(names, sees, flaws, alike=len(set(sees)) == 1)
            series = [markers(v) if seen == "presence" else v.padded() for v, seen in zip(views, sees, strict=True)]
            self._selections[condition.query] = (
                condition.rows(pd.DataFrame(dict(zip(names, series, strict=True)))),
                flaws[found:],
            )
            del flaws[found:]
        rows, unconverted = self._selections[condition.query]
        flaws += unconverted
        return rows


def markers(view: View) -> pd.Series:
    """A stand-in for a column, with nulls where it has them."""
    return pd.Series(np.where(view.by_row(view.usable), np.float32(1), np.float32("nan")), copy=False)


def _lens(seen: Seeing, column: Column, peers: list[Column]) -> Lens | None:
    if seen in get_args(Lens):
        return seen  # type: ignore[return-value]
    if seen == "mixed":
        return "number"
    if seen == "identity":
        return column.stated or column.own() or "text"
    if seen not in ("order", "natural"):
        return None
    if stated := next((peer.stated for peer in peers if peer.stated in ("number", "date")), None):
        return stated
    if seen == "order":
        return next(filter(None, (peer.ordered() for peer in peers)), "number")
    natural = {peer.natural() for peer in peers if peer.presence().filled}
    return natural.pop() if len(natural) == 1 else "date" if "date" in natural else "text"
