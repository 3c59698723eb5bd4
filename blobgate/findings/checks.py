"""Each check with its observed figure. Only counts and shares of rows are known to give no cell away."""

from itertools import pairwise
from typing import Any, NamedTuple

from blobgate.catalogue import Figure
from blobgate.checks import Outcome, Plan, suite_results
from blobgate.result import Chart, CheckResult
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
                state="not_run" if outcome.not_run else "passed" if outcome.success else "failed",
                allowed=compiled.allowed,
                observed=figure,
                chart=None if compiled.custom else _chart(outcome),
                private=private,
                custom=compiled.custom,
            )
        )
    return results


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
        return Observed("; ".join(map(_figure, value["values"])), private=True)
    return Observed(listing(value) if isinstance(value, list) else _figure(value), private=figure is Figure.VALUE)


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


def _figure(value: Any) -> str:
    return spoken(float(f"{value:.8g}") if isinstance(value, float) else value)


def _chart(outcome: Outcome) -> Chart | None:
    kwargs, result = outcome.compiled.check.kwargs, outcome.result
    if "quantile_ranges" in kwargs and result:
        values, ranges = result["observed_value"]["values"], kwargs["quantile_ranges"]
        if not all(isinstance(value, int | float) for value in values):
            return None
        low, high = zip(*ranges["value_ranges"], strict=True) if values else ((), ())
        return Chart(labels=list(map(percent, ranges["quantiles"])), observed=values, low=list(low), high=list(high))
    partition, found = kwargs.get("partition_object"), result.get("details", {}).get("observed_partition")
    if not partition or not found or None in found["weights"]:
        return None
    if "values" in partition:
        # The labels are the suite's. What else the file holds is lumped together, unnamed.
        weights = dict(zip(found["values"], found["weights"], strict=True))
        labels, shares = list(map(spoken, partition["values"])), [weights.get(v, 0.0) for v in partition["values"]]
        expected = list(partition["weights"])
        if (rest := 1 - sum(shares)) > 1e-9:
            labels, shares, expected = [*labels, "other"], [*shares, rest], [*expected, 0.0]
    else:
        bins = [edge for edge in partition["bins"] if abs(edge) != float("inf")]
        labels = [f"{_figure(low)} to {_figure(high)}" for low, high in pairwise(bins)]
        shares, expected = found["weights"], result["details"]["expected_partition"]["weights"]
    if not len(labels) == len(shares) == len(expected):
        return None
    return Chart(labels=labels, observed=shares, low=expected, high=expected)
