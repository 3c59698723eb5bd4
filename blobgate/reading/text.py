"""A text file as UTF-8, in blocks of whole lines."""

import codecs
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import webencodings

from blobgate.reading import part
from blobgate.reading.arrays import Rows
from blobgate.reading.request import ReadRequest, Unreadable

# DOS and mainframe transfers end a file with this mark.
END_OF_FILE = b"\x1a"
HEAD_BYTES = 1 << 16
# Enough for a byte order mark and a character or two in any encoding.
_START_BYTES = 12
_MOST_HEAD_LINES = 100_000
_LINE_FEED = 10
_CARRIAGE_RETURN = 13


class Text:
    """The text of a stream, which can be gone through any number of times."""

    def __init__(self, stream: BinaryIO, request: ReadRequest) -> None:
        self._stream = stream
        self._request = request
        stream.seek(0)
        self.encoding = encoding_of(stream.read(4), request.options.encoding)

    @property
    def notes(self) -> list[str]:
        if self.encoding == encoding_of(b"", self._request.options.encoding):
            return []
        return [f"Read as {self.encoding.upper()}, as the file's byte order mark says."]

    def chunks(self, size: int | None = None) -> Iterator[bytes]:
        """The UTF-8 bytes, cut anywhere. `check_utf8` has yet to look at them."""
        self._stream.seek(0)
        chunks: Iterator[bytes] = iter(lambda: self._stream.read(size or part.PART_BYTES), b"")
        if self.encoding != "utf-8":
            chunks = (text.encode() for text in codecs.iterdecode(chunks, self.encoding))
        try:
            yield next(chunks, b"").removeprefix(codecs.BOM_UTF8)
            yield from chunks
        except UnicodeError:
            raise wrong_encoding(self.encoding) from None

    def refuse_nulls(self) -> None:
        """Null characters at the start of a text show that it is in a wider encoding than it is read in."""
        if b"\0" in next(self.chunks(_START_BYTES)):
            raise wrong_encoding(self.encoding, 1)

    def blocks(self, size: int | None = None) -> Iterator[bytes]:
        """Each block but the last ends with a line end."""
        rest: list[bytes] = []
        for chunk in self.chunks(size):
            # A carriage return at the very end may be the first half of a line end.
            cut = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
            if cut:
                yield b"".join([*rest, memoryview(chunk)[:cut]])
                rest = []
            rest.append(chunk[cut:])
            self._request.limit_row(sum(map(len, rest)))
        if last := b"".join(rest).rstrip(END_OF_FILE):
            yield last

    def head(self, filled: int) -> list[str]:
        """The first lines with their ends, until so many of them are not blank."""
        self.refuse_nulls()
        lines: list[str] = []
        for block in self.blocks(HEAD_BYTES):
            for line in block.splitlines(keepends=True):
                check_utf8(line, len(lines) + 1)
                lines.append(line.decode())
                filled -= bool(line.strip(b"\r\n\t ,;|"))
                if not filled or len(lines) == _MOST_HEAD_LINES:
                    return lines
        return lines


def encoding_of(start: bytes, stated: str) -> str:
    """The encoding that a byte order mark gives, or else the stated one."""
    codec = codecs.lookup(stated)
    # The web's rules know no UTF-32, whose mark starts like that of UTF-16.
    if not (codec.name.startswith("utf-32") and start == codecs.BOM_UTF32_LE):
        fallback = webencodings.Encoding(codec.name, codec)
        marked = webencodings.decode(start, fallback, errors="ignore")[1]
        if not marked.codec_info.name.startswith(codec.name):
            codec = marked.codec_info
    return codec.name.removesuffix("-sig")


def after_lines(blocks: Iterable[bytes], count: int) -> Iterator[bytes]:
    """The blocks without their first lines."""
    for block in blocks:
        while count and block:
            ends = line_ends(block[:HEAD_BYTES])[:-1][:count]
            if not len(ends):
                ends = line_ends(block)[:count]
            count -= len(ends)
            block = block[ends[-1] :]
        if block:
            yield block


def check_utf8(block: bytes, first_line: int) -> None:
    """Raises Unreadable with the line at fault. Arrow's check makes no copy, and lets the other threads run."""
    if block.isascii():
        return
    try:
        as_records(block, np.array([len(block)])).validate(full=True)
    except pa.ArrowInvalid:
        try:
            block.decode()
        except UnicodeDecodeError as error:
            line = first_line - 1 + len(block[: error.start + 1].splitlines())
            raise wrong_encoding("utf-8", line) from None


def wrong_encoding(encoding: str, line: int | None = None) -> Unreadable:
    name = encoding.upper()
    message = f"The file is not {name} text. Save it as {name}, or have its `encoding` set on the route."
    return Unreadable("encoding", message, line)


def line_ends(block: bytes) -> Rows:
    """The position after each line, whichever line end it has."""
    data = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero(data == _LINE_FEED)
    if b"\r" in block:
        returns = np.flatnonzero(data == _CARRIAGE_RETURN)
        alone = returns[data.take(returns + 1, mode="clip") != _LINE_FEED]
        if len(alone):
            ends = np.union1d(ends, alone)
    if block.endswith((b"\n", b"\r")):
        return ends + 1
    return np.append(ends + 1, len(block))


def as_records(block: bytes, ends: Rows) -> pa.Array:
    """The block cut at `ends`, as an Arrow array that shares its bytes."""
    offsets = pa.py_buffer(np.concatenate([[0], ends], dtype=np.int64))
    return pa.Array.from_buffers(pa.large_string(), len(ends), [None, offsets, pa.py_buffer(block)])
