"""JSON: a list of records, such a list under some key, one record, or one record a line."""

import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from blobgate.reading.formats import json_lines, json_values
from blobgate.reading.formats.json_columns import refuse_columns, refuse_only_columns
from blobgate.reading.formats.json_inner import InnerRecords, block_of
from blobgate.reading.formats.json_outline import JsonOutline, is_list_of_objects
from blobgate.reading.formats.json_records import Block, JsonParser
from blobgate.reading.formats.json_structure import Document, Run
from blobgate.reading.formats.outline import Place, is_inside
from blobgate.reading.formats.stated import Path, json_places, last_names, not_found
from blobgate.reading.request import Projection, ReadRequest, Unreadable
from blobgate.reading.source import Layout, Reader, SplitFormat
from blobgate.reading.text import END_OF_FILE, HEAD_BYTES, Text, check_utf8

# So many items of each list show what it holds.
_SAMPLE_ITEMS = 100


def open_json(stream: BinaryIO, request: ReadRequest, lines_expected: bool) -> Reader:
    """Either extension may hold either layout."""
    text = Text(stream, request)
    text.refuse_nulls()
    start = _start(text, request)
    if not start:
        raise Unreadable("empty", "The file is empty.")
    if not start.startswith(b"[") and (lines_expected or _starts_with_a_whole_line(start)):
        if json_lines.has_inner_records(request):
            return json_lines.open_inner_records(text, request)
        return json_lines.open_lines(text, request)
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
    start = bytearray()
    for chunk in text.chunks(HEAD_BYTES):
        start += chunk if start else chunk.lstrip()
        if start.startswith(b"[") or _second_line(start[-2 * HEAD_BYTES :]):
            break
        if len(start) > request.limits.max_cell_bytes:
            break
    return bytes(start)


def _second_line(text: bytes | bytearray) -> re.Match[bytes] | None:
    """The line end before it. A plain search rules out a long single line far sooner than the pattern."""
    if b"\n" not in text and b"\r" not in text:
        return None
    return re.search(rb"[\r\n]\s*(?=[^\s\x1a])", text)


def _starts_with_a_whole_line(start: bytes) -> bool:
    line_end = _second_line(start)
    try:
        return line_end is not None and isinstance(json.loads(start[: line_end.start()]), dict)
    except (ValueError, RecursionError):
        return False


class _Records:
    """The records of a document. Until `find` says otherwise, they are the items of its first list."""

    def __init__(self, text: Text, request: ReadRequest) -> None:
        self._text = text
        self._request = request
        self._outline = JsonOutline(request)
        self._stated = json_places(request)
        self.paths: list[Path] = [()]
        if self._stated and not any(place.matches(()) for place in self._stated):
            self.paths = []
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
        self._outline.add_object(top, ())
        # Only what lies in no list, or is an item of an outermost one, can be read as a record.
        places = self._outline.places.values()
        candidates = [place for place in places if not any(outer.listed for outer in self._outline.around(place))]
        if self._stated:
            self._take_stated(candidates, top)
        else:
            self._choose(candidates, top)

    def _take_stated(self, candidates: list[Place], top: dict[str, Any]) -> None:
        paths = [place.path for place in candidates if any(stated.matches(place.path) for stated in self._stated)]
        self.paths = [path for path in paths if not any(is_inside(path, outer) for outer in paths)]
        for path in self.paths:
            refuse_only_columns(_value_at(top, path), path, self._request)

    def _choose(self, candidates: list[Place], top: dict[str, Any]) -> None:
        self._chosen = chosen = self._outline.choose(candidates)
        self.paths = [chosen.path]
        if chosen.listed:
            return
        for place in [*self._outline.around(chosen), chosen]:
            record = _value_at(top, place.path)
            # An object whose values have the rules' columns is a wrapper, or holds records by their keys.
            if not self._outline.fit(chosen) or self._request.matches(record):
                refuse_columns(record, self._request)

    def _with_samples(self, value: Any, path: Path, samples: dict[int, list[Any]]) -> Any:
        """The frame, with the first items of each list in place of its number."""
        if isinstance(value, dict):
            return {key: self._with_samples(inner, (*path, key), samples) for key, inner in value.items()}
        if isinstance(value, list):
            self._lists[value[0]] = path
            return samples.get(value[0], [])
        return value

    def blocks(self, _: Projection) -> Iterator[Block]:
        # Only a place that is not outside the lists is looked for inside them.
        sought = [place for place in self._stated if not any(map(place.matches, self.paths))]
        inner = InnerRecords(sought, self._outline, self._request)
        document = Document(self._request)
        first = 1
        previous_list = None
        for run in document.runs(self._text.chunks()):
            path = self._lists.get(run.number)
            if path is None:
                continue
            if path in self.paths:
                self._inspect_records(run, path, starts_list=run.number != previous_list)
                yield _block(run, first)
                first += len(run.ends)
            elif not sought:
                self._outline_other(run, path)
            elif block := inner.block([_items(run, len(run.ends))], path, first):
                yield block
                first += len(block.ends)
            previous_list = run.number
        _parsed_frame(document)
        self._refuse_unread({*self.paths, *inner.found}, has_items=previous_list is not None)
        for path in self.paths:
            if path not in self._lists.values():
                yield self._lone_record(path, first)
                first += 1

    def _inspect_records(self, run: Run, path: Path, starts_list: bool) -> None:
        """Look for records inside what is read as records: as its columns, or in a list of the same name."""
        if starts_list:
            refuse_only_columns(_items(run, 1)[0], path, self._request)
        names = last_names(self._stated)
        if any(_may_have_list(run.data, name) for name in {*names, *path[-1:]}):
            self._outline.add_inner_lists(_items(run, len(run.ends)), path, names)

    def _outline_other(self, run: Run, path: Path) -> None:
        items = _items(run, len(run.ends))
        if is_list_of_objects(items):
            self._outline.add_items(items, path)

    def _refuse_unread(self, found: set[Path], has_items: bool) -> None:
        if self._chosen:
            self._outline.refuse_rivals(self._chosen)
        elif not found and (has_items or not self._has_list_on_the_way()):
            raise not_found()
        elif self._stated:
            self._outline.refuse_missed(self._stated, found)

    def _has_list_on_the_way(self) -> bool:
        """Whether the stated places would be in one of the lists, if it had items."""
        steps = {step for place in self._stated for step in place.steps}
        return any(not path or path[-1] in steps for path in self._lists.values())

    def _lone_record(self, path: Path, number: int) -> Block:
        content = bytearray()
        for chunk in self._text.chunks():
            content += chunk
            self._request.limit_row(len(content))
        data = bytes(content.rstrip().rstrip(END_OF_FILE))
        if path:
            return block_of([_value_at(json_values.Decoder().decode(data.decode()), path)], number)
        return Block(data, np.array([len(data)]), number, line=1)


def _value_at(value: Any, path: Path) -> Any:
    for key in path:
        value = value[key]
    return value


def _may_have_list(data: bytes, name: str) -> bool:
    """Whether the text has the key before a list of objects, which is far quicker to tell than to parse it."""
    keys = {json.dumps(name, ensure_ascii=escaped).encode(errors="replace") for escaped in (True, False)}
    return any(key in data and re.search(re.escape(key) + rb"\s*:\s*\[[\s\[]*\{", data) for key in keys)


def _block(run: Run, first: int) -> Block:
    octets = np.frombuffer(run.data, np.uint8).copy()
    octets[run.ends - 1] = ord(" ")
    return Block(octets.tobytes(), run.ends, first, run.line)


def _items(run: Run, most: int) -> list[Any]:
    if most <= 0:
        return []
    data = run.data[: run.ends[:most][-1] - 1]
    check_utf8(data, run.line)
    text = data.decode()
    try:
        items: list[Any] = json_values.Decoder().decode(f"[{text}]" if text.strip() else text)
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
