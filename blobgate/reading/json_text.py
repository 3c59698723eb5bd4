"""JSON: an array of records, records under a wrapping key, or one record a line."""

import io
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np

from blobgate.reading.blocks import whole_file
from blobgate.reading.json_lines import read_lines
from blobgate.reading.json_values import Decoder, fault_of, limit_depth
from blobgate.reading.records import choose, columns_of, fill
from blobgate.reading.table import Table, Unreadable, Wants

_LIST_OF_OBJECTS = re.compile(rb"\[\s*\{")
_ON_ONE_LINE = bytes.maketrans(b"\r\n", b"\t\t")


def read_json(stream: BinaryIO, wants: Wants, kind: str) -> Table:
    """Either extension may hold either layout."""
    head = stream.read(1 << 16)
    stream.seek(0)
    start = head.decode(wants.options.encoding, "replace").lstrip("\ufeff \t\r\n")
    first, *more = re.split(r"[\r\n]\s*(?=\S)", start, maxsplit=1)
    if (more and _is_record(first)) or (kind == "jsonl" and not start.startswith("[")):
        return read_lines(stream, wants)
    content = whole_file(stream, wants)
    wants = replace(wants, options=wants.options.model_copy(update={"encoding": "utf-8"}))
    return _read_array(content, wants) or _read_document(content.decode(), wants)


def _read_array(content: bytes, wants: Wants) -> Table | None:
    """A plain array, read far quicker by putting each record on a line. None for any other document.

    A cut at the wrong place leaves a line that is no record. A line end inside a string is as invalid as the tab
    that takes its place.
    """
    body = content.strip()
    if not _LIST_OF_OBJECTS.match(body) or not body.endswith(b"]") or _LIST_OF_OBJECTS.search(body, 1):
        return None
    lines, cuts = re.subn(rb"\}[ \t]*,[ \t]*\{", b"}\n{", body[1:-1].translate(_ON_ONE_LINE).strip(b" \t"))
    table = read_lines(io.BytesIO(lines), wants)
    return replace(table, place="record", read={"format": "json"}) if table.rows == cuts + 1 else None


def _is_record(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _read_document(text: str, wants: Wants) -> Table:
    if not text or text.isspace():
        raise Unreadable("empty", "The file is empty.")
    limit_depth(text, wants)
    try:
        document = Decoder().decode(text)
    except ValueError as error:
        if str(error).startswith("Extra data") and text.lstrip().startswith("{") and "\n" in text.strip():
            return read_lines(io.BytesIO(text.encode()), wants)
        message = "The file is not valid JSON. It may be cut off, or lack a comma, a quote or a bracket."
        raise Unreadable("format", message, getattr(error, "lineno", None), error) from None
    table = Table([], {}, [], "record", typed=True, read={"format": "json"})
    if type(document) is dict:
        candidates = {"": [document], **dict(_lists(document))}
        if key := choose(candidates, wants):
            table.notes.append("Read the records under the file's wrapping key.")
        document = candidates[key]
    if not isinstance(document, list):
        raise Unreadable("format", fault_of(document))
    numbers = np.arange(1, len(document) + 1)
    if set(map(type, document)) - {dict}:
        sound = np.array([type(record) is dict for record in document])
        for number in numbers[~sound].tolist():
            record = document[number - 1]
            table.reject("format", fault_of(record), number, json.dumps(record))
        document, numbers = [record for record in document if type(record) is dict], numbers[sound]
    table.spans = [numbers]
    return fill(table, [columns_of(document, wants)], wants)


def _lists(document: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    for key, value in document.items():
        if isinstance(value, list) and (not value or isinstance(value[0], dict)):
            yield f"{prefix}{key}.", value
        elif type(value) is dict:
            yield from _lists(value, f"{prefix}{key}.")
