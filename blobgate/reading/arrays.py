"""Arrow text as NumPy sees it."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Mask: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = NDArray[np.integer[Any]]
Bytes: TypeAlias = NDArray[np.uint8]

NO_ROWS: Rows = np.empty(0, np.intp)
WORD_BYTES = 8
# For each length, the bits of a word that so many bytes fill.
LOW_BYTES = np.array([2 ** (8 * size) - 1 for size in range(WORD_BYTES + 1)], np.uint64)
# In a shorter column, finding the repeats costs more than it saves.
_REPETITIVE_FROM = 200
_REPETITIVE_SAMPLE = 1000
# It pays to handle each value once where each comes back about this often.
_REPEATS_THAT_PAY = 10


class Buffers(NamedTuple):
    offsets: Rows
    data: Bytes


def buffers(chunk: pa.Array) -> Buffers:
    """A text array's offsets and bytes, with no copy."""
    _, offsets, data = chunk.buffers()
    width = np.dtype(np.int64 if pa.types.is_large_string(chunk.type) else np.int32)
    starts: Any = np.frombuffer(offsets, width, len(chunk) + 1, chunk.offset * width.itemsize)
    return Buffers(starts, np.frombuffer(data or b"", np.uint8))


def joined(texts: pa.Array) -> bytes:
    """The texts one after the other."""
    if not len(texts):
        return b""
    offsets, data = buffers(texts)
    return data[offsets[0] : offsets[-1]].tobytes()


def eight_bytes(chunk: pa.Array) -> NDArray[np.uint64]:
    """The eight bytes from each position on, as one number. Positions count from the start of the first cell."""
    offsets, data = buffers(chunk)
    padded = np.concatenate([data[offsets[0] : offsets[-1]], np.zeros(WORD_BYTES, np.uint8)])
    return np.ndarray(len(padded) - WORD_BYTES + 1, np.uint64, padded, strides=(1,))


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def by_chunk(work: Callable[[pa.Array], NDArray[Any]], array: pa.ChunkedArray, dtype: Any) -> NDArray[Any]:
    """What `work` makes of each chunk, in one array."""
    if array.num_chunks == 1 and len(array):
        return work(array.chunk(0))
    return np.concatenate([np.empty(0, dtype), *map(work, filter(len, array.chunks))])


def mask_of(flags: pa.Array | pa.ChunkedArray) -> Mask:
    if flags.null_count:
        flags = flags.fill_null(False)
    mask: Mask = flags.to_numpy(zero_copy_only=False)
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
        offsets, data = buffers(chunk)
        sizes = offsets[1:] - offsets[:-1]
        found: Mask = sizes == 0 if "" in words else np.zeros(len(chunk), bool)
        if not len(data) or sizes.min() > longest:
            return found
        suspects = np.flatnonzero(likely.take(data.take(offsets[:-1], mode="clip")) & (sizes <= longest))
        if len(suspects):
            found[suspects] = mask_of(pc.is_in(chunk.take(suspects), pa.array(list(words), chunk.type)))
        return found

    return by_chunk(find, text, bool)


def starts_with_space(text: pa.ChunkedArray) -> bool:
    """False only if no cell does."""
    for offsets, data in map(buffers, filter(len, text.chunks)):
        if len(data) and (data.take(offsets[:-1], mode="clip") == ord(" ")).any():
            return True
    return False


def repetitive(text: pa.Array | pa.ChunkedArray) -> bool:
    """Whether a column has so few different values, by its first ones, that each is best handled once."""
    if len(text) < _REPETITIVE_FROM:
        return False
    sample = min(len(text), _REPETITIVE_SAMPLE)
    repeats = sample - len(pc.unique(text[:sample]))
    # Drawn from n values, a sample repeats about sample ** 2 / 2n of them.
    return 2 * repeats > sample or 2 * repeats * len(text) > _REPEATS_THAT_PAY * sample**2
