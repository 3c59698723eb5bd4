"""Records that name their own fields, as JSON and XML have them, turned into columns."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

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


class Record(NamedTuple):
    """`text` gives the record as it was sent."""

    line: int
    fields: Fields
    text: Callable[[], str]


def part_of(records: Sequence[Record], account: Account, request: ReadRequest, projection: Projection) -> Part:
    """`account` has what was no record at all, and gains the rest."""
    sound = []
    rows = []
    for record in records:
        fields = _flat(record.fields, request)
        if isinstance(fields, RowFault):
            account.reject(fields, record.line, record.text())
        else:
            sound.append(record)
            rows.append(fields)
    lines = [record.line for record in sound]
    keys = dict.fromkeys(chain.from_iterable(rows))
    request.limit_columns(len(keys))
    holders = _holders(rows)
    account.rows = len(rows)
    account.fields = {key: [lines[row] for row in holders[key][:LINES_SHOWN]] for key in keys}
    if rows:
        account.last_row = [text or "" for text in Cells.of_values(list(rows[-1].values())).text().to_pylist()]

    spellings = defaultdict(list)
    for key in keys:
        spellings[request.name_for(key)].append(key)
    makers: dict[str, Callable[[], Cells]] = {}
    for name, own in spellings.items():
        if projection.needs(name):
            rows_by_key = {key: _unless_exact(holders[key], rows, key, name) for key in own}
            makers[name] = partial(_column, rows, rows_by_key, name in request.written)
    sent = pa.array([record.text() for record in sound], pa.large_string()) if projection.as_sent else None
    return Part(np.array(lines, np.int64), LazyCells(makers), account, sent)


def _flat(fields: Fields, request: ReadRequest) -> Fields | RowFault:
    """With a dotted name for each field of an object."""
    if {dict, list, Repeated}.isdisjoint(map(type, fields.values())):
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


def _holders(rows: list[Fields]) -> defaultdict[str, list[int]]:
    """The rows in which each field has a value. This takes time by the values, however many fields there are."""
    holders = defaultdict(list)
    for row, fields in enumerate(rows):
        for key, value in fields.items():
            if value is not None:
                holders[key].append(row)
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
