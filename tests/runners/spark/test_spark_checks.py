"""Every expectation gives on Spark what it gives on pandas."""

import io
import json
import random
from datetime import datetime, timedelta

import pandas as pd
import pytest

from blobgate.checks.compile import compile_check
from blobgate.checks.gx.internals import BUILT_IN
from blobgate.errors import RulesError
from blobgate.rules import Check
from tests.judging import expect

WHEN = {"row_condition": 'kind == "a" and n > 2', "condition_parser": "pandas"}
CHECKS = [
    expect("column_to_exist", "id"),
    expect("table_columns_to_match_ordered_list", column_list=["n", "id"]),
    expect("table_columns_to_match_set", column_set=["id", "Kind"], exact_match=False),
    expect("table_column_count_to_be_between", min_value=3),
    expect("table_column_count_to_equal", value=3),
    expect("table_row_count_to_be_between", min_value=100),
    expect("table_row_count_to_equal", value=3, **WHEN),
    expect("column_values_to_not_be_null", "n", mostly=0.9),
    expect("column_values_to_be_null", "kind", severity="info"),
    expect("column_type_to_be", "n", type_="int"),
    expect("column_values_to_be_of_type", "unit.price", type_="int"),
    expect("column_values_to_be_in_type_list", "n", type_list=["int", "float"], mostly=0.5),
    expect("column_values_to_be_between", "n", min_value=1, max_value=8, severity="warning"),
    expect("column_values_to_be_between", "at", max_value="2027-01-02", **WHEN),
    expect("column_values_to_be_in_set", "kind", value_set=["a", "b"]),
    expect("column_values_to_not_be_in_set", "n", value_set=[3], mostly=0.7),
    expect("column_value_lengths_to_be_between", "kind", max_value=1),
    expect("column_value_lengths_to_equal", "Kind", value=2),
    # Python reads this as up to two letters. Java refuses it.
    expect("column_values_to_match_regex", "Kind", regex=r"^\w{,2}$"),
    expect("column_values_to_not_match_regex", "kind", regex="A"),
    expect("column_values_to_match_regex_list", "kind", regex_list=["a", "b"]),
    expect("column_values_to_not_match_regex_list", "kind", regex_list=["a", "b"]),
    expect("column_values_to_match_strftime_format", "at", strftime_format="%Y-%m-%d %H:%M:%S"),
    expect("column_values_to_be_dateutil_parseable", "at"),
    expect("column_values_to_be_json_parseable", "doc"),
    expect("column_values_to_match_json_schema", "doc", json_schema={"type": "array"}),
    expect("column_pair_values_a_to_be_greater_than_b", column_A="n", column_B="unit.price"),
    expect("column_pair_values_to_be_equal", column_A="kind", column_B="Kind", ignore_row_if="either_value_is_missing"),
    expect("column_pair_values_to_be_in_set", column_A="kind", column_B="n", value_pairs_set=[["a", 1], ["b", 2]]),
    expect("multicolumn_sum_to_equal", column_list=["n", "unit.price"], sum_total=5.15),
    expect("multicolumn_values_to_be_equal", column_list=["n", "id"]),
    expect("select_column_values_to_be_unique_within_record", column_list=["n", "id"]),
    expect("column_values_to_be_unique", "id"),
    expect("compound_columns_to_be_unique", column_list=["kind", "n"], mostly=0.01),
    expect("column_values_to_be_increasing", "at", strictly=True),
    expect("column_values_to_be_decreasing", "n", **WHEN),
    expect("column_value_z_scores_to_be_less_than", "unit.price", threshold=1.5, double_sided=True),
    expect("column_values_to_not_be_outliers", "unit.price"),
    expect("column_min_to_be_between", "n", min_value=1),
    expect("column_max_to_be_between", "at", max_value="2027-01-02"),
    expect("column_mean_to_be_between", "n", min_value=1, max_value=2, **WHEN),
    expect("column_sum_to_be_between", "unit.price", max_value=10),
    expect("column_stdev_to_be_between", "unit.price", min_value=1),
    expect("column_median_to_be_between", "unit.price", min_value=100),
    expect(
        "column_quantile_values_to_be_between",
        "id",
        quantile_ranges={"quantiles": [0, 0.25, 0.5, 1], "value_ranges": [[0, 9]] * 4},
    ),
    expect(
        "column_quantile_values_to_be_between",
        "id",
        quantile_ranges={"quantiles": [0.33], "value_ranges": [[0, 900]]},
        allow_relative_error="linear",
    ),
    expect("column_distinct_values_to_be_in_set", "kind", value_set=["a", "b"]),
    expect("column_distinct_values_to_contain_set", "n", value_set=[1, 77]),
    expect("column_distinct_values_to_equal_set", "kind", value_set=["a", "b", "z"]),
    expect("column_most_common_value_to_be_in_set", "kind", value_set=["b"]),
    expect("column_unique_value_count_to_be_between", "n", max_value=5),
    expect("column_proportion_of_unique_values_to_be_between", "n", min_value=0.5),
    expect("column_proportion_of_non_null_values_to_be_between", "kind", min_value=0.99),
    expect(
        "column_kl_divergence_to_be_less_than",
        "kind",
        partition_object={"values": ["a", "b"], "weights": [0.5, 0.5]},
        threshold=0.1,
        tail_weight_holdout=0.1,
    ),
    expect(
        "column_kl_divergence_to_be_less_than",
        "n",
        partition_object={"bins": [1, 4, 8], "weights": [0.4, 0.4], "tail_weights": [0.1, 0.1]},
        threshold=0.5,
    ),
]


def rows(wrong):
    """With `wrong`, some cells are not of their column's type."""
    draw = random.Random(7)
    for number in range(150):
        at = datetime(2027, 1, 1) + timedelta(minutes=20 * number - 90 * (number % 40 == 0))
        yield {
            "id": number % 147,
            "n": "many" if wrong and number % 50 == 7 else None if number % 31 == 3 else draw.randrange(10),
            "unit.price": 99.5 if number == 77 else draw.randrange(5, 600, 10) / 100,
            "kind": draw.choice(["a", "a", "a", "b", "b", "A", "a ", None]),
            "Kind": draw.choice(["a", "\u00e9\u00df", "\U0001f600!"]),
            "at": "soon" if wrong and number == 100 else str(at),
            "doc": draw.choice(["[1, 2]", '{"a": 1}', "{"]),
        }


def as_parquet():
    frame, stream = pd.DataFrame(rows(False)).astype({"n": "Int64", "at": "M8[us]"}), io.BytesIO()
    frame.to_parquet(stream, row_group_size=50)
    return stream.getvalue()


FILES = {
    "a.csv": lambda: pd.DataFrame(rows(True), dtype=object).to_csv(index=False, na_rep="N/A"),
    "a.jsonl": lambda: "\n".join(map(json.dumps, rows(True))),
    "a.parquet": as_parquet,
}


# Each check on the whole file takes several Spark jobs, so the typed formats share the list between them.
@pytest.mark.parametrize(("name", "checks"), [("a.csv", CHECKS), ("a.jsonl", CHECKS[::2]), ("a.parquet", CHECKS[1::2])])
def test_every_expectation(both, name, checks):
    result = both(FILES[name](), *checks, name=name)
    assert {check.state for check in result.checks} == {"passed", "failed"}
    assert (result.status, result.rows, result.read["engine"]) == ("failed", 150, "spark")


def test_no_expectation_is_left_out():
    for kind in BUILT_IN.keys() - {check["type"] for check in CHECKS}:
        with pytest.raises(RulesError, match="only on a database"):
            compile_check(Check(kind, {}))


def test_sums_are_exact(both):
    content = "big,cents\n" + f"{2**62},0.1\n" * 90
    sums = {"big": 90 * 2**62, "cents": 9}
    checks = [expect("column_sum_to_be_between", name, min_value=n, max_value=n) for name, n in sums.items()]
    assert both(content, *checks, expect("column_mean_to_be_between", "cents", max_value=0.1)).status == "passed"


def test_statistics_of_one_value_of_equal_values_and_of_none(both):
    content = "one,same,none\n5,3,\n" + ",3,\n" * 60
    checks = [
        check
        for name in ("one", "same", "none")
        for check in (
            expect("column_stdev_to_be_between", name, max_value=1),
            expect("column_median_to_be_between", name, max_value=4),
            expect("column_value_z_scores_to_be_less_than", name, threshold=2, double_sided=True),
        )
    ]
    assert both(content, *checks).status == "failed"


def test_a_part_in_which_no_cell_converts(both):
    content = "n\n" + "x\n" * 85 + "1\n1.0\n7\n"
    checks = [
        expect("column_values_to_be_between", "n", max_value=5),
        expect("column_max_to_be_between", "n", max_value=5),
        expect("column_proportion_of_unique_values_to_be_between", "n", max_value=0.01),
    ]
    assert [problem.count for problem in both(content, *checks).problems] == [85, 1, 1, None]


def test_mostly_counts_over_the_whole_file_and_a_warning_only_warns(both):
    content = "n\n" + "9\n" * 30 + "1\n" * 70
    checks = [
        expect("column_values_to_be_between", "n", max_value=5, mostly=0.7),
        expect("column_values_to_be_between", "n", max_value=5, mostly=0.71, severity="warning"),
    ]
    result = both(content, *checks)
    assert (result.status, [check.state for check in result.checks]) == ("warned", ["passed", "failed"])


def test_dates_that_are_in_doubt_throughout_are_the_senders_to_mend(both):
    result = both("n\n" + "01/02/2027\n" * 60, expect("column_min_to_be_between", "n", min_value="2027-01-30"))
    assert [(problem.code, problem.count) for problem in result.problems] == [("ambiguous", 60)]


def test_parameters(both):
    check = expect("column_values_to_be_between", "n", max_value={"$PARAMETER": "most * 2"})
    assert both("n\n3\n4\n5\n", check, parameters={"most": 2}).problems[0].lines == [4]


@pytest.mark.parametrize(
    ("content", "check", "status"),
    [
        ("n;m\n" + "1,5;1\n" * 39 + "1.5;1\n" * 40, expect("column_max_to_be_between", "n", max_value=2), "failed"),
        (
            "n\n" + "31/01/2027\n" * 39 + "02/01/2027\n" * 40,
            expect("column_values_to_be_between", "n", max_value="2027-01-31"),
            "passed",
        ),
        ("n\n" + "x\n" * 39 + "1\n" * 40, expect("column_values_to_be_increasing", "n"), "failed"),
        ("n\n1\nx\n", expect("column_distinct_values_to_be_in_set", "n", value_set=[1, "x"]), "passed"),
        (
            "n\n" + "1\n" * 40 + "9\n" * 40,
            expect("column_values_to_be_between", "n", max_value=5, row_condition="n > n.mean()"),
            "failed",
        ),
    ],
    ids=["decimal mark", "day first", "order", "mixed set", "other rows"],
)
def test_what_only_the_whole_file_can_tell(both, content, check, status):
    assert both(content, check).status == status
