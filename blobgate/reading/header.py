"""Where the header is, and which of its names the rules mean."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from blobgate.reading.table import Table, Wants, fold
from blobgate.result import Problem
from blobgate.rules.sentences import listing

SEARCHED_ROWS = 60


def locate(rows: Sequence[Sequence[str]], wants: Wants) -> tuple[int, int]:
    """The header's place among the first rows that are not blank, and how many of the rules' names it has."""
    place = best = 0
    for at, row in enumerate(rows[:SEARCHED_ROWS]):
        if (found := wants.matches(row)) > best and _titles(rows[:at], row, found):
            place, best = at, found
        if best == len(wants.folded):
            break
    return place, best


def _titles(above: Sequence[Sequence[str]], header: Sequence[str], found: int) -> bool:
    """Whether the rows above could be titles. Data must never be skipped as one."""
    width = _filled(header)
    full = [row for row in above if _filled(row) >= width]
    # In a narrow table, a title such as "Week,12" is as wide as the data.
    return not full or (found == width <= 2 and len(full) <= 3 and not any(row[0][:1].isdigit() for row in full))


def _filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


class Binding(NamedTuple):
    """`places` gives, for each name of the rules that the file has once, its place in the header.

    A header is `proven` by having all those names, above rows that fit it. Any other may be a row of data, or
    have run into one, and so must not be quoted in public.
    """

    places: dict[str, int]
    repeated: set[str]
    proven: bool
    problems: list[Problem]


def bind(table: Table, wants: Wants) -> Binding:
    spellings = defaultdict(list)
    for place, name in enumerate(table.header):
        spellings[fold(name)].append(place)
    named = set(wants.names)
    places, repeated = {}, set()
    for name in wants.names:
        near = spellings.get(fold(name), [])
        exact = [place for place in near if table.header[place] == name]
        found = exact or [place for place in near if table.header[place] not in named]
        if len(found) == 1:
            places[name] = found[0]
        elif found:
            repeated.add(name)

    proven = len(places) == len(named) >= 2 and table.rows > 0 and not table.broken
    others = [n for n, count in Counter(table.header).items() if count > 1 and n.strip() and n not in repeated]
    lines = [table.header_line] if table.header_line else []
    problems = [
        Problem(code="header", column=name, lines=lines, message=_TWICE.format(name)) for name in sorted(repeated)
    ]
    if others:
        message = _TWICE.format(listing(others) if proven else "a name")
        detail = None if proven else f"Repeated: {listing(others)}."
        problems.append(Problem(code="header", lines=lines, message=message, detail=detail))
    return Binding(places, repeated, proven, problems)


_TWICE = "The header has {} more than once. Give each column a name of its own."
