"""Where the header is among a file's first rows. What stands above it is skipped only if it cannot be data."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from blobgate.reading.likeness import SAMPLE_ROWS, Row, TableLook, filled, is_remark
from blobgate.reading.request import ReadRequest, Unreadable, fold
from blobgate.wording import counted

SEARCHED_ROWS = 60
_DATA_ABOVE = "A row above the header looks like data. Put the header first, or have `header_row` set on the route."
_SIDE_BY_SIDE = "The header has several names twice, in other spellings. Send one table, and not two side by side."


class HeadRow(NamedTuple):
    """One of a file's first rows that are not blank."""

    line: int
    cells: Sequence[str]


class Location(NamedTuple):
    """The header's place among the first rows, and how many of the rules' columns it has."""

    place: int
    found: int


def rows_wanted(request: ReadRequest) -> int:
    """How many of the first rows `locate` needs."""
    return (request.options.header_row or SEARCHED_ROWS) + SAMPLE_ROWS


def locate(rows: Sequence[HeadRow], request: ReadRequest) -> Location:
    """The row that the route states, or else the one that a search finds."""
    if stated := request.options.header_row:
        place = next((place for place, row in enumerate(rows) if row.line >= stated), len(rows) - 1)
        return Location(place, request.matches(rows[place].cells))
    return search(rows, request)


def search(rows: Sequence[HeadRow], request: ReadRequest) -> Location:
    """The row with most of the rules' columns, or else the first."""
    best = Location(0, 0)
    for place, row in enumerate(rows[:SEARCHED_ROWS]):
        found = request.matches(row.cells)
        if found > best.found and _could_be_header(row.cells, found, rows[:place]):
            best = Location(place, found)
        if best.found == len(request.folded):
            break
    return best


def _could_be_header(cells: Sequence[str], found: int, above: Sequence[HeadRow]) -> bool:
    """Below a row that is as wide, one name proves nothing: a cell of data may read like it."""
    width = len(filled(cells))
    if found > 1 or found == width:
        return True
    return all(len(filled(row.cells)) < width or is_remark(row.cells) for row in above)


def look_of(rows: Sequence[HeadRow], place: int, request: ReadRequest) -> TableLook:
    """Of the table whose header has this place among the rows, unless the route gives the `columns`."""
    if columns := request.options.columns:
        return TableLook(columns, [row.cells for row in rows], request)
    return TableLook(rows[place].cells, [row.cells for row in rows[place + 1 :]], request)


class Heading(NamedTuple):
    """The header's place among the first rows, which is -1 where the route gives the `columns`.

    `titles` are the rows above it that cannot be data.
    """

    place: int
    titles: list[Row]
    notes: list[str]
    stated_notes: list[str]


def find_heading(rows: Sequence[HeadRow], request: ReadRequest) -> Heading:
    """Raises Unreadable."""
    if request.options.columns:
        return Heading(-1, [], [], [])
    stated = request.options.header_row
    place = locate(rows, request).place
    if stated and rows[place].line < stated:
        raise Unreadable("header", f"The file ends before row {stated:,}, which the route gives as its `header_row`.")
    _refuse_second_table(rows[place], request)
    if not place:
        return Heading(0, [], [], [])
    look = look_of(rows, place, request)
    above = [row.cells for row in rows[:place]]
    notes = [f"Skipped {counted(place, 'title row')} above the header."]
    if stated:
        return Heading(place, [row for row in above if not look.could_be_data(row)], [], notes)
    if (data := look.first_data_among(above)) is not None:
        raise Unreadable("ambiguous", _DATA_ABOVE, rows[data].line)
    return Heading(place, above, notes, [])


def _refuse_second_table(header: HeadRow, request: ReadRequest) -> None:
    """One name in two spellings may be two columns, as `t` and `T` are. Several such names are another table."""
    others = set(filled(header.cells).values()).difference(request.names)
    spellings = Counter(map(fold, set(filled(header.cells).values())))
    doubled = {name for name in map(fold, others) if spellings[name] > 1}
    if len(doubled) > 1 and not doubled.isdisjoint(request.folded):
        raise Unreadable("header", _SIDE_BY_SIDE, header.line)
