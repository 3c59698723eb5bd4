"""GX projects load as they are. Those in projects/ were written by GX 0.18.22 and 1.25.0, through write.py."""

import json
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from blobgate import Gate
from blobgate.lint import lint
from blobgate.rules import Config
from tests.judging import expect, found, project, verdict

PROJECTS = Path(__file__).with_name("projects")
PARCELS = (PROJECTS / "parcels.csv").read_bytes()
TAXI = Path(__file__).parents[3] / "shared/data/taxi-tutorial"
SMALL = expect("column_values_to_be_between", "n", max_value=9)


def failed(result):
    return {(problem.suite, problem.check.removeprefix("expect_"), *problem.lines) for problem in result.problems}


def test_a_project_of_0_18_with_its_profilers_suite():
    gate = Gate(PROJECTS / "gx_0_18")
    good = gate.validate(PARCELS, "in/p%Y.csv")
    assert (good.status, len(good.checks), good.run_name) == ("passed", 43, f"{good.validated_at.year}-p%Y.csv")
    bad = gate.validate(PARCELS.replace(b"3.3,glass", b"33,").replace(b"letter,1,0.2", b"letter,2,0.2"))
    assert {entry for entry in failed(bad) if entry[0] == "parcels.written"} == {
        ("parcels.written", "column_values_to_be_between", 4),
        ("parcels.written", "column_values_to_not_be_null", 4),
        ("parcels.written", "column_values_to_be_between", 7),
    }
    assert lint(Config(PROJECTS / "gx_0_18")) == []


def test_a_project_of_1_x():
    gate = Gate(PROJECTS / "gx_1")
    warned = gate.validate(PARCELS)
    assert (warned.status, [suite["suite_name"] for suite in warned.validations]) == ("warned", ["shape", "values"])
    assert (warned.checks[1].notes, warned.checks[-1].description) == ("The courier's own number.", "Add a note")
    bad = gate.validate(PARCELS.replace(b"19.9", b"31").replace(b"letter,1,0.2", b"letter,2,0.2"))
    assert [problem.lines for problem in bad.problems if problem.severity == "critical"] == [[5], [7]]


@pytest.mark.skipif(not TAXI.is_dir(), reason="the taxi tutorial is not beside the checkout")
@pytest.mark.parametrize(("version", "checkpoint"), [("v2", "my_chk"), ("v3", "my_checkpoint")])
def test_the_taxi_tutorial_of_0_13(version, checkpoint, tmp_path):
    shutil.copytree(TAXI / version, tmp_path, dirs_exist_ok=True, copy_function=shutil.copyfile)
    tmp_path.chmod(0o700)
    gate = Gate(project(tmp_path, [{"match": "yellow_*.csv", "checkpoint": checkpoint}]))
    assert gate.validate(TAXI / "yellow_tripdata_sample_2019-01.csv").status == "passed"
    february = gate.validate(TAXI / "yellow_tripdata_sample_2019-02.csv")
    assert {(problem.count, *problem.lines[:3]) for problem in february.problems if problem.lines} == {
        (1579, 16, 26, 80)
    }


@pytest.mark.parametrize(
    ("name", "kwargs", "status"),
    [
        (
            "ExpectColumnValuesToBeBetween",
            {"column": "n", "max_value": 1, "mostly": None, "strict_min": None},
            "failed",
        ),
        (
            "expect_column_pair_values_A_to_be_greater_than_B",
            {"column_A": "n", "column_B": "m", "auto": False},
            "passed",
        ),
        (
            "ExpectColumnKLDivergenceToBeLessThan",
            {"column": "n", "partition_object": None, "threshold": None},
            "passed",
        ),
        ("expect_table_columns_to_match_set", {"column_set": ["n"], "exact_match": None}, "passed"),
        ("expect_table_columns_to_match_set", {"column_set": ["n"]}, "failed"),
        ("expect_column_values_to_be_in_set", {"column": "n", "value_set": None}, "passed"),
        ("expect_column_values_to_be_in_set", {"column": "n", "value_set": []}, "failed"),
        (
            "expect_column_max_to_be_between",
            {"column": "d", "max_value": "Jan 31 2027", "parse_strings_as_datetimes": True},
            "passed",
        ),
        (
            "expect_column_values_to_be_between",
            {"column": "n", "max_value": {"$PARAMETER": "x", "$PARAMETER.x": 4}},
            "failed",
        ),
    ],
)
def test_the_forms_of_0_x(name, kwargs, status):
    check = {"expectation_type": name, "kwargs": kwargs, "success_on_last_run": True, "ge_cloud_id": None}
    assert verdict("n,m,d\n5,1,2027-01-31 18:00\n", check).status == status


def test_parameters_come_from_the_suite_the_checkpoint_the_route_and_the_name(tmp_path):
    checks = [
        expect("column_values_to_be_between", {"$PARAMETER": "what"}, max_value={"$PARAMETER": "a + b + c"}),
        expect(
            "column_values_to_be_between", "month", min_value={"$PARAMETER": "month"}, max_value={"$PARAMETER": "month"}
        ),
        expect("column_values_to_be_in_set", "shop", value_set={"$PARAMETER": "shop"}),
        expect("column_values_to_be_between", "at", min_value={"$PARAMETER": "now() - timedelta(days=2)"}),
    ]
    suite = {
        "expectation_suite_name": "s",
        "expectations": checks,
        "evaluation_parameters": {"a": 1, "b": 0, "what": "n"},
    }
    route = {"regex": r"(?P<shop>\d+)_(?P<month>\d\d)\.csv", "checkpoint": "c", "parameters": {"c": 4}}
    files = {
        "expectations/s.json": json.dumps(suite),
        "checkpoints/c.yml": "expectation_suite_name: s\nevaluation_parameters: {b: 2, c: 0}",
    }
    now = datetime.now(UTC)
    text = f"n,month,shop,at\n7,3,007,{now:%F %T}\n8,4,7,{now - timedelta(days=5):%F %T}\n"
    assert (
        found(Gate(project(tmp_path, [route], **files)).validate(text.encode(), "007_03.csv"))
        == [("expectation", [3])] * 4
    )
    assert lint(Config(tmp_path)) == []


def test_a_run_name_reads_only_the_environments_name(tmp_path, monkeypatch):
    monkeypatch.setenv("ENVIRONMENT", "prod")
    monkeypatch.setenv("DATA_STORAGE", "secret")
    files = {
        "checkpoints/base.yml": "run_name_template: ${ENVIRONMENT}-$FILE_NAME-$DATA_STORAGE",
        "checkpoints/c.yml": "template_name: base\nvalidations: [{expectation_suite_name: s}]",
    }
    gate = Gate(project(tmp_path, [{"match": "*", "checkpoint": "c"}], s=[SMALL], **files))
    assert gate.validate(b"n\n1\n", "$ENVIRONMENT.csv").run_name == "prod-$ENVIRONMENT.csv-$DATA_STORAGE"
