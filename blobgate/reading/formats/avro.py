"""Avro container files, as Event Hubs Capture and Kafka's connectors write them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from typing import Any, BinaryIO, NamedTuple

from blobgate.errors import Outage
from blobgate.reading import part
from blobgate.reading.account import RowFault
from blobgate.reading.cells import json_text
from blobgate.reading.formats import json_values
from blobgate.reading.formats.json_structure import depth_of
from blobgate.reading.formats.records import Fields, RecordRows
from blobgate.reading.part import Part
from blobgate.reading.request import Projection, ReadRequest, Unreadable, fold
from blobgate.reading.source import Layout, Reader, SplitFormat

# As Python objects, records take about this many times their size.
_GROWTH = 16
# What a record counts for even if it takes no bytes, as one of nulls does.
_LEAST_RECORD_BYTES = 8
_NO_OBJECT = RowFault("format", "A field that the checks look into must hold one JSON object, in UTF-8.")


class _Records(NamedTuple):
    values: list[Any]
    first: int


def open_avro(stream: BinaryIO, request: ReadRequest) -> Reader:
    layout = Layout(None, SplitFormat("jsonl"), place="record", typed=True)
    return Reader(layout, partial(_pieces, stream, request), partial(_parse, request))


def _pieces(stream: BinaryIO, request: ReadRequest, _: Projection) -> Iterator[_Records]:
    waiting: list[Any] = []
    first = 1
    unpacked = 0
    handed_on = 0
    with _as_damage():
        for values, size in _batches(stream):
            waiting += values
            unpacked += size
            request.limit_unpacked(unpacked)
            if _GROWTH * (unpacked - handed_on) >= part.PART_BYTES:
                yield _Records(waiting, first)
                first += len(waiting)
                waiting = []
                handed_on = unpacked
    if waiting:
        yield _Records(waiting, first)


def _batches(stream: BinaryIO) -> Iterator[tuple[list[Any], int]]:
    """Some records, and about how many bytes they take unpacked. A large block gives several such batches."""
    import fastavro

    stream.seek(0)
    blocks: Iterable[Any] = fastavro.block_reader(stream)
    for block in blocks:
        record_bytes = max(_LEAST_RECORD_BYTES, len(block.bytes_.getbuffer()) // max(1, block.num_records))
        most = max(1, part.PART_BYTES // _GROWTH // record_bytes)
        records = iter(block)
        while values := list(islice(records, most)):
            yield values, len(values) * record_bytes


@contextmanager
def _as_damage() -> Iterator[None]:
    """On bad bytes, fastavro and its codecs raise errors of many kinds."""
    try:
        yield
    except (Unreadable, Outage):
        raise
    except Exception as error:
        message = "The Avro file is damaged or cut off. Write it and send it again."
        raise Unreadable("format", message, detail=error) from None


def _parse(request: ReadRequest, records: _Records, projection: Projection) -> Part:
    rows = RecordRows(request, projection)
    for number, value in enumerate(records.values, records.first):
        text = partial(_as_line, value)
        fields = json_values.fault_of(value) or _fields(value, request)
        if isinstance(fields, RowFault):
            rows.account.reject(fields, number, text())
        else:
            rows.add(number, fields, text)
    return rows.part()


def _fields(record: Fields, request: ReadRequest) -> Fields | RowFault:
    """Capture keeps each event as bytes in `Body`. Where the rules name `Body.x`, those are read as JSON."""
    fields = {name: _as_cell(value) for name, value in record.items()}
    for name, value in fields.items():
        if isinstance(value, str | bytes) and fold(name) in request.checked_parents:
            inner = _json_object(value, request)
            if inner is None:
                return _NO_OBJECT
            fields[name] = inner
    return fields


def _as_cell(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _as_cell(inner) for name, inner in value.items()}
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).replace(tzinfo=None)
    if isinstance(value, bytes):
        with suppress(UnicodeDecodeError):
            return value.decode()
    return value


def _json_object(text: str | bytes, request: ReadRequest) -> Fields | None:
    if isinstance(text, bytes):
        return None
    data = text.encode()
    request.limit_depth(depth_of(data))
    json_values.refuse_half_characters(data)
    try:
        value: Fields = json_values.Decoder().decode(text.removeprefix("\ufeff"))
    except ValueError:
        return None
    return None if json_values.fault_of(value) else value


def _as_line(record: Any) -> str:
    return json_text(record) + "\n"
