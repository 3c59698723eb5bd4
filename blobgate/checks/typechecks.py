"""Type checks. GX would look at the dtype, which says what pandas chose and not what the cells hold."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from blobgate.reading import Column, Lens, View
from blobgate.reading.arrays import Mask, mask_of
from blobgate.reading.cells import EXACT_FLOATS, Tag
from blobgate.rules.typenames import ColumnType, Holding

_LENSES: dict[Holding, Lens] = {
    "integer": "number",
    "number": "number",
    "date": "date",
    "time": "time",
    "boolean": "boolean",
    "text": "text",
    "object": "text",
    "binary": "text",
    "nested": "text",
}


def lens_of_types(types: list[ColumnType]) -> Lens | None:
    """What a column is that must have one of these types, where they agree."""
    lenses = {_LENSES[kind.holds] for kind in types}
    return lenses.pop() if len(lenses) == 1 else None


def converted_views(column: Column, types: list[ColumnType]) -> list[View]:
    return [column.view(_LENSES[kind.holds]) for kind in types if _LENSES[kind.holds] != "text"]


def limits_numbers(kind: ColumnType) -> bool:
    """Whether it matters to the type if 1,234 is a thousand times 1.234."""
    return kind._replace(float_bits=None) != ColumnType("number")


def misfits(column: Column, types: list[ColumnType]) -> Mask:
    """The filled entries that have none of the types."""
    lens = lens_of_types(types)
    unfit = column.presence(lens).usable.copy()
    for kind in types:
        unfit &= ~_fits(column, kind)
    if (errors := column.missing(lens).errors) is not None:
        unfit |= errors
    return unfit


def _fits(column: Column, kind: ColumnType) -> Mask:
    if kind.holds == "object":
        return _is_object(column)
    if kind.holds == "binary":
        return column.tagged(Tag.BINARY)
    if kind.holds == "nested":
        return column.tagged(Tag.NESTED)
    if kind.holds == "text":
        return _is_text(column, kind.length)
    view = column.view(_LENSES[kind.holds])
    if _LENSES[kind.holds] != "number":
        return view.usable
    with np.errstate(all="ignore"):
        return view.usable & _has_size(view.values, kind)


def _is_text(column: Column, length: int | None) -> Mask:
    fits = column.tagged(Tag.TEXT) | (not column.context.layout.typed)
    if length is None:
        return fits
    return fits & mask_of(pc.less_equal(pc.utf8_length(column.view("text").values), length))


def _is_object(column: Column) -> Mask:
    """pandas holds anything as an object, except a column of plain numbers or timestamps."""
    kind = column.cells.array.type
    if not column.context.layout.typed or pa.types.is_decimal(kind) or pa.types.is_date(kind):
        return np.ones(len(column.presence().usable), bool)
    return ~(column.tagged(Tag.NUMBER) | column.tagged(Tag.DATE))


def _has_size(values: np.ndarray, kind: ColumnType) -> Mask:
    fits: Mask = np.ones(len(values), bool)
    if kind.holds == "integer" and values.dtype != np.int64:
        fits &= values % 1 == 0
    if kind.whole_range:
        fits &= (values >= kind.whole_range.start) & (values < kind.whole_range.stop)
    if kind.whole_digits is not None:
        fits &= np.abs(values) < 10**kind.whole_digits
    if kind.float_bits:
        floats = values.astype(float)
        fits &= np.isinf(floats.astype(f"float{kind.float_bits}")) == np.isinf(floats)
    if kind.decimals is not None and values.dtype != np.int64:
        floats = values.astype(float)
        # A float has no digits to spare that far to the right.
        beyond_floats = np.abs(floats) * 10.0**kind.decimals >= EXACT_FLOATS
        fits &= (floats.round(kind.decimals) == floats) | beyond_floats
    return fits
