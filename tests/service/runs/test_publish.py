"""blobgate validate --publish, for a file that the app could not check."""

import io
import json
from contextlib import nullcontext

import pytest
from service_rig import BAD, GOOD
from typer.testing import CliRunner

from blobgate.cli import app
from blobgate.errors import BlobgateError
from blobgate.gate import judge


@pytest.fixture
def publish(rig, tmp_path, monkeypatch):
    # The command's own child process would take seconds to start.
    monkeypatch.setattr("blobgate.cli.commands.validate.checking.Checker", lambda workers: nullcontext(rig.checker))

    def publish(content, *options):
        (tmp_path / "a.csv").write_bytes(content)
        words = ["validate", str(tmp_path / "a.csv"), "--config", str(rig.folder), "--publish", "--json", *options]
        return CliRunner().invoke(app, words, env=rig.values)

    return publish


@pytest.mark.parametrize("way", ["copy_to", "move_to"])
def test_the_blob_gets_its_real_outcome_once(rig, publish, way):
    rig.route(limits={"max_bytes": 3})
    etag = rig.arrive("in/a.csv", BAD)["etag"]
    rig.route(on_fail={way: "quarantine"})
    ran = publish(BAD, "--name", "data/in/a.csv")

    assert ran.exit_code == 1 and json.loads(ran.stdout) == rig.output("in/a.csv")
    event = rig.events[-1]
    assert (event["subject"], event["data"]["etag"]) == ("data/in/a.csv", etag)
    assert rig.read(*event["data"]["location"].split("/", 1)) == BAD
    assert rig.names("data") == (["in/a.csv"] if way == "copy_to" else [])

    if way == "copy_to":
        assert json.loads(publish(BAD, "--name", "in/a.csv").stdout)["run_id"] == event["id"]
    rig.wait(minutes=3)
    rig.trigger("in/a.csv")
    assert (rig.sweep(), rig.statuses(), rig.open_runs()) == ([], ["error", "failed"], [])


def test_another_file_cannot_speak_for_the_blob(rig, publish):
    rig.put("a.csv", GOOD.replace(b"6", b"0"))
    ran = publish(GOOD)
    assert isinstance(ran.exception, BlobgateError) and "is not the file that you gave" in str(ran.exception)
    assert (rig.events, rig.names("output")) == ([], [])


def test_a_blob_that_is_replaced_during_the_check_does_not_get_the_verdict(rig, publish, monkeypatch):
    check = rig.checker.check

    def replace_and_check(*arguments, **options):
        rig.put("a.csv", BAD)
        return check(*arguments, **options)

    rig.put("a.csv", GOOD)
    monkeypatch.setattr(rig.checker, "check", replace_and_check)
    assert "was replaced" in str(publish(GOOD).exception)
    assert (rig.events, rig.names("output")) == ([], [])


def test_a_file_that_is_no_blob_gets_a_page_and_an_event_and_a_notice(rig, publish):
    ran = publish(GOOD)
    assert "There is no blob data/a.csv" in ran.stderr
    assert (rig.statuses(), rig.names("output")) == (["passed"], [])
    assert rig.events[0]["id"] in rig.page(json.loads(ran.stdout)["url"])


def test_a_blobs_own_address_names_it(rig, monkeypatch):
    """Spark cannot reach Azurite, so the pandas engine reads the blob in its place."""

    def on_spark(location, arrival, rules, sink):
        return judge(io.BytesIO(rig.read("data", "in/a b.csv")), arrival, rules, sink=sink)

    monkeypatch.setattr("blobgate.spark.judge_on_spark", on_spark)
    etag = rig.put("in/a b.csv", BAD)
    address = f"abfss://data@{rig.cloud.account.account_name}.dfs.example/in/a b.csv"
    words = ["validate", address, "--config", str(rig.folder), "--engine", "spark", "--publish"]
    assert CliRunner().invoke(app, words, env=rig.values).exit_code == 1
    assert (rig.output("in/a b.csv")["etag"], rig.statuses()) == (etag, ["failed"])
