"""The figures behind a chart, for a check on quantiles or on a distribution."""

import math
from itertools import pairwise
from typing import Any

from blobgate.checks import Outcome
from blobgate.result import Chart
from blobgate.wording import percent, spoken

# Shares that add up to one may fall short of it by this much as floats.
_FLOAT_ERROR = 1e-9


def rounded(value: Any) -> str:
    return spoken(float(f"{value:.8g}") if isinstance(value, float) else value)


def chart_of(outcome: Outcome) -> Chart | None:
    kwargs = outcome.compiled.check.kwargs
    if outcome.compiled.custom or not outcome.result:
        return None
    if "quantile_ranges" in kwargs:
        return _of_quantiles(kwargs["quantile_ranges"], outcome.result["observed_value"]["values"])
    partition = kwargs.get("partition_object")
    details = outcome.result.get("details", {})
    found = details.get("observed_partition")
    if not partition or not found or None in found["weights"]:
        return None
    if "values" in partition:
        return _of_categories(partition, found)
    edges = [edge for edge in partition["bins"] if abs(edge) != math.inf]
    labels = [f"{rounded(low)} to {rounded(high)}" for low, high in pairwise(edges)]
    return _of_shares(labels, found["weights"], details["expected_partition"]["weights"])


def _of_quantiles(ranges: dict[str, Any], values: list[Any]) -> Chart | None:
    if not all(isinstance(value, int | float) for value in values):
        return None
    return Chart(
        labels=list(map(percent, ranges["quantiles"])),
        observed=values,
        low=[low for low, _ in ranges["value_ranges"]],
        high=[high for _, high in ranges["value_ranges"]],
    )


def _of_categories(partition: dict[str, Any], found: dict[str, Any]) -> Chart | None:
    """The labels are the suite's. What else the file holds is lumped together, unnamed."""
    weights = dict(zip(found["values"], found["weights"], strict=True))
    labels = list(map(spoken, partition["values"]))
    shares = [weights.get(value, 0.0) for value in partition["values"]]
    expected = list(partition["weights"])
    rest = 1 - sum(shares)
    if rest > _FLOAT_ERROR:
        labels.append("other")
        shares.append(rest)
        expected.append(0.0)
    return _of_shares(labels, shares, expected)


def _of_shares(labels: list[str], shares: list[float], expected: list[float]) -> Chart | None:
    if not len(labels) == len(shares) == len(expected):
        return None
    return Chart(labels=labels, observed=shares, low=list(expected), high=list(expected))
