"""A part: as many of a file's rows as are checked at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from blobgate.reading.account import Account
from blobgate.reading.arrays import Rows
from blobgate.reading.cells import Cells

# About how much of a file makes one part. Each check has a fixed cost for each part, and each part costs memory.
PART_BYTES = 8 << 20
# A wide table has few rows in a part, and so its parts are larger: once more for each so many columns.
_COLUMNS_A_PART = 200
_MOST_GROWTH = 4


def part_bytes(columns: int) -> int:
    return PART_BYTES * min(_MOST_GROWTH, 1 + columns // _COLUMNS_A_PART)


class LazyCells(Mapping[str, Cells]):
    """Columns that are made whenever one is asked for, so that thousands of sparse ones are never held together."""

    def __init__(self, makers: Mapping[str, Callable[[], Cells]]) -> None:
        self._makers = makers

    def __getitem__(self, name: str) -> Cells:
        return self._makers[name]()

    def __contains__(self, name: object) -> bool:
        return name in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)


@dataclass(frozen=True)
class Part:
    """Sound rows, with the account of all the rows that they were among.

    `lines` tells where a person finds each row, and rises through the file. `cells` goes by the rules' names.
    `sent` has the rows as they came, as texts or as an Arrow table, where the projection asks for that.
    """

    lines: range | Rows
    cells: Mapping[str, Cells]
    account: Account
    sent: pa.Array | pa.Table | None = None

    def __len__(self) -> int:
        return len(self.lines)

    def column(self, name: str) -> Cells:
        """A field that none of the part's records has is empty."""
        if name in self.cells:
            return self.cells[name]
        return Cells.empty(len(self))

    def lines_at(self, rows: Rows) -> Rows:
        if isinstance(self.lines, range):
            return np.asarray(rows, np.int64) + self.lines.start
        return self.lines[rows]

    def all_lines(self) -> Rows:
        return self.lines_at(np.arange(len(self)))

    def take(self, rows: Rows) -> "Part":
        """Only these rows, which must be in order."""

        def maker(name: str) -> Callable[[], Cells]:
            return lambda: self.cells[name].take(rows)

        cells = LazyCells({name: maker(name) for name in self.cells})
        sent = None if self.sent is None else self.sent.take(rows)
        return Part(self.lines_at(rows), cells, replace(self.account, rows=len(rows)), sent)

    def without(self, lines: Sequence[int]) -> "Part":
        if not lines:
            return self
        return self.take(np.flatnonzero(~np.isin(self.all_lines(), lines)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Part, (self.lines, dict(self.cells), self.account, self.sent)

    @classmethod
    def join(cls, parts: Sequence["Part"]) -> "Part":
        """One below the other."""

        def maker(name: str) -> Callable[[], Cells]:
            return lambda: Cells.join([part.column(name) for part in parts])

        account = Account()
        for part in parts:
            account.merge(part.account)
        lines = np.concatenate([np.empty(0, np.int64), *(part.all_lines() for part in parts)])
        return cls(lines, LazyCells({name: maker(name) for part in parts for name in part.cells}), account)
