"""Records that name their own fields, as JSON and XML have them, turned into columns."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from blobgate.reading.account import Account, RowFault
from blobgate.reading.cells import EXACT_FLOATS, Cells, Numeral
from blobgate.reading.formats.columnar import is_opened
from blobgate.reading.part import LazyCells, Part
from blobgate.reading.request import Projection, ReadRequest, fold
from blobgate.result import LINES_SHOWN

Fields: TypeAlias = dict[str, Any]

_SAME_NAME = RowFault("format", "Two fields have the same dotted name. Give each a name of its own.")
_LIST_FOR_OBJECT = RowFault("format", "A record has a list where the checks expect one object.")
_REPEATED = RowFault("format", "A record has the same field twice. Give each a name of its own.")


class Repeated(list[Any]):
    """The values of a field that one record has several times."""


_NESTED = frozenset({dict, list, Repeated})


class RecordRows:
    """Gathers the records of one part. `account` also takes what was no record at all."""

    def __init__(self, request: ReadRequest, projection: Projection) -> None:
        self.account = Account()
        self._request = request
        self._projection = projection
        self._lines: list[int] = []
        self._rows: list[Fields] = []
        self._sent: list[str] = []

    def __bool__(self) -> bool:
        return bool(self._rows or self.account.broken)

    def add(self, line: int, fields: Fields, text: Callable[[], str]) -> None:
        """`text` gives the record as it was sent."""
        flat = _flat(fields, self._request)
        if isinstance(flat, RowFault):
            self.account.reject(flat, line, text())
            return
        self._lines.append(line)
        self._rows.append(flat)
        if self._projection.as_sent:
            self._sent.append(text())

    def part(self) -> Part:
        request = self._request
        rows = self._rows
        keys = dict.fromkeys(chain.from_iterable(rows))
        request.limit_columns(len(keys))
        needed = [key for key in keys if self._projection.needs(request.name_for(key))]
        holders = _holders(rows, set(keys), set(needed))
        self.account.rows = len(rows)
        self.account.fields = {key: [self._lines[row] for row in holders[key][:LINES_SHOWN]] for key in keys}
        if rows:
            last_row = Cells.of_values(list(rows[-1].values()))
            self.account.last_row = [text or "" for text in last_row.text().to_pylist()]
        sent = None
        if self._projection.as_sent:
            sent = pa.array(self._sent, pa.large_string())
        return Part(np.array(self._lines, np.int64), self._cells(needed, holders), self.account, sent)

    def _cells(self, keys: list[str], holders: dict[str, list[int]]) -> LazyCells:
        spellings = defaultdict(list)
        for key in keys:
            spellings[self._request.name_for(key)].append(key)
        makers: dict[str, Callable[[], Cells]] = {}
        for name, own in spellings.items():
            rows_by_key = {key: _unless_exact(holders[key], self._rows, key, name) for key in own}
            makers[name] = partial(_column, self._rows, rows_by_key, name in self._request.written)
        return LazyCells(makers)


def _flat(fields: Fields, request: ReadRequest) -> Fields | RowFault:
    """With a dotted name for each field of an object."""
    if _NESTED.isdisjoint(map(type, fields.values())):
        return fields
    flat: Fields = {}
    return _flatten_into(flat, fields, "", request) or flat


def _flatten_into(flat: Fields, fields: Fields, prefix: str, request: ReadRequest) -> RowFault | None:
    for key, value in fields.items():
        name = prefix + key
        if name in flat:
            return _SAME_NAME
        if isinstance(value, list) and value:
            # No check would see the values in it.
            if fold(name) in request.checked_parents:
                return _REPEATED if type(value) is Repeated else _LIST_FOR_OBJECT
            if type(value) is Repeated and request.name_for(name) in request.checked:
                return _REPEATED
        if type(value) is not dict or fold(name) in request.folded:
            flat[name] = value
        elif not value:
            flat[name] = None
        if type(value) is dict and is_opened(name, request):  # noqa: SIM102
            if fault := _flatten_into(flat, value, f"{name}.", request):
                return fault
    return None


def _holders(rows: list[Fields], keys: set[str], needed: set[str]) -> defaultdict[str, list[int]]:
    """The rows in which each field has a value: all for a `needed` field, and the first few for any other.

    This takes time by the values, however many fields there are.
    """
    holders: defaultdict[str, list[int]] = defaultdict(list)
    sought = set(keys)
    for row, fields in enumerate(rows):
        for key in fields.keys() & sought:
            if fields[key] is not None:
                holders[key].append(row)
                if key not in needed and len(holders[key]) == LINES_SHOWN:
                    sought.remove(key)
    return holders


def _unless_exact(holders: list[int], rows: list[Fields], key: str, name: str) -> list[int]:
    """Another spelling of a column's name counts only in the records that lack the rules' own."""
    if key == name:
        return holders
    return [row for row in holders if name not in rows[row]]


def _column(rows: list[Fields], holders: dict[str, list[int]], written: bool) -> Cells:
    by_row = {row: rows[row][key] for key, own in holders.items() for row in own}
    values = list(by_row.values())
    if not written and Numeral in set(map(type, values)):
        values = list(map(_as_number, values))
    cells = Cells.of_values(values)
    if len(holders) == 1 and len(values) == len(rows):
        return cells
    places = np.full(len(rows), len(values))
    places[list(by_row)] = np.arange(len(values))
    return Cells.join([cells, Cells.empty(1)]).take(places)


def _as_number(value: Any) -> Any:
    """A number's spelling is kept only where some check reads it, or where a float could not hold it."""
    if type(value) is Numeral and abs(number := float(value)) < EXACT_FLOATS:
        return number
    return value
