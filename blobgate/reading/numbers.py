"""Text as exact numbers, in the spelling that the column leaves in no doubt."""

import re
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from blobgate.reading.arrays import Mask, buffers, by_chunk, mask_of, matching
from blobgate.reading.cells import EXACT_FLOATS
from blobgate.rules import ReadOptions

_SPACES = " \u00a0\u202f"
_APOSTROPHES = "'\u2019"


class Parsed(NamedTuple):
    """`values` means nothing where a cell is not `ok`. `doubtful` cells can be read in two ways."""

    values: NDArray[Any]
    ok: Mask
    note: str | None = None
    doubtful: Mask | None = None


def plain_numbers(text: pa.ChunkedArray) -> NDArray[Any] | None:
    """The numbers where every cell is one as programs write it, else None."""
    for kind in (pa.int64(), pa.float64()):
        try:
            # A cast that fails still goes through every cell, and slowly.
            text[:64].cast(kind)
            values = by_chunk(partial(_cast, kind), text, kind.to_pandas_dtype())
        except pa.ArrowInvalid:
            continue
        if kind == pa.int64():
            hexadecimal = any(buffers(chunk)[1].max(initial=0) > 57 for chunk in text.chunks if len(chunk))
            return None if hexadecimal and matching(text, "[xX]").any() else values
        if max(values.max(), -values.min()) < EXACT_FLOATS:
            return values
        if not np.isfinite(values).all():
            return None
        whole = matching(text, r"^[+-]?\d+$")
        exact = values.astype(object)
        exact[whole] = [int(digits) for digits in text.filter(whole).to_pylist()]
        return exact if whole.any() else values
    return None


def _cast(kind: pa.DataType, chunk: pa.Array) -> Any:
    return chunk.cast(kind).to_numpy()


def parse_numbers(text: pa.ChunkedArray, options: ReadOptions, semicolons: bool = False) -> Parsed:
    """In a file with `semicolons`, as decimal commas bring them about, 1.234 alone settles nothing."""
    decimal = options.decimal or {".": ",", ",": "."}.get(options.thousands or "")
    if decimal != "," and (values := plain_numbers(text)) is not None:
        grouped = semicolons and not decimal and values.dtype != np.int64
        if not grouped or matching(text, r"\.(\d{0,2}|\d{4,})$|(^[+-]?0?|\d{4})\.|[eE]").any():
            return Parsed(values, np.ones(len(text), bool))

    tidy = pc.replace_substring(pc.utf8_trim_whitespace(text), "\u2212", "-")
    fits = {mark: matching(tidy, _pattern(mark, options.thousands)) for mark in ([decimal] if decimal else ".,")}
    doubtful = None
    if not decimal:
        decimal, doubtful = _decimal_mark(tidy, fits["."], fits[","], semicolons)
    ok = fits[decimal] & mask_of(pc.less(pc.binary_length(tidy), 300))
    sound = tidy.filter(ok)
    marks = f"[{_marks(decimal, options.thousands)}]"
    grouped = marks != "[]" and bool(matching(sound, marks).any())
    bare = pc.replace_substring_regex(sound, marks, "") if grouped else sound
    commas = decimal == "," and matching(bare, ",").any()
    numbers = plain_numbers(pc.replace_substring(bare, ",", ".") if commas else bare)
    assert numbers is not None, "The pattern admits only finite numbers."
    values = np.zeros(len(text), numbers.dtype)
    values[ok] = numbers

    tolerated = ["decimal commas"] * bool(commas and not options.decimal and not options.thousands)
    tolerated += ["thousands marks"] * bool(grouped and options.thousands is None)
    tolerated += ["spaces around numbers"] * bool(matching(text.filter(ok), r"^\s|\s$").any())
    return Parsed(values, ok, " and ".join(tolerated) or None, doubtful)


def _marks(decimal: str, thousands: str | None) -> str:
    if thousands is None:
        return {".": ",", ",": "."}[decimal] + _SPACES + _APOSTROPHES
    return {" ": _SPACES, "'": _APOSTROPHES}.get(thousands, thousands)


def _pattern(decimal: str, thousands: str | None) -> str:
    groups = [rf"[1-9]\d{{0,2}}([{mark}]\d{{3}})+" for mark in _marks(decimal, thousands)]
    if decimal == "." and thousands in (None, ","):
        groups.append(r"[1-9]\d?(,\d\d)+,\d{3}")  # lakhs and crores
    point = re.escape(decimal)
    fraction = rf"({point}\d*)?" if decimal == "." else rf"({point}\d+)?"
    exponent = r"([eE][+-]?\d\d?)?"
    return rf"^[+-]?((\d{{1,200}}{fraction}|{point}\d+){exponent}{''.join(f'|{g}{fraction}' for g in groups)})$"


def _decimal_mark(text: pa.ChunkedArray, point: Mask, comma: Mask, semicolons: bool) -> tuple[str, Mask | None]:
    """The mark that most cells prove, and the cells that stay in doubt."""
    for_point, for_comma = np.count_nonzero(point & ~comma), np.count_nonzero(comma & ~point)
    dotted, with_comma = (point & comma & mask_of(pc.match_substring(text, mark)) for mark in ".,")
    if for_comma > for_point:
        # One slip such as 1,5 must not turn a column of 1.234 into thousands.
        return ",", dotted if np.count_nonzero(dotted) > for_comma and not semicolons else None
    if for_point > for_comma:
        return ".", with_comma if np.count_nonzero(with_comma) > 10 * for_point else None
    doubtful = dotted | with_comma if semicolons or for_comma else with_comma
    return ".", doubtful if doubtful.any() else None
