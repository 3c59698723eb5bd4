"""Problems that are about rows, and their lines and cells."""

from typing import NamedTuple

from blobgate.checks.states.rows import FailingRows, LineSet
from blobgate.findings.hints import MOST_CELLS, hint
from blobgate.result import LINES_SHOWN, LONGEST_SHOWN, BadCells, Problem
from blobgate.rules import Check


class RowProblem(NamedTuple):
    """A problem whose lines and cells are yet to be looked up. It is about those of the `failing` rows in `lines`."""

    problem: Problem
    columns: list[str]
    failing: FailingRows
    lines: LineSet
    check: Check | None = None


class Located(NamedTuple):
    problem: Problem
    cells: BadCells | None


def shares(counts: list[int], room: int) -> list[int]:
    """How many cells of each problem are listed. A large problem must not crowd out a small one."""
    allotted = [0] * len(counts)
    for done, place in enumerate(sorted(range(len(counts)), key=counts.__getitem__)):
        allotted[place] = min(counts[place], room // (len(counts) - done))
        room -= allotted[place]
    return allotted


def locate(entry: RowProblem, share: int) -> Located:
    """With up to `share` of its cells."""
    total = len(entry.lines)
    if not total:
        return Located(entry.problem, None)
    lines, values = entry.failing.listed(max(share, MOST_CELLS), entry.lines)
    update = {
        "count": total,
        "lines": lines[:LINES_SHOWN],
        "values": [value[:LONGEST_SHOWN] for value in values[:LINES_SHOWN]],
        "hint": entry.problem.hint or hint(entry.check, values[:MOST_CELLS], total),
    }
    cells = BadCells(", ".join(entry.columns) or None, entry.problem.message, lines[:share], values[:share], total)
    return Located(entry.problem.model_copy(update=update), cells)
