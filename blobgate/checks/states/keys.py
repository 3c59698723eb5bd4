"""Which values of a column repeat, found by sorting their fingerprints.

Fingerprints that do not fit in memory go to temporary files, a file for each bucket. If the disk's budget runs out as
well, the last buckets are dropped, and a further pass takes them up.
"""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import numpy as np
import pandas as pd

from blobgate.checks.budget import Disk
from blobgate.checks.seeing import Seen
from blobgate.checks.states.counts import Counted
from blobgate.checks.states.fingerprints import Prints, row_prints
from blobgate.checks.states.rowwise import Judged, counted_rows
from blobgate.reading.arrays import Rows

_BUCKET_BITS = 6
BUCKETS = range(2**_BUCKET_BITS)
_BUCKET_STARTS = np.array(BUCKETS, np.uint64) << np.uint64(64 - _BUCKET_BITS)


class Repeats(NamedTuple):
    """Of `distinct` fingerprints, `prints` occur more than once. They are sorted."""

    prints: Prints
    distinct: int


def counted_prints(seen: Seen) -> Prints:
    """One for each row that the check is about."""
    prints = row_prints(seen.views)
    counted = counted_rows(seen)
    return prints if counted is None else prints[counted]


@dataclass
class Keys:
    """The fingerprints in `buckets`, which shrinks where they do not fit. Close it to free its files."""

    memory_budget: int
    disk: Disk
    buckets: range = BUCKETS
    choose: Callable[[Seen], Prints] = counted_prints
    # How many of a kind are worth keeping. Two show a repeat.
    copies: int = 2
    counted: int = 0
    _recent: list[Prints] = field(default_factory=list)
    _recent_bytes: int = 0
    _files: dict[int, IO[bytes]] = field(default_factory=dict)

    def scan(self, seen: Seen) -> tuple[Prints, int]:
        prints = self.choose(seen)
        counted = len(prints)
        buckets = self.buckets
        if buckets != BUCKETS:
            own = prints >> np.uint64(64 - _BUCKET_BITS)
            prints = prints[(own >= buckets.start) & (own < buckets.stop)]
        return prints, counted

    def merge(self, scanned: tuple[Prints, int], offset: int) -> None:
        prints, counted = scanned
        self.counted += counted
        self._recent.append(prints)
        self._recent_bytes += prints.nbytes
        # Sorting them takes as much again.
        if self._recent_bytes > self.memory_budget // 2:
            self._spill()

    def close(self) -> None:
        for bucket in list(self._files):
            self._drop(bucket)

    def _drop(self, bucket: int) -> None:
        if file := self._files.pop(bucket, None):
            self.disk.give_back(file.seek(0, io.SEEK_END))
            file.close()

    def repeats(self, most: int) -> Iterator[Repeats]:
        """In batches of up to `most` repeated fingerprints."""
        if self._files:
            self._spill()
        waiting = Repeats(np.empty(0, np.uint64), 0)
        for prints in self._sorted_runs():
            again = prints[1:][prints[1:] == prints[:-1]]
            repeated = np.append(waiting.prints, _each_once(again))
            waiting = Repeats(repeated, waiting.distinct + len(prints) - len(again))
            while len(waiting.prints) > most:
                yield Repeats(waiting.prints[:most], 0)
                waiting = waiting._replace(prints=waiting.prints[most:])
        yield waiting

    def _sorted_runs(self) -> Iterator[Prints]:
        if not self._files:
            yield self._take_recent()
        for bucket in sorted(self._files):
            self._files[bucket].seek(0)
            prints = np.fromfile(self._files[bucket], np.uint64)
            self._drop(bucket)
            prints.sort()
            yield prints

    def _take_recent(self) -> Prints:
        prints = np.concatenate([np.empty(0, np.uint64), *self._recent])
        self._recent = []
        self._recent_bytes = 0
        prints.sort()
        return prints

    def _spill(self) -> None:
        prints = self._take_recent()
        if (surplus := prints[self.copies :] == prints[: -self.copies]).any():
            prints = np.delete(prints, np.flatnonzero(surplus))
        runs = np.split(prints, np.searchsorted(prints, _BUCKET_STARTS[1:]))
        while not self.disk.take(sum(runs[bucket].nbytes for bucket in self.buckets), anyway=len(self.buckets) == 1):
            self._drop(self.buckets[-1])
            self.buckets = self.buckets[:-1]
        for bucket in self.buckets:
            if bucket not in self._files:
                self._files[bucket] = TemporaryFile()  # noqa: SIM115  (it lives until `close`)
            self._files[bucket].write(runs[bucket].data)


def _each_once(ordered: Prints) -> Prints:
    once: Prints = np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])
    return once


def suspect_rows(repeated: Prints, seen: Seen) -> Rows:
    """The rows whose fingerprint is one of these."""

    def find() -> Rows:
        prints = counted_prints(seen)
        counted = counted_rows(seen)
        places = np.searchsorted(repeated, prints)
        suspects = np.flatnonzero(repeated.take(places, mode="clip") == prints)
        return suspects if counted is None else np.flatnonzero(counted)[suspects]

    return seen.memo.once(("suspects", id(repeated)), find)


def suspect_values(repeated: Prints, seen: Seen) -> Counted:
    rows = suspect_rows(repeated, seen)
    return Counted(seen.frame(rows), np.ones(len(rows), np.int64)).distinct()


def repeated_rows(repeated: Prints, cleared: pd.DataFrame | None, seen: Seen) -> Judged:
    """The suspects, without those whose values are `cleared` of being repeats."""
    rows = suspect_rows(repeated, seen)
    if cleared is None or not len(rows):
        return Judged(rows, 0)
    innocent = set(_as_tuples(cleared))
    return Judged(rows[[values not in innocent for values in _as_tuples(seen.frame(rows))]], 0)


def _as_tuples(frame: pd.DataFrame) -> Iterator[tuple[object, ...]]:
    values: Iterator[tuple[object, ...]] = frame.astype(object).where(frame.notna(), None).itertuples(False, None)
    return values
