"""Whole columns, for the few checks that cannot take a file part by part."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from blobgate.reading import Layout, Part, Projection
from blobgate.reading.account import Account

T = TypeVar("T")


@dataclass
class WholeColumns:
    """Gathers the parts, and then is a source with a single one. Past its budget it has `overflowed`."""

    layout: Layout
    projection: Projection
    budget: int
    overflowed: bool = False
    _parts: list[Part] = field(default_factory=list)

    def scan(self, part: Part) -> Part | None:
        if self.overflowed:
            return None
        cells = {name: part.cells[name].decoded() for name in part.cells if self.projection.needs(name)}
        return Part(part.lines, cells, Account(rows=len(part)))

    def merge(self, scanned: Part | None) -> None:
        if scanned is None or self.overflowed:
            return
        self._parts.append(scanned)
        self.budget -= sum(cells.array.nbytes for cells in scanned.cells.values())
        if self.budget < 0:
            self.overflowed = True
            self._parts = []

    def map(self, work: Callable[[Part], T], projection: Projection) -> Iterator[T]:
        yield work(Part.join(self._parts))
