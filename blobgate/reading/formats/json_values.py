"""JSON text to Python values, strictly."""

import json
import re
from typing import Any

from blobgate.reading.account import RowFault
from blobgate.reading.cells import Numeral
from blobgate.reading.request import ReadRequest, Unreadable

_NOT_A_RECORD = RowFault("format", "Each record must be a JSON object, with names and values between { and }.")
REPEATED_KEY = RowFault("format", "A record has the same key twice. Give each field a name of its own.")
_BY_COLUMNS = (
    "The file holds its data column by column. Write one object for each row, as pandas does with "
    'orient="records". If it is one record, have `records: /` set on the route.'
)
_HALF_CHARACTER = re.compile(rb"(?i)\\ud[89ab]..(?!\\ud[c-f])|(?<!\\ud[89ab]..)\\ud[c-f]")


class WithRepeatedKey(dict[str, Any]):
    """An object that had a key twice, or holds one that did."""


class Decoder(json.JSONDecoder):
    """Keeps each number's spelling, and notices a key that is given twice."""

    def __init__(self) -> None:
        super().__init__(object_pairs_hook=self._object, parse_float=Numeral, parse_constant=self._constant)
        self._seen_repeat = False

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        record = dict(pairs)
        if len(record) < len(pairs):
            self._seen_repeat = True
            return WithRepeatedKey(record)
        if self._seen_repeat and any(isinstance(value, WithRepeatedKey) for value in record.values()):
            return WithRepeatedKey(record)
        return record

    @staticmethod
    def _constant(name: str) -> Numeral | None:
        return None if name == "NaN" else Numeral(name)


def fault_of(value: Any) -> RowFault | None:
    """What keeps a value from being a record."""
    if type(value) is dict:
        return None
    return REPEATED_KEY if isinstance(value, dict) else _NOT_A_RECORD


def invalid_json(line: int | None, detail: object = None) -> Unreadable:
    message = "The file is not valid JSON. It may be cut off, or lack a comma, a quote or a bracket."
    return Unreadable("format", message, line, detail)


def refuse_half_characters(text: bytes) -> None:
    if b"\\" in text and _HALF_CHARACTER.search(text.replace(b"\\\\", b"__")):
        raise Unreadable("encoding", "The file has half of a character, which no `encoding` can hold.")


def refuse_columns(only_record: dict[str, Any], request: ReadRequest) -> None:
    """Taken for one record, a table that is written column by column would pass most checks unseen."""
    if request.options.records:
        return
    checked = [value for key, value in only_record.items() if request.name_for(key) in request.checked]
    columns = [value for value in checked or only_record.values() if isinstance(value, list | dict)]
    if not columns or not (checked or len(columns) == len(only_record) > 1):
        return
    shapes = [_shape(value) for value in only_record.values()]
    has_twin = any(_shape(value) and shapes.count(_shape(value)) > 1 for value in columns)
    if has_twin or (len(columns) == len(checked) and all(map(_is_numbered, columns))):
        raise Unreadable("ambiguous", _BY_COLUMNS)


def _shape(value: Any) -> object:
    """What all the columns of one table have in common."""
    if isinstance(value, dict):
        return list(value)
    if isinstance(value, list) and not any(isinstance(item, dict) for item in value):
        return len(value)
    return None


def _is_numbered(value: list[Any] | dict[str, Any]) -> bool:
    return isinstance(value, list) or all(key.isdigit() for key in value)
