import json
import re
import subprocess
import sys
import xml.etree.ElementTree as ET
import zipfile

import pytest

from tests.judging import expect, project

SMALL = expect("column_values_to_be_between", "n", max_value={"$PARAMETER": "most"})


@pytest.fixture
def blobgate(tmp_path):
    routes = [{"match": "slow*", "suite": "slow"}, {"match": "*.csv", "suite": "s", "parameters": {"most": 9}}]
    slow = [expect("column_values_to_match_regex", "n", regex=r"^(\w+\s?)+$")]
    project(tmp_path / "config", json.dumps({"routes": routes, "limits": {"max_seconds": 2}}), s=[SMALL], slow=slow)
    (tmp_path / "good.csv").write_text("k,n\na,1\n")
    (tmp_path / "bad.csv").write_text("k,n\na,1\nb,99\n")

    def run(*arguments, given=""):
        command = [sys.executable, "-m", "blobgate", *arguments]
        return subprocess.run(command, cwd=tmp_path, input=given, capture_output=True, encoding="utf-8")

    return run


def statuses(done):
    return [json.loads(line)["status"] for line in done.stdout.splitlines()]


def test_each_file_gets_a_line_and_the_worst_gives_the_exit_code(blobgate, tmp_path):
    (tmp_path / "slow.csv").write_text("n\n" + "word " * 30 + "!\n")
    (tmp_path / "other.txt").write_text("n\n1\n")
    done = blobgate("validate", "good.csv", "slow.csv", "bad.csv", "other.txt", "--json")
    assert (statuses(done), done.returncode, done.stderr) == (["passed", "error", "failed", "unrouted"], 2, "")


def test_the_written_suite_is_ready_to_use_again(blobgate, tmp_path):
    done = blobgate("validate", "bad.csv", "--out", "out", "--junit", "ci/junit.xml")
    assert done.returncode == 1
    assert "n must be at most 9" in done.stdout
    out = tmp_path / "out"
    assert json.loads((out / "validation_report.json").read_text())["problems"][0]["lines"] == [3]
    assert "3,n,99,n must be at most 9" in (out / "problems.csv").read_text("utf-8-sig")
    with zipfile.ZipFile(out / "data_site.zip") as site:
        assert "index.html" in site.namelist()
    assert len(ET.parse(tmp_path / "ci/junit.xml").findall(".//failure")) == 1

    again = blobgate(
        "validate", "-", "--suite", "out/expectation_suite.json", "--read", "sep=:", "--json", given="k:n\na:10\n"
    )
    assert (json.loads(again.stdout)["problems"][0]["message"], again.returncode) == ("n must be at most 9", 1)


def test_auto_learns_and_a_defined_check_replaces_the_learned_one(blobgate, tmp_path):
    defined = json.dumps([{"type": "ExpectColumnValuesToBeBetween", "kwargs": {"column": "n", "max_value": 50}}])
    done = blobgate("validate", "bad.csv", "--auto", "--define", defined, "--exclude", "k", "--out", "out", "--json")
    assert [problem["message"] for problem in json.loads(done.stdout)["problems"]] == ["n must be at most 50"]
    checks = json.loads((tmp_path / "out/expectation_suite.json").read_text())["expectations"]
    assert [check["kwargs"] for check in checks if check["type"] == SMALL["type"]] == [{"column": "n", "max_value": 50}]
    assert len(checks) > 1
    assert "k" not in {check["kwargs"].get("column") for check in checks}


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["absent.csv"], "absent.csv is not there"),
        (["good.csv", "--config", "nowhere"], "no folder nowhere"),
        (["good.csv", "--config", "config", "--auto"], "cannot go with"),
        (["good.csv", "--read", "seperator=;"], "Did you mean `sep`?"),
        (["good.csv", "--exclude", "n"], "No check is left"),
    ],
)
def test_a_wrong_call_gets_one_sentence(blobgate, arguments, says):
    done = blobgate("validate", *arguments)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert says in done.stderr


def test_lint_exits_with_1_on_a_fault(blobgate, tmp_path):
    assert blobgate("lint").returncode == 0
    (tmp_path / "config/expectations/s.json").unlink()
    done = blobgate("lint")
    assert (done.returncode, "expectations/s.json is not in the config folder" in done.stdout) == (1, True)


ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b31m\r\u202e"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no control characters in a file's name.")
@pytest.mark.parametrize(
    "words",
    [
        ["validate", "gone{}.csv"],
        ["validate", "bad{}.csv"],
        ["validate", "bad{}.csv", "--json"],
        ["validate", "--unknown{}"],
        ["lint", "extra{}"],
        ["lint"],
        ["add", "bad{}.csv", "--name", "new", "--match", "bad*", "--config", "new{}"],
        ["profile", "bad{}.csv", "--out", "suite{}.json"],
        ["init", "app{}"],
    ],
    ids=" ".join,
)
def test_no_command_prints_a_control_character(blobgate, tmp_path, words):
    (tmp_path / f"bad{ESCAPES}.csv").write_text("k,n\na,1\nb,99\n")
    (tmp_path / f"config/expectations/cut{ESCAPES}.json").write_text("{")
    done = blobgate(*(word.format(ESCAPES) for word in words))
    printed = done.stdout + done.stderr
    assert "0;title" in printed
    assert not CONTROL.search(printed)
    if "--json" in words:
        assert json.loads(done.stdout)["file"] == f"bad{ESCAPES}.csv"


def test_a_name_cannot_forge_a_line_of_its_own(blobgate):
    done = blobgate("validate", "gone\nACCEPTED good.csv")
    assert done.stderr.splitlines() == ["Error: gone", "    ACCEPTED good.csv is not there."]


def test_the_verdict_and_the_progress_keep_their_colours(blobgate, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    done = blobgate("validate", "bad.csv")
    assert "\x1b[1;31mREJECTED" in done.stdout and "\x1b[" in done.stderr
    assert "U+001B" not in done.stdout + done.stderr
