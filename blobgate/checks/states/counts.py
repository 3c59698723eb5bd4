"""How often each value of a column, or each combination of several, occurs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from blobgate.checks.seeing import Seen
from blobgate.reading.cells import EXACT_FLOATS

# Values wait to be counted together until they take this much, or half as much as those that have been counted.
_WAITING_BYTES = 48 << 20


class Counted(NamedTuple):
    """Rows of values, in numbered columns, and how often each occurs."""

    values: pd.DataFrame
    counts: NDArray[np.int64]

    @property
    def nbytes(self) -> int:
        return int(self.values.memory_usage(index=False, deep=True).sum()) + self.counts.nbytes

    def distinct(self) -> "Counted":
        """With each row once."""
        if self.values.shape[1] == 1:
            groups = pd.factorize(self.values[0], use_na_sentinel=False)[0]
        else:
            groups = self.values.groupby(list(self.values.columns), dropna=False, sort=False).ngroup().to_numpy()
        counts = np.bincount(groups, self.counts).astype(np.int64)
        if len(counts) == len(groups):
            return self
        some_row = np.empty(len(counts), np.intp)
        some_row[groups] = np.arange(len(groups))
        return Counted(self.values.take(some_row).reset_index(drop=True), counts)


def stacked(parts: Sequence[pd.Series]) -> pd.Series:
    """One below the other, with no value changed on the way to a common type."""
    parts = [part for part in parts if len(part)] or parts[:1]
    kinds = {part.dtype for part in parts}
    if len(kinds) > 1 and all(kind.kind == "M" for kind in kinds):
        parts = [part.astype("M8[us]") for part in parts]
    elif len(kinds) > 1 and any(part.dtype == np.int64 and part.abs().max() >= EXACT_FLOATS for part in parts):
        parts = [part.astype(object) for part in parts]
    return parts[0] if len(parts) == 1 else pd.concat(parts, ignore_index=True)


def usable_values(seen: Seen) -> Counted:
    view = seen.views[0]
    values = pd.DataFrame({0: view.entries}, copy=False)
    if view.codes is None:
        return Counted(values, np.ones(len(values), np.int64))
    return Counted(values, np.bincount(view.codes, minlength=len(view.usable))[view.usable])


def extreme_values(seen: Seen) -> Counted:
    """Only the lowest and the highest."""
    entries = seen.views[0].entries
    ends = entries.take([entries.argmin(), entries.argmax()]) if len(entries) else entries
    return Counted(pd.DataFrame({0: ends.reset_index(drop=True)}), np.ones(len(ends), np.int64))


@dataclass
class Counts:
    """The values that `choose` picks in each part. Past its budget it has `overflowed`, and keeps none."""

    budget: int
    choose: Callable[[Seen], Counted | None] = usable_values
    overflowed: bool = False
    _held: list[Counted] = field(default_factory=list)
    _waiting_bytes: int = 0
    _counted_bytes: int = 0

    def scan(self, seen: Seen) -> Counted | None:
        return None if self.overflowed else self.choose(seen)

    def merge(self, scanned: Counted | None, offset: int) -> None:
        if scanned is None or self.overflowed:
            return
        self._held.append(scanned)
        self._waiting_bytes += scanned.nbytes
        if self._waiting_bytes > max(min(self.budget, _WAITING_BYTES), self._counted_bytes // 2):
            self._counted_bytes = self.counted().nbytes
            if self._counted_bytes > self.budget:
                self.overflowed = True
                self._held = []

    def counted(self) -> Counted:
        """Each different value once."""
        if not self._held:
            return Counted(pd.DataFrame({0: pd.Series([], dtype=float)}), np.empty(0, np.int64))
        places = self._held[0].values.columns
        values = {place: stacked([part.values[place] for part in self._held]) for place in places}
        counts = np.concatenate([part.counts for part in self._held])
        self._held = [Counted(pd.DataFrame(values, copy=False), counts).distinct()]
        self._waiting_bytes = 0
        return self._held[0]
