"""The bad cells, one a row: for problems.csv and the private report."""

import csv
import io
import re
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

from blobgate.report.text import plain
from blobgate.result import MAX_BAD_CELLS, Result
from blobgate.wording import counted

# A spreadsheet set to another separator starts a new cell after any of these, whatever the quotes say.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[ \"\xa0]*[=+\-@\uff1d\uff0b\uff0d\uff20])|^(?=[\t\r\n])")
_NEGATIVE = re.compile(r"-[0-9]+(\.[0-9]+)?")


class BadCell(NamedTuple):
    line: int
    column: str
    value: str | None
    reason: str


def bad_cells(result: Result) -> list[BadCell]:
    """In the order of the file. The value is None where the fault is in a row as a whole."""
    cells = [
        BadCell(line, found.column or "", found.values[place] if place < len(found.values) else None, found.reason)
        for found in result.cells
        for place, line in enumerate(found.lines)
    ]
    return sorted(cells, key=itemgetter(0))


def problems_csv(result: Result) -> bytes:
    """Private. Problems that name no cell come first, and a last row for each list that was cut says so."""
    sheet = io.StringIO()
    writer = csv.writer(sheet)
    writer.writerow(["line", "column", "value", "reason"])
    writer.writerows(_rows(result))
    text = sheet.getvalue()
    # Excel needs the mark to read UTF-8, and other readers stumble on it, so it is there only where it matters.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _rows(result: Result) -> Iterator[tuple[int | str, str, str, str]]:
    reasons = {found.reason: _inert(found.reason) for found in result.cells}
    columns = {found.column or "": _inert(found.column or "") for found in result.cells}
    for problem in result.problems:
        if problem.message not in reasons:
            said = " ".join(filter(None, [f"{problem.message.rstrip('.')}.", problem.hint, problem.detail]))
            column, reason = _inert(problem.column or ""), _inert(said)
            lines: list[int | str] = [*problem.lines] or [""]
            for place, line in enumerate(lines):
                yield line, column, _inert("".join(problem.values[place : place + 1])), reason
            if problem.lines and (problem.count or 0) > len(problem.lines):
                left = counted((problem.count or 0) - len(problem.lines), "more row")
                yield "", column, "", _inert(f"This list was cut. {left} not listed: {problem.message}")
    for cell in bad_cells(result):
        yield cell.line, columns[cell.column], _inert(cell.value or ""), reasons[cell.reason]
    for found in result.cells:
        if found.total > len(found.lines):
            left = counted(found.total - len(found.lines), "more cell")
            notice = f"This list was cut at its cap of {MAX_BAD_CELLS:,} cells. {left} not listed: {found.reason}"
            yield "", columns[found.column or ""], "", _inert(notice)


def _inert(text: str) -> str:
    """An apostrophe before whatever a spreadsheet would run. A plain negative number is safe as it is."""
    return text if _NEGATIVE.fullmatch(text) else _FORMULA.sub("'", plain(text, keep="\t\r\n"))
