"""A text file as blocks of whole lines, in UTF-8."""

import codecs
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from blobgate.reading.arrays import Rows
from blobgate.reading.table import Unreadable, Wants, over_limit

BLOCK_BYTES = 2 << 20
_CELLS_A_LINE = 8


def blocks(stream: BinaryIO, wants: Wants) -> Iterator[bytes]:
    """Each block but the last ends with a line end. `check_utf8` has yet to look at them."""
    rest: list[bytes] = []
    for data in _utf8(stream, wants):
        # A carriage return at the very end may be the first half of a line end.
        cut = data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1
        if cut:
            yield data if cut == len(data) and not rest else b"".join([*rest, memoryview(data)[:cut]])
            rest = []
        if cut < len(data):
            rest.append(data[cut:])
        if sum(map(len, rest)) > max(BLOCK_BYTES, _CELLS_A_LINE * wants.limits.max_cell_bytes):
            raise over_limit("A line is longer than any row may be", "max_cell_bytes", wants.limits)
    if rest:
        yield b"".join(rest)


def _utf8(stream: BinaryIO, wants: Wants) -> Iterator[bytes]:
    encoding = codecs.lookup(wants.options.encoding).name
    chunks: Iterator[bytes] = iter(lambda: stream.read(BLOCK_BYTES), b"")
    if encoding not in ("utf-8", "utf-8-sig"):
        chunks = (text.encode() for text in codecs.iterdecode(chunks, encoding))
    try:
        yield next(chunks, b"").removeprefix(codecs.BOM_UTF8)
        yield from chunks
    except UnicodeError:
        raise wrong_encoding(wants) from None


def whole_file(stream: BinaryIO, wants: Wants) -> bytes:
    """As checked UTF-8."""
    check_utf8(content := b"".join(_utf8(stream, wants)), 1, wants)
    return content


def check_utf8(block: bytes, first_line: int, wants: Wants) -> None:
    """Arrow's check makes no copy, and lets the other threads run. Python's says where the fault is."""
    try:
        if not block.isascii():
            as_records(block, np.array([len(block)])).cast(pa.large_binary()).cast(pa.large_string())
    except pa.ArrowInvalid:
        try:
            block.decode()
        except UnicodeDecodeError as error:
            raise wrong_encoding(wants, first_line - 1 + len(block[: error.start + 1].splitlines())) from None


def decode_lines(block: bytes, first_line: int, wants: Wants) -> list[str]:
    """With their line ends. str.splitlines would also split at form feeds and the like."""
    check_utf8(block, first_line, wants)
    return [line.decode() for line in block.splitlines(keepends=True)]


def wrong_encoding(wants: Wants, line: int | None = None) -> Unreadable:
    name = wants.options.encoding.upper()
    message = f"The file is not {name} text. Save it as {name}, or have its `encoding` set on the route."
    return Unreadable("encoding", message, line)


def line_ends(block: bytes) -> Rows:
    """The position after each line, whichever line end it has."""
    data = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero(data == 10)
    if b"\r" in block:
        returns = np.flatnonzero(data == 13)
        alone = returns[data.take(returns + 1, mode="clip") != 10]
        ends = np.union1d(ends, alone) if len(alone) else ends
    return ends + 1 if block.endswith((b"\n", b"\r")) else np.append(ends + 1, len(block))


def as_records(block: bytes, ends: Rows) -> pa.Array:
    """The block cut at `ends`, as an Arrow array that shares its bytes."""
    offsets = pa.py_buffer(np.concatenate([[0], ends], dtype=np.int64))
    return pa.Array.from_buffers(pa.large_string(), len(ends), [None, offsets, pa.py_buffer(block)])
