"""Formats that carry their own types: Parquet, Feather, ORC, and a DataFrame."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from blobgate.reading import part
from blobgate.reading.account import Account
from blobgate.reading.arrays import is_text
from blobgate.reading.cells import Cells
from blobgate.reading.header import column_places
from blobgate.reading.part import Part
from blobgate.reading.request import Projection, ReadRequest, Unreadable, fold
from blobgate.reading.source import Layout, Reader, SplitFormat

# A cell takes about this much once it is checked, however little room it has in the file.
_CELL_BYTES = 8
_FAR_TIMESTAMP = (
    "The ORC file has a timestamp before 1677 or after 2262, which cannot be read here from ORC. "
    "Write that column as dates, or send the file as Parquet."
)


class Batches(NamedTuple):
    """A file's schema, and the way to its rows in some of its top-level fields, given by their places."""

    schema: pa.Schema
    read: Callable[[list[int]], Iterator[pa.RecordBatch]]


class Slice(NamedTuple):
    """Rows from the record `first` on. `fields` has the places in the schema of the batch's columns."""

    batch: pa.RecordBatch
    fields: list[int]
    first: int


def open_feather(stream: BinaryIO) -> Batches:
    def read(fields: list[int]) -> Iterator[pa.RecordBatch]:
        file = pa.ipc.open_file(stream, options=pa.ipc.IpcReadOptions(included_fields=fields))
        return map(file.get_batch, range(file.num_record_batches))

    return Batches(pa.ipc.open_file(stream).schema, read)


def open_orc(stream: BinaryIO) -> Batches:
    from pyarrow import orc

    file = orc.ORCFile(stream)
    names = file.schema.names

    def read(fields: list[int]) -> Iterator[pa.RecordBatch]:
        wanted = [names[place] for place in fields]
        # ORC takes a dot for a step into an object.
        by_name = len(set(names)) == len(names) and not any("." in name for name in wanted)
        for stripe in range(file.nstripes):
            try:
                yield file.read_stripe(stripe, wanted) if by_name else file.read_stripe(stripe).select(fields)
            except pa.ArrowInvalid as error:
                # Arrow reads ORC's timestamps in nanoseconds alone. It reports damaged bytes as OSError.
                if any(_holds_timestamps(file.schema.types[place]) for place in fields):
                    raise Unreadable("format", _FAR_TIMESTAMP, detail=error) from None
                raise

    return Batches(file.schema, read)


def _holds_timestamps(kind: pa.DataType) -> bool:
    return pa.types.is_timestamp(kind) or any(_holds_timestamps(kind.field(at).type) for at in range(kind.num_fields))


def open_columnar(label: str, opener: Callable[[BinaryIO], Batches], stream: BinaryIO, request: ReadRequest) -> Reader:
    with _as_damage(label):
        batches = opener(stream)
        parser = BatchParser(batches.schema, request)

    def pieces(projection: Projection) -> Iterator[Slice]:
        fields = parser.fields(projection)
        checked = [at for at, place in enumerate(fields) if place in parser.checked_fields]
        first = 1
        unpacked = 0
        with _as_damage(label):
            for batch in batches.read(fields):
                batch.validate(full=True)
                sizes = [_decoded_bytes(column) for column in batch.columns]
                unpacked += sum(sizes[at] for at in checked)
                request.limit_unpacked(unpacked)
                yield from slices(batch, fields, first, sum(sizes))
                first += len(batch)

    return Reader(parser.layout, pieces, parser.parse)


def slices(batch: pa.RecordBatch, fields: list[int], first: int, size: int) -> Iterator[Slice]:
    """A batch of this many bytes, in parts."""
    step = max(1, -(-len(batch) // max(1, round(size / part.PART_BYTES))))
    for start in range(0, len(batch), step):
        yield Slice(batch.slice(start, step), fields, first + start)


@contextmanager
def _as_damage(label: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, UnicodeError) as error:
        message = f"The {label} file is damaged or cut off. Write it and send it again."
        raise Unreadable("format", message, detail=error) from None


def _decoded_bytes(column: pa.Array) -> int:
    size = max(column.nbytes, _CELL_BYTES * len(column))
    if pa.types.is_dictionary(column.type) and is_text(column.type.value_type):
        return size + int(pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0)
    return int(size)


class BatchParser:
    """Makes parts of batches that have some of the fields of one schema."""

    def __init__(self, schema: pa.Schema, request: ReadRequest) -> None:
        request.limit_columns(len(schema))
        self._request = request
        self._schema = schema
        # For each column of the header, the top-level field that it is in.
        self._homes: list[int] = []
        header = []
        for place, field in enumerate(schema):
            if not field.name.startswith("__index_level_"):
                names = [name for name, _ in flatten(field.name, pa.chunked_array([], field.type), request)]
                header += names
                self._homes += [place] * len(names)
        self._places = column_places(header, request)
        self.layout = Layout(header, SplitFormat("parquet"), place="record", typed=True)
        # The first column of text is where a row calls itself a total.
        labels = [place for place, field in enumerate(schema) if _holds_text(field.type)]
        self.checked_fields = {*self._fields_of(Projection(request.checked)), *(labels[:1] or range(len(schema))[:1])}

    def _fields_of(self, projection: Projection) -> set[int]:
        return {self._homes[place] for name, place in self._places.items() if projection.needs(name)}

    def fields(self, projection: Projection) -> list[int]:
        if projection.as_sent:
            return list(range(len(self._schema)))
        return sorted(self._fields_of(projection) | self.checked_fields)

    def parse(self, piece: Slice, projection: Projection) -> Part:
        table = pa.Table.from_batches([piece.batch])
        columns: dict[int, pa.ChunkedArray] = {}
        last_row = []
        for home, array in zip(piece.fields, table.columns, strict=True):
            if home in self._homes:
                flat = [column for _, column in flatten(self._schema[home].name, array, self._request)]
                columns |= enumerate(flat, self._homes.index(home))
                if home in self.checked_fields:
                    last_row += [plain_cells(column[-1:]).text()[0].as_py() or "" for column in flat]
        cells = {name: plain_cells(columns[place]) for name, place in self._places.items() if projection.needs(name)}
        account = Account(rows=len(table), last_row=last_row)
        sent = table.cast(self._schema) if projection.as_sent else None
        return Part(range(piece.first, piece.first + len(table)), cells, account, sent)


def _holds_text(kind: pa.DataType) -> bool:
    return is_text(kind.value_type if pa.types.is_dictionary(kind) else kind)


def is_opened(name: str, request: ReadRequest) -> bool:
    """Whether an object's fields become dotted columns: always, unless the rules name only the object itself."""
    folded = fold(name)
    return folded not in request.folded or any(other.startswith(f"{folded}.") for other in request.folded)


def flatten(name: str, array: pa.ChunkedArray, request: ReadRequest) -> Iterator[tuple[str, pa.ChunkedArray]]:
    """Each column of a field, with its dotted name."""
    if pa.types.is_struct(array.type):
        if fold(name) in request.folded:
            yield name, array
        if is_opened(name, request):
            for field, child in zip(array.type, array.flatten(), strict=True):
                yield from flatten(f"{name}.{field.name}", child, request)
    elif pa.types.is_null(array.type) and fold(name) in request.checked_parents:
        # An object that is null in every row has all the fields that the rules look for in it.
        yield from ((known, array) for known in request.names if f"{fold(known)}.".startswith(f"{fold(name)}."))
    else:
        yield name, array


def plain_cells(array: pa.ChunkedArray) -> Cells:
    """Without the encodings that say nothing about the values."""
    if pa.types.is_dictionary(array.type) and not is_text(array.type.value_type):
        array = array.cast(array.type.value_type)
    if pa.types.is_string_view(array.type) or pa.types.is_null(array.type):
        array = array.cast(pa.large_string())
    if pa.types.is_floating(array.type) and array.type != pa.float64():
        # By way of its shortest spelling, so that a 32-bit 3.3 is 3.3.
        array = array.cast(pa.float32()).cast(pa.string()).cast(pa.float64())
    return Cells(array)


def open_frame(frame: Any, request: ReadRequest) -> Reader:
    """A pandas DataFrame. Its index is no part of the table."""
    header = list(map(str, frame.columns))
    request.limit_columns(len(header))
    places = column_places(header, request)
    step = max(1, part.PART_BYTES // (_CELL_BYTES * max(1, len(header))))

    def parse(start: int, projection: Projection) -> Part:
        rows = frame.iloc[start : start + step]
        cells = {name: _of_series(rows.iloc[:, place]) for name, place in places.items() if projection.needs(name)}
        last_row = rows.iloc[-1].where(rows.iloc[-1].notna(), "").map(str).tolist()
        sent = None
        if projection.as_sent:
            sent = pa.table(
                [_of_series(frame.iloc[:, at]).array[start : start + step] for at in range(len(header))], header
            )
        return Part(range(start + 1, start + len(rows) + 1), cells, Account(len(rows), last_row=last_row), sent)

    layout = Layout(header, SplitFormat("parquet"), {"format": "dataframe"}, "record", typed=True)
    return Reader(layout, lambda _: iter(range(0, len(frame), step)), parse)


def _of_series(series: Any) -> Cells:
    if series.dtype == object:
        return Cells.of_values(series.where(series.notna(), None).tolist())
    array = pa.array(series, from_pandas=True)
    return plain_cells(array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array]))
