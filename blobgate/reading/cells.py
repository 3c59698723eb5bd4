"""One column as its file gave it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from enum import IntEnum
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from python_calamine import CellError

from blobgate.reading.arrays import Rows, is_text

# Up to here, a float holds every whole number.
EXACT_FLOATS = 2**53
# From here on, a whole float is spelled with an exponent.
_SPELLED_OUT = 1e21


class Tag(IntEnum):
    """What a cell is by its format's own account."""

    TEXT = 0
    NUMBER = 1
    BOOLEAN = 2
    DATE = 3
    BINARY = 4
    NESTED = 5
    TIME = 6


class Numeral(str):
    """A number that keeps its spelling."""

    __slots__ = ()


_TAGS: dict[type, Tag] = {
    bool: Tag.BOOLEAN,
    **dict.fromkeys((int, float, Decimal, Numeral, np.number), Tag.NUMBER),
    date: Tag.DATE,
    time: Tag.TIME,
    bytes: Tag.BINARY,
    **dict.fromkeys((list, dict, tuple, np.ndarray), Tag.NESTED),
}
_ARROW_TYPES = {
    frozenset({int}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({int, float}): pa.float64(),
    frozenset({bool}): pa.bool_(),
    frozenset({date}): pa.date32(),
}


@dataclass(frozen=True)
class Cells:
    """An Arrow array of one type. Where types are mixed it is text, and `tags` says what each cell was."""

    array: pa.ChunkedArray
    tags: NDArray[np.int8] | None = None

    @classmethod
    def of_values(cls, values: Sequence[Any]) -> "Cells":
        """From Python values. None is an empty cell."""
        types = set(map(type, values)) - {type(None)}
        if types <= {str}:
            return cls(pa.chunked_array([pa.array(values, pa.string())]))
        if kind := _ARROW_TYPES.get(frozenset(types)):
            try:
                return cls(pa.chunked_array([pa.array(values, kind)]))
            except (OverflowError, pa.ArrowInvalid):
                pass  # Integers that no fixed width holds exactly keep their digits as text.
        tag_of = {own: _tag_of(own) for own in types}
        texts = values if types <= {str, Numeral} else [_spell(value) for value in values]
        tags = np.fromiter((tag_of.get(type(value), Tag.TEXT) for value in values), np.int8, len(values))
        return cls(pa.chunked_array([pa.array(texts, pa.string())]), tags)

    @classmethod
    def empty(cls, size: int, kind: pa.DataType | None = None) -> "Cells":
        return cls(pa.chunked_array([pa.nulls(size, kind or pa.string())]))

    @classmethod
    def join(cls, parts: Sequence["Cells"]) -> "Cells":
        """One below the other."""
        parts = [part.decoded() for part in parts]
        filled = [part for part in parts if not part.is_empty]
        kinds = {part.array.type for part in filled} or {pa.string()}
        if len(kinds) == 1 and all(part.tags is None for part in filled):
            kind = kinds.pop()
            arrays = [cls.empty(len(part), kind).array if part.is_empty else part.array for part in parts]
            return cls(pa.chunked_array([chunk for array in arrays for chunk in array.chunks], kind))
        chunks = [chunk for part in parts for chunk in part.text().cast(pa.string()).chunks]
        return cls(pa.chunked_array(chunks, pa.string()), np.concatenate([part.all_tags() for part in parts]))

    def __len__(self) -> int:
        return len(self.array)

    @property
    def is_empty(self) -> bool:
        return bool(self.array.null_count == len(self))

    @property
    def tag(self) -> Tag:
        """What every cell is, where there are no `tags`."""
        return _tag_of_arrow(self.array.type)

    def all_tags(self) -> NDArray[np.int8]:
        if self.tags is None:
            return np.full(len(self), self.tag, np.int8)
        return self.tags

    def take(self, rows: Rows) -> "Cells":
        return Cells(self.array.take(rows), None if self.tags is None else self.tags[rows])

    def decoded(self) -> "Cells":
        """Without a dictionary."""
        if pa.types.is_dictionary(self.array.type):
            return Cells(self.array.cast(self.array.type.value_type))
        return self

    def text(self) -> pa.ChunkedArray:
        """As a CSV file would spell the cells. An empty cell of a typed format stays null."""
        kind = self.array.type
        if is_text(kind):
            return self.array
        if pa.types.is_dictionary(kind):
            return self.decoded().text()
        if pa.types.is_timestamp(kind):
            # In UTC, as not every reader of a file keeps its time zone.
            return pc.replace_substring_regex(self.array.cast(pa.timestamp(kind.unit)).cast(pa.string()), r"\.0+$", "")
        if self.tag in (Tag.NUMBER, Tag.DATE) and not pa.types.is_floating(kind):
            return self.array.cast(pa.string())
        return pa.chunked_array([pa.array(map(_spell, self.array.to_pylist()), pa.string())])

    def longest(self) -> int:
        """The size in bytes of the longest text."""
        kind = self.array.type
        if pa.types.is_dictionary(kind):
            dictionaries = [chunk.dictionary for chunk in self.array.chunks]
            return Cells(pa.chunked_array(dictionaries, kind.value_type)).longest()
        if not is_text(kind):
            return 0
        return int(pc.max(pc.binary_length(self.array)).as_py() or 0)


def _tag_of(kind: type) -> Tag:
    return next((tag for base, tag in _TAGS.items() if issubclass(kind, base)), Tag.TEXT)


@lru_cache(maxsize=256)
def _tag_of_arrow(kind: pa.DataType) -> Tag:
    types = pa.types
    tests = {
        Tag.NUMBER: (types.is_integer, types.is_floating, types.is_decimal),
        Tag.DATE: (types.is_date, types.is_timestamp),
        Tag.TIME: (types.is_time,),
        Tag.BINARY: (types.is_binary, types.is_large_binary, types.is_fixed_size_binary),
        Tag.BOOLEAN: (types.is_boolean,),
        Tag.NESTED: (types.is_nested,),
    }
    return next((tag for tag, own in tests.items() if any(test(kind) for test in own)), Tag.TEXT)


def _spell(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        if value != value:
            return None
        return str(int(value)) if value.is_integer() and abs(value) < _SPELLED_OUT else repr(float(value))
    if isinstance(value, datetime):
        return value.isoformat(" ")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, list | dict | tuple | bool):
        return json_text(value)
    return value.value if isinstance(value, CellError) else str(value)


def json_text(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json_text(str(key))}: {json_text(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(json_text, value)) + "]"
    return value if isinstance(value, Numeral) else json.dumps(value, ensure_ascii=False, default=_spell)
