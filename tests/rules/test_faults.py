"""A check that cannot run makes the file an error, and lint says so first."""

import json
import random

import pytest

from blobgate import Gate
from blobgate.checks import rule_faults
from blobgate.errors import RulesError
from blobgate.lint import lint
from blobgate.rules import Config, parse_check
from tests.checks.test_differential import checks, table
from tests.judging import expect, project, rules_of, verdict

SMALL = expect("column_values_to_be_between", "n", max_value=9)
B = "column_values_to_be_between"


@pytest.mark.parametrize(
    ("check", "says"),
    [
        (expect("column_values_to_be_betwen", "n"), "Did you mean `expect_column_values_to_be_between`?"),
        (expect(B, "n", max_valeu=9), "Did you mean `max_value`?"),
        (expect(B, "n"), "min_value"),
        (expect(B, "n", min_value=9, max_value=1), "is above"),
        (expect(B, "n", max_value=9, mostly=80), "`mostly`"),
        (expect(B, "n", max_value="31/01/2027"), "written like 2027-01-31"),
        (expect(B, "n", max_value={"$PARAMETER": "top"}), "`top` has no value"),
        (expect(B, "n", max_value={"$PARAMETER": "urn:great_expectations:validations:x"}), "urn:"),
        (expect(B, "n", max_value=9, row_condition="n > 1", condition_parser="spark"), "Spark"),
        (expect(B, "n", max_value=9, row_condition="n >"), "row_condition"),
        (expect(B, "n", max_value=9, row_condition='col("n")>1 & (col("n")<2 | col("n")>3)'), "cannot be parsed"),
        (expect(B, "n", max_value=9, severity="fatal"), "`severity`"),
        (SMALL | {"mostly": 0.5}, "`mostly` is not a known key"),
        (expect("column_mean_to_be_between", "n", max_value="many"), "must be a number"),
        (expect("column_values_to_match_regex", "n", regex="("), "unterminated"),
        (expect("column_values_to_match_like_pattern", "n", like_pattern="a%"), "only on a database"),
        (expect("column_chisquare_test_p_value_to_be_greater_than", "n"), "no working version"),
        (expect("column_values_to_be_of_type", "n", type_="itn"), "not a known type"),
        (expect("column_values_to_match_json_schema", "n", json_schema={"type": "thing"}), "not a JSON Schema"),
        (expect("column_values_to_match_strftime_format", "n", strftime_format="%Q"), "strftime"),
        (expect("column_values_to_be_in_set", "n", value_set="abc"), "must be a list"),
    ],
)
def test_a_broken_check_is_named_and_spares_other_routes(check, says, tmp_path):
    project(
        tmp_path,
        [{"match": "a*", "suite": "broken"}, {"match": "*", "suite": "sound"}],
        broken=[SMALL, check],
        sound=[SMALL],
    )
    gate = Gate(tmp_path)
    result = gate.validate(b"n\n1\n", "a.csv")
    (problem,) = result.problems
    assert (result.status, problem.code) == ("error", "config")
    assert all(words in problem.message for words in ("broken", "check 2", says)), problem.message
    assert lint(Config(tmp_path)) == [problem.message]
    assert gate.validate(b"n\n1\n", "b.csv").status == "passed"


@pytest.mark.parametrize(
    ("routes", "says"),
    [
        ("routes: [{match: '*', suit: s}]", "Did you mean `suite`?"),
        ("routes: [{match: '*', suite: s, read: {encodng: x}}]", "route 1, read: `encodng` is not a known key"),
        ("routes: [{match: '*', suite: s}]\nlimit: {}", "Did you mean `limits`?"),
        ("routes: [{match: '*', suite: s, suite: t}]", "duplicate key"),
        ("routes: [{match: '*'}]", "either `checkpoint` or `suite`"),
        ("routes: [{regex: '(', suite: s}]", "does not compile"),
        ("routes: [{match: '*', suite: ss}]", "Did you mean `s`?"),
        ("routes: [{match: '*', suite: a/../../s}]", "config folder"),
        ("routes: [{match: '*', suite: s, on_pass: {move_to: data/done}}]", "watched container"),
        ("routes: [{match: '*', suite: s, expect: {cron: '61 * * * *'}}]", "not a cron schedule"),
        ("routes:\n  - match: *.csv", "line 2"),
        ("", "is empty"),
    ],
)
def test_a_fault_in_the_routes(routes, says, tmp_path):
    result = Gate(project(tmp_path, routes, s=[SMALL])).validate(b"n\n1\n")
    assert result.status == "error"
    assert says in result.problems[0].message
    assert lint(Config(tmp_path)) == [result.problems[0].message]


@pytest.mark.parametrize(
    ("first", "second", "dead"),
    [
        ({"match": "*.csv"}, {"match": "orders_*.CSV"}, True),
        ({"match": "*.csv"}, {"match": "shop/*/a.csv"}, True),
        ({"match": "*.csv"}, {"regex": r"a_\d+\.csv"}, True),
        ({"match": "shop/*"}, {"regex": r"shop/(a|b)"}, False),
        ({"match": "shop/*"}, {"match": "shop/a*.csv"}, True),
        ({"regex": ".*"}, {"match": "a.csv"}, True),
        ({"match": "orders_*.csv"}, {"match": "*.csv"}, False),
        ({"match": "a*.csv"}, {"match": "x/a*.csv"}, False),
        ({"match": "a?.csv"}, {"match": "a*.csv"}, False),
        ({"match": "shop/*.csv"}, {"match": "a.csv"}, False),
        ({"match": "a.csv"}, {"match": "*.tmp"}, True),
        ({"match": "a.csv"}, {"match": "shop/"}, True),
    ],
)
def test_lint_finds_a_route_that_can_never_match(first, second, dead, tmp_path):
    routes = {"routes": [first | {"suite": "s"}, second | {"suite": "s"}], "ignore": ["*.tmp"]}
    faults = lint(Config(project(tmp_path, json.dumps(routes), s=[SMALL])))
    assert ["route 2" in fault and "never match" in fault for fault in faults] == [True] * dead


def test_lint_also_reads_what_no_route_uses(tmp_path):
    idle = expect("column_values_to_be_in_set", "n", value_set=None)
    files = {"checkpoints/c.yml": "validations: []", "expectations/cut.json": '{"name": '}
    faults = lint(Config(project(tmp_path, [{"match": "*", "suite": "s"}], s=[idle], **files)))
    assert [
        words in fault for words, fault in zip(["passes every file", "c.yml", "cut.json"], faults, strict=True)
    ] == [True] * 3


@pytest.mark.parametrize(
    ("check", "faulty"),
    [
        (expect(B, "parameter", max_valeu=9), True),
        (expect(B, "n", max_value=9, parameter=1), True),
        (expect(B, "n", max_value={"$PARAMETER": "urn:great_expectations:validations:x"}), True),
        (expect(B, "n", max_value={"$PARAMETER": "1 +"}), True),
        (expect(B, "n", max_value={"$PARAMETER": "top"}), False),
        (expect(B, "n", max_value={"$PARAMETER": "top * 2"}), False),
    ],
)
def test_a_suite_with_no_route_is_excused_only_its_missing_parameters(check, faulty, tmp_path):
    folder = project(tmp_path, [{"match": "*", "suite": "s"}], s=[SMALL], spare=[check])
    assert len(lint(Config(folder))) == faulty


def test_a_fault_that_a_file_name_mends_is_none_whatever_its_words(tmp_path):
    checks = [expect(B, "a: b", max_value={"$PARAMETER": "day"}, min_value="2020-01-01"), expect(B, "n", max_valeu=9)]
    files = {"expectations/s.json": json.dumps({"name": "orders: daily", "expectations": checks})}
    folder = project(tmp_path, [{"regex": "(?P<day>.+)[.]csv", "suite": "s"}], **files)
    assert ["max_valeu" in fault for fault in lint(Config(folder))] == [True]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("to_be_not_null", "to_not_be_null"),
        ("not_to_be_null", "to_not_be_null"),
        ("to_be_notnull", "to_not_be_null"),
        ("to_be_non_null", "to_not_be_null"),
        ("to_nto_be_null", "to_not_be_null"),
        ("to_be_not_in_sett", "to_not_be_in_set"),
        ("to_be_nul", "to_be_null"),
        ("to_not_be_unique", None),
        ("to_not_be_between", None),
        ("to_be_outliers", None),
    ],
)
def test_lint_never_suggests_the_opposite(written, meant, tmp_path):
    folder = project(tmp_path, [{"match": "*", "suite": "s"}], s=[expect(f"column_values_{written}", "n")])
    [fault] = lint(Config(folder))
    suggested = fault.partition("Did you mean ")[2]
    assert suggested == (f"`expect_column_values_{meant}`?" if meant else "")


@pytest.mark.parametrize("seed", range(6))
def test_any_arguments_get_a_verdict(seed):
    rng = random.Random(seed)
    frame = table(rng)
    odd = [
        None,
        "",
        "x",
        -1,
        1e400,
        0.5,
        True,
        [],
        [None],
        [[1, 2]],
        ["j", "j"],
        {},
        {"$PARAMETER": 1},
        "2027-01-31",
        "word",
    ]
    for check in checks(rng, frame) + checks(rng, frame):
        check["kwargs"][rng.choice(list(check["kwargs"]))] = rng.choice(odd)
        try:
            parse_check(check, "the suite")
        except RulesError:
            continue
        # This asserts that nothing crashed, and that the result is strict JSON.
        result = verdict(frame.to_csv(index=False), check)
        faults = [fault.message for fault in rule_faults(rules_of([check]))]
        if result.checks:
            assert [judged.type for judged in result.checks] == [check["type"]]
            assert result.checks[0].state == "passed" or result.problems, check
        else:
            assert (result.status, [problem.message for problem in result.problems]) == ("error", faults), check
