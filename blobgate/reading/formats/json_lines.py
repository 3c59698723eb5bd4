"""JSON with one record a line, or with the route's `records` inside each line."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from blobgate.reading.formats import json_values
from blobgate.reading.formats.json_columns import refuse_columns, refuse_only_columns
from blobgate.reading.formats.json_inner import InnerRecords
from blobgate.reading.formats.json_outline import JsonOutline
from blobgate.reading.formats.json_records import Block, JsonParser
from blobgate.reading.formats.json_structure import depth_of
from blobgate.reading.formats.stated import json_places, not_found
from blobgate.reading.request import Projection, ReadRequest, Unreadable
from blobgate.reading.source import Layout, Reader, SplitFormat
from blobgate.reading.text import END_OF_FILE, Text, check_utf8, line_ends


def has_inner_records(request: ReadRequest) -> bool:
    return any(place.steps for place in json_places(request))


def open_lines(text: Text, request: ReadRequest) -> Reader:
    """Each line is a record, so that any block of lines can be read without those before it."""
    if has_inner_records(request):
        raise Unreadable("config", "The Spark engine reads one record a line, and cannot follow the route's `records`.")
    _refuse_columns(text, request)
    layout = Layout(None, SplitFormat("jsonl"), {"format": "jsonl"}, typed=True, notes=text.notes)
    return Reader(layout, lambda _: cut_lines(text.blocks(), 1), JsonParser(request).parse)


def _refuse_columns(text: Text, request: ReadRequest) -> None:
    filled = [line for line in text.head(2) if line.strip()]
    with suppress(ValueError, RecursionError, IndexError):
        record = json_values.Decoder().decode(filled[0])
        refuse_only_columns(record, (), request)
        if len(filled) == 1 and isinstance(record, dict) and not request.options.records:
            refuse_columns(record, request)


def cut_lines(blocks: Iterable[bytes], first_line: int) -> Iterator[Block]:
    for data in blocks:
        ends = line_ends(data)
        yield Block(data, ends, first_line)
        first_line += len(ends)


def open_inner_records(text: Text, request: ReadRequest) -> Reader:
    places = json_places(request)

    def blocks(_: Projection) -> Iterator[Block]:
        outline = JsonOutline(request)
        inner = InnerRecords(places, outline, request)
        first = 1
        for lines in cut_lines(text.blocks(), 1):
            if block := inner.block(_values(lines, request), (), first):
                yield block
                first += len(block.ends)
        if not inner.found:
            raise not_found()
        outline.refuse_missed(places, inner.found)

    layout = Layout(None, SplitFormat("jsonl"), {"format": "jsonl"}, "record", typed=True, notes=text.notes)
    return Reader(layout, blocks, JsonParser(request).parse)


def _values(lines: Block, request: ReadRequest) -> Iterator[Any]:
    check_utf8(lines.data, lines.first)
    decoder = json_values.Decoder()
    for number, line in enumerate(lines.data.splitlines(), lines.first):
        if not line.strip().strip(END_OF_FILE):
            continue
        if line.count(b"{") + line.count(b"[") > request.limits.max_depth:
            request.limit_depth(depth_of(line))
        try:
            yield decoder.decode(line.decode())
        except ValueError as error:
            raise json_values.invalid_json(number, getattr(error, "msg", error)) from None
