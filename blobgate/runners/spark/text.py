"""CSV and JSON Lines on Spark, which only finds their lines."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa

from blobgate.reading import Layout, Part, Projection, ReadRequest
from blobgate.reading.formats.cutting import Block, count_lines
from blobgate.reading.formats.delimited import DelimitedParser
from blobgate.reading.text import END_OF_FILE, Text, after_lines
from blobgate.runners.spark.splits import as_one_split, each_split

T = TypeVar("T")


class _Measured(NamedTuple):
    split: str
    lines: int
    ends_in_quotes: bool


@dataclass(frozen=True)
class LineReader:
    """What a task needs to make parts of lines. `cut` takes blocks and the number of their first line."""

    request: ReadRequest
    data_start: int
    cut: Callable[[Iterable[bytes], int], Iterator[Any]]
    parse: Callable[[Any, Projection], Part]

    @classmethod
    def delimited(cls, parser: DelimitedParser, request: ReadRequest) -> "LineReader":
        return cls(request, parser.dialect.data_start, parser.cut, parser.parse)

    def blocks(self, batches: Iterator[pa.RecordBatch]) -> Iterator[bytes]:
        for batch in batches:
            # Spark has dropped the file's byte order mark. The empty line keeps any other from being taken for it.
            raw = b"\n".join([b"", *batch.column(0).to_pylist()]).rstrip(END_OF_FILE)
            raw += b"" if raw.endswith(b"\n") and batch.column(0)[-1].as_py() else b"\n"
            yield b"".join(Text(io.BytesIO(raw), self.request).blocks())[1:]

    def parts(self, batches: Iterator[pa.RecordBatch], first_line: int, projection: Projection) -> Iterator[Part]:
        above = max(0, self.data_start + 1 - first_line)
        for piece in self.cut(after_lines(self.blocks(batches), above), first_line + above):
            yield self.parse(piece, projection)

    def measure(self, split: str, batches: Iterator[pa.RecordBatch]) -> Iterator[_Measured]:
        counts = []
        ended = False

        def counted() -> Iterator[bytes]:
            nonlocal ended
            for block in filter(None, self.blocks(batches)):
                counts.append(count_lines(block))
                yield block
            ended = True

        # A quote that is open at the end makes a broken record, and it comes only when the blocks have run out.
        pieces = self.cut(counted(), 1)
        in_quotes = [ended and isinstance(piece, Block) and len(piece.misquoted) > 0 for piece in pieces]
        yield _Measured(split, sum(counts), any(in_quotes))


class TextSource:
    """`frame` has the columns `split` and `value`, with a line's bytes."""

    def __init__(self, layout: Layout, frame: Any, reader: LineReader) -> None:
        self.layout = layout
        self._reader = reader
        self._frame = frame
        self._first_lines = {}
        measured = list(each_split(frame, reader.measure))
        if any(split.ends_in_quotes for split in measured[:-1]):
            # Spark may have cut the file inside a quoted cell. Only one task that reads from the start can tell.
            self._frame = as_one_split(frame)
            measured = [_Measured("", 0, False)]
        line = 1
        for split in measured:
            self._first_lines[split.split] = line
            line += split.lines

    def map(self, work: Callable[[Part], T], projection: Projection) -> Iterator[T]:
        reader = self._reader
        first_lines = self._first_lines

        def task(split: str, batches: Iterator[pa.RecordBatch]) -> Iterator[T]:
            return map(work, reader.parts(batches, first_lines[split], projection))

        return each_split(self._frame, task)
