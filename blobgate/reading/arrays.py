"""Arrow text as NumPy sees it, and the second core."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Mask: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = NDArray[np.integer[Any]]
Bytes: TypeAlias = NDArray[np.uint8]
A = TypeVar("A")
B = TypeVar("B")

CORES = min(4, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
# Below this many rows the work is mostly Python's, and threads only take turns.
THREADS_FROM_ROWS = 50_000


def in_parallel(work: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """`map` on threads, holding only a few items at a time. A single item is not worth a thread."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2 or CORES == 1:
        yield from map(work, chain(first, items))
        return
    with ThreadPoolExecutor(CORES) as pool:
        running: deque[Future[B]] = deque()
        for item in chain(first, items):
            running.append(pool.submit(work, item))
            if len(running) > 2 * CORES:
                yield running.popleft().result()
        yield from (future.result() for future in running)


def buffers(chunk: pa.Array) -> tuple[Rows, Bytes]:
    """A text array's offsets and bytes, with no copy."""
    _, offsets, data = chunk.buffers()
    width = np.int64 if pa.types.is_large_string(chunk.type) else np.int32
    starts: Any = np.frombuffer(offsets, width, len(chunk) + 1, chunk.offset * np.dtype(width).itemsize)
    return starts, np.frombuffer(data or b"", np.uint8)


def by_chunk(work: Callable[[pa.Array], NDArray[Any]], text: pa.ChunkedArray, dtype: Any) -> NDArray[Any]:
    """Fills one array, so that the parts and the whole are never held together."""
    if text.num_chunks == 1 and len(text):
        return work(text.chunk(0))
    whole, at = np.empty(len(text), dtype), 0
    for chunk in filter(len, text.chunks):
        whole[at : at + len(chunk)] = work(chunk)
        at += len(chunk)
    return whole


def mask_of(flags: pa.Array | pa.ChunkedArray) -> Mask:
    mask: Mask = (flags.fill_null(False) if flags.null_count else flags).to_numpy(zero_copy_only=False)
    return mask


def matching(text: pa.Array | pa.ChunkedArray, pattern: str) -> Mask:
    return mask_of(pc.match_substring_regex(text, pattern))


def among(text: pa.ChunkedArray, words: frozenset[str]) -> Mask:
    """Which cells are one of the words. Only those that start like one are looked up."""
    encoded = [word.encode() for word in words if word]
    likely = np.zeros(256, bool)
    likely[[word[0] for word in encoded]] = True
    longest = max(map(len, encoded), default=0)

    def find(chunk: pa.Array) -> Mask:
        starts, data = buffers(chunk)
        sizes = starts[1:] - starts[:-1]
        found: Mask = np.zeros(len(chunk), bool)
        if sizes.min() > longest or not len(data):
            return found if len(data) or "" not in words else ~found
        filled = sizes > 0
        suspects = np.flatnonzero(likely.take(data.take(starts[:-1], mode="clip")) & filled & (sizes <= longest))
        if "" in words:
            found = ~filled
        if len(suspects):
            found[suspects] = mask_of(pc.is_in(chunk.take(suspects), pa.array(list(words), chunk.type)))
        return found

    return by_chunk(find, text, bool)


def starts_with_space(text: pa.ChunkedArray) -> bool:
    """False only if no cell does."""
    parts = (buffers(chunk) for chunk in text.chunks if len(chunk))
    return any(len(data) and (data.take(starts[:-1], mode="clip") == 32).any() for starts, data in parts)


def repetitive(text: pa.Array | pa.ChunkedArray) -> bool:
    """Whether a column has so few different values, by its first ones, that each is best handled once."""
    if len(text) < 200:
        return False
    sample = min(len(text), 1000)
    repeats = sample - len(pc.unique(text[:sample]))
    # Drawn from n values, a sample repeats about sample ** 2 / 2n of them.
    return 2 * repeats > sample or 2 * repeats * len(text) > 100 * sample**2
