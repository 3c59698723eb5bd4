"""The bad cells, one a row: for problems.csv and the private report."""

import csv
import io
import re
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from blobgate.report.text import plain
from blobgate.result import MAX_BAD_CELLS, Problem, Result
from blobgate.wording import counted

# A spreadsheet set to another separator starts a new cell after any of these, whatever the quotes say.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[ \"\xa0]*[=+\-@\uff1d\uff0b\uff0d\uff20])|^(?=[\t\r\n])")
_NEGATIVE = re.compile(r"-[0-9]+(\.[0-9]+)?")


class BadCell(NamedTuple):
    line: int
    column: str
    value: str | None
    reason: str


class _Row(NamedTuple):
    """A row of problems.csv, with nothing in it that a spreadsheet would run."""

    line: int | None
    column: str
    value: str
    reason: str


def bad_cells(result: Result) -> list[BadCell]:
    """In the order of the file. The value is None where the fault is in a row as a whole."""
    cells = [
        BadCell(line, found.column or "", _value_at(found.values, place), found.reason)
        for found in result.cells
        for place, line in enumerate(found.lines)
    ]
    return sorted(cells, key=attrgetter("line"))


def _value_at(values: list[str], place: int) -> str | None:
    return values[place] if place < len(values) else None


def problems_csv(result: Result) -> bytes:
    """Private. Problems that name no cell come first, and a last row for each list that was cut says so."""
    sheet = io.StringIO()
    writer = csv.writer(sheet)
    writer.writerow(_Row._fields)
    writer.writerows(_rows(result))
    text = sheet.getvalue()
    # Excel needs the mark to read UTF-8, and other readers stumble on it, so it is there only where it matters.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _rows(result: Result) -> Iterator[_Row]:
    # Each is made inert once, and not for each of its many cells.
    reasons = {found.reason: _inert(found.reason) for found in result.cells}
    columns = {found.column or "": _inert(found.column or "") for found in result.cells}
    for problem in result.problems:
        if problem.message not in reasons:
            yield from _rows_of_problem(problem)
    for cell in bad_cells(result):
        yield _Row(cell.line, columns[cell.column], _inert(cell.value or ""), reasons[cell.reason])
    for found in result.cells:
        if found.total > len(found.lines):
            left = counted(found.total - len(found.lines), "more cell")
            notice = f"This list was cut at its cap of {MAX_BAD_CELLS:,} cells. {left} not listed: {found.reason}"
            yield _Row(None, columns[found.column or ""], "", _inert(notice))


def _rows_of_problem(problem: Problem) -> Iterator[_Row]:
    """For a problem that has no list of bad cells, and so knows only its first lines, if any."""
    sentences = [f"{problem.message.rstrip('.')}.", problem.hint, problem.detail]
    reason = _inert(" ".join(filter(None, sentences)))
    column = _inert(problem.column or "")
    lines: list[int | None] = [*problem.lines] or [None]
    for place, line in enumerate(lines):
        yield _Row(line, column, _inert(_value_at(problem.values, place) or ""), reason)
    unlisted = (problem.count or 0) - len(problem.lines)
    if problem.lines and unlisted > 0:
        notice = f"This list was cut. {counted(unlisted, 'more row')} not listed: {problem.message}"
        yield _Row(None, column, "", _inert(notice))


def _inert(text: str) -> str:
    """An apostrophe before whatever a spreadsheet would run. A plain negative number is safe as it is."""
    if _NEGATIVE.fullmatch(text):
        return text
    return _FORMULA.sub("'", plain(text, keep="\t\r\n"))
