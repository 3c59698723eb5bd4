"""JSON with one record a line, block by block."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from blobgate.reading.arrays import Rows, in_parallel
from blobgate.reading.blocks import blocks, check_utf8, decode_lines, line_ends
from blobgate.reading.cells import EXACT_FLOATS, Cells
from blobgate.reading.columnar import flatten
from blobgate.reading.json_values import Decoder, fault_of, limit_depth
from blobgate.reading.records import Columns, columns_of, fill
from blobgate.reading.table import Table, Wants, fold


class _Part(NamedTuple):
    columns: Columns
    lines: range | Rows
    faults: list[tuple[str, int, str]]


def read_lines(stream: BinaryIO, wants: Wants) -> Table:
    table = Table([], {}, [], typed=True, read={"format": "jsonl"}, keeps_all_broken=wants.cells is None)
    parts, seen = [], 0

    def numbered() -> Iterator[tuple[bytes, Rows, int]]:
        nonlocal seen
        for block in blocks(stream, wants):
            ends = line_ends(block)
            yield block, ends, seen + 1
            seen += len(ends)

    for part in in_parallel(LineParser(wants).parse, numbered()):
        parts.append(part.columns)
        table.spans.append(part.lines)
        for fault in part.faults:
            table.reject("format", *fault)
    table.note_skipped(0, seen - table.rows - table.left_out)
    return fill(table, parts, wants)


class LineParser:
    """Arrow parses a block wherever it would give what Python's `json` gives."""

    def __init__(self, wants: Wants) -> None:
        self._wants = wants
        self._written = set(map(fold, wants.written))
        self._schema: pa.Schema | None = None

    def parse(self, numbered: tuple[bytes, Rows, int]) -> _Part:
        block, ends, line = numbered
        check_utf8(block, line, self._wants)
        try:
            if (columns := self._quickly(block, ends)) is not None:
                return _Part(columns, range(line, line + len(ends)), [])
        except pa.ArrowException:
            pass
        records, lines, faults, decoder = [], [], [], Decoder()
        for number, text in enumerate(decode_lines(block, line, self._wants), line):
            if text.isspace():
                continue
            limit_depth(text, self._wants)
            try:
                record = decoder.decode(text)
            except ValueError:
                faults.append(("The line is not valid JSON. Is it cut off?", number, text))
                continue
            if type(record) is dict:
                records.append(record)
                lines.append(number)
            else:
                faults.append((fault_of(record), number, text))
        return _Part(columns_of(records, self._wants), np.array(lines, np.int64), faults)

    def _quickly(self, block: bytes, ends: Rows) -> Columns | None:
        data = np.frombuffer(block, np.uint8)
        openings = np.diff(np.searchsorted(np.flatnonzero(data | 32 == ord("{")), ends), prepend=0)
        if openings.max() > self._wants.limits.max_depth or (data[np.append(0, ends[:-1])] != ord("{")).any():
            return None
        if (parsed := self._by_schema(block, len(ends))) is None:
            return None
        columns: Columns = {}
        for name, array in chain.from_iterable(
            flatten(name, array, self._wants) for name, array in zip(parsed.column_names, parsed.columns, strict=True)
        ):
            needed = self._wants.needs(name)
            if name in columns or (needed and not self._faithful(name, array)):
                return None
            columns[name] = Cells(array) if needed else None
        return columns if parsed.num_rows == len(ends) else None

    def _faithful(self, name: str, array: pa.ChunkedArray) -> bool:
        if pa.types.is_floating(array.type):
            return fold(name) not in self._written and (pc.max(pc.abs(array)).as_py() or 0) < EXACT_FLOATS
        return not pa.types.is_nested(array.type)

    def _by_schema(self, block: bytes, lines: int) -> pa.Table | None:
        """With the schema of an earlier block, for as long as it fits."""
        if self._schema is not None:
            with suppress(pa.ArrowInvalid):
                return _read(block, self._schema)
        # Arrow makes a whole column of every key that it meets.
        if len(set(re.findall(rb'"([^"]*+)"\s*+:', block))) * lines > 4 * len(block):
            return None
        parsed = _read(block, None)
        self._schema = schema = _as_text(parsed.schema)
        return parsed if parsed.schema == schema else _read(block, schema)


def _read(block: bytes, schema: pa.Schema | None) -> pa.Table:
    sizes = arrow_json.ReadOptions(use_threads=False, block_size=len(block) + 1)
    fields = arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error" if schema else "infer")
    return arrow_json.read_json(pa.BufferReader(block), sizes, fields)


def _as_text(schema: pa.Schema) -> pa.Schema:
    """Arrow takes strings that look like times for times. They must stay strings."""

    def plain(kind: pa.DataType) -> pa.DataType:
        if pa.types.is_struct(kind):
            return pa.struct([(field.name, plain(field.type)) for field in kind])
        return pa.string() if pa.types.is_timestamp(kind) or pa.types.is_null(kind) else kind

    return pa.schema([(field.name, plain(field.type)) for field in schema])
