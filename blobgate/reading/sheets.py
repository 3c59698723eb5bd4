"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Sequence
from itertools import islice
from operator import itemgetter
from typing import Any, BinaryIO

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from blobgate.reading.cells import Cells
from blobgate.reading.header import SEARCHED_ROWS, locate
from blobgate.reading.table import Table, Unreadable, Wants, over_limit
from blobgate.rules.sentences import listing

# The parser holds a sheet as a full grid, with this many bytes for each cell, empty or not.
_CELL_BYTES = 32


def read_sheet(stream: BinaryIO, wants: Wants) -> Table:
    content = stream.read()
    try:
        if content.startswith(b"PK"):
            _limit_size(zipfile.ZipFile(io.BytesIO(content)), wants)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        name, rows, others = _choose(book, wants)
    except PasswordError:
        raise Unreadable("format", "The workbook has a password. Send it without one.") from None
    except CalamineError as error:
        message = "The workbook is damaged, or is no workbook. Save it and send it again."
        raise Unreadable("format", message, detail=error) from None

    numbers = [number for number, row in enumerate(rows, 1) if not _blank(row)]
    if not numbers:
        raise Unreadable("empty", "The sheet is empty.")
    table = Table([], {}, [], "row", read={"sheet": name})
    if others:
        table.notes.append("Read the only sheet that has the expected columns.")
    place = -1 if wants.options.columns else locate(_head(rows), wants)[0]
    table.note_skipped(max(place, 0), numbers[-1] - len(numbers))
    body = numbers[place + 1 :]
    filled = [rows[number - 1] for number in body]
    columns = [list(map(itemgetter(at), filled)) for at in range(len(rows[0]))]
    names = [""] * len(columns) if place < 0 else _texts(rows[numbers[place] - 1])
    used = [at for at, column in enumerate(columns) if names[at].strip() or not _blank(column)]
    if wants.options.columns:
        table.header, used = list(wants.options.columns), list(range(max(used[-1] + 1, len(wants.options.columns))))
        if len(used) > len(table.header):
            raise Unreadable("row_length", f"The sheet has more columns than the {len(table.header)} that are agreed.")
    else:
        table.header, table.header_line = [names[at] for at in used], numbers[place]
    wants.limit_columns(len(used))
    table.spans = [np.array(body, np.int64)]
    for at, source in enumerate(used):
        if wants.needs(table.header[at]) or not at:
            column = columns[source] if source < len(columns) else [None] * len(body)
            table.cells[at] = Cells.of_values(column)
    return table


def _blank(cells: Sequence[Any]) -> bool:
    for cell in cells:  # noqa: SIM110  (a generator for each row would double the time)
        if cell is not None and (type(cell) is not str or cell.strip()):
            return False
    return True


def _texts(row: list[Any]) -> list[str]:
    return [text or "" for text in Cells.of_values(row).text().to_pylist()]


def _head(rows: list[list[Any]]) -> list[list[str]]:
    return [_texts(row) for row in islice((row for row in rows if not _blank(row)), SEARCHED_ROWS)]


def _choose(book: CalamineWorkbook, wants: Wants) -> tuple[str, list[list[Any]], bool]:
    """The sheet's name and rows, and whether it had to be picked from several."""

    def rows_of(name: str) -> list[list[Any]]:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        return sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)

    if (stated := wants.options.sheet) is not None:
        if stated not in book.sheet_names:
            message = f'The workbook has no sheet named "{stated}", which the route gives as its `sheet`.'
            raise Unreadable("format", message, detail=f"It has {listing(book.sheet_names)}.")
        return stated, rows_of(stated), False
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    best: list[tuple[str, list[list[Any]]]] = []
    most, filled = -1, 0
    for sheet in [sheet for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or sheets:
        if head := _head(rows := rows_of(sheet.name)):
            filled += 1
            found = locate(head, wants)[1]
            if found >= most:
                best, most = [*(best if found == most else []), (sheet.name, rows)], found
    if not best:
        raise Unreadable("empty", "The workbook is empty.")
    if len(best) > 1 and (most or not wants.names):
        names = listing(name for name, _ in best)
        raise Unreadable("ambiguous", "Several sheets fit. Send one, or have `sheet` set on the route.", detail=names)
    return *best[0], filled > 1 and most > 0


def _limit_size(archive: zipfile.ZipFile, wants: Wants) -> None:
    limit = wants.limits.max_unpacked_bytes
    if sum(member.file_size for member in archive.infolist()) > limit:
        raise over_limit("The workbook unpacks to too many bytes", "max_unpacked_bytes", wants.limits)
    for name in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            with archive.open(name) as sheet:
                stated = re.findall(rb'dimension ref="(?:\w+:)?([A-Z]+)(\d+)"', sheet.read(4096))
            # The stated extent also covers cells that only have a style, which the parser skips.
            if _area(stated) * _CELL_BYTES > limit:
                filled = re.findall(rb'c r="([A-Z]+)(\d+)"[^>]*[^/>]?(?<!/)><[^/]', archive.read(name))
                if _area(filled) * _CELL_BYTES > limit:
                    what = "A sheet has a cell so far out that it unpacks to too many bytes"
                    raise over_limit(what, "max_unpacked_bytes", wants.limits)


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    letters = max((column for column, _ in cells), key=lambda column: (len(column), column), default=b"")
    width = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
    return width * max((int(row) for _, row in cells), default=0)
