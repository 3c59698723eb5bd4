"""A file's parts on this machine's cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import pyarrow as pa

from blobgate.reading import Layout, Part, Projection, Reader

A = TypeVar("A")
B = TypeVar("B")

_ITEMS_BETWEEN_TRIMS = 16
# More threads than this only take turns, and each holds a part.
_MOST_THREADS = 4
THREADS = min(_MOST_THREADS, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


@dataclass(frozen=True)
class LocalSource:
    reader: Reader

    @property
    def layout(self) -> Layout:
        return self.reader.layout

    def map(self, work: Callable[[Part], B], projection: Projection) -> Iterator[B]:
        reader = self.reader
        return in_parallel(lambda piece: work(reader.parse(piece, projection)), reader.pieces(projection))


def in_parallel(work: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """`map` on threads, which holds only a few items at a time. The next item is fetched while others are worked on."""
    with ThreadPoolExecutor(THREADS) as pool:
        running: deque[Future[B]] = deque()
        for future in _submitted(pool, work, with_trims(items, _ITEMS_BETWEEN_TRIMS)):
            running.append(future)
            if len(running) > THREADS:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def with_trims(items: Iterable[A], between: int) -> Iterator[A]:
    """The little that is kept of each item lies scattered in freed memory, whose gaps this hands back now and then."""
    for number, item in enumerate(items, 1):
        if not number % between:
            pa.system_memory_pool().release_unused()
        yield item


def _submitted(pool: ThreadPoolExecutor, work: Callable[[A], B], items: Iterable[A]) -> Iterator[Future[B]]:
    """A fault in fetching an item waits its turn, so that the first fault in a file counts wherever it was cut."""
    try:
        for item in items:
            yield pool.submit(work, item)
    except Exception as error:
        failed: Future[B] = Future()
        failed.set_exception(error)
        yield failed
