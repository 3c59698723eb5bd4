"""A column through one lens: as text, numbers, dates, times or booleans."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from blobgate.reading.arrays import NO_ROWS, Mask, Rows
from blobgate.reading.cells import EXACT_FLOATS, Cells

Lens = Literal["text", "number", "date", "time", "boolean"]
T = TypeVar("T")

_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)


class Memo:
    """Makes each thing once. Python 3.11's cached_property would make all threads share one lock."""

    def __init__(self) -> None:
        self._made: dict[Hashable, Any] = {}

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._made:
            self._made[key] = make()
        made: T = self._made[key]
        return made

    def clear(self) -> None:
        self._made.clear()


@dataclass(frozen=True)
class View:
    """One value for each entry. With `codes`, the entries are distinct cells and `codes` gives each row's entry.

    Text is held in an Arrow array, and all else in a NumPy one. An entry is `usable` unless it is missing or `bad`,
    which means that it did not convert. A `doubtful` one can be read in two ways.
    """

    values: Any
    usable: Mask
    codes: Rows | None = None
    bad: Mask | None = None
    doubtful: Mask | None = None
    notes: frozenset[str] = frozenset()
    memo: Memo = field(default_factory=Memo, init=False, repr=False, compare=False)

    @property
    def size(self) -> int:
        """How many rows it has."""
        return len(self.usable if self.codes is None else self.codes)

    @property
    def complete(self) -> bool:
        return self.memo.once("complete", lambda: bool(self.usable.all()))

    @property
    def filled(self) -> int:
        """How many rows are usable."""
        if self.complete:
            return self.size
        return self.memo.once("filled", lambda: self.count(self.usable))

    def by_row(self, flags: Mask) -> Mask:
        """From a flag for each entry to one for each row."""
        return flags if self.codes is None else flags.take(self.codes)

    def count(self, flags: Mask) -> int:
        """How many rows have a flagged entry."""
        return int(np.count_nonzero(self.by_row(flags)))

    def rows_of(self, flags: Mask | None) -> Rows:
        """The rows of the flagged entries."""
        if flags is None or not flags.any():
            return NO_ROWS
        return np.flatnonzero(self.by_row(flags))

    def rows_of_usable(self, flags: Mask) -> Rows:
        """The same, where only the usable entries have a flag."""
        if self.complete or not flags.any():
            return self.rows_of(flags)
        spread = np.zeros(len(self.usable), bool)
        spread[self.usable] = flags
        return self.rows_of(spread)

    def at(self, rows: Rows) -> "View":
        """Only these rows, which must be in order."""
        if self.codes is not None:
            used, codes = np.unique(self.codes[rows], return_inverse=True)
            return replace(replace(self, codes=None).at(used), codes=codes)
        bad = None if self.bad is None else self.bad[rows]
        doubtful = None if self.doubtful is None else self.doubtful[rows]
        return View(self.values.take(rows), self.usable[rows], None, bad, doubtful, self.notes)

    @property
    def entries(self) -> pd.Series:
        """The usable entries."""
        return self.memo.once("entries", lambda: as_series(self._usable_entries()))

    def _usable_entries(self) -> Any:
        if self.complete:
            return self.values
        if isinstance(self.values, np.ndarray):
            return self.values[self.usable]
        return self.values.filter(self.usable)

    def row_values(self) -> Any:
        """The values of the usable rows, in an array like `values`."""
        if self.codes is None:
            return self.memo.once("row values", self._usable_entries)
        codes = self.codes if self.complete else self.codes[self.by_row(self.usable)]
        return self.memo.once("row values", lambda: self.values.take(codes))

    def rows(self) -> pd.Series:
        """The usable rows."""
        return self.entries if self.codes is None else as_series(self.row_values())

    def padded(self, nullable: bool = False) -> pd.Series:
        """Every row, with nulls where it is not usable. Integers stay exact, and with `nullable` stay integers."""
        if self.complete:
            return self.rows()
        series = as_series(self.values if self.codes is None else self.values.take(self.codes))
        if series.dtype == np.int64 and nullable:
            series = series.astype("Int64")
        elif series.dtype == np.int64 and series.abs().max() >= EXACT_FLOATS:
            series = series.astype(object)
        return series.where(self.by_row(self.usable))

    def markers(self) -> pd.Series:
        """A stand-in for the column, with nulls where it has them."""
        return pd.Series(np.where(self.by_row(self.usable), np.float32(1), np.float32("nan")), copy=False)


def as_series(values: pa.ChunkedArray | NDArray[Any]) -> pd.Series:
    if isinstance(values, np.ndarray):
        return pd.Series(values, dtype=values.dtype, copy=False)
    text = Cells(values).text().cast(pa.large_string())
    return pd.Series(pd.arrays.ArrowStringArray(text, dtype=_TEXT), copy=False)
