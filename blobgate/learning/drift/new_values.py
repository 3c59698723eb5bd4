"""The rows of a column whose values its feed has not had before."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from blobgate.checks.states.rows import FailingRows, Found
from blobgate.reading import Column, Lens, Part
from blobgate.wording import listing

# Beyond this many, they are only said to be many.
_MOST_COUNTED = 10_000
_MOST_QUOTED = 5
_LONGEST_QUOTED = 60


class _Scanned(NamedTuple):
    found: Found | None
    values: list[Any]


@dataclass
class NewValues:
    """`values` are in the order of the file."""

    rows: FailingRows = field(default_factory=FailingRows)
    values: dict[Any, None] = field(default_factory=dict)

    def how_many(self) -> str:
        if len(self.values) > _MOST_COUNTED:
            return f"more than {_MOST_COUNTED:,} new values"
        if len(self.values) == 1:
            return "a new value"
        return f"{len(self.values):,} new values"

    def quoted(self) -> str:
        """Private. A sentence with the first of them."""
        first = [str(value)[:_LONGEST_QUOTED] for value in list(self.values)[:_MOST_QUOTED]]
        opening = "New" if len(self.values) <= _MOST_QUOTED else "Among them"
        return f"{opening}: {listing(first)}."


def find_new_values(
    each_part: Callable[[Callable[[Part], _Scanned]], Iterator[_Scanned]],
    column_of: Callable[[Part], Column],
    lens: Lens,
    known: list[Any],
) -> NewValues:
    def scan(part: Part) -> _Scanned:
        column = column_of(part)
        view = column.view(lens)
        cells = view.rows()
        fresh = ~cells.isin(known).to_numpy()
        if not fresh.any():
            return _Scanned(None, [])
        rows = np.flatnonzero(view.by_row(view.usable))[fresh]
        return _Scanned(Found.of(part, [column.cells], rows, []), list(cells[fresh].unique()[: _MOST_COUNTED + 1]))

    new = NewValues()
    for found, values in each_part(scan):
        new.rows.add(found, 0)
        if len(new.values) <= _MOST_COUNTED:
            new.values |= dict.fromkeys(values)
    return new
