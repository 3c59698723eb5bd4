"""What GX users mean by the names they write in type checks."""

import re
from typing import Literal, NamedTuple

from blobgate.wording import counted

Holding = Literal["integer", "number", "boolean", "date", "time", "text", "object", "binary", "nested"]

_PHRASES: dict[Holding, str] = {
    "integer": "whole numbers",
    "number": "numbers",
    "boolean": "true or false",
    "date": "dates",
    "time": "times of day",
    "text": "text",
    "object": "text",
    "binary": "binary data",
    "nested": "lists or objects",
}

# Python, NumPy, pandas, Arrow, Spark and SQL names, in lower case and without sizes in brackets or "type".
_NAMES: dict[Holding, str] = {
    "integer": r"u?int(\d+|c|p|_)?|integer|(big|small|tiny|byte|medium)_?int(eger)?|u?(long|short|byte|longlong)",
    "number": r"float(\d+|_)?|(long)?double([ _]precision)?|real|(big)?numeric|number|decimal\d*|half|single",
    "boolean": r"bool(ean|_|8)?|bit",
    "date": r"date\d*|datetime(\d+|tz)?|timestamp(_?[nl]?tz)?",
    "time": r"time(32|64)?",
    "text": r"str(_|ing_?)?|large_string|utf8|unicode_?|n?text|n?(var)?char2?|character.*|categor(y|ical)",
    "object": r"object_?|o",
    "binary": r"bytes_?|(var)?binary|blob",
    "nested": r"list|array|ndarray|dict|map|struct",
}
# How many bits the whole numbers have whose name does not say. INTEGER has other sizes in other databases.
_BITS = {"byte": 8, "byteint": 8, "short": 16, "smallint": 16, "mediumint": 24, "long": 64, "bigint": 64}
# Signed in MySQL, and unsigned in SQL Server.
_TINYINT = range(-128, 256)
_FLOAT_BITS = {"float16": 16, "half": 16, "float32": 32, "single": 32}
_EXACT_NUMBERS = r"(big)?numeric|number|decimal\d*"
# A module before the name, and a size or the word "type" after it.
_TRIMMINGS = re.compile(r"^(np|numpy|pd|pandas|datetime|decimal)\.|\s*[\[(].*|d?type(\(.*\))?$")
# As in (10), (10, 2), (precision=10, scale=2) and (10 char).
_SIZE = re.compile(r"\(\s*(?:\w+=)?(?P<length>\d+)\s*(?:,\s*(?:\w+=)?(?P<decimals>\d+)\s*)?(?:char\s*)?\)")


class ColumnType(NamedTuple):
    """What cells hold and, where the name states it, how large they may be."""

    holds: Holding
    whole_range: range | None = None
    whole_digits: int | None = None
    decimals: int | None = None
    length: int | None = None
    float_bits: int | None = None

    @property
    def phrase(self) -> str:
        if self.whole_range and self.whole_range.stop < 2**63:
            return f"whole numbers from {self.whole_range.start:,} to {self.whole_range.stop - 1:,}"
        if self.whole_range and not self.whole_range.start:
            return "whole numbers from 0"
        if self.whole_digits is not None:
            after = f" before the point and {self.decimals} after it" if self.decimals else " and no decimals"
            return f"numbers with at most {counted(self.whole_digits, 'digit')}{after}"
        if self.length is not None:
            return f"text of at most {counted(self.length, 'character')}"
        if self.float_bits:
            return f"numbers within the range of a {self.float_bits}-bit float"
        return _PHRASES[self.holds]


def column_type(name: str) -> ColumnType | None:
    """None for a name that is no type we know."""
    name = name.strip().lower()
    bare = _TRIMMINGS.sub("", name)
    holds = next((kind for kind, names in _NAMES.items() if re.fullmatch(names, bare)), None)
    if holds is None:
        return None
    if holds == "integer":
        is_sparks_integer = name.startswith("integertype")
        return ColumnType(holds, whole_range=_range_of("int32" if is_sparks_integer else bare))
    size = _SIZE.search(name)
    if size and re.fullmatch(_EXACT_NUMBERS, bare):
        decimals = int(size["decimals"] or 0)
        return ColumnType(holds, whole_digits=int(size["length"]) - decimals, decimals=decimals)
    if size and holds == "text":
        return ColumnType(holds, length=int(size["length"]))
    is_sparks_float = name.startswith("floattype")
    return ColumnType(holds, float_bits=_FLOAT_BITS.get("float32" if is_sparks_float else bare))


def _range_of(name: str) -> range | None:
    if name == "tinyint":
        return _TINYINT
    signed = name.removeprefix("u")
    sized = re.fullmatch(r"int(8|16|32|64)", signed)
    bits = int(sized[1]) if sized else _BITS.get(signed)
    if bits is None:
        return None
    if name.startswith("u"):
        return range(2**bits)
    return range(-(2 ** (bits - 1)), 2 ** (bits - 1))


def column_types(names: list[object]) -> list[ColumnType]:
    """The known ones among the names, without those that another of them takes in."""
    kinds = list(dict.fromkeys(filter(None, (column_type(str(name)) for name in names))))
    kept = [kind for kind in kinds if not any(other != kind and _takes_in(other, kind) for other in kinds)]
    return sorted(kept, key=lambda kind: list(_NAMES).index(kind.holds))


def _takes_in(wide: ColumnType, narrow: ColumnType) -> bool:
    has_no_limit = wide == ColumnType(wide.holds)
    if has_no_limit:
        return wide.holds == narrow.holds or (wide.holds, narrow.holds) == ("number", "integer")
    if wide.whole_range and narrow.whole_range:
        return wide.whole_range.start <= narrow.whole_range.start and narrow.whole_range.stop <= wide.whole_range.stop
    return False


def type_phrases(names: list[object]) -> list[str]:
    """What a column of any of these types holds, in words."""
    return list(dict.fromkeys(kind.phrase for kind in column_types(names)))
