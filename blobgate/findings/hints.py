"""Likely causes, given only where the failing cells prove them. A hint never quotes a cell."""

import re
from collections import Counter
from collections.abc import Callable

from blobgate.catalogue import Method
from blobgate.checks.patterns import unambiguous
from blobgate.reading.convert.dates import formats_of, has_unknown_zone
from blobgate.rules import Check
from blobgate.wording import example_of, listing, with_capital

MOST_CELLS = 2000
_SIGNS = "$\u20ac\u00a3\u00a5%"


def hint(check: Check | None, cells: list[str], total: int) -> str | None:
    """For the cells that failed a check or, with no check, that did not convert."""
    cause = _unconverted if check is None else _cause(check)
    if cause is None or not cells:
        return None
    causes: Counter[str | None] = Counter()
    for cell, count in Counter(cells[:MOST_CELLS]).items():
        causes[cause(cell)] += count
    seen = causes.total()
    parts = [
        f"{'all ' if count == seen > 1 else ''}{count:,} {what.format(*(('s', 'has') if count == 1 else ('', 'have')))}"
        for what, count in causes.most_common(3)
        if what
    ]
    said = f"of the first {seen:,}, " * (seen < total) + listing(parts)
    return f"{with_capital(said)}." if parts else None


def _cause(check: Check) -> Callable[[str], str | None] | None:
    kwargs = check.kwargs
    if "strftime_format" in kwargs:
        return lambda cell: _other_date(cell, kwargs["strftime_format"])
    if check.kind in ("column_values_to_be_in_set", "column_distinct_values_to_be_in_set") and isinstance(
        kwargs.get("value_set"), list
    ):
        allowed = {value for value in kwargs["value_set"] if isinstance(value, str)}
        folded = {value.casefold() for value in allowed}
        return lambda cell: (
            "{1} a space at the start or end" if cell != cell.strip() and cell.strip().casefold() in folded
            else "differ{0} only in letter case" if cell.casefold() in folded
            else None
        )  # fmt: skip
    if check.kind == "column_values_to_match_regex":
        return lambda cell: (
            "{1} a space at the start or end"
            if cell != cell.strip() and re.search(unambiguous(kwargs["regex"]), cell.strip())
            else None
        )
    return _unconverted if check.entry.method is Method.TYPES else None


def _unconverted(cell: str) -> str | None:
    if has_unknown_zone(cell):
        return "name{0} a time zone that could be one of several, and need{0} an offset such as +01:00"
    return _signs(cell)


def _signs(cell: str) -> str | None:
    bare = cell.strip(f"{_SIGNS} ")
    return "{1} a currency or percent sign" if bare != cell.strip() and re.fullmatch(r"-?[\d.,]+", bare) else None


def _other_date(cell: str, wanted: str) -> str | None:
    formats = formats_of(cell.strip())
    if wanted in formats.values():
        return (
            "{1} a space at the start or end" if cell != cell.strip() else "name{0} a day or time that does not exist"
        )
    if len(formats) > 1:
        return "{1} the year last"
    return "look{0} like " + example_of(*formats.values()) if formats else None
