import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import blobgate
from blobgate.rules import Config, share
from tests.judging import expect, found, project

SMALL = expect("column_values_to_be_between", "n", max_value=9)


@pytest.fixture
def gate(tmp_path):
    return blobgate.Gate(
        project(tmp_path, [{"match": "shop/*.csv", "suite": "s"}, {"match": "a.*", "suite": "s"}], s=[SMALL])
    )


def test_a_path_bytes_and_a_frame_agree(gate, tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/x.csv").write_text("n\n1\n99\n")
    by_path = gate.validate(tmp_path / "shop/x.csv")
    assert (by_path.file, by_path.size, found(by_path)) == ("shop/x.csv", 7, [("expectation", [3])])
    assert gate.validate(b"n\n1\n99\n", name="A.CSV").problems == by_path.problems
    frame = pd.DataFrame({"n": [1, None, 99, "x"]}, index=[7, 7, 8, 9])
    assert found(gate.validate(frame, name="a.csv")) == [("type", [4]), ("expectation", [3])]


@pytest.mark.parametrize("dtype", ["int8", "Int64", "float32", "uint64", "int64[pyarrow]", "category", object])
def test_a_frames_dtype_does_not_matter(dtype, gate):
    assert found(gate.validate(pd.DataFrame({"n": [1, 99]}).astype(dtype), name="a.csv")) == [("expectation", [2])]


def test_a_name_with_no_route(gate):
    result = gate.validate(b"n\n1\n", name="b.csv")
    assert (result.status, result.success, result.status.exit_code) == ("unrouted", False, 2)


def test_threads_each_get_their_own_verdict(gate):
    def lines(number):
        return found(gate.validate(b"n\n" + b"1\n" * number + b"99\n" * (number % 2), name="a.csv"))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lines, range(1, 201))) == [[("expectation", [n + 2])] * (n % 2) for n in range(1, 201)]


def test_an_edit_takes_effect_and_changes_the_version(gate, tmp_path, monkeypatch):
    monkeypatch.setattr(share, "_FRESH_SECONDS", -1)
    before = gate.validate(b"n\n5\n", name="a.csv")
    project(tmp_path, [{"match": "a.*", "suite": "s"}], s=[expect("column_values_to_be_between", "n", max_value=4)])
    after = gate.validate(b"n\n5\n", name="a.csv")
    assert (before.status, after.status) == ("passed", "failed")
    assert before.rules_version != after.rules_version


def test_a_file_counts_only_once_it_stands_still(tmp_path, monkeypatch):
    project(tmp_path, "routes: []\n", s=[SMALL])
    monkeypatch.setattr(
        share.time, "sleep", lambda _: (tmp_path / "routes.yml").write_text("routes: [{match: '*', suite: s}]")
    )
    assert Config(tmp_path, settle=60).rules_for("a.csv").fault is None


def test_an_empty_mount_point_is_an_outage(tmp_path):
    with pytest.raises(blobgate.Outage):
        blobgate.Gate(tmp_path).validate(b"n\n1\n")


def test_the_gate_imports_gx_and_pandas_only_when_it_checks():
    code = "import sys, blobgate; blobgate.Gate; print({'pandas', 'great_expectations', 'azure'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


HOST = """
import csv, gc, logging, os, sys, warnings
import great_expectations, pandas, pyarrow

def settings():
    loggers = [logging.getLogger(name) for name in (None, "great_expectations", "azure", "urllib3")]
    return [
        dict(os.environ), list(warnings.filters), list(sys.path), list(sys.meta_path), sys.getrecursionlimit(),
        csv.field_size_limit(), gc.isenabled(), gc.get_freeze_count(), pyarrow.cpu_count(),
        pyarrow.default_memory_pool().backend_name, [(logger.level, list(logger.handlers)) for logger in loggers],
    ]

del os.environ["GX_ANALYTICS_ENABLED"]
before = settings()
from blobgate import Gate
assert Gate("config").validate("samples/trips_2026-01.csv").success
assert settings() == before
"""


def test_a_gate_changes_no_setting_of_its_host():
    done = subprocess.run([sys.executable, "-c", HOST], capture_output=True, text=True, cwd=Path(__file__).parents[1])
    assert (done.returncode, done.stderr) == (0, "")
