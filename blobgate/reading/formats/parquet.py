"""Parquet, a few rows at a time, so that neither a large row group nor a long repeated value takes much memory."""

import io
from collections.abc import Iterator
from typing import Any, BinaryIO

import pyarrow as pa

from blobgate.reading import part
from blobgate.reading.cells import Cells
from blobgate.reading.formats.columnar import Batches
from blobgate.reading.request import Unreadable

_BUFFER_BYTES = 1 << 20
_CELL_BYTES = 8
_CODE_BYTES = 3
# A column stays a dictionary where its values come back this often on average, or where one is this long.
_REPEATS = 20
_LONG_VALUE_BYTES = 1000
# A file ends with its footer, the footer's size and "PAR1". Where columns are encrypted, the footer has a signature.
_TAIL_BYTES = 8
_SIGNATURE_BYTES = 28
_ENCRYPTED = "The file has encrypted columns, so it cannot be checked. Decrypt it before it is delivered here."


def open_parquet(stream: BinaryIO) -> Batches:
    file = _open(stream)
    _refuse_encrypted(stream, file.metadata)

    def read(fields: list[int]) -> Iterator[pa.RecordBatch]:
        leaves = _leaves(file.schema_arrow, fields)
        for group in range(file.num_row_groups):
            yield from _read_group(stream, file.metadata, group, leaves)

    return Batches(file.schema_arrow, read)


def _open(stream: BinaryIO, **options: Any) -> Any:
    from pyarrow import parquet

    # In nanoseconds, Spark's INT96 times would wrap around after 2262.
    return parquet.ParquetFile(
        stream, buffer_size=_BUFFER_BYTES, pre_buffer=False, coerce_int96_timestamp_unit="us", **options
    )


def _refuse_encrypted(stream: BinaryIO, metadata: Any) -> None:
    """Asked for the metadata of an encrypted column, Arrow aborts the process."""
    stream.seek(-_TAIL_BYTES, io.SEEK_END)
    footer_bytes = int.from_bytes(stream.read(4), "little")
    if footer_bytes - metadata.serialized_size == _SIGNATURE_BYTES:
        raise Unreadable("format", _ENCRYPTED)


def _leaves(schema: pa.Schema, fields: list[int]) -> list[int]:
    """The file's own columns that make up these top-level fields."""
    homes = [place for place, field in enumerate(schema) for _ in range(_leaf_count(field.type))]
    wanted = set(fields)
    return [leaf for leaf, home in enumerate(homes) if home in wanted]


def _leaf_count(kind: pa.DataType) -> int:
    kind = getattr(kind, "storage_type", kind)
    return sum(_leaf_count(kind.field(at).type) for at in range(kind.num_fields)) or 1


def _read_group(stream: BinaryIO, metadata: Any, group: int, leaves: list[int]) -> Iterator[pa.RecordBatch]:
    about = metadata.row_group(group)
    if not about.num_rows:
        return
    if about.num_columns != metadata.num_columns:
        raise pa.ArrowInvalid("A row group does not have the columns of the schema.")
    chunks = {leaf: about.column(leaf) for leaf in leaves}
    encoded = [
        leaf for leaf, chunk in chunks.items() if chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page
    ]
    row_bytes = sum(max(_CELL_BYTES, chunk.total_uncompressed_size // about.num_rows) for chunk in chunks.values())
    kept = []
    for leaf, dictionary in _dictionaries(stream, metadata, group, encoded).items():
        longest = Cells(pa.chunked_array([dictionary.cast(pa.binary()).view(pa.string())])).longest()
        is_top_level = metadata.schema.column(leaf).path == metadata.schema.column(leaf).name
        if is_top_level and _stays_dictionary(dictionary, chunks[leaf]):
            kept.append(leaf)
        elif longest > _LONG_VALUE_BYTES:
            row_bytes += longest
    reader = _open(stream, metadata=metadata, read_dictionary=kept).reader
    yield from reader.iter_batches(max(1, part.PART_BYTES // row_bytes), [group], leaves, use_threads=False)


def _stays_dictionary(dictionary: pa.Array, chunk: Any) -> bool:
    """Not where the writer gave up on it part of the way, as Arrow would then add to it with every batch."""
    has_only_codes = chunk.total_uncompressed_size - dictionary.nbytes <= _CODE_BYTES * chunk.num_values
    return bool(dictionary.type == pa.string() and has_only_codes and _REPEATS * len(dictionary) < chunk.num_values)


def _dictionaries(stream: BinaryIO, metadata: Any, group: int, leaves: list[int]) -> dict[int, pa.Array]:
    """The values that each column's rows refer to. Reading the first row brings them all."""
    reader = _open(stream, metadata=metadata, read_dictionary=leaves).reader
    found = {}
    for leaf in leaves:
        column = next(reader.iter_batches(1, [group], [leaf], use_threads=False)).column(0)
        while pa.types.is_nested(column.type):
            column = column.field(0) if pa.types.is_struct(column.type) else column.values
        if pa.types.is_dictionary(column.type):
            found[leaf] = column.dictionary
    return found
