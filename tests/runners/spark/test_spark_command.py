"""As a user starts it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from azure.storage.blob import BlobServiceClient
from typer.testing import CliRunner

from blobgate.cli import app
from blobgate.errors import BlobgateError
from blobgate.gate import arrive
from blobgate.rules import Config
from blobgate.spark import judge_on_spark
from tests.judging import expect, project, rules_of

ROOT = Path(__file__).parents[3]
SMALL = expect("column_values_to_be_between", "n", max_value=5)


def test_publish_stores_the_result_and_its_page_and_sends_the_event(spark, storage, topic, tmp_path):
    routes = "routes: [{match: '*.csv', suite: small}]\nlimits: {max_bytes: 3}"
    config = project(tmp_path / "config", routes, small=[SMALL])
    (tmp_path / "big.csv").write_text("n\n1\n9\n")
    settings = {"DATA_STORAGE": storage, "STATIC_WEB_URL": "https://docs.example/"}
    settings |= {"EVENT_GRID_ENDPOINT": topic.endpoint, "EVENT_GRID_KEY": topic.key}
    options = ["--config", str(config), "--engine", "spark", "--publish", "--json"]
    ran = CliRunner().invoke(app, ["validate", str(tmp_path / "big.csv"), *options], env=settings)

    assert ran.exit_code == 1, ran.output
    result = json.loads(ran.stdout)
    assert (result["read"]["engine"], result["problems"][0]["lines"]) == ("spark", [3])
    (event,) = topic.events
    assert (event["type"], event["id"], event["data"]["url"]) == (
        "Blobgate.File.Failed",
        result["run_id"],
        result["url"],
    )
    with BlobServiceClient.from_connection_string(storage) as account:
        stored = account.get_blob_client("runs", f"{result['run_id']}/result.json").download_blob().readall()
        page = account.get_blob_client("$web", result["url"].removeprefix("https://docs.example/"))
        assert json.loads(stored) == result
        assert b"big.csv" in page.download_blob().readall()


def test_the_example_in_the_docs(spark, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/spark.md").read_text(), re.DOTALL)[1], {})
    assert capsys.readouterr().out == "passed 1000\n"


def test_a_plugin_runs(both, tmp_path):
    plugin = {"plugins/luhn.py": (ROOT / "config/plugins/luhn.py").read_text()}
    checks = [expect("column_values_to_pass_luhn_check", "n")]
    config = project(tmp_path / "config", [{"match": "*", "suite": "cards"}], cards=checks, **plugin)
    result = both("n\n" + "4111111111111111\n" * 90 + "4111111111111112\n", rules=Config(config).rules_for("a.csv"))
    assert [problem.lines for problem in result.problems] == [[92]]


def test_without_pyspark_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    with pytest.raises(BlobgateError, match="pip install 'pyspark"):
        judge_on_spark("a.csv", arrive("a.csv"), rules_of([SMALL]))


def test_without_java_it_says_what_to_install(spark, tmp_path):
    command = [sys.executable, "-m", "blobgate", "validate", "samples/trips_2026-01.csv", "--engine", "spark"]
    ran = subprocess.run(
        command, cwd=ROOT, env=os.environ | {"JAVA_HOME": str(tmp_path)}, capture_output=True, text=True
    )
    assert ran.returncode == 2
    assert "needs Java 17" in ran.stderr
    assert "Traceback" not in ran.stderr
