"""JSON text to Python values, strictly."""

import json
import re
from typing import Any

from blobgate.reading.account import RowFault
from blobgate.reading.cells import Numeral
from blobgate.reading.request import Unreadable

_NOT_A_RECORD = RowFault("format", "Each record must be a JSON object, with names and values between { and }.")
REPEATED_KEY = RowFault("format", "A record has the same key twice. Give each field a name of its own.")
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
