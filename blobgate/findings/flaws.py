"""Cells that a check had to do without, as problems."""

from collections import defaultdict

from blobgate.catalogue import Method
from blobgate.checks import Run
from blobgate.checks.seeing import Flaw, FlawKind
from blobgate.checks.states.rows import FailingRows, LineSet
from blobgate.findings.rows import RowProblem
from blobgate.result import Problem, Severity, worst
from blobgate.wording import example_of

_WANTED = {"number": "a number", "time": "a time of day, such as 18:45", "boolean": "true or false"}
_IN_DOUBT = {
    "number": "a thousands mark cannot be told from a decimal mark. Leave thousands marks out, or have `decimal` set",
    "date": "the day cannot be told from the month. Write dates like 2027-01-31, or have `date_format` set",
}
_NO_ORDER = (
    "cannot be put in order. Write amounts as plain numbers and dates like 2027-01-31, with no words among them. "
    "If the order of the alphabet is meant, have the column's type set to text"
)


def flaw_problems(run: Run) -> list[RowProblem]:
    """One problem for each column and cause, as severe as the checks that had to do without those cells."""
    severities: dict[Flaw, Severity] = {}
    scopes = defaultdict(set)
    for outcome in run.outcomes:
        for flaw in sorted(outcome.flaws, key=lambda flaw: (flaw.column, flaw.lens, flaw.kind.value)):
            cause = flaw._replace(scope=None)
            severities[cause] = worst(severities.get(cause, "info"), outcome.compiled.check.severity)
            scopes[cause].add(flaw)
    problems = []
    for cause, severity in severities.items():
        failing = FailingRows()
        for flaw in scopes[cause]:
            failing.extend(run.flaws[flaw])
        lines = failing.line_set()
        if cause.kind is not FlawKind.IN_DOUBT:
            lines -= _already_named(run, cause.column, severity)
        if len(lines):
            problems.append(RowProblem(_problem(run, cause, severity), [cause.column], failing, lines))
    return problems


def _already_named(run: Run, column: str, severity: Severity) -> LineSet:
    """The cells of a failed check of the column's type or date format, which is at least as severe."""
    named = LineSet()
    for outcome in run.outcomes:
        check = outcome.compiled.check
        about_type = outcome.compiled.entry.method is Method.TYPES or "strftime_format" in check.kwargs
        is_as_severe = worst(check.severity, severity) == check.severity
        if about_type and check.columns == [column] and not outcome.success and is_as_severe:
            named |= outcome.failing.line_set()
    return named


def _problem(run: Run, flaw: Flaw, severity: Severity) -> Problem:
    if flaw.kind is FlawKind.IN_DOUBT:
        message = f"In {flaw.column}, {_IN_DOUBT[flaw.lens]} on the route."
        return Problem(code="ambiguous", severity=severity, column=flaw.column, message=message)
    return Problem(code="type", severity=severity, column=flaw.column, message=f"{flaw.column} {_demand(run, flaw)}")


def _demand(run: Run, flaw: Flaw) -> str:
    if flaw.kind is FlawKind.NO_ORDER:
        return _NO_ORDER
    if flaw.lens == "text":
        return "must hold a value, and not the error of a spreadsheet's formula"
    if flaw.lens == "date":
        spelling = run.plan.request.options.date_format or run.plan.stated[flaw.column].date_format
        return f"must be a date, such as {example_of(spelling or '%Y-%m-%d')}"
    if run.layout.read["format"] in ("json", "jsonl") and flaw.lens != "time":
        return f"must be {_WANTED[flaw.lens]}, without quotes"
    return f"must be {_WANTED[flaw.lens]}"
