"""Formats that carry their own types: Parquet, Feather, ORC, and a DataFrame."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import pyarrow as pa

from blobgate.reading.cells import Cells
from blobgate.reading.table import Table, Unreadable, Wants, fold, over_limit

_NAMES = {"parquet": "Parquet", "feather": "Feather", "orc": "ORC"}


def read_columnar(stream: BinaryIO, wants: Wants, kind: str) -> Table:
    source = pa.BufferReader(stream.read())
    try:
        schema, batches = _open(source, wants, kind)
        wants.limit_columns(len(schema))
        held, size = [], 0
        for batch in batches:
            # A null or a constant column takes no room in the file, but does once it is checked.
            size += max(batch.nbytes, batch.num_rows * max(batch.num_columns, 1))
            if size > wants.limits.max_unpacked_bytes:
                raise over_limit("The file unpacks to too many bytes", "max_unpacked_bytes", wants.limits)
            batch.validate(full=True)
            held.append(batch)
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, UnicodeError) as error:
        message = f"The {_NAMES[kind]} file is damaged or cut off. Write it and send it again."
        raise Unreadable("format", message, detail=error) from None
    data = pa.Table.from_batches(held, None if held else schema)
    columns: list[tuple[str, pa.ChunkedArray]] = []
    for place, field in enumerate(schema):
        if not field.name.startswith("__index_level_"):
            unread = pa.chunked_array([], field.type)
            at = place if data.num_columns == len(schema) else data.schema.get_field_index(field.name)
            columns += flatten(field.name, data.column(at) if at >= 0 else unread, wants)
    cells = {place: _plain(array) for place, (name, array) in enumerate(columns) if wants.needs(name)}
    rows = sum(batch.num_rows for batch in held)
    return Table([name for name, _ in columns], cells, [range(1, rows + 1)], "record", typed=True)


def _open(source: pa.BufferReader, wants: Wants, kind: str) -> tuple[pa.Schema, Iterable[pa.RecordBatch]]:
    if kind == "parquet":
        from pyarrow import parquet

        file = parquet.ParquetFile(source)
        fields = file.schema_arrow
        needed = [field.name for field in fields if wants.needs(field.name) or pa.types.is_struct(field.type)]
        everything = not needed or len(set(fields.names)) < len(fields)
        return fields, file.iter_batches(1 << 17, columns=None if everything else needed)
    if kind == "orc":
        from pyarrow import orc

        file = orc.ORCFile(source)
        return file.schema, map(file.read_stripe, range(file.nstripes))
    file = pa.ipc.open_file(source)
    return file.schema, map(file.get_batch, range(file.num_record_batches))


def opened(name: str, wants: Wants) -> bool:
    """Whether an object's fields become dotted columns: always, unless the rules name only the object itself."""
    return fold(name) not in wants.folded or any(other.startswith(fold(name) + ".") for other in wants.folded)


def flatten(name: str, array: pa.ChunkedArray, wants: Wants) -> Iterator[tuple[str, pa.ChunkedArray]]:
    nested = pa.types.is_struct(array.type)
    if not nested or fold(name) in wants.folded:
        yield name, array
    if nested and opened(name, wants):
        for field, child in zip(array.type, array.flatten(), strict=True):
            yield from flatten(f"{name}.{field.name}", child, wants)


def _plain(array: pa.ChunkedArray) -> Cells:
    """Without the encodings that say nothing about the values."""
    if pa.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    if pa.types.is_string_view(array.type) or pa.types.is_null(array.type):
        array = array.cast(pa.large_string())
    if pa.types.is_floating(array.type) and array.type != pa.float64():
        # By way of its shortest spelling, so that a 32-bit 3.3 is 3.3.
        array = array.cast(pa.float32()).cast(pa.string()).cast(pa.float64())
    return Cells(array)


def read_frame(frame: Any, wants: Wants) -> Table:
    """A pandas DataFrame. Its index is no part of the table."""
    header = list(map(str, frame.columns))
    wants.limit_columns(len(header))
    cells = {}
    for place, name in enumerate(header):
        if wants.needs(name):
            series = frame.iloc[:, place]
            if series.dtype == object:
                cells[place] = Cells.of_values(series.where(series.notna(), None).tolist())
            else:
                array = pa.array(series, from_pandas=True)
                cells[place] = _plain(array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array]))
    return Table(header, cells, [range(1, len(frame) + 1)], "record", typed=True, read={"format": "dataframe"})
