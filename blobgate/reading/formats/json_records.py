"""A block of JSON records as a part. Arrow parses it wherever that gives what Python's `json` would."""

import re
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from blobgate.reading.account import Account, RowFault, Skip
from blobgate.reading.arrays import Rows, mask_of
from blobgate.reading.cells import EXACT_FLOATS, Cells
from blobgate.reading.formats import json_values
from blobgate.reading.formats.columnar import flatten
from blobgate.reading.formats.json_structure import depth_of
from blobgate.reading.formats.records import RecordRows
from blobgate.reading.part import Part
from blobgate.reading.request import Projection, ReadRequest, fold
from blobgate.reading.text import as_records, check_utf8
from blobgate.result import LINES_SHOWN

_INVALID_LINE = RowFault("format", "The line is not valid JSON. Is it cut off?")
_KEY = re.compile(rb'"([^"]*+)"\s*+:')
# Arrow makes a whole column of every key that it meets. It may make this many cells for each byte.
_CELLS_A_BYTE = 4
# The first records of a file usually have the fields of all, and Arrow is much quicker when it is told them.
_SAMPLE_RECORDS = 500
_SPACE = " \t\r\n"


class Block(NamedTuple):
    """Records that stop at `ends`, numbered from `first`. The items of a list have `line`, the line they start on."""

    data: bytes
    ends: Rows
    first: int
    line: int | None = None


class JsonParser:
    """Any number of threads may share one."""

    def __init__(self, request: ReadRequest) -> None:
        self._request = request
        # That of an earlier block. It changes the speed, and nothing else.
        self._schema: pa.Schema | None = None

    def parse(self, block: Block, projection: Projection) -> Part:
        check_utf8(block.data, block.line or block.first)
        json_values.refuse_half_characters(block.data)
        with suppress(pa.ArrowException):
            if (part := self._by_arrow(block, projection)) is not None:
                return part
        return self._by_python(block, projection)

    def _by_python(self, block: Block, projection: Projection) -> Part:
        rows = RecordRows(self._request, projection)
        account = rows.account
        decoder = json_values.Decoder()
        max_depth = self._request.limits.max_depth
        for place, text in enumerate(as_records(block.data, block.ends).to_pylist()):
            number = block.first + place
            if block.line is None and not text.strip(f"{_SPACE}\x1a"):
                account.skipped[Skip.BLANK] += 1
                continue
            if text.count("{") + text.count("[") > max_depth:
                self._request.limit_depth(depth_of(text.encode()))
            try:
                value = decoder.decode(text)
            except ValueError as error:
                if block.line is None:
                    account.reject(_INVALID_LINE, number, text)
                    continue
                above = block.data.count(b"\n", 0, block.ends[place - 1] if place else 0)
                line = block.line + above + getattr(error, "lineno", 1) - 1
                raise json_values.invalid_json(line, getattr(error, "msg", error)) from None
            if fault := json_values.fault_of(value):
                account.reject(fault, number, _on_one_line(text))
            else:
                rows.add(number, value, partial(_on_one_line, text))
        return rows.part()

    def _by_arrow(self, block: Block, projection: Projection) -> Part | None:
        """None where Arrow might read the block in another way."""
        count = len(block.ends)
        if not self._has_plain_records(block) or (table := self._table(block)) is None:
            return None
        columns = zip(table.column_names, table.columns, strict=True)
        flat = [column for name, array in columns for column in flatten(name, array, self._request)]
        names = [self._request.name_for(key) for key, _ in flat]
        if table.num_rows != count or len(set(names)) < len(names) or _has_empty_object(table.schema):
            return None
        self._request.limit_columns(len(names))
        lines = range(block.first, block.first + count)
        account = Account(rows=count)
        cells = {}
        for name, (key, array) in zip(names, flat, strict=True):
            if not self._is_faithful(name, array, projection):
                return None
            account.fields[key] = [lines[row] for row in _first_filled(array)]
            account.last_row.append(Cells(array[-1:]).text()[0].as_py() or "")
            if projection.needs(name):
                cells[name] = Cells(array)
        sent = None
        if projection.as_sent:
            texts = as_records(block.data, block.ends).to_pylist()
            sent = pa.array(map(_on_one_line, texts), pa.large_string())
        return Part(lines, cells, account, sent)

    def _has_plain_records(self, block: Block) -> bool:
        """Whether each record starts and ends like an object, and none can be nested too deeply."""
        octets = np.frombuffer(block.data, np.uint8)
        starts = np.append(0, block.ends[:-1])
        if (octets.take(starts, mode="clip") != ord("{")).any():
            trimmed = pc.ascii_ltrim(as_records(block.data, block.ends), _SPACE)
            if not mask_of(pc.starts_with(trimmed, "{")).all():
                return False
        if block.line is not None:
            return True
        # The two opening brackets differ in one bit.
        openings = np.flatnonzero(octets | 32 == ord("{"))
        return bool(np.diff(np.searchsorted(openings, block.ends), prepend=0).max() <= self._request.limits.max_depth)

    def _is_faithful(self, name: str, array: pa.ChunkedArray, projection: Projection) -> bool:
        if pa.types.is_nested(array.type):
            return not projection.needs(name) and fold(name) not in self._request.checked_parents
        if pa.types.is_floating(array.type) and projection.needs(name):
            return name not in self._request.written and (pc.max(pc.abs(array)).as_py() or 0) < EXACT_FLOATS
        return True

    def _table(self, block: Block) -> pa.Table | None:
        if self._schema is None and len(block.ends) > _SAMPLE_RECORDS:
            self._read(block.data[: block.ends[_SAMPLE_RECORDS - 1]], _SAMPLE_RECORDS)
        return self._read(block.data, len(block.ends))

    def _read(self, data: bytes, count: int) -> pa.Table | None:
        most_columns = _CELLS_A_BYTE * len(data) // count
        schema = self._schema
        if schema is not None and len(_leaves(schema.empty_table())) <= most_columns:
            with suppress(pa.ArrowInvalid):
                table = _read(data, schema)
                # A column that is null throughout may be one that only the earlier block had.
                if all(column.null_count < count for column in _leaves(table)):
                    return table
        if len(set(_KEY.findall(data))) > most_columns:
            return None
        table = _read(data, None)
        self._schema = schema = pa.schema(_as_text(pa.struct(table.schema)))
        return table if table.schema == schema else _read(data, schema)


def _read(data: bytes, schema: pa.Schema | None) -> pa.Table:
    sizes = arrow_json.ReadOptions(use_threads=False, block_size=len(data) + 1)
    fields = arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error" if schema else "infer")
    return arrow_json.read_json(pa.BufferReader(data), sizes, fields)


def _leaves(table: pa.Table) -> list[pa.ChunkedArray]:
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    return list(table.columns)


def _as_text(kind: pa.DataType) -> pa.DataType:
    """Arrow takes strings that look like times for times. They must stay strings."""
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _as_text(field.type)) for field in kind])
    if pa.types.is_timestamp(kind) or pa.types.is_null(kind):
        return pa.string()
    return kind


def _has_empty_object(fields: pa.Schema | pa.StructType) -> bool:
    objects = [field.type for field in fields if pa.types.is_struct(field.type)]
    return any(not kind.num_fields or _has_empty_object(kind) for kind in objects)


def _first_filled(array: pa.ChunkedArray) -> list[int]:
    if not array.null_count:
        return list(range(min(len(array), LINES_SHOWN)))
    rows: list[int] = np.flatnonzero(mask_of(array.is_valid()))[:LINES_SHOWN].tolist()
    return rows


def _on_one_line(text: str) -> str:
    return re.sub(r"[\r\n]\s*", " ", text.strip(_SPACE)) + "\n"
