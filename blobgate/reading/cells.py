"""One column as its file gave it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from enum import IntEnum
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from python_calamine import CellError

EXACT_FLOATS = 2**53


class Tag(IntEnum):
    """What a cell is by its format's own account."""

    TEXT = 0
    NUMBER = 1
    BOOLEAN = 2
    DATE = 3
    BINARY = 4
    NESTED = 5


class Numeral(str):
    """A number that keeps its spelling."""

    __slots__ = ()


_TAGS: dict[type, Tag] = {
    bool: Tag.BOOLEAN,
    **dict.fromkeys((int, float, Decimal, Numeral, np.number), Tag.NUMBER),
    date: Tag.DATE,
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
        tag_of = {own: next((t for base, t in _TAGS.items() if issubclass(own, base)), Tag.TEXT) for own in types}
        texts = values if types <= {str, Numeral} else [_spell(value) for value in values]
        tags = np.fromiter((tag_of.get(type(value), 0) for value in values), np.int8, len(values))
        return cls(pa.chunked_array([pa.array(texts, pa.string())]), tags)

    @classmethod
    def join(cls, parts: Sequence["Cells | int"]) -> "Cells":
        """One below the other. A number stands for that many empty cells."""
        filled = [part for part in parts if isinstance(part, Cells) and part.array.null_count < len(part.array)]
        types = {part.array.type for part in filled} or {pa.string()}
        alike = len(types) == 1 and all(part.tags is None for part in filled)
        kind = types.pop() if alike else pa.string()
        chunks, tags = [], []
        for part in parts:
            size = part if isinstance(part, int) else len(part.array)
            if isinstance(part, int) or part.array.null_count == size:
                part = cls(pa.chunked_array([pa.nulls(size, kind)]))
            chunks += (part.array if alike else part.text()).chunks
            if not alike:
                tags.append(np.full(size, part.tag, np.int8) if part.tags is None else part.tags)
        return cls(pa.chunked_array(chunks, kind), None if alike else np.concatenate(tags))

    @property
    def tag(self) -> Tag:
        """What every cell is, where there are no `tags`."""
        kind, types = self.array.type, pa.types
        if types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind):
            return Tag.NUMBER
        if types.is_date(kind) or types.is_timestamp(kind):
            return Tag.DATE
        if types.is_binary(kind) or types.is_large_binary(kind) or types.is_fixed_size_binary(kind):
            return Tag.BINARY
        return Tag.BOOLEAN if types.is_boolean(kind) else Tag.NESTED if types.is_nested(kind) else Tag.TEXT

    def take(self, rows: Any) -> "Cells":
        return Cells(take(self.array, rows), None if self.tags is None else self.tags[rows])

    def text(self) -> pa.ChunkedArray:
        """As a CSV file would spell the cells. An empty cell of a typed format stays null."""
        kind, types = self.array.type, pa.types
        if kind in (pa.string(), pa.large_string()):
            return self.array
        if types.is_timestamp(kind):
            return pc.replace_substring_regex(self.array.cast(pa.string()), r"\.0+($|Z|[+-])", r"\1")
        if (self.tag in (Tag.NUMBER, Tag.DATE) and not types.is_floating(kind)) or types.is_dictionary(kind):
            return self.array.cast(pa.string())
        return pa.chunked_array([pa.array(map(_spell, self.array.to_pylist()), pa.string())])


def take(array: pa.ChunkedArray, rows: Any) -> pa.ChunkedArray:
    """The cells at rising positions. Arrow's own `take` would first copy all chunks into one."""
    if array.num_chunks < 2:
        return array.take(rows)
    edges = np.cumsum([0, *map(len, array.chunks)])
    cuts = np.searchsorted(rows, edges)
    parts = zip(array.chunks, edges, cuts, cuts[1:], strict=False)
    return pa.chunked_array([chunk.take(rows[a:b] - edge) for chunk, edge, a, b in parts if b > a], array.type)


def _spell(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        if value != value:
            return None
        return str(int(value)) if value.is_integer() and abs(value) < 1e21 else repr(float(value))
    if isinstance(value, datetime):
        return value.isoformat(" ")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, list | dict | tuple | bool):
        return _json(value)
    return value.value if isinstance(value, CellError) else str(value)


def _json(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_json(str(key))}: {_json(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_json, value)) + "]"
    return value if isinstance(value, Numeral) else json.dumps(value, ensure_ascii=False, default=_spell)
