"""From a run's outcomes to its problems, with their lines and cells."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from blobgate.engine import Run
from blobgate.engine.data import Flaw
from blobgate.engine.program import worst
from blobgate.findings.failures import RowProblem, failed, raised
from blobgate.findings.header import header_notes, header_problems, is_on_header
from blobgate.findings.hints import MOST_CELLS, hint
from blobgate.reading.arrays import Mask
from blobgate.result import LINES_SHOWN, MAX_BAD_CELLS, BadCells, Problem, Severity
from blobgate.rules.sentences import listing

_WANTED = {"number": "a number", "date": "a date, such as 2027-01-31", "boolean": "true or false"}
_IN_DOUBT = {
    "number": "a thousands mark cannot be told from a decimal mark. Leave thousands marks out, or have `decimal` set",
    "date": "the day cannot be told from the month. Write dates like 2027-01-31, or have `date_format` set",
}


class Findings(NamedTuple):
    """`rejected` marks the table's rows that a critical problem names."""

    problems: list[Problem]
    notes: list[str]
    cells: list[BadCells]
    bad_rows: int
    rejected: Mask


def find(run: Run) -> Findings:
    table = run.data.table
    problems = [broken.problem() for broken in table.broken.values()] + header_problems(run)
    if not table.rows and not table.broken and not run.data.options.allow_empty:
        problems.append(Problem(code="empty", message="The file is empty: it has no data rows."))

    pending = _unconverted(run)
    for suite, outcome in zip(run.program.suite_names, run.outcomes, strict=True):
        if outcome.error:
            problems.append(raised(suite, outcome))
        elif not outcome.success and not outcome.not_run and not is_on_header(outcome):
            pending.append(failed(suite, outcome))

    cells = [broken.bad_cells() for broken in table.broken.values()]
    named, rejected = np.zeros(table.rows, bool), np.zeros(table.rows, bool)
    room = max(0, MAX_BAD_CELLS - sum(len(listed.lines) for listed in cells))
    allotted = shares([len(entry.rows) for entry in pending], room)
    for entry, share in zip(pending, allotted, strict=True):
        problem, listed = _locate(run, entry, share)
        problems.append(problem)
        cells += [listed] if listed else []
        named[entry.rows] = True
        if problem.severity == "critical":
            rejected[entry.rows] = True

    notes = [*table.notes, *header_notes(run), *_column_notes(run)]
    if run.data.options.strict:
        problems += [Problem(code="tolerated", message=f"Not accepted on this strict route: {note}") for note in notes]
    return Findings(problems, notes, cells, int(np.count_nonzero(named)) + table.left_out, rejected)


def shares(counts: list[int], room: int) -> list[int]:
    """How many cells of each problem are listed. A large problem must not crowd out a small one."""
    allotted = [0] * len(counts)
    for done, at in enumerate(sorted(range(len(counts)), key=counts.__getitem__)):
        allotted[at] = min(counts[at], room // (len(counts) - done))
        room -= allotted[at]
    return allotted


def _locate(run: Run, entry: RowProblem, share: int) -> tuple[Problem, BadCells | None]:
    if not len(entry.rows):
        return Problem(**entry.fields), None
    rows = entry.rows[: max(share, LINES_SHOWN)]
    sent = [run.data.columns[name].sent(rows) for name in entry.columns]
    values = sent[0] if len(sent) == 1 else list(map(", ".join, zip(*sent, strict=True))) or [""] * len(rows)
    lines, total = run.data.table.lines[rows].tolist(), len(entry.rows)
    fields: dict[str, Any] = {"hint": hint(entry.check, values[:MOST_CELLS], total)} | entry.fields
    shown = [value[:200] for value in values[:LINES_SHOWN]]
    problem = Problem(**fields, count=total, lines=lines[:LINES_SHOWN], values=shown)
    return problem, BadCells(", ".join(entry.columns) or None, problem.message, lines[:share], values[:share], total)


def _unconverted(run: Run) -> list[RowProblem]:
    """One problem for each column and type, as severe as the checks that had to do without those cells."""
    merged: dict[tuple[str, str, bool], tuple[Flaw, Severity]] = {}
    for outcome in run.outcomes:
        for flaw in (flaw for flaw in outcome.flaws if flaw.rows.any()):
            earlier, severity = merged.get(key := (flaw.column, flaw.lens, flaw.doubtful), (flaw, "info"))
            merged[key] = (
                flaw._replace(rows=flaw.rows | earlier.rows),
                worst(severity, outcome.compiled.check.severity),
            )
    found = []
    for flaw, severity in merged.values():
        rows = flaw.rows.copy()
        for outcome in run.outcomes:
            check = outcome.compiled.check
            about_type = outcome.compiled.sees == ["type"] or "strftime_format" in check.kwargs
            # A failed check of the type or the date format has already named these cells.
            if about_type and check.columns == [flaw.column] and not outcome.success and not flaw.doubtful:
                rows[outcome.rows] &= worst(check.severity, severity) != check.severity
        if flaw.doubtful:
            code, message = "ambiguous", f"In {flaw.column}, {_IN_DOUBT[flaw.lens]} on the route."
        else:
            quoted = run.data.table.read["format"] in ("json", "jsonl") and flaw.lens != "date"
            code, message = "type", f"{flaw.column} must be {_WANTED[flaw.lens]}{', without quotes' * quoted}"
        fields = {"code": code, "severity": severity, "column": flaw.column, "message": message}
        found += [RowProblem(fields, [flaw.column], np.flatnonzero(rows), None)] if rows.any() else []
    return found


def _column_notes(run: Run) -> list[str]:
    columns = defaultdict(list)
    for name, note in sorted(run.data.notes):
        columns[note].append(name)
    return [f"In {listing(names)}: {note}." for note, names in columns.items()]
