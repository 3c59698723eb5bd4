"""A check that failed or could not finish, as a problem."""

from typing import Any

from blobgate.catalogue import Method
from blobgate.checks import Outcome
from blobgate.findings.checks import observed
from blobgate.findings.rows import RowProblem
from blobgate.result import Problem
from blobgate.rules import Limits
from blobgate.wording import as_message, listing


def failed(suite: str, outcome: Outcome) -> RowProblem:
    check = outcome.compiled.check
    problem = Problem(
        code="type" if outcome.compiled.entry.method is Method.TYPES else "expectation",
        severity=check.severity,
        column=check.columns[0] if check.columns else None,
        message=as_message(outcome.compiled.sentence, check.columns),
        suite=suite,
        check=check.type,
        **_what_was_found(outcome),
    )
    return RowProblem(problem, check.columns, outcome.failing, outcome.failing.line_set(), check)


def _what_was_found(outcome: Outcome) -> dict[str, Any]:
    """As a hint, or as a private detail. The rows that a problem names say more than their number would."""
    if missing := outcome.result.get("partial_missing_list"):
        return {"hint": f"The file lacks {listing(missing)}."}
    figure, private = observed(outcome)
    if not figure or "element_count" in outcome.result or (outcome.failing.count and not private):
        return {}
    return {"detail" if private else "hint": f"Found: {figure}."}


def raised(suite: str, outcome: Outcome) -> Problem:
    assert outcome.raised
    cure = "Mend the plugin, or give the column a type check" if outcome.compiled.custom else "Correct its arguments"
    message = f"{_subject(suite, outcome)} raised {outcome.raised.kind} on this file. {cure}."
    check = outcome.compiled.check
    return Problem(code="config", message=message, detail=outcome.raised.text, suite=suite, check=check.type)


def over_limit(suite: str, outcome: Outcome, limits: Limits) -> Problem:
    message = (
        f"{_subject(suite, outcome)} must hold whole columns, or all their different values, at once: the limit is "
        f"{limits.max_held_bytes:,} bytes. Raise `limits.max_held_bytes` in routes.yml, or use a check on each row."
    )
    return Problem(code="limit", message=message, suite=suite, check=outcome.compiled.check.type)


def _subject(suite: str, outcome: Outcome) -> str:
    check = outcome.compiled.check
    on = f" on {listing(check.columns)}" if check.columns else ""
    return f"Suite {suite}: {check.type}{on}"
