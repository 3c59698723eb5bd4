"""Answers stay exact when a check has far less memory than its column would take."""

import random
import statistics
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

from tests.judging import as_if_large, codes, expect, verdict

SHAPES = {
    "cents": lambda rng: f"{rng.uniform(-50, 5000):.2f}",
    "full": lambda rng: repr(rng.gauss(0, 1) * 10 ** rng.randint(-5, 5)),
    "few": lambda rng: str(rng.choice([1, 2, 2, 3, 2.5])),
    "huge": lambda rng: str(rng.randrange(-(2**52), 2**52)),
}


def observed(cells, *checks, **budgets):
    with as_if_large(2000, **{"state_bytes": 3000, "disk_bytes": 4000} | budgets):
        result = verdict("n\n" + "\n".join(cells), *checks)
    assert result.status != "error", result.problems
    return [entry["result"] for entry in result.validations[0]["results"]]


@pytest.mark.parametrize("shape", SHAPES)
def test_ranks_and_moments(shape):
    rng = random.Random(shape)
    cells = [SHAPES[shape](rng) for _ in range(2001)]
    exact = sorted(map(Fraction, cells))
    ranges = {"quantiles": [0, 0.013, 0.9, 1], "value_ranges": [[None, None]] * 4}
    figures = [expect(f"column_{name}_to_be_between", "n", min_value=0) for name in ("median", "sum", "mean", "stdev")]
    found = observed(cells, *figures, expect("column_quantile_values_to_be_between", "n", quantile_ranges=ranges))
    median, total, mean, deviation, quantiles = (result["observed_value"] for result in found)
    assert median == float(exact[1000])
    assert quantiles["values"] == [float(exact[rank]) for rank in (0, 26, 1800, 2000)]
    wanted = [sum(exact) if shape == "huge" else float(sum(exact)), float(sum(exact) / 2001), statistics.stdev(exact)]
    assert [total, mean, deviation] == (pytest.approx(wanted, rel=1e-13) if shape == "full" else wanted)


@pytest.mark.parametrize("colliding", [False, True])
@pytest.mark.parametrize("values", [5, 1500, 10**9])
def test_keys_and_counts(values, colliding, monkeypatch):
    if colliding:
        weak = "blobgate.checks.states.fingerprints.value_prints"
        monkeypatch.setattr(weak, lambda cells: np.array([int(c[1:]) % 900 for c in cells.to_pylist()], np.uint64))
    rng = random.Random(values)
    cells = [f"k{rng.randrange(values)}" for _ in range(1200)]
    counts = Counter(cells)
    unique, distinct, outside = observed(
        cells,
        expect("column_values_to_be_unique", "n"),
        expect("column_unique_value_count_to_be_between", "n", min_value=1),
        expect("column_distinct_values_to_be_in_set", "n", value_set=[cells[0], "other"]),
        state_bytes=12_000,
    )
    repeated = [row for row, cell in enumerate(cells) if counts[cell] > 1]
    assert (unique["unexpected_count"], unique["partial_unexpected_index_list"]) == (len(repeated), repeated[:20])
    assert distinct["observed_value"] == len(counts)
    assert outside["unexpected_count"] == len(counts) - 1
    assert outside["partial_unexpected_list"] == sorted(counts.keys() - {cells[0]})[:20]


def test_cents_cancel_exactly():
    (total,) = observed(["1000000.10", "0.20", "-1000000"], expect("column_sum_to_be_between", "n", max_value=0.3))
    assert total["observed_value"] == 0.3


@pytest.mark.parametrize(
    "check",
    [
        expect("column_values_to_be_between", "n", max_value=10**6, row_condition="n > n.mean()"),
        expect("column_most_common_value_to_be_in_set", "n", value_set=[1]),
    ],
    ids=["other rows", "most common"],
)
def test_what_must_be_held_whole_has_a_limit_that_names_the_check(check):
    content = "n\n1\n" + "\n".join(map(str, range(1, 3000)))
    assert verdict(content, check).status == "passed"
    result = verdict(content, check, expect("column_values_to_not_be_null", "n"), limits={"max_held_bytes": 5000})
    assert codes(result) == ["limit"]
    assert check["type"] in result.problems[0].message
    assert [check.state for check in result.checks] == ["not_run", "passed"]
