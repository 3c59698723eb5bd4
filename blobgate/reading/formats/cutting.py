"""Delimited text, cut where its records end. This is the one step that must see the blocks in order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from blobgate.reading.arrays import NO_ROWS, Rows
from blobgate.reading.formats.dialect import Syntax
from blobgate.reading.formats.quoted import SLICE_BYTES, Quoted
from blobgate.reading.text import as_records, line_ends


@dataclass
class Block:
    """Whole records. `lines` has the line on which each starts, and `misquoted` those whose quotes are broken."""

    data: bytes
    lines: range | Rows
    line_count: int
    ends: Rows | None = None
    misquoted: Rows = field(default_factory=lambda: NO_ROWS)

    def texts(self) -> pa.Array:
        """Each record with its line end."""
        if self.ends is None:
            self.ends = line_ends(self.data)
        return as_records(self.data, self.ends)

    def spanning(self) -> Rows:
        """The records that take several lines."""
        if self.line_count == len(self.lines):
            return NO_ROWS
        return np.flatnonzero(np.diff(self.lines, append=self.lines[0] + self.line_count) > 1)


def cut_records(blocks: Iterable[bytes], first_line: int, syntax: Syntax, max_row_bytes: int) -> Iterator[Block]:
    """A quote that is still open after `max_row_bytes`, or at the end, is a broken one."""
    cutter = _Cutter(syntax, max_row_bytes)
    waiting: list[bytes] = []
    carried = 0
    for data in blocks:
        waiting.append(data)
        # An open record is looked at again only when it has doubled, which keeps the work linear.
        if sum(map(len, waiting)) >= 2 * carried:
            data = b"".join(waiting)
            block = cutter.whole_records(data, first_line, final=False)
            first_line += block.line_count
            carried = len(data) - len(block.data)
            waiting = [data[-carried:]] if carried else []
            if block.data:
                yield block
    if waiting:
        yield cutter.whole_records(b"".join(waiting), first_line, final=True)


class _Cutter:
    def __init__(self, syntax: Syntax, max_row_bytes: int) -> None:
        self._syntax = syntax
        self._max_row_bytes = max_row_bytes

    def whole_records(self, data: bytes, first_line: int, final: bool) -> Block:
        """Unless it is `final`, the block leaves out a last record that later lines may close."""
        if b'"' not in data:
            return _line_by_line(data, first_line)
        quoted = Quoted(data, self._syntax.sep)
        is_regular = quoted.is_regular()
        if is_regular and not quoted.spans_lines():
            return _line_by_line(data, first_line)
        ends = line_ends(data)
        if is_regular:
            stops = np.flatnonzero(quoted.is_outside(ends - 1)) + 1
            left = len(data) - (ends[stops[-1] - 1] if len(stops) else 0)
            if not left or (not final and left <= self._max_row_bytes):
                return _block(data, ends, stops, first_line)
        return self._strictly(data, ends, first_line, final)

    def _strictly(self, data: bytes, ends: Rows, first_line: int, final: bool) -> Block:
        # Only ASCII signs matter here, and any bytes are valid Latin-1.
        lines = [line.decode("latin-1") for line in data.splitlines(keepends=True)]
        stops: list[int] = []
        misquoted = []
        for record in self._syntax.records(lines):
            if record.open and not final:
                start = ends[record.start - 1] if record.start else 0
                if len(data) - start <= self._max_row_bytes:
                    break
            if record.fields is None:
                misquoted.append(len(stops))
            stops.append(record.stop)
        block = _block(data, ends, np.array(stops, np.int64), first_line)
        block.misquoted = np.array(misquoted, np.intp)
        return block


def _line_by_line(data: bytes, first_line: int) -> Block:
    count = count_lines(data)
    return Block(data, range(first_line, first_line + count), count)


def _block(data: bytes, ends: Rows, stops: Rows, first_line: int) -> Block:
    """`stops` has the number of lines up to each record's end."""
    if not len(stops):
        return Block(b"", range(0), 0)
    record_ends = ends[stops - 1]
    lines = np.append(0, stops[:-1]) + first_line
    return Block(data[: record_ends[-1]], lines, int(stops[-1]), record_ends)


def count_lines(data: bytes) -> int:
    octets = np.frombuffer(data, np.uint8)
    has_returns = b"\r" in data
    count = 0
    for start in range(0, len(data), SLICE_BYTES):
        window = octets[start : start + SLICE_BYTES + 1]
        feeds = window == ord("\n")
        count += int(np.count_nonzero(feeds[:SLICE_BYTES]))
        if has_returns:
            count += int(np.count_nonzero((window[:-1] == ord("\r")) > feeds[1:]))
    # A carriage return at the very end has not been counted, just like a last line with no end.
    return count + (not data.endswith(b"\n"))
