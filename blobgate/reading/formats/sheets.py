"""Excel and OpenDocument workbooks. The parser loads a sheet whole, so a sheet is one part."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from blobgate.reading import titles
from blobgate.reading.account import Account, RowFault, Skip
from blobgate.reading.cells import Cells
from blobgate.reading.formats.archives import as_damage
from blobgate.reading.formats.workbooks import NO_RESULT, CellPlace, Package
from blobgate.reading.formats.written import as_csv, csv_format, csv_line
from blobgate.reading.furniture import Furniture
from blobgate.reading.header import column_places, with_unnamed
from blobgate.reading.part import Part
from blobgate.reading.request import Projection, ReadRequest, Unreadable
from blobgate.reading.source import Layout, Reader
from blobgate.reading.titles import HeadRow
from blobgate.wording import counted, listing

_PASSWORD = "The workbook is encrypted with a password. Send it without one."
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")
# A spreadsheet calculates with more digits than this, but shows and compares no more.
_DIGITS = 15
# A number with no more decimals than this was typed, and needs no rounding.
_TYPED_DECIMALS = 6


@dataclass(frozen=True)
class _Sheet:
    """`filled` has the places of the rows that are not blank, and `head` the first of them as text."""

    name: str
    rows: list[list[Any]]
    filled: list[int]
    head: list[HeadRow]
    without_result: set[CellPlace]


def open_sheet(stream: BinaryIO, request: ReadRequest) -> Reader:
    content = stream.read(request.limits.max_workbook_bytes + 1)
    try:
        if len(content) > request.limits.max_workbook_bytes:
            raise request.over_limit("The workbook has too many bytes", "max_workbook_bytes")
        if not content.startswith(b"PK") and _ENCRYPTED_STREAM in content:
            raise Unreadable("format", _PASSWORD)
        with as_damage():
            book = _Workbook(content, request)
            sheet = book.choose()
    except PasswordError:
        raise Unreadable("format", _PASSWORD) from None
    except (CalamineError, ParseError) as error:
        message = "The workbook is damaged, or is no workbook. Save it and send it again."
        raise Unreadable("format", message, detail=error) from None
    if not sheet.filled:
        raise Unreadable("empty", "The sheet is empty.")

    heading = titles.find_heading(sheet.head, request)
    table = _Table(sheet, heading, request)
    layout = Layout(
        header=table.header,
        split_format=csv_format(table.header),
        read={"sheet": sheet.name},
        place="row",
        header_line=sheet.head[heading.place].line if heading.place >= 0 else None,
        sample=[table.within(row.cells) for row in sheet.head[heading.place + 1 :]],
        notes=book.notes + heading.notes,
        stated_notes=heading.stated_notes,
    )
    return Reader(layout, lambda _: iter([None]), lambda _, projection: table.part(projection))


class _Workbook:
    def __init__(self, content: bytes, request: ReadRequest) -> None:
        self._request = request
        self._package = Package(content, request)
        self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        self.notes: list[str] = []

    def choose(self) -> _Sheet:
        """The stated sheet, or else the only one that has most of the rules' columns."""
        if (stated := self._request.options.sheet) is not None:
            if stated not in self._book.sheet_names:
                message = f'The workbook has no sheet named "{stated}", which the route gives as its `sheet`.'
                raise Unreadable("format", message, detail=f"It has {listing(self._book.sheet_names)}.")
            return self._load(stated)
        best: _Sheet | None = None
        heads = {}
        fits = {}
        for name in self._candidates():
            sheet = self._load(name)
            if sheet.head:
                heads[name] = sheet.head
                fits[name] = titles.locate(sheet.head, self._request).found
                if best is None or fits[name] > fits[best.name]:
                    best = sheet
        if best is None:
            raise Unreadable("empty", "The workbook is empty.")
        del heads[best.name]
        if rivals := [name for name, head in heads.items() if self._is_rival(head, best)]:
            message = "Several sheets fit, perhaps a hidden one among them. Send one, or have `sheet` set on the route."
            raise Unreadable("ambiguous", message, detail=listing([best.name, *rivals]))
        if heads and (fits[best.name] or self._request.options.columns):
            self.notes.append(f"Left out {counted(len(heads), 'other sheet')} without the expected columns.")
        return best

    def _is_rival(self, head: list[HeadRow], best: _Sheet) -> bool:
        """A sheet that lacks only a column or two, or only the header, holds rows that somebody will load."""
        request = self._request
        location = titles.locate(best.head, request)
        found = max(titles.locate(head, request).found, titles.search(head, request).found)
        if not request.names or 2 * found > location.found:
            return True
        return titles.look_of(best.head, location.place, request).goes_on_in([row.cells for row in head])

    def _candidates(self) -> list[str]:
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        visible = [sheet for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        # With no columns to go by, only being visible speaks for a sheet.
        if visible and not self._request.names:
            sheets = visible
        return [sheet.name for sheet in sheets]

    def _load(self, name: str) -> _Sheet:
        without_result = self._package.inspect(name)
        sheet = self._book.get_sheet_by_name(name, load_merged_cells=False)
        rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
        if without_result:
            _extend(rows, without_result)
        formulas = {place.row for place in without_result}
        filled = [at for at, row in enumerate(rows) if not _is_blank(row) or at in formulas]
        head = [HeadRow(at + 1, _texts(rows[at])) for at in islice(filled, titles.rows_wanted(self._request))]
        return _Sheet(name, rows, filled, head, without_result)


def _extend(rows: list[list[Any]], places: set[CellPlace]) -> None:
    """The parser's grid ends at the last value, and a formula without one may lie beyond it."""
    width = max(len(rows[0]) if rows else 0, *(place.column + 1 for place in places))
    rows += [[] for _ in range(len(rows), max(place.row for place in places) + 1)]
    for row in rows:
        row += [None] * (width - len(row))


class _Table:
    """The rows of a sheet below its header, in the columns that are in use."""

    def __init__(self, sheet: _Sheet, heading: titles.Heading, request: ReadRequest) -> None:
        self._sheet = sheet
        header_place = heading.place
        body = sheet.filled[header_place + 1 :]
        if columns := request.options.columns:
            self._used = list(range(len(columns)))
            self.header = list(columns)
            if any(not _is_blank(sheet.rows[at][len(columns) :]) for at in body):
                raise Unreadable("row_length", f"The sheet has more columns than the {len(columns)} that are agreed.")
        else:
            names = with_unnamed(sheet.head[header_place].cells, request)
            self._used = [at for at, name in enumerate(names) if name.strip() or not self._is_unused(at, body)]
            self.header = [names[at] for at in self._used]
        request.limit_columns(len(self._used))
        self._places = column_places(self.header, request)
        self._account = Account()
        self._account.skipped[Skip.BLANK] = sheet.filled[-1] + 1 - len(sheet.filled)
        aside = self._furniture(body, heading) | self._uncalculated(body, request)
        self._body = [at for at in body if at not in aside]
        self._account.rows = len(self._body)
        if self._body:
            self._account.last_row = self._row_texts(self._body[-1])
        for name, place in self._places.items():
            if not self.header[place].strip():
                self._account.fields[name] = [self._body[0] + 1] if self._body else []

    def within(self, row: Sequence[Any]) -> list[Any]:
        return [row[at] if at < len(row) else "" for at in self._used]

    def _row_texts(self, at: int) -> list[str]:
        return _texts(self.within(self._sheet.rows[at]))

    def _is_unused(self, column: int, body: list[int]) -> bool:
        return _is_blank([self._sheet.rows[at][column] for at in body])

    def _furniture(self, body: list[int], heading: titles.Heading) -> set[int]:
        furniture = Furniture(self.header, heading.titles)
        rows = self._sheet.rows
        firsts = [rows[at][self._used[0]] for at in body] if self._used else []
        if heading.place >= 0 and self._used:
            # A heading may be a number or a date, such as a year.
            first_name = rows[self._sheet.filled[heading.place]][self._used[0]]
            if type(first_name) is not str:
                firsts = [None if cell == first_name else cell for cell in firsts]
        # Any other number or date in the first cell is enough to make it a row of data.
        starts = pa.array((cell if type(cell) is str else "" if cell is None else "0" for cell in firsts), pa.string())

        def texts_of(places: Any) -> pa.Array:
            cells = (rows[body[place]] for place in places)
            return pa.array([" ".join(str(cell) for cell in row if cell is not None) for row in cells], pa.string())

        aside = set()
        formulas = {place.row for place in self._sheet.without_result}
        for place in furniture.suspects(pa.chunked_array([starts]), texts_of).tolist():
            cells = self._row_texts(body[place])
            if body[place] not in formulas and furniture.sets_aside(
                cells, body[place] + 1, csv_line(cells), self._account
            ):
                aside.add(body[place])
        return aside

    def _uncalculated(self, body: list[int], request: ReadRequest) -> set[int]:
        checked = {self._used[at] for name, at in self._places.items() if name in request.checked or not request.names}
        rows = {place.row for place in self._sheet.without_result if place.column in checked}.intersection(body)
        for at in sorted(rows):
            self._account.reject(RowFault("format", NO_RESULT), at + 1, csv_line(self._row_texts(at)))
        return rows

    def part(self, projection: Projection) -> Part:
        rows = [self._sheet.rows[at] for at in self._body]
        cells = {name: self._column(rows, at) for name, at in self._places.items() if projection.needs(name)}
        sent = None
        if projection.as_sent:
            texts = (self._column(rows, at).text().to_pylist() for at in range(len(self.header)))
            sent = as_csv(zip(*texts, strict=True))
        return Part(np.array(self._body, np.int64) + 1, cells, self._account, sent)

    def _column(self, rows: list[list[Any]], place: int) -> Cells:
        column = self._used[place]
        if not rows or column >= len(rows[0]):
            return Cells.empty(len(rows))
        return _as_shown(list(map(itemgetter(column), rows)))


def _as_shown(values: list[Any]) -> Cells:
    """With numbers at the digits that a spreadsheet shows, so that 0.1 + 0.7 is 0.8."""
    cells = Cells.of_values(values)
    if cells.tags is not None:
        places: Any = [at for at, value in enumerate(values) if type(value) is float]
    elif pa.types.is_floating(cells.array.type):
        numbers = cells.array.fill_null(0).to_numpy()
        with np.errstate(all="ignore"):
            places = np.flatnonzero(numbers.round(_TYPED_DECIMALS) != numbers)
    else:
        return cells
    for at in places:
        if not values[at].is_integer():
            values[at] = float(f"{values[at]:.{_DIGITS}g}")
    return Cells.of_values(values) if len(places) else cells


def _is_blank(cells: Sequence[Any]) -> bool:
    for cell in cells:  # noqa: SIM110  (a generator for each row would double the time)
        if cell is not None and (type(cell) is not str or cell.strip()):
            return False
    return True


def _texts(row: list[Any]) -> list[str]:
    return [text or "" for text in Cells.of_values(row).text().to_pylist()]
