"""JSON: a list of records, such a list under some key, one record, or one record a line."""

import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from blobgate.reading.cells import json_text
from blobgate.reading.formats import json_values
from blobgate.reading.formats.json_lines import open_lines
from blobgate.reading.formats.json_records import Block, JsonParser
from blobgate.reading.formats.json_structure import Document, Run
from blobgate.reading.formats.outline import Outline, Path, Place, is_stated, not_found
from blobgate.reading.request import Projection, ReadRequest, Unreadable
from blobgate.reading.source import Layout, Reader, SplitFormat
from blobgate.reading.text import END_OF_FILE, HEAD_BYTES, Text, check_utf8

# So many items of each list show what it holds.
_SAMPLE_ITEMS = 100


def open_json(stream: BinaryIO, request: ReadRequest, lines_expected: bool) -> Reader:
    """Either extension may hold either layout."""
    text = Text(stream, request)
    start = _start(text, request)
    if not start:
        raise Unreadable("empty", "The file is empty.")
    if not start.startswith(b"[") and (lines_expected or _starts_with_a_whole_line(start)):
        return open_lines(text, request)
    records = _Records(text, request)
    if not start.startswith(b"["):
        records.find()
    notes = text.notes
    if any(records.paths) and not request.options.records:
        notes.append("Read the records under the file's wrapping key.")
    layout = Layout(None, SplitFormat("jsonl"), {"format": "json"}, "record", typed=True, notes=notes)
    return Reader(layout, records.blocks, JsonParser(request).parse)


def _start(text: Text, request: ReadRequest) -> bytes:
    """The file's first signs, up to those of its second line where that can matter."""
    start = b""
    for chunk in text.chunks(HEAD_BYTES):
        start = start + chunk if start else chunk.lstrip()
        if start.startswith(b"[") or re.search(rb"[\r\n]\s*\S", start[-2 * HEAD_BYTES :]):
            break
        if len(start) > request.limits.max_cell_bytes:
            break
    return start


def _starts_with_a_whole_line(start: bytes) -> bool:
    first, *more = re.split(rb"[\r\n]\s*(?=[^\s\x1a])", start, maxsplit=1)
    try:
        return bool(more) and isinstance(json.loads(first), dict)
    except (ValueError, RecursionError):
        return False


class _Records:
    """The records of a document. Until `find` says otherwise, they are the items of its first list."""

    def __init__(self, text: Text, request: ReadRequest) -> None:
        self._text = text
        self._request = request
        self._outline = Outline(request)
        self.paths: list[Path] = [()]
        # The path of each outermost list, by its number.
        self._lists: dict[int, Path] = {0: ()}
        self._chosen: Place | None = None

    def find(self) -> None:
        """Go through a document that is an object, and choose the places of its records."""
        document = Document(self._request)
        samples: dict[int, list[Any]] = {}
        for run in document.runs(self._text.chunks()):
            sample = samples.setdefault(run.number, [])
            sample += _items(run, _SAMPLE_ITEMS - len(sample))
        frame = _parsed_frame(document)
        if fault := json_values.fault_of(frame):
            raise Unreadable(fault.code, fault.message)
        self._lists = {}
        top = self._with_samples(frame, (), samples)
        self._add(top, ())
        # Only what lies in no list, or is an item of an outermost one, can be read as a record.
        places = self._outline.places.values()
        candidates = [place for place in places if not any(outer.listed for outer in self._outline.around(place))]
        if self._request.options.records:
            self.paths = [place.path for place in candidates if is_stated(place.path, self._request)]
            if not self.paths:
                raise not_found()
            return
        self._chosen = self._outline.choose(candidates)
        self.paths = [self._chosen.path]
        if not self._chosen.listed:
            json_values.refuse_columns(top, self._request)

    def _with_samples(self, value: Any, path: Path, samples: dict[int, list[Any]]) -> Any:
        """The frame, with the first items of each list in place of its number."""
        if isinstance(value, dict):
            return {key: self._with_samples(inner, (*path, key), samples) for key, inner in value.items()}
        if isinstance(value, list):
            self._lists[value[0]] = path
            return samples.get(value[0], [])
        return value

    def _add(self, record: dict[str, Any], path: Path) -> None:
        self._outline.place(path)
        for key, value in record.items():
            if isinstance(value, dict):
                self._add(value, (*path, key))
            elif isinstance(value, list) and (not value or any(isinstance(item, dict) for item in value)):
                self._add_items(value, (*path, key))
            else:
                self._outline.add_field(path, key)

    def _add_items(self, items: list[Any], path: Path) -> None:
        self._outline.place(path).listed = True
        for item in items:
            if isinstance(item, dict):
                self._add(item, path)

    def blocks(self, _: Projection) -> Iterator[Block]:
        document = Document(self._request)
        first = 1
        for run in document.runs(self._text.chunks()):
            path = self._lists.get(run.number)
            if path in self.paths:
                yield _block(run, first)
                first += len(run.ends)
                continue
            items = _items(run, len(run.ends))
            if path and any(isinstance(item, dict) for item in items):
                self._add_items(items, path)
        _parsed_frame(document)
        if self._chosen:
            self._outline.refuse_rivals(self._chosen)
        for path in self.paths:
            if path not in self._lists.values():
                yield self._lone_record(path, first)
                first += 1

    def _lone_record(self, path: Path, number: int) -> Block:
        content = bytearray()
        for chunk in self._text.chunks():
            content += chunk
            self._request.limit_row(len(content))
        data = bytes(content.rstrip().rstrip(END_OF_FILE))
        if path:
            record = json_values.Decoder().decode(data.decode())
            for key in path:
                record = record[key]
            data = json_text(record).encode(errors="backslashreplace")
        return Block(data, np.array([len(data)]), number, line=1)


def _block(run: Run, first: int) -> Block:
    octets = np.frombuffer(run.data, np.uint8).copy()
    octets[run.ends - 1] = ord(" ")
    return Block(octets.tobytes(), run.ends, first, run.line)


def _items(run: Run, most: int) -> list[Any]:
    if most <= 0:
        return []
    data = run.data[: run.ends[:most][-1] - 1]
    check_utf8(data, run.line)
    try:
        items: list[Any] = json.loads(b"[" + data + b"]") if data.strip() else json.loads(data)
    except ValueError as error:
        raise json_values.invalid_json(
            run.line + getattr(error, "lineno", 1) - 1, getattr(error, "msg", error)
        ) from None
    return items


def _parsed_frame(document: Document) -> Any:
    data = bytes(document.frame.rstrip().rstrip(END_OF_FILE))
    check_utf8(data, 1)
    text = data.decode()
    try:
        return json_values.Decoder().decode(text)
    except ValueError as error:
        position = len(text[: getattr(error, "pos", 0)].encode())
        raise json_values.invalid_json(document.line_at(position), getattr(error, "msg", error)) from None
