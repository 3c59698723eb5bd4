"""The values at given ranks of a column, exactly.

The values are kept while they fit. Then they become counts of each value and, if those do not fit either, a histogram.
A histogram tells which narrow range holds a rank, and a further pass keeps only the values in that range.
"""

from collections.abc import Generator, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blobgate.checks.seeing import Seen
from blobgate.checks.states.base import State

_SIGN = np.uint64(1 << 63)
_KEY_BYTES = 8
# Of the budget, this share may go to the histogram. The rest is for new values and for sorting them.
_HISTOGRAM_SHARE = 1 / 8
_BITS_DROPPED_AT_ONCE = 4


class Window(NamedTuple):
    """The values whose keys are from `low` to `high`."""

    low: int = 0
    high: int = 2**64 - 1


class _Scanned(NamedTuple):
    values: NDArray[np.float64]
    are_integers: bool


@dataclass
class Ranks:
    budget: int
    window: Window | None = None
    all_integers: bool = True
    _recent: list[NDArray[np.float64]] = field(default_factory=list)
    _recent_bytes: int = 0
    # The histogram. Its bins are the values' keys without their last `_shift` bits.
    _bins: NDArray[np.uint64] = field(default_factory=lambda: np.empty(0, np.uint64))
    _counts: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    _shift: int = 0

    def scan(self, seen: Seen) -> _Scanned:
        view = seen.views[0]
        values = view.memo.once("floats", lambda: view.row_values().astype(float, copy=False))
        if self.window:
            keys = _keys(values)
            values = values[(keys >= self.window.low) & (keys <= self.window.high)]
        return _Scanned(values, view.values.dtype == np.int64)

    def merge(self, scanned: _Scanned, offset: int) -> None:
        self.all_integers &= scanned.are_integers
        self._recent.append(scanned.values)
        self._recent_bytes += scanned.values.nbytes
        if self._recent_bytes > self.budget // 2:
            self._count_recent()

    def values_at(self, ranks: Iterable[int]) -> Generator[list[State], None, dict[int, float]]:
        """Yields the states of any further passes that it needs. Ranks count from 0."""
        ranks = sorted(set(ranks))
        if not len(self._bins):
            values = np.concatenate(self._recent)
            values.sort()
            return {rank: float(values[rank]) for rank in ranks}
        self._count_recent()
        ends = np.cumsum(self._counts)
        places = dict(zip(ranks, np.searchsorted(ends, ranks, side="right").tolist(), strict=True))
        if not self._shift:
            return {rank: _value(self._bins[place]) for rank, place in places.items()}

        wanted = set(places.values())
        narrower = {place: Ranks(self.budget // len(wanted), self._window_of(place)) for place in wanted}
        yield list(narrower.values())
        found: dict[int, float] = {}
        for place, state in narrower.items():
            below = int(ends[place] - self._counts[place])
            inside = yield from state.values_at(rank - below for rank in ranks if places[rank] == place)
            found |= {rank + below: value for rank, value in inside.items()}
        return found

    def _window_of(self, place: int) -> Window:
        low = int(self._bins[place]) << self._shift
        return Window(low, low + 2**self._shift - 1)

    def _count_recent(self) -> None:
        keys = _keys(np.concatenate([np.empty(0), *self._recent]))
        self._recent = []
        self._recent_bytes = 0
        keys >>= np.uint64(self._shift)
        keys.sort()
        bins, counts = _summed(keys, None)
        bins = np.concatenate([self._bins, bins])
        order = np.argsort(bins, kind="stable")
        self._bins, self._counts = _summed(bins[order], np.concatenate([self._counts, counts])[order])
        # However small the budget, each pass must narrow the range.
        most = max(int(self.budget * _HISTOGRAM_SHARE) // _KEY_BYTES, 4 * 2**_BITS_DROPPED_AT_ONCE)
        while len(self._bins) > most:
            self._shift += _BITS_DROPPED_AT_ONCE
            self._bins, self._counts = _summed(self._bins >> np.uint64(_BITS_DROPPED_AT_ONCE), self._counts)


class _Histogram(NamedTuple):
    bins: NDArray[np.uint64]
    counts: NDArray[np.int64]


def _summed(keys: NDArray[np.uint64], counts: NDArray[np.int64] | None) -> _Histogram:
    """From sorted keys, each of which counts once unless it has `counts`."""
    if not len(keys):
        return _Histogram(keys, np.empty(0, np.int64))
    starts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
    if counts is None:
        return _Histogram(keys[starts], np.diff(starts, append=len(keys)))
    return _Histogram(keys[starts], np.add.reduceat(counts, starts))


def _keys(values: NDArray[np.float64]) -> NDArray[np.uint64]:
    """Integers in the same order as the floats: all bits of a negative one are flipped, and the sign of any other."""
    flips = (values.view(np.int64) >> 63).view(np.uint64)
    flips |= _SIGN
    flips ^= values.view(np.uint64)
    return flips


def _value(key: np.uint64) -> float:
    bits = key ^ _SIGN if key & _SIGN else ~key
    return float(bits.view(np.float64))
