"""On clean, typed data, every expectation gives what plain GX gives."""

import io
import json
import random
import warnings

import great_expectations as gx
import pandas as pd
import pytest
from great_expectations.core.expectation_validation_result import expectationSuiteValidationResultSchema
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

from blobgate.checks.gx.internals import BUILT_IN
from tests.judging import expect, verdict

WORDS = ["ant", "Bee", "Köln", "straße", "a b", "x1", "٣", "tab\t", "line\n", "long " * 12 + "a", "long " * 12 + "b"]
TIMES = ["2027-01-31", "2027-02-30", "2027-1-5", "31/01/2027", "2024-02-29", "0000-01-01", "soon", "2027-01-31 "]
REGEXES = [r"^\w+$", r"(?=.*a)\w", r"^[a-z]+$", r"\d", r"\s$", "(?i)^b", r"(e|b)$"]
COMPARED = ["element_count", "unexpected_count", "missing_count", "observed_value", "unexpected_percent"]
COMPARED += ["partial_unexpected_index_list", "partial_unexpected_list"]


def table(rng):
    size = rng.choice([3, 12, 300])

    def some(values, holes=True):
        share = rng.choice([0, 0.2]) * holes
        return [None if row and rng.random() < share else rng.choice(values) for row in range(size)]

    return pd.DataFrame(
        {
            "id": rng.sample(range(size * 2), size),
            "big": [2**60 + rng.randrange(size * 9) for _ in range(size)],
            "i": some(range(-3, 6), holes=False),
            "j": some(range(6)),
            "x": some([rng.randrange(-40, 400) / 4 for _ in range(size)] + [0.25]),
            "word": some(WORDS),
            "kind": some(["a", "b", "c"]),
            "when": some(TIMES),
            "doc": some(['{"a": 1}', '{"a": "x"}', "[1]"]),
            "maybe": some(['{"a": 1}', "{", "nope"]),
        }
    )


def checks(rng, frame):
    pick, names = rng.choice, list(frame.columns)

    def between(low, high):
        first, second = sorted(rng.randint(low, high) for _ in range(2))
        return pick([{"min_value": first}, {"max_value": second}, {"min_value": first, "max_value": second}])

    def bounds(low=-3, high=40):
        return between(low, high) | {"strict_min": pick([True, False]), "strict_max": pick([True, False])}

    def a_set():
        column, values = pick([("word", WORDS), ("kind", "abcd"), ("i", range(-3, 6)), ("j", range(6))])
        return {"column": column, "value_set": rng.sample(values, rng.randint(1, len(values)))}

    def number():
        return {"column": pick(["i", "j", "x"])}

    def anything():
        return {"column": pick(["id", "big", "j", "x", "word", "kind"])}

    def pair():
        ignore = pick(["both_values_are_missing", "either_value_is_missing", "neither"])
        return {"column_A": pick(["i", "x"]), "column_B": "j", "ignore_row_if": ignore}

    def several(*columns):
        ignore = pick(["all_values_are_missing", "any_value_is_missing", "never"])
        return {"column_list": rng.sample(columns, 2), "ignore_row_if": ignore}

    shares = {"min_value": pick([0.1, 0.5, 0.9])}
    typed = pick([("id", "int64"), ("word", "int64"), ("word", "float64")])
    spread = pick(
        [
            {"column": "kind", "partition_object": {"values": ["a", "b", "c"], "weights": [0.5, 0.25, 0.25]}},
            {"column": "x", "partition_object": {"bins": [-10, 10, 50, 100], "weights": [0.25, 0.25, 0.5]}},
        ]
    )
    row_wise = {
        "column_values_to_be_null": anything(),
        "column_values_to_not_be_null": anything(),
        "column_values_to_be_unique": anything(),
        "column_values_to_be_between": number() | bounds(),
        "column_values_to_be_in_set": a_set(),
        "column_values_to_not_be_in_set": a_set(),
        "column_values_to_be_increasing": number() | {"strictly": pick([True, False])},
        "column_values_to_be_decreasing": number() | {"strictly": pick([True, False])},
        "column_values_to_be_dateutil_parseable": {"column": "when"},
        "column_values_to_match_strftime_format": {"column": "when", "strftime_format": pick(["%Y-%m-%d", "%d/%m/%Y"])},
        "column_values_to_be_json_parseable": {"column": "maybe"},
        "column_values_to_match_json_schema": {"column": "doc", "json_schema": {"type": "object"}},
        "column_values_to_match_regex": {"column": "word", "regex": pick(REGEXES)},
        "column_values_to_not_match_regex": {"column": "word", "regex": pick(REGEXES)},
        "column_values_to_match_regex_list": {
            "column": "word",
            "regex_list": rng.sample(REGEXES, 2),
            "match_on": pick(["any", "all"]),
        },
        "column_values_to_not_match_regex_list": {"column": "word", "regex_list": rng.sample(REGEXES, 2)},
        "column_value_lengths_to_be_between": {"column": "word"} | bounds(0, 7),
        "column_value_lengths_to_equal": {"column": "word", "value": rng.randint(1, 4)},
        "column_value_z_scores_to_be_less_than": number() | {"threshold": 1.1, "double_sided": pick([True, False])},
        "column_values_to_not_be_outliers": number() | {"method": pick(["iqr", "std"]), "multiplier": pick([0.3, 1.5])},
        "column_pair_values_a_to_be_greater_than_b": pair() | {"or_equal": pick([True, False])},
        "column_pair_values_to_be_equal": pair(),
        "column_pair_values_to_be_in_set": pair()
        | {"column_A": "kind", "column_B": "word", "value_pairs_set": [["a", "ant"], ["b", "Köln"]]},
        "compound_columns_to_be_unique": several("id", "j", "x", "word", "kind"),
        "multicolumn_sum_to_equal": several("i", "j", "x") | {"sum_total": 3},
        "multicolumn_values_to_be_equal": several("i", "j", "x")
        | {"ignore_row_if": pick(["all_values_are_missing", "any_value_is_missing"])},
        "select_column_values_to_be_unique_within_record": several("i", "j", "x"),
    }
    aggregates = {
        **{
            f"column_{name}_to_be_between": number() | bounds()
            for name in ("min", "max", "mean", "median", "stdev", "sum")
        },
        **{f"column_distinct_values_to_{how}_set": a_set() for how in ("be_in", "contain", "equal")},
        "column_most_common_value_to_be_in_set": a_set() | {"ties_okay": pick([True, False])},
        "column_unique_value_count_to_be_between": anything() | bounds(0, 12),
        "column_proportion_of_unique_values_to_be_between": anything() | shares,
        "column_proportion_of_non_null_values_to_be_between": anything() | shares,
        "column_quantile_values_to_be_between": number()
        | {"quantile_ranges": {"quantiles": [0.1, 0.5], "value_ranges": [[None, 2], [1, 50]]}},
        "column_kl_divergence_to_be_less_than": spread | {"threshold": 0.1},
        "table_row_count_to_be_between": bounds(0, 20),
        "table_row_count_to_equal": {"value": 12},
    }
    on_header = {
        "column_to_exist": {"column": pick(["x", "y"])} | pick([{}, {"column_index": 4}, {"column_index": 1}]),
        "table_column_count_to_be_between": between(5, 15),
        "table_column_count_to_equal": {"value": pick([9, 10])},
        "table_columns_to_match_ordered_list": {"column_list": pick([names, names[::-1], names[1:]])},
        "table_columns_to_match_set": {"column_set": pick([names, names[1:]]), "exact_match": pick([True, False])},
        "column_values_to_be_of_type": {"column": typed[0], "type_": typed[1]},
        "column_values_to_be_in_type_list": {"column": typed[0], "type_list": [typed[1], "bool"]},
        "column_type_to_be": {"column": typed[0], "type_": typed[1]},
    }
    first = {"type": "comparison", "column": {"name": "id"}, "operator": "==", "parameter": int(frame["id"][0])}
    others = [
        {"type": "comparison", "column": {"name": "kind"}, "operator": "!=", "parameter": "a"},
        {"type": "comparison", "column": {"name": "j"}, "operator": ">", "parameter": 2},
        {"type": "nullity", "column": {"name": "word"}, "is_null": False},
    ]

    def where(kind):
        if kind == "column_pair_values_to_be_in_set":
            return {}  # GX counts this one's failures outside the condition too.
        return pick([{}, {}, {"row_condition": {"type": "or", "conditions": [first, pick(others)]}}])

    return [
        *(expect(kind, **kwargs, **where(kind), mostly=pick([1, 0.8, 0.3])) for kind, kwargs in row_wise.items()),
        *(expect(kind, **kwargs, **where(kind)) for kind, kwargs in aggregates.items()),
        *(expect(kind, **kwargs) for kind, kwargs in on_header.items()),
    ]


@pytest.fixture(scope="module")
def plain_gx():
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}
    batches = context.data_sources.add_pandas("p").add_dataframe_asset("a").add_batch_definition_whole_dataframe("b")

    def validate(frame, suite):
        expectations = [
            ExpectationConfiguration(**check, meta={"n": n}).to_domain_obj() for n, check in enumerate(suite)
        ]
        with warnings.catch_warnings(action="ignore"):
            found = batches.get_batch({"dataframe": frame}).validate(gx.ExpectationSuite("s", expectations))
        return sorted(found.to_json_dict()["results"], key=lambda result: result["expectation_config"]["meta"]["n"])

    return validate


def comparable(result):
    figures = {key: value for key, value in result["result"].items() if key in COMPARED}
    kind = result["expectation_config"]["type"]
    if "distinct" in kind and "partial_unexpected_list" in figures:
        figures["partial_unexpected_list"] = sorted(figures["partial_unexpected_list"])
    elif "unique" in kind or "be_null" in kind:
        # These see the cells as written, and so list them as written.
        figures.pop("partial_unexpected_list", None)
    text = json.dumps({"success": result["success"]} | figures)
    # Our deviation is exact, and that of pandas may be off in its last digits.
    return json.loads(text, parse_constant=lambda _: None, parse_float=lambda digits: float(f"{float(digits):.13g}"))


@pytest.mark.parametrize("seed", range(20))
def test_results_equal_those_of_plain_gx(seed, plain_gx):
    rng = random.Random(seed)
    frame = table(rng)
    suite = checks(rng, frame)
    frame.to_parquet(parquet := io.BytesIO())
    theirs = plain_gx(frame, suite)
    for name, content in (("a.parquet", parquet.getvalue()), ("a.csv", frame.to_csv(index=False))):
        # Each check by itself, since together they would say what the columns are.
        for check, expected in zip(suite, theirs, strict=True):
            assert not expected["exception_info"].get("raised_exception", bool(expected["exception_info"])), check
            result = verdict(content, check, name=name)
            assert result.status != "error", result.problems
            ours, wanted = comparable(result.validations[0]["results"][0]), comparable(expected)
            assert {key: ours.get(key) for key in wanted} == wanted, (name, check)


def test_it_covers_every_expectation_that_runs_on_pandas():
    rng = random.Random(0)
    covered = {check["type"] for check in checks(rng, table(rng))}
    assert len(covered) == 52
    for kind in BUILT_IN.keys() - covered:
        assert "only on a database" in verdict("a\n1\n", {"type": kind}).problems[0].message


def test_gx_loads_our_suite_results_back():
    rng = random.Random(1)
    frame = table(rng)
    ours = verdict(frame.to_csv(index=False), *checks(rng, frame), expect("column_values_to_be_unique", "absent"))
    loaded = expectationSuiteValidationResultSchema.load(ours.to_dict()["validations"][0])
    assert [result.success for result in loaded.results] == [check.state == "passed" for check in ours.checks]
    assert loaded.statistics["evaluated_expectations"] == 53
