"""Where the header is among a file's first rows. What stands above it is skipped only if it cannot be data."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from blobgate.reading.request import ReadRequest, Unreadable, fold
from blobgate.wording import counted

SEARCHED_ROWS = 60
# So many rows below the header show what a row of data looks like.
SAMPLE_ROWS = 20
_NUMBER = re.compile(r"[-+(]?[^\w\s]?\d[\d.,']*([eE][-+]?\d+)?[%)]?")
_DATA_ABOVE = "A row above the header looks like data. Put the header first, or have `header_row` set on the route."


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
    """The row with most of the rules' columns, or else the first."""
    if stated := request.options.header_row:
        place = next((place for place, row in enumerate(rows) if row.line >= stated), len(rows) - 1)
        return Location(place, request.matches(rows[place].cells))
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
    width = len(_filled(cells))
    if found > 1 or found == width:
        return True
    return all(len(_filled(row.cells)) < width or _is_remark(row.cells) for row in above)


def refuse_data_above(above: Sequence[HeadRow], header: Sequence[str], body: Sequence[HeadRow]) -> None:
    """Raises Unreadable where skipping the rows above the header could hide data."""
    shapes: list[set[str]] = [set() for _ in header]
    for row in body[:SAMPLE_ROWS]:
        for known, cell in zip(shapes, row.cells, strict=False):
            if cell.strip():
                known.add(_shape(cell))
    names = set(map(fold, header))
    for row in above:
        if not _is_remark(row.cells) and (_is_header(row.cells, names) or _fits(row.cells, shapes)):
            raise Unreadable("ambiguous", _DATA_ABOVE, row.line)


def _is_header(cells: Sequence[str], names: set[str]) -> bool:
    """Whether a row heads an earlier section with some of the same columns. A group's heading may repeat one."""
    headings = [fold(cell) for cell in _filled(cells).values()]
    shared = len(names.intersection(headings))
    return shared > 1 and 2 * shared > len(headings)


def _fits(cells: Sequence[str], shapes: list[set[str]]) -> bool:
    """Whether a row is laid out like those below the header."""
    filled = _filled(cells)
    fitting = [
        place
        for place, cell in filled.items()
        if place < len(shapes) and (not shapes[place] or _shape(cell) in shapes[place])
    ]
    if not fitting:
        return False
    # A title starts with a word, and not with a number, a code or a date like those in its column.
    first = min(filled)
    if fitting[0] == first and shapes[first] and re.fullmatch(r"\S*\d\S*", filled[first].strip()):
        return True
    # One bad value must not turn a row into a title, so half the cells are enough where a number fits.
    has_figure = any(_shape(filled[place]) != "words" for place in fitting)
    needed = len(filled) + (0 if has_figure else 1)
    return 2 * len(filled) > len(shapes) and 2 * len(fitting) >= needed


def _shape(cell: str) -> str:
    cell = cell.strip()
    if _NUMBER.fullmatch(cell):
        return "number"
    if not re.search(r"\d", cell):
        return "words"
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", cell))


def _is_remark(cells: Sequence[str]) -> bool:
    """A comment, a ruled line, a label with a colon, or a sentence that its commas have cut up."""
    texts = list(_filled(cells).values())
    if not texts or re.match(r"(#|//|--)(\s|$|#|-)", texts[0]) or texts[0].endswith(":"):
        return True
    return len(texts) > 1 and all(text.startswith(" ") for text in texts[1:])


def _filled(cells: Sequence[str]) -> dict[int, str]:
    return {place: cell for place, cell in enumerate(cells) if cell.strip()}


class Heading(NamedTuple):
    """The header's place among the first rows, which is -1 where the route gives the `columns`."""

    place: int
    notes: list[str]
    stated_notes: list[str]


def find_heading(rows: Sequence[HeadRow], request: ReadRequest) -> Heading:
    """Raises Unreadable."""
    if request.options.columns:
        return Heading(-1, [], [])
    place = locate(rows, request).place
    if not place:
        return Heading(0, [], [])
    notes = [f"Skipped {counted(place, 'title row')} above the header."]
    if request.options.header_row:
        return Heading(place, [], notes)
    refuse_data_above(rows[:place], rows[place].cells, rows[place + 1 :])
    return Heading(place, notes, [])
