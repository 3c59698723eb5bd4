"""Each check with its observed figure. Only counts and shares of rows are known to give no cell away."""

from itertools import pairwise
from typing import Any

from blobgate.engine import Outcome, Program, suite_results
from blobgate.result import Chart, CheckResult
from blobgate.rules.sentences import counted, listing, percent, spoken

_COUNTS = ("table_row_count", "table_column_count", "column_unique_value_count")


def check_results(program: Program, outcomes: list[Outcome]) -> list[CheckResult]:
    results = []
    for suite, outcome in zip(program.suite_names, outcomes, strict=True):
        compiled, check = outcome.compiled, outcome.compiled.check
        figure, private = (f"not run: {outcome.not_run}", False) if outcome.not_run else observed(outcome)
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


def unread(program: Program) -> dict[str, Any]:
    """The `checks` and `validations` of a file that could not be read."""
    skipped = [Outcome(check, not_run="the file could not be read") for check in program.checks]
    return {"checks": check_results(program, skipped), "validations": suite_results(program, skipped)}


def observed(outcome: Outcome) -> tuple[str | None, bool]:
    """The figure in words, and whether it is private."""
    result, kind = outcome.result, outcome.compiled.check.kind
    value = result.get("observed_value")
    if outcome.compiled.custom and not len(outcome.rows):
        return (None if value is None else spoken(value)[:200]), True
    if outcome.compiled.custom:
        return counted(len(outcome.rows), "row"), False
    if "element_count" in result:
        count = result["unexpected_count"]
        return (f"{counted(count, 'row')} ({result['unexpected_percent']:.3g}%)" if count else "no rows"), False
    if "distinct_values" in kind:
        missing = result.get("missing_count", result.get("unexpected_count") if "contain" in kind else 0)
        other = 0 if "contain" in kind else result.get("unexpected_count")
        parts = [counted(other, "other value")] if other else []
        return listing(
            parts + ([f"{counted(missing, 'value')} missing"] if missing else [])
        ) if other or missing else None, False
    if value is None or kind == "column_type_to_be":
        return None, False
    if kind.startswith("table_columns"):
        return counted(len(value), "column"), False
    if "proportion" in kind:
        return percent(round(value, 6)), False
    if "quantile" in kind:
        return "; ".join(map(_figure, value["values"])), True
    return listing(value) if isinstance(value, list) else _figure(value), not kind.startswith(_COUNTS)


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
