"""Delimited text. Arrow parses each block, and Python's `csv` has the last word on every row that is out of line."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from blobgate.reading import titles
from blobgate.reading.account import Account, RowFault
from blobgate.reading.arrays import NO_ROWS, Rows, joined, matching, repetitive
from blobgate.reading.cells import Cells
from blobgate.reading.formats import quotes
from blobgate.reading.formats.cutting import Block, cut_records
from blobgate.reading.formats.dialect import Dialect, find_dialect
from blobgate.reading.furniture import Furniture
from blobgate.reading.header import column_places, unnamed
from blobgate.reading.part import Part, part_bytes
from blobgate.reading.request import Projection, ReadRequest
from blobgate.reading.source import Layout, Reader, SplitFormat
from blobgate.reading.text import Text, after_lines, check_utf8, wrong_encoding
from blobgate.result import LINES_SHOWN
from blobgate.wording import counted

_CODED = pa.dictionary(pa.int32(), pa.string())
# The first rows may each take a few lines.
_LINES_A_ROW = 3
# A smaller block says too little about which columns repeat their values.
_TELLING_BYTES = 1 << 20
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class _Grid(NamedTuple):
    """The fields of a block's `records` that are as wide as they should be, by their place in the row."""

    columns: dict[int, pa.ChunkedArray]
    records: Rows


def open_delimited(stream: BinaryIO, request: ReadRequest, usual_sep: str) -> Reader:
    text = Text(stream, request)
    parser = DelimitedParser(read_dialect(text, request, usual_sep), request)

    def pieces(_: Projection) -> Iterator[Block]:
        start = parser.dialect.data_start
        blocks = text.blocks(part_bytes(len(request.checked)))
        return parser.cut(after_lines(blocks, start), start + 1)

    return Reader(parser.layout(text.notes), pieces, parser.parse)


def read_dialect(text: Text, request: ReadRequest, usual_sep: str) -> Dialect:
    lines = text.head(_LINES_A_ROW * titles.rows_wanted(request))
    if "\0" in "".join(lines[:1])[:2]:
        raise wrong_encoding(text.encoding, 1)
    return find_dialect(lines, request, usual_sep)


class DelimitedParser:
    """Any number of threads may share one."""

    def __init__(self, dialect: Dialect, request: ReadRequest) -> None:
        self.dialect = dialect
        self._request = request
        self._furniture = Furniture(dialect.header, dialect.titles)
        places = column_places(dialect.header, request)
        self._places = {name: place for name, place in places.items() if place < dialect.width}
        self._named = max((place + 1 for place, name in enumerate(dialect.header) if name.strip()), default=1)
        # The columns that Arrow is asked for as dictionaries. That changes the speed, and nothing else.
        self._coded: set[int] | None = None

    def layout(self, notes: list[str]) -> Layout:
        dialect = self.dialect
        if dialect.width > len(dialect.header):
            notes = [*notes, "Dropped the empty field at the end of each row."]
        return Layout(
            header=dialect.header,
            split_format=SplitFormat("csv", dialect.header_text),
            read={"sep": dialect.syntax.sep},
            header_line=dialect.header_line,
            sample=dialect.sample,
            blank_rows=dialect.blank_rows,
            notes=notes + dialect.notes,
            stated_notes=dialect.stated_notes,
        )

    def cut(self, blocks: Iterable[bytes], first_line: int) -> Iterator[Block]:
        return cut_records(blocks, first_line, self.dialect.syntax, self._request.max_row_bytes)

    def parse(self, block: Block, projection: Projection) -> Part:
        check_utf8(block.data, int(block.lines[0]))
        wanted = {name: place for name, place in self._places.items() if projection.needs(name)}
        # The first field tells which rows may be no data. The last, unnamed ones must be known to be empty.
        places = sorted({0, *wanted.values(), *range(self._named, self.dialect.width)})
        grid = self._by_arrow(block, places) if self._suits_arrow(block) else self._by_python(block, places)

        account = Account()
        aside = self._set_aside(block, self._suspects(block, grid), account)
        if len(aside):
            keep = ~np.isin(grid.records, aside)
            grid = _Grid({place: column.filter(keep) for place, column in grid.columns.items()}, grid.records[keep])
        lines = block.lines if len(grid.records) == len(block.lines) else np.asarray(block.lines)[grid.records]
        account.rows = len(lines)
        if account.rows:
            account.last_row = self.dialect.syntax.fields(_text_of(block, int(grid.records[-1])))
        for place in range(self._named, min(self.dialect.width, len(self.dialect.header))):
            filled = _filled_rows(grid.columns[place])[:LINES_SHOWN]
            account.fields[unnamed(place)] = np.asarray(lines)[filled].tolist()
        cells = {name: Cells(grid.columns[place]) for name, place in wanted.items()}
        return Part(lines, cells, account, block.texts().take(grid.records) if projection.as_sent else None)

    def _suits_arrow(self, block: Block) -> bool:
        # Arrow knows no quote after a space, and drops a byte order mark even in the middle of a file.
        spaced_quotes = self.dialect.syntax.spaced and b'"' in block.data
        first = 0
        while first in block.misquoted[: first + 1]:
            first += 1
        start = _text_of(block, first).encode() if 0 < first < len(block.lines) else block.data
        return first < len(block.lines) and not spaced_quotes and not start.startswith(_BYTE_ORDER_MARK)

    def _by_arrow(self, block: Block, places: list[int]) -> _Grid:
        data = block.data
        records = np.arange(len(block.lines))
        if len(block.misquoted):
            records = np.delete(records, block.misquoted)
            data = joined(block.texts().take(records))
        uneven = []

        def skip(row: Any) -> str:
            uneven.append(row.number - 1)
            return "skip"

        coded = self._coded or set()
        names = list(map(str, range(self.dialect.width)))
        types = {names[place]: _CODED if place in coded else pa.string() for place in places}
        parsed = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
            arrow_csv.ParseOptions(
                delimiter=self.dialect.syntax.sep,
                newlines_in_values=block.line_count > len(block.lines),
                ignore_empty_lines=False,
                invalid_row_handler=skip,
            ),
            arrow_csv.ConvertOptions(check_utf8=False, column_types=types, include_columns=list(types)),
        )
        if parsed.num_rows + len(uneven) != len(records):
            return self._by_python(block, places)
        columns = dict(zip(places, parsed.columns, strict=True))
        if self.dialect.syntax.spaced:
            columns = {place: pc.ascii_ltrim(column, " ") for place, column in columns.items()}
        elif self._coded is None and len(data) > _TELLING_BYTES:
            self._coded = {place for place, column in columns.items() if repetitive(column)}
        return _Grid(columns, np.delete(records, uneven) if uneven else records)

    def _by_python(self, block: Block, places: list[int]) -> _Grid:
        misquoted = set(block.misquoted.tolist())
        records = []
        rows = []
        for record, text in enumerate(block.texts().to_pylist()):
            if record not in misquoted and len(fields := self.dialect.syntax.fields(text)) == self.dialect.width:
                records.append(record)
                rows.append([fields[place] for place in places])
        columns = [pa.array([row[at] for row in rows], pa.string()) for at in range(len(places))]
        chunked = (pa.chunked_array([column]) for column in columns)
        return _Grid(dict(zip(places, chunked, strict=True)), np.array(records, np.intp))

    def _suspects(self, block: Block, grid: _Grid) -> Rows:
        """The records that may be anything but a sound row of data."""
        dialect = self.dialect
        odd = self._furniture.suspects(grid.columns[0], lambda rows: block.texts().take(grid.records[rows]))
        suspects = [grid.records[odd], self._spanning_suspects(block)]
        if len(grid.records) < len(block.lines):
            suspects.append(np.setdiff1d(np.arange(len(block.lines)), grid.records, assume_unique=True))
        for place in range(len(dialect.header), dialect.width):
            suspects.append(grid.records[_filled_rows(grid.columns[place])])
        if len(block.data) > self._request.limits.max_cell_bytes:
            sizes = pc.binary_length(block.texts()).to_numpy()
            suspects.append(np.flatnonzero(sizes > self._request.limits.max_cell_bytes))
        return np.unique(np.concatenate(suspects))

    def _spanning_suspects(self, block: Block) -> Rows:
        spanning = block.spanning()
        multiline = self._request.options.multiline
        if multiline or not len(spanning):
            return NO_ROWS
        if multiline is False:
            return spanning
        # Two rows have twice the separators of one.
        separators = pc.count_substring(block.texts().take(spanning), self.dialect.syntax.sep).to_numpy()
        rows: Rows = spanning[separators >= 2 * (self.dialect.width - 1)]
        return rows

    def _set_aside(self, block: Block, suspects: Rows, account: Account) -> list[int]:
        """Puts the suspects that are no sound rows in the account, and returns them."""
        if not len(suspects):
            return []
        misquoted = set(block.misquoted.tolist())
        aside = []
        for record, text in zip(suspects.tolist(), block.texts().take(suspects).to_pylist(), strict=True):
            line = int(block.lines[record])
            if record in misquoted:
                account.reject(quotes.BROKEN_QUOTE, line, text)
            elif not self._sets_aside(self.dialect.syntax.fields(text), line, text, account):
                continue
            aside.append(record)
        return aside

    def _sets_aside(self, fields: list[str], line: int, text: str, account: Account) -> bool:
        # A lone "" is how a table of one column spells an empty cell.
        if fields == [""] and self.dialect.width == 1 and '"' in text:
            return False
        if self._furniture.sets_aside(fields, line, text, account):
            return True
        if fault := self._fault(fields):
            account.reject(fault, line, text)
            return True
        self._request.limit_cell(max(len(cell.encode()) for cell in fields), line)
        return False

    def _fault(self, fields: list[str]) -> RowFault | None:
        dialect = self.dialect
        if len(fields) < dialect.width:
            return _wrong_length(dialect.width, "fewer. Is it cut off?")
        if len(fields) > dialect.width or "".join(fields[len(dialect.header) :]).strip():
            width = min(dialect.width, len(dialect.header))
            return _wrong_length(width, "more. Put quotes around a cell that holds the separator.")
        multiline = self._request.options.multiline
        if multiline is False and any("\n" in cell or "\r" in cell for cell in fields):
            return quotes.SPANS_LINES
        if multiline is None and quotes.swallows_rows(fields, dialect.width, *dialect.syntax):
            return quotes.SWALLOWED_ROWS
        return None


def _wrong_length(width: int, how: str) -> RowFault:
    return RowFault("row_length", f"Each row must have {counted(width, 'field')}, and this has {how}")


def _filled_rows(column: pa.ChunkedArray) -> Rows:
    return np.flatnonzero(matching(Cells(column).text(), r"\S"))


def _text_of(block: Block, record: int) -> str:
    """One record. The last is found without looking for the ends of all the others."""
    data = block.data
    if block.ends is None and record == len(block.lines) - 1:
        end = len(data) - (2 if data.endswith(b"\r\n") else 1)
        start = data.rfind(b"\n", 0, end) + 1
        return data[max(start, data.rfind(b"\r", start, end) + 1) :].decode()
    text: str = block.texts()[record].as_py()
    return text
