"""Delimited text, block by block.

Arrow parses a block whose quotes are provably regular. Any other block, and any that Arrow refuses, goes
through Python's strict `csv`, which names the lines at fault.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from blobgate.reading.arrays import Bytes, Rows, buffers, in_parallel, matching, repetitive
from blobgate.reading.blocks import as_records, blocks, check_utf8, decode_lines, line_ends, wrong_encoding
from blobgate.reading.cells import Cells
from blobgate.reading.dialect import BROKEN_QUOTE, Dialect, find_dialect, records
from blobgate.reading.table import Table, Unreadable, Wants, over_limit
from blobgate.result import Code
from blobgate.rules.sentences import counted

_QUOTE = 34
_HEAD_LINES = 200
_CODED = pa.dictionary(pa.int32(), pa.string())


class _Block(NamedTuple):
    """Whole records with regular quotes. `lines` gives the line on which each starts."""

    data: bytes
    ends: Rows
    lines: range | Rows


@dataclass
class _Part:
    """A parsed block."""

    columns: list[pa.ChunkedArray]
    lines: range | Rows
    blanks: int = 0
    faults: list[tuple[Code, str, int, str]] = field(default_factory=list)


def read_delimited(stream: BinaryIO, wants: Wants, usual: str = ",") -> Table:
    source = blocks(stream, wants)
    first = next(source, b"")
    if not first:
        raise Unreadable("empty", "The file is empty.")
    # The header's quoted cells, or blank lines above it, can reach into a further block.
    first += b"" if first.count(b"\n", 0, 1 << 16) > _HEAD_LINES else next(source, b"")
    ends = line_ends(first)
    dialect = find_dialect(head_lines(first, ends, wants), wants, usual)
    parser = BlockParser(dialect, wants)
    body = first[ends[dialect.data_start - 1] :] if dialect.data_start else first

    table = Table(dialect.header, {}, [], header_line=dialect.header_line, notes=dialect.notes)
    table.read, table.keeps_all_broken = {"sep": dialect.sep}, wants.cells is None
    chunks: list[list[pa.Array]] = [[] for _ in parser.kept]
    blanks = dialect.blanks
    for part in in_parallel(parser.parse, parser.split(chain([body], source))):
        table.spans.append(part.lines)
        blanks += part.blanks
        for fault in part.faults:
            table.reject(*fault)
        for held, column in zip(chunks, part.columns, strict=True):
            held += column.chunks
    for place, held in zip(parser.kept, chunks, strict=True):
        kind = _CODED if any(chunk.type == _CODED for chunk in held) else pa.string()
        table.cells[place] = Cells(pa.chunked_array([c if c.type == kind else c.cast(kind) for c in held], kind))
        held.clear()
    table.note_skipped(dialect.titles, blanks)
    drop_empty_ends(table, dialect)
    return table


def head_lines(block: bytes, ends: Rows, wants: Wants) -> list[str]:
    """Enough lines to find the header in, however many blank ones come first."""
    blank = int(np.searchsorted(ends, len(block) - len(block.lstrip(b"\r\n\t ,;|"))))
    head = block[: ends[min(len(ends), blank + _HEAD_LINES) - 1]]
    if b"\0" in head[:2]:
        raise wrong_encoding(wants, 1)
    return decode_lines(head, 1, wants)


def drop_empty_ends(table: Table, dialect: Dialect) -> None:
    """Take off the unnamed, empty last fields that a separator at the end of each row makes."""
    named = len(table.header)
    while len(table.header) > 1 and not table.header[-1].strip():
        last = table.cells.get(len(table.header) - 1)
        if last and matching(last.text(), r"\S").any():
            break
        table.header.pop()
        table.cells.pop(len(table.header), None)
    if len(table.header) < max(named, dialect.width):
        table.notes.append("Dropped the empty field at the end of each row.")


def _wrong_length(how: str, width: int) -> str:
    cure = "Put quotes around a cell that holds the separator." if how == "more" else "Is it cut off?"
    return f"Each row must have {counted(width, 'field')}, and this has {how}. {cure}"


class BlockParser:
    def __init__(self, dialect: Dialect, wants: Wants) -> None:
        self._dialect, self._wants = dialect, wants
        names = dialect.header[: dialect.width]
        # The first column is where a row calls itself a total.
        self.kept = [at for at, name in enumerate(names) if wants.needs(name) or not name.strip() or not at]
        self._types = {str(place): pa.string() for place in [*self.kept, *range(len(names), dialect.width)]}
        self._names = list(map(str, range(dialect.width)))
        self._learned = dialect.spaced
        self._beside_quote = np.isin(np.arange(256), [ord(dialect.sep), 10, 13, _QUOTE])
        self._starts_blank = np.isin(np.arange(256), [ord(dialect.sep), 9, 10, 13, 32])

    def split(self, source: Iterator[bytes]) -> Iterator[_Block | _Part]:
        """Cut at the ends of records. This is the one step that must see the blocks in order."""
        line, rest = self._dialect.data_start + 1, b""
        for block in source:
            if not (block := rest + block):
                continue
            ends = line_ends(block)
            closed = self._record_ends(block, ends)
            if closed is None or not len(closed):
                part, used = self._strictly(block, line, final=False)
                yield part
            else:
                used = int(closed[-1]) + 1
                lines = range(line, line + used) if len(closed) == used else np.append(0, closed[:-1] + 1) + line
                yield _Block(block[: ends[used - 1]], ends[closed], lines)
            line, rest = line + used, block[ends[used - 1] :] if used else block
        if rest:
            yield self._strictly(rest, line, final=True)[0]

    def _record_ends(self, block: bytes, ends: Rows) -> Rows | None:
        """Which lines end a record, or None unless each quote opens a cell, closes one or doubles another."""
        if b'"' not in block:
            return np.arange(len(ends))
        data: Bytes = np.frombuffer(block, np.uint8)
        quotes = np.flatnonzero(data == _QUOTE)
        # At either end of the block, clipping makes a quote its own neighbour, which is allowed.
        before, after = data.take(quotes[::2] - 1, mode="clip"), data.take(quotes[1::2] + 1, mode="clip")
        if not (self._beside_quote.take(before).all() and self._beside_quote.take(after).all()):
            return None
        return np.flatnonzero(np.searchsorted(quotes, ends) & 1 == 0)

    def parse(self, block: _Block | _Part) -> _Part:
        if isinstance(block, _Part):
            return block
        limit = self._wants.limits.max_cell_bytes
        if len(block.data) <= limit or np.diff(block.ends, prepend=0).max() <= limit:
            try:
                return self._quickly(block)
            except pa.ArrowInvalid:
                pass
        return self._strictly(block.data, int(block.lines[0]), final=True)[0]

    def _quickly(self, block: _Block) -> _Part:
        dialect, lines = self._dialect, block.lines
        check_utf8(block.data, int(lines[0]), self._wants)
        data = pa.py_buffer(block.data)
        if len(blank := self._blank_records(block)):
            keep = np.ones(len(lines), bool)
            keep[blank] = False
            offsets, kept = buffers(as_records(block.data, block.ends).filter(keep))
            data, lines = pa.py_buffer(kept[: offsets[-1]]), np.asarray(lines)[keep]
        parsed = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(use_threads=False, block_size=data.size + 1, column_names=self._names),
            arrow_csv.ParseOptions(delimiter=dialect.sep, newlines_in_values=True),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=self._types,
                include_columns=list(self._types),
            ),
        )
        # Arrow drops a byte order mark at the start of whatever it is given, even in the middle of a file.
        if parsed.num_rows != len(lines) or block.data.startswith(b"\xef\xbb\xbf"):
            raise pa.ArrowInvalid
        columns, beyond = parsed.columns[: len(self.kept)], parsed.columns[len(self.kept) : len(self._types)]
        if any(matching(column, r"\S").any() for column in beyond):
            raise pa.ArrowInvalid
        if dialect.spaced:
            if b'" ' in block.data:
                raise pa.ArrowInvalid  # A space inside the quotes is part of the cell.
            columns = [pc.ascii_ltrim(column, " ") for column in columns]
        if not self._learned and len(block.data) > 1 << 20:
            coded = {str(at): _CODED for at, column in zip(self.kept, columns, strict=True) if repetitive(column)}
            self._learned, self._types = True, self._types | coded
        return _Part(columns, lines, len(blank))

    def _blank_records(self, block: _Block) -> Rows:
        data, starts = np.frombuffer(block.data, np.uint8), np.append(0, block.ends[:-1])
        first, cell = data.take(starts), " *"
        likely = self._starts_blank.take(first)
        if self._dialect.width > 1:
            likely |= (first == _QUOTE) & (data.take(starts + 1, mode="clip") == _QUOTE)
            cell = '( *|"")'
        suspects = np.flatnonzero(likely)
        if not len(suspects):
            return suspects
        pattern = rf"^{cell}({re.escape(self._dialect.sep)}{cell})*\s*$"
        return suspects[matching(as_records(block.data, block.ends).take(suspects), pattern)]

    def _strictly(self, block: bytes, first_line: int, final: bool) -> tuple[_Part, int]:
        """Also returns how many lines it used: all, but for a quote that a later block may close."""
        dialect, limits = self._dialect, self._wants.limits
        texts = decode_lines(block, first_line, self._wants)
        part, used = _Part([], range(0)), len(texts)
        rows, lines, named = [], [], min(dialect.width, len(dialect.header))
        for record in records(texts, dialect.sep, dialect.spaced):
            line, fields = first_line + record.start, record.fields
            if record.open and not final and sum(map(len, texts[record.start :])) <= limits.max_cell_bytes:
                used = record.start
                break
            if fields is None:
                part.faults.append(("quote", BROKEN_QUOTE, line, "".join(texts[record.start : record.stop])))
            elif record.blank or (fields == [""] and dialect.width > 1):
                part.blanks += 1
            elif len(fields) != dialect.width or "".join(fields[len(dialect.header) :]).strip():
                short = len(fields) < dialect.width
                message = _wrong_length("fewer", dialect.width) if short else _wrong_length("more", named)
                part.faults.append(("row_length", message, line, "".join(texts[record.start : record.stop])))
            elif len(block) > limits.max_cell_bytes < max(len(cell.encode()) for cell in fields):
                raise over_limit("A cell has too many bytes", "max_cell_bytes", limits, line)
            else:
                rows.append(fields)
                lines.append(line)
        part.columns = [pa.chunked_array([pa.array([row[at] for row in rows], pa.string())]) for at in self.kept]
        part.lines = np.array(lines, np.int64)
        return part, used
