"""A check that failed or raised, as a problem."""

from typing import Any, NamedTuple

from blobgate.engine import Outcome
from blobgate.findings.checks import observed
from blobgate.reading.arrays import Rows
from blobgate.result import Problem
from blobgate.rules import Check
from blobgate.rules.sentences import listing


class RowProblem(NamedTuple):
    """A problem whose lines and cells are yet to be looked up."""

    fields: dict[str, Any]
    columns: list[str]
    rows: Rows
    check: Check | None


def failed(suite: str, outcome: Outcome) -> RowProblem:
    compiled, check = outcome.compiled, outcome.compiled.check
    sentence = compiled.sentence
    fields = {
        "code": "type" if compiled.sees == ["type"] else "expectation",
        "severity": check.severity,
        "column": check.columns[0] if check.columns else None,
        "message": sentence if sentence.startswith(tuple(check.columns)) else sentence[0].upper() + sentence[1:],
        "suite": suite,
        "check": check.type,
    }
    figure, private = observed(outcome)
    if outcome.result.get("partial_missing_list"):
        fields["hint"] = f"The file lacks {listing(outcome.result['partial_missing_list'])}."
    elif figure and "element_count" not in outcome.result and not (len(outcome.rows) and not private):
        fields["detail" if private else "hint"] = f"Found: {figure}."
    return RowProblem(fields, check.columns, outcome.rows, check)


def raised(suite: str, outcome: Outcome) -> Problem:
    check = outcome.compiled.check
    cure = "Mend the plugin, or give the column a type check" if outcome.compiled.custom else "Correct its arguments"
    on = f" on {listing(check.columns)}" if check.columns else ""
    message = f"Suite {suite}: {check.type}{on} raised {type(outcome.error).__name__} on this file. {cure}."
    return Problem(code="config", message=message, detail=str(outcome.error)[:300], suite=suite, check=check.type)
