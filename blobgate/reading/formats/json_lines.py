"""JSON with one record a line."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from blobgate.reading.formats import json_values
from blobgate.reading.formats.json_records import Block, JsonParser
from blobgate.reading.request import ReadRequest
from blobgate.reading.source import Layout, Reader, SplitFormat
from blobgate.reading.text import Text, line_ends


def lines_layout(notes: list[str]) -> Layout:
    return Layout(None, SplitFormat("jsonl"), {"format": "jsonl"}, typed=True, notes=notes)


def open_lines(text: Text, request: ReadRequest) -> Reader:
    filled = [line for line in text.head(2) if line.strip()]
    if len(filled) == 1:
        with suppress(ValueError, RecursionError):
            if isinstance(record := json_values.Decoder().decode(filled[0]), dict):
                json_values.refuse_columns(record, request)
    return Reader(lines_layout(text.notes), lambda _: cut_lines(text.blocks(), 1), JsonParser(request).parse)


def cut_lines(blocks: Iterable[bytes], first_line: int) -> Iterator[Block]:
    for data in blocks:
        ends = line_ends(data)
        yield Block(data, ends, first_line)
        first_line += len(ends)
