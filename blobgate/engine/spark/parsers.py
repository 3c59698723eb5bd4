"""In a task: the batches of one split, as tables. Their lines count from the start of the split."""

import io
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import pyarrow as pa

from blobgate.reading import Table, Wants, read
from blobgate.reading.blocks import blocks, line_ends
from blobgate.reading.cells import Cells
from blobgate.reading.delimited import BlockParser, drop_empty_ends
from blobgate.reading.dialect import Dialect
from blobgate.reading.json_lines import LineParser
from blobgate.reading.records import fill


class Parsed(NamedTuple):
    """`seen` counts the split's lines so far. With `open_quote`, the split ended inside quotes."""

    table: Table
    seen: int
    blanks: int = 0
    open_quote: bool = False


# Its second argument says whether the split starts the file.
Parser = Callable[[Iterator[Any], bool], Iterator[Parsed]]


def parse_parquet(schema: pa.Schema, wants: Wants, batches: Iterator[Any], first: bool) -> Iterator[Parsed]:
    """A last, empty table keeps the header of a file without rows."""
    seen, wants = 0, replace(wants, options=wants.options.model_copy(update={"format": "feather"}))
    for batch in chain(batches, [pa.RecordBatch.from_pylist([], schema)]):
        stream, named = io.BytesIO(), batch.rename_columns(schema.names)
        with pa.ipc.new_file(stream, named.schema) as writer:
            writer.write_batch(named)
        stream.seek(0)
        start, seen = seen + 1, seen + len(batch)
        yield Parsed(replace(read(stream, "", wants), spans=[range(start, seen + 1)]), seen)


def parse_csv(dialect: Dialect, wants: Wants, batches: Iterator[Any], first: bool) -> Iterator[Parsed]:
    skipped, seen, ended = dialect.data_start if first else 0, 0, False
    parser = BlockParser(replace(dialect, data_start=skipped), wants)

    def body() -> Iterator[bytes]:
        nonlocal seen, ended
        for block in _blocks(batches, wants):
            ends, above = line_ends(block), max(skipped - seen, 0)
            seen += len(ends)
            yield block[ends[:above][-1] :] if above else block
        ended = True

    def table_of(columns: list[pa.ChunkedArray], lines: Any) -> Table:
        cells = dict(zip(parser.kept, map(Cells, columns), strict=True))
        table = Table(list(dialect.header), cells, [lines], header_line=dialect.header_line)
        drop_empty_ends(table, dialect)
        return table

    for part in map(parser.parse, parser.split(body())):
        table = table_of(part.columns, part.lines)
        for fault in part.faults:
            table.reject(*fault)
        yield Parsed(table, seen, part.blanks, open_quote=ended)
    yield Parsed(table_of([Cells.join([]).array for _ in parser.kept], range(0)), seen)


def parse_jsonl(wants: Wants, batches: Iterator[Any], first: bool) -> Iterator[Parsed]:
    parser, seen = LineParser(wants), 0
    for block in _blocks(batches, wants):
        ends = line_ends(block)
        part = parser.parse((block, ends, seen + 1))
        seen += len(ends)
        table = fill(Table([], {}, [part.lines], typed=True), [part.columns], wants)
        for fault in part.faults:
            table.reject("format", *fault)
        yield Parsed(table, seen, len(ends) - table.rows - table.left_out)


def _blocks(batches: Iterator[Any], wants: Wants) -> Iterator[bytes]:
    for batch in batches:
        # Spark has dropped the file's byte order mark. The empty line keeps any other from being taken for it.
        raw = b"\n".join([b"", *batch.column(0).to_pylist(), b""])
        yield b"".join(blocks(io.BytesIO(raw), wants))[1:]
