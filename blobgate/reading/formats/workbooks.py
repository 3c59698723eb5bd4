"""What the parser of workbooks does not tell: how large a sheet will be, and which formulas have no result."""

import io
import posixpath
import re
import zipfile
from collections import defaultdict
from typing import NamedTuple
from xml.etree import ElementTree

from blobgate.reading.request import ReadRequest, Unreadable

NO_RESULT = (
    "A formula has no stored result, so its value cannot be checked. "
    "Open the workbook in a spreadsheet program and save it, or write values in place of formulas."
)
# The parser holds a sheet as a full grid, from A1 to its furthest cell. One of this many cells is no burden.
_SMALL_GRID = 2_000_000
# A larger grid may have this many places for each cell that is filled.
_SPARSEST = 20
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c (?:[^>]*? )?r="([A-Z]+)(\d+)"[^>]*(?<!/)><[^/]')
_FORMULA_CELL = re.compile(
    rb'<(?:\w+:)?c (?P<attributes>(?:[^>]*? )?r="(?P<column>[A-Z]+)(?P<row>\d+)"[^>]*)>\s*'
    rb"<(?:\w+:)?f\b[^>]*?(?:/>|>(?P<formula>[^<]*)</(?:\w+:)?f>)\s*(?:<(?:\w+:)?v>(?P<value>[^<]*))?"
)


class CellPlace(NamedTuple):
    """Both count from 0."""

    row: int
    column: int


class Package:
    """The files inside a workbook. One in Excel's old binary format has none."""

    def __init__(self, content: bytes, request: ReadRequest) -> None:
        self._files: dict[str, zipfile.ZipInfo] = {}
        if content.startswith(b"PK"):
            self._archive = zipfile.ZipFile(io.BytesIO(content))
            self._files = {member.filename: member for member in self._archive.infolist()}
        size = sum(member.file_size for member in self._files.values()) or len(content)
        request.limit_unpacked(size)
        if size > request.limits.max_workbook_bytes:
            raise request.over_limit("The workbook unpacks to too many bytes", "max_workbook_bytes")
        if re.search(rb"<table:table-cell(?![^>]*value-type)[^>]*table:formula", self._read("content.xml")):
            raise Unreadable("format", NO_RESULT)
        self._book = self._read("xl/workbook.xml")

    def _read(self, name: str) -> bytes:
        try:
            return self._archive.read(name) if name in self._files else b""
        except (RuntimeError, ValueError) as error:
            raise zipfile.BadZipFile(error) from None

    def inspect(self, sheet: str) -> set[CellPlace]:
        """The sheet's formulas that have no result. Raises Unreadable where loading it would take too much memory."""
        content = self._read(self._path_of(sheet))
        _refuse_stray_cell(content)
        if not re.search(rb"[<:]f[ >/]", content):
            return set()
        return _without_result(content, never_calculated=bool(re.search(rb'fullCalcOnLoad="(1|true)"', self._book)))

    def _path_of(self, sheet: str) -> str:
        links = self._read("xl/_rels/workbook.xml.rels")
        if not self._book or not links:
            return ""
        entries = (entry for entry in ElementTree.fromstring(self._book).iterfind(".//{*}sheet"))
        ids = [value for entry in entries if entry.get("name") == sheet for value in _link_ids(entry)]
        targets = (link.get("Target", "") for link in ElementTree.fromstring(links) if link.get("Id") in ids)
        return posixpath.normpath(posixpath.join("/xl", next(targets, ""))).lstrip("/")


def _link_ids(entry: ElementTree.Element) -> list[str]:
    return [value for key, value in entry.items() if key.endswith("}id")]


def _column_number(letters: bytes) -> int:
    """A is 1."""
    return sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(letters)))


def _refuse_stray_cell(content: bytes) -> None:
    last_row = re.match(rb'r="[A-Z]*(\d+)', content[content.rfind(b' r="') + 1 :])
    wide = re.search(rb' r="[A-Z][A-Z]', content)
    if not last_row or (not wide and int(last_row[1]) * 26 <= _SMALL_GRID):
        return
    filled = 0
    rightmost = lowest = (b"A", b"1")
    for found in _FILLED_CELL.finditer(content):
        filled += 1
        lowest = (found[1], found[2])
        if (len(found[1]), found[1]) > (len(rightmost[0]), rightmost[0]):
            rightmost = lowest
    if _column_number(rightmost[0]) * int(lowest[1]) > max(_SMALL_GRID, _SPARSEST * filled):
        cells = " and ".join(dict.fromkeys(b"".join(cell).decode() for cell in (rightmost, lowest)))
        message = f"A sheet reaches as far as {cells}, but is nearly empty. Clear what lies outside the table."
        raise Unreadable("format", message, int(lowest[1]))


def _without_result(content: bytes, never_calculated: bool) -> set[CellPlace]:
    """A program that writes formulas stores nothing for them, or 0 for each, and asks Excel to work them out.

    Its 0 is a result only where the same formula has another result in the same column.
    """
    empty = set()
    zeros = defaultdict(set)
    calculated = set()
    for found in _FORMULA_CELL.finditer(content):
        place = CellPlace(int(found["row"]) - 1, _column_number(found["column"]) - 1)
        is_text = b't="str"' in found["attributes"]
        formula = (place.column, _without_rows(found["formula"] or b""))
        if not found["value"] and (never_calculated or not is_text):
            empty.add(place)
        elif found["value"] == b"0" and never_calculated:
            zeros[formula].add(place)
        else:
            calculated.add(formula)
    return empty.union(*(places for formula, places in zeros.items() if formula not in calculated))


def _without_rows(formula: bytes) -> bytes:
    """What stays the same when a formula is filled down."""
    return re.sub(rb"(?<=[A-Z])\d+", b"", formula)
