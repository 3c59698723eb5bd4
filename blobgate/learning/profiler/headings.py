"""Whether a sample's first row is a header at all.

A suite publishes its column names. Learned from a file with no header, they would be one row's cells.
"""

import re
from itertools import pairwise

from blobgate.learning.statistics.summary import ColumnStats, Summary
from blobgate.reading.convert.dates import formats_of

_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_YEAR = re.compile(r"(19|20)\d\d")
# This many numbers that rise from left to right are the headings of a wide table, such as sizes or weeks.
_SERIES = 3
_TYPED = ("number", "digits", "date", "boolean")


def starts_with_data(sample: Summary) -> bool:
    """Whether some heading is like the cells below it, and no column of numbers or dates has a word for one."""
    columns = {name.strip(): stats for name, stats in sample.columns.items()}
    alike = {name for name, stats in columns.items() if _is_like_its_cells(name, stats)}
    typed = {name for name, stats in columns.items() if stats.kind in _TYPED}
    return bool(alike) and typed <= alike and not _is_series(list(columns))


def _is_like_its_cells(heading: str, stats: ColumnStats) -> bool:
    if stats.kind == "date":
        return bool(formats_of(heading))
    if stats.kind == "boolean":
        return heading.lower() in ("true", "false")
    if stats.kind in ("number", "digits"):
        return _is_number_of(heading, stats)
    if heading in (stats.counts or {}):
        return True
    # A heading such as ID has the shape of a country's code, so it takes a digit or an @ as well.
    return bool(re.search("[0-9@]", heading)) and any(re.search(shape, heading) for shape in stats.shapes)


def _is_number_of(heading: str, stats: ColumnStats) -> bool:
    if _YEAR.fullmatch(heading):
        # A year heads many a column of figures. It is a cell only above other years.
        return all(_YEAR.fullmatch(f"{end:.0f}") for end in (stats.least, stats.most))
    return bool(_NUMBER.fullmatch(heading))


def _is_series(headings: list[str]) -> bool:
    """Whether the header ends in a run of rising numbers with even steps, or in a long one with any steps."""
    numbers: list[float] = []
    for heading in reversed(headings):
        if not _NUMBER.fullmatch(heading):
            break
        numbers.insert(0, float(heading.replace(",", ".")))
    steps = [round(after - before, 9) for before, after in pairwise(numbers)]
    if len(numbers) < _SERIES or min(steps) <= 0:
        return False
    return len(set(steps)) == 1 or len(numbers) > _SERIES
