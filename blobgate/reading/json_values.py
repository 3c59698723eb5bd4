"""JSON text to Python values, strictly."""

import json
from typing import Any

import numpy as np

from blobgate.reading.cells import Numeral
from blobgate.reading.records import too_deep
from blobgate.reading.table import Wants

_NOT_A_RECORD = "Each record must be a JSON object, with names and values between { and }."
_REPEATED_KEY = "A record has the same key twice. Give each field a name of its own."


class _Repeated(dict[str, Any]):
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
            return _Repeated(record)
        tainted = self._seen_repeat and any(isinstance(value, _Repeated) for value in record.values())
        return _Repeated(record) if tainted else record

    @staticmethod
    def _constant(name: str) -> Numeral | None:
        return None if name == "NaN" else Numeral(name)


def fault_of(record: Any) -> str:
    return _REPEATED_KEY if isinstance(record, dict) else _NOT_A_RECORD


def limit_depth(text: str, wants: Wants) -> None:
    if text.count("{") + text.count("[") <= wants.limits.max_depth:
        return
    marks = text.encode().replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_MARKS)
    brackets = np.frombuffer(b"".join(marks.replace(b'""', b"").split(b'"')[::2]), np.uint8)
    if np.cumsum(np.where(brackets & 2, 1, -1)).max(initial=0) > wants.limits.max_depth:
        raise too_deep(wants)


# Of the four brackets, only the opening ones have the bit for 2 set.
_NOT_MARKS = bytes(set(range(256)) - set(b'"[]{}'))
