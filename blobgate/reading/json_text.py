"""JSON: an array of records, records under a wrapping key, or one record a line."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from blobgate.reading.arrays import Rows, in_parallel
from blobgate.reading.blocks import blocks, check_utf8, decode_lines, line_ends, whole_text
from blobgate.reading.cells import EXACT_FLOATS, Cells, Numeral
from blobgate.reading.columnar import flatten
from blobgate.reading.records import Columns, choose, columns_of, fill, too_deep
from blobgate.reading.table import Table, Unreadable, Wants, fold

_NOT_A_RECORD = "Each record must be a JSON object, with names and values between { and }."
_REPEATED_KEY = "A record has the same key twice. Give each field a name of its own."


class _Repeated(dict[str, Any]):
    """An object that had a key twice, or holds one that did."""


class _Decoder(json.JSONDecoder):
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


def read_json(stream: BinaryIO, wants: Wants, kind: str) -> Table:
    """Either extension may hold either layout."""
    head = stream.read(1 << 16)
    stream.seek(0)
    start = head.decode(wants.options.encoding, "replace").lstrip("\ufeff \t\r\n")
    first, *more = re.split(r"[\r\n]\s*(?=\S)", start, maxsplit=1)
    if (more and _is_record(first)) or (kind == "jsonl" and not start.startswith("[")):
        return _read_lines(stream, wants)
    return _read_document(whole_text(stream, wants), wants)


def _is_record(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _read_document(text: str, wants: Wants) -> Table:
    if not text or text.isspace():
        raise Unreadable("empty", "The file is empty.")
    _limit_depth(text, wants)
    try:
        document = _Decoder().decode(text)
    except ValueError as error:
        if str(error).startswith("Extra data") and text.lstrip().startswith("{") and "\n" in text.strip():
            utf8 = wants.options.model_copy(update={"encoding": "utf-8"})
            return _read_lines(
                io.BytesIO(text.encode()), Wants(wants.names, wants.cells, wants.written, utf8, wants.limits)
            )
        message = "The file is not valid JSON. It may be cut off, or lack a comma, a quote or a bracket."
        raise Unreadable("format", message, getattr(error, "lineno", None), error) from None
    table = Table([], {}, [], "record", typed=True, read={"format": "json"})
    if type(document) is dict:
        candidates = {"": [document], **dict(_lists(document))}
        if key := choose(candidates, wants):
            table.notes.append("Read the records under the file's wrapping key.")
        document = candidates[key]
    if not isinstance(document, list):
        raise Unreadable("format", _REPEATED_KEY if isinstance(document, dict) else _NOT_A_RECORD)
    numbers = np.arange(1, len(document) + 1)
    if set(map(type, document)) - {dict}:
        sound = np.array([type(record) is dict for record in document])
        for number in numbers[~sound].tolist():
            record = document[number - 1]
            table.reject("format", _fault(record), number, json.dumps(record))
        document, numbers = [record for record in document if type(record) is dict], numbers[sound]
    table.spans = [numbers]
    return fill(table, [columns_of(document, wants)], wants)


def _fault(record: Any) -> str:
    return _REPEATED_KEY if isinstance(record, dict) else _NOT_A_RECORD


def _lists(document: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    for key, value in document.items():
        if isinstance(value, list) and (not value or isinstance(value[0], dict)):
            yield f"{prefix}{key}.", value
        elif type(value) is dict:
            yield from _lists(value, f"{prefix}{key}.")


def _limit_depth(text: str, wants: Wants) -> None:
    if text.count("{") + text.count("[") <= wants.limits.max_depth:
        return
    marks = text.encode().replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_MARKS)
    brackets = np.frombuffer(b"".join(marks.replace(b'""', b"").split(b'"')[::2]), np.uint8)
    if np.cumsum(np.where(brackets & 2, 1, -1)).max(initial=0) > wants.limits.max_depth:
        raise too_deep(wants)


# Of the four brackets, only the opening ones have the bit for 2 set.
_NOT_MARKS = bytes(set(range(256)) - set(b'"[]{}'))


class _Part(NamedTuple):
    columns: Columns
    lines: range | Rows
    faults: list[tuple[str, int, str]]


def _read_lines(stream: BinaryIO, wants: Wants) -> Table:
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
        records, lines, faults, decoder = [], [], [], _Decoder()
        for number, text in enumerate(decode_lines(block, line, self._wants), line):
            if text.isspace():
                continue
            _limit_depth(text, self._wants)
            try:
                record = decoder.decode(text)
            except ValueError:
                faults.append(("The line is not valid JSON. Is it cut off?", number, text))
                continue
            if type(record) is dict:
                records.append(record)
                lines.append(number)
            else:
                faults.append((_fault(record), number, text))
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
