"""Which rows could be repeats, found by sorting fingerprints. GX's own check of uniqueness then runs on those."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from blobgate.reading import View
from blobgate.reading.arrays import Mask, Rows, buffers, by_chunk

_MIX = np.uint64(0x9E3779B97F4A7C15)
_LOW_BYTES = np.array([2 ** (8 * size) - 1 for size in range(9)], np.uint64)


def possible_repeats(views: Sequence[View], among: Mask | None) -> Rows:
    """Every row, of those `among`, whose cells another row has too, and now and then one that only seems so."""
    ordered = _prints(views) if among is None else _prints(views)[among]
    ordered.sort()
    twice = ordered[1:][ordered[1:] == ordered[:-1]]
    if not len(twice):
        return np.empty(0, int)
    # Taking the fingerprints again costs only a failing file time. Keeping them would cost every file memory.
    suspects = pd.Series(_prints(views), copy=False).isin(twice).to_numpy()
    return np.flatnonzero(suspects if among is None else suspects & among)


def _prints(views: Sequence[View]) -> NDArray[np.uint64]:
    """A new array."""
    prints = _row_prints(views[0])
    prints = prints if prints.flags.owndata else prints.copy()
    for view in views[1:]:
        prints *= _MIX
        prints += _row_prints(view)
    return prints


def _row_prints(view: View) -> NDArray[np.uint64]:
    """Equal cells get equal numbers."""
    prints: NDArray[np.uint64]
    if not isinstance(view.values, np.ndarray):
        prints = by_chunk(_text_prints, view.values, np.uint64)
    elif view.values.dtype == object:
        prints = pd.factorize(view.values)[0].astype(np.uint64)
    elif view.values.dtype.kind == "f":
        prints = (view.values + 0.0).view(np.uint64)  # Adding zero turns -0.0 into 0.0.
    else:
        prints = view.values.astype(np.uint64) if view.values.dtype == bool else view.values.view(np.uint64)
    prints = prints if view.complete else prints * view.usable
    return prints if view.codes is None else prints[view.codes]


def _text_prints(chunk: pa.Array) -> NDArray[np.uint64]:
    """From the length and up to six words of eight bytes, spread evenly over each cell."""
    offsets, data = buffers(chunk)
    padded = np.concatenate([data[offsets[0] : offsets[-1]], np.zeros(8, np.uint8)])
    words = np.ndarray(len(padded) - 7, np.uint64, padded, strides=(1,))
    starts, sizes = (offsets[:-1] - offsets[0]).astype(np.intp), np.diff(offsets)
    spare, inside = np.maximum(sizes - 8, 0), _LOW_BYTES.take(sizes, mode="clip")
    prints: NDArray[np.uint64] = (words[starts] & inside) + sizes.astype(np.uint64)
    # Each cell takes as many words as its own length needs, whatever else is in the chunk.
    most = min(5, (int(spare.max()) + 7) // 8)
    steps = np.clip((spare + 7) >> 3, 1, 5) if most > 1 else None
    for word in range(1, most + 1):
        more = words[starts + (spare if steps is None else np.minimum(spare * word // steps, spare))]
        mixed, longer = (prints ^ (prints >> 29)) * _MIX + more, spare > 8 * (word - 1)
        prints = mixed if longer.all() else np.where(longer, mixed, prints)
    return prints
