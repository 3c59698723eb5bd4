"""Each check with its observed figure. Only counts and shares of rows are known to give no cell away."""

from typing import Any, Literal, NamedTuple

from blobgate.catalogue import Figure
from blobgate.checks import Outcome, Plan, suite_results
from blobgate.findings.charts import chart_of, rounded
from blobgate.result import CheckResult
from blobgate.wording import counted, listing, percent, spoken

_LONGEST_FIGURE = 200


def check_results(plan: Plan, outcomes: list[Outcome]) -> list[CheckResult]:
    results = []
    for suite, outcome in zip(plan.suite_names, outcomes, strict=True):
        compiled = outcome.compiled
        check = compiled.check
        figure, private = observed(outcome)
        results.append(
            CheckResult(
                suite=suite,
                type=check.type,
                columns=check.columns,
                sentence=compiled.sentence,
                description=check.description,
                notes=check.notes,
                severity=check.severity,
                state=_state(outcome),
                allowed=compiled.allowed,
                observed=figure,
                chart=chart_of(outcome),
                private=private,
                custom=compiled.custom,
            )
        )
    return results


def _state(outcome: Outcome) -> Literal["not_run", "passed", "failed"]:
    if outcome.not_run:
        return "not_run"
    return "passed" if outcome.success else "failed"


def unread(plan: Plan) -> dict[str, Any]:
    """The `checks` and `validations` of a file that could not be read."""
    skipped = [Outcome(check, not_run="the file could not be read") for check in plan.checks]
    return {"checks": check_results(plan, skipped), "validations": suite_results(plan, skipped)}


class Observed(NamedTuple):
    """A check's figure in words, and whether it can give a cell away."""

    words: str | None
    private: bool = False


def observed(outcome: Outcome) -> Observed:
    if outcome.not_run:
        return Observed(f"not run: {outcome.not_run}")
    result = outcome.result
    value = result.get("observed_value")
    if outcome.compiled.custom:
        if outcome.failing.count:
            return Observed(counted(outcome.failing.count, "row"))
        return Observed(None if value is None else spoken(value)[:_LONGEST_FIGURE], private=True)
    figure = outcome.compiled.entry.figure
    if figure is Figure.ROWS and result.get("unexpected_count"):
        return Observed(f"{counted(result['unexpected_count'], 'row')} ({result['unexpected_percent']:.3g}%)")
    if figure is Figure.ROWS and result:
        return Observed("no rows")
    if figure is Figure.SET:
        return Observed(_set_difference(outcome))
    if value is None or figure is Figure.NONE:
        return Observed(None)
    return _of_value(value, figure)


def _of_value(value: Any, figure: Figure) -> Observed:
    if figure is Figure.COLUMNS:
        return Observed(counted(len(value), "column"))
    if figure is Figure.SHARE:
        return Observed(percent(round(value, 6)))
    if figure is Figure.QUANTILES:
        return Observed("; ".join(map(rounded, value["values"])), private=True)
    return Observed(listing(value) if isinstance(value, list) else rounded(value), private=figure is Figure.VALUE)


def _set_difference(outcome: Outcome) -> str | None:
    result = outcome.result
    other = result.get("unexpected_count")
    missing = result.get("missing_count")
    # A check that only asks for some values to be there has no use for a locator, and finds no others.
    if outcome.compiled.entry.locator is None:
        missing = missing or other
        other = 0
    parts = [counted(other, "other value")] if other else []
    if missing:
        parts.append(f"{counted(missing, 'value')} missing")
    return listing(parts) if parts else None
