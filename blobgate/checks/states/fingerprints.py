"""A number for each cell, so that equal cells get the same one in any part and different cells hardly ever do."""

import zlib
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from blobgate.reading import View
from blobgate.reading.arrays import LOW_BYTES, WORD_BYTES, buffers, by_chunk, eight_bytes

Prints = NDArray[np.uint64]

# Odd, so that multiplying by it loses nothing, and made from the golden ratio, so that it spreads the bits.
_MIX = np.uint64(0x9E3779B97F4A7C15)
# NumPy takes the first words of all cells together. The rest of a longer cell is taken by itself.
_WORDS_TOGETHER = 8
# Mixed into the bits of a float, so that it does not get the print of the integer with those bits.
_FRACTION = np.uint64(0x5851F42D4C957F2D)


def row_prints(views: Sequence[View]) -> Prints:
    """One for each row, spread evenly over all 64 bits. It is a new array."""
    prints = _cell_prints(views[0]) * _MIX
    for view in views[1:]:
        prints = mixed(prints, _cell_prints(view)) * _MIX
    return prints


def mixed(prints: Prints, more: Prints) -> Prints:
    combined: Prints = (prints ^ (prints >> np.uint64(29))) * _MIX + more
    return combined


def _cell_prints(view: View) -> Prints:
    def by_row() -> Prints:
        prints = value_prints(view.values)
        if not view.complete:
            prints = np.where(view.usable, prints, _FRACTION)
        return prints if view.codes is None else prints.take(view.codes)

    return view.memo.once("prints", by_row)


def value_prints(values: pa.ChunkedArray | NDArray[Any]) -> Prints:
    if not isinstance(values, np.ndarray):
        return by_chunk(_text_prints, values, np.uint64)
    if values.dtype == object:
        return _object_prints(values)
    if values.dtype.kind == "f":
        return _float_prints(values)
    if values.dtype.kind == "M":
        values = values.astype("M8[us]", copy=False)
    return values.astype(np.uint64) if values.dtype == bool else values.view(np.uint64)


def _float_prints(values: NDArray[np.float64]) -> Prints:
    """5.0 is 5, which another part may hold as an integer."""
    with np.errstate(invalid="ignore"):
        integers = values.astype(np.int64)
    return np.where(integers == values, integers.view(np.uint64), values.view(np.uint64) ^ _FRACTION)


def _object_prints(values: NDArray[Any]) -> Prints:
    """Each value gets the print that it would have among others of its kind."""
    prints = np.zeros(len(values), np.uint64)
    kinds = np.array([_kind_of(value) for value in values])
    for kind in np.unique(kinds).tolist():
        own = values[kinds == kind]
        if kind == "text":
            prints[kinds == kind] = _text_prints(pa.array(map(str, own), pa.large_string()))
        else:
            prints[kinds == kind] = value_prints(own.astype(kind))
    return prints


def _kind_of(value: Any) -> str:
    if isinstance(value, datetime | pd.Timestamp):
        return "M8[us]"
    if isinstance(value, int) and -(2**63) <= value < 2**63:
        return "int64"
    if isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**1000 and float(value) == value):
        return "float64"
    return "text"


def _text_prints(chunk: pa.Array) -> Prints:
    offsets, data = buffers(chunk)
    words = eight_bytes(chunk)
    starts = (offsets[:-1] - offsets[0]).astype(np.intp)
    sizes = np.diff(offsets).astype(np.intp)
    prints: Prints = (words[starts] & LOW_BYTES.take(sizes, mode="clip")) + sizes.view(np.uint64) * _FRACTION
    for skipped in range(WORD_BYTES, _WORDS_TOGETHER * WORD_BYTES, WORD_BYTES):
        longer = sizes > skipped
        if not longer.any():
            return prints
        # A cell's last word ends with the cell, and so may overlap the one before.
        more = mixed(prints, words[starts + np.clip(sizes - WORD_BYTES, 0, skipped)])
        prints = more if longer.all() else np.where(longer, more, prints)
    long = np.flatnonzero(sizes > _WORDS_TOGETHER * WORD_BYTES)
    text = data[offsets[0] :].data
    spans = zip(starts[long].tolist(), (starts + sizes)[long].tolist(), strict=True)
    prints[long] = mixed(prints[long], np.array([zlib.crc32(text[start:stop]) for start, stop in spans], np.uint64))
    return prints
