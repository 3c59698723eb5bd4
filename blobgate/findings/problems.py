"""From a run's outcomes to its problems, with their lines and cells."""

from typing import NamedTuple

from blobgate.catalogue import Method
from blobgate.checks import Run
from blobgate.checks.states.rows import LineSet
from blobgate.findings import failures, structure
from blobgate.findings.flaws import flaw_problems
from blobgate.findings.header import header_problems
from blobgate.findings.rows import RowProblem, locate, shares
from blobgate.result import MAX_BAD_CELLS, BadCells, Problem


class Findings(NamedTuple):
    """`bad_rows` counts the rows that any problem names."""

    problems: list[Problem]
    notes: list[str]
    cells: list[BadCells]
    bad_rows: int


def find(run: Run) -> Findings:
    broken = structure.broken_rows(run)
    problems = [found.problem for found in broken] + header_problems(run) + structure.missing_rows(run)
    cells = [found.cells for found in broken if found.cells]
    for suite, outcome in zip(run.plan.suite_names, run.outcomes, strict=True):
        if outcome.raised:
            problems.append(failures.raised(suite, outcome))
        elif outcome.over_limit:
            problems.append(failures.over_limit(suite, outcome, run.plan.rules.limits))

    pending = _row_problems(run)
    room = max(0, MAX_BAD_CELLS - sum(len(listed.lines) for listed in cells))
    named = LineSet()
    for entry, share in zip(pending, shares([len(entry.lines) for entry in pending], room), strict=True):
        found = locate(entry, share)
        problems.append(found.problem)
        named |= entry.lines
        if found.cells:
            cells.append(found.cells)

    notes = structure.tolerated(run)
    if run.plan.request.options.strict:
        problems += [Problem(code="tolerated", message=f"Not accepted on this strict route: {note}") for note in notes]
    return Findings(problems, notes + structure.left_out_as_stated(run), cells, len(named) + run.account.broken_count)


def _row_problems(run: Run) -> list[RowProblem]:
    pending = flaw_problems(run)
    for suite, outcome in zip(run.plan.suite_names, run.outcomes, strict=True):
        if not outcome.success and not outcome.not_run and outcome.compiled.entry.method is not Method.HEADER:
            pending.append(failures.failed(suite, outcome))
    return pending


def rejected_lines(run: Run) -> LineSet:
    """The sound rows that break a critical check, even where `mostly` lets the file pass all the same."""
    lines = LineSet()
    for entry in flaw_problems(run):
        if entry.problem.severity == "critical":
            lines |= entry.lines
    for outcome in run.outcomes:
        if outcome.compiled.check.severity == "critical":
            lines |= outcome.failing.line_set()
    return lines
