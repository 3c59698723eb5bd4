"""What release 0.1.0 stored opens whole. history/record.py tells what is in it."""

import json
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import jsonschema
import pytest
from service_rig import Cut, Rig, at, cut, qty
from typer.testing import CliRunner

from blobgate import Result, RulesError
from blobgate.cli import app
from blobgate.cli.local.azurite import run_azurite
from blobgate.rules import parse_suite
from blobgate.service import web

ARCHIVE = Path(__file__).with_name("history") / "0.1.0.zip"
OWED_EVENT = "data/orders_owed_event.csv"


@pytest.fixture
def old(tmp_path, topic, checker, hook, monkeypatch):
    """Today's service on that release's account and rules, ten minutes after it stopped."""
    monkeypatch.setattr("blobgate.rules.share._FRESH_SECONDS", -1)
    monkeypatch.setenv("TEAM_HOOK", f"{hook.url}/team")
    monkeypatch.setenv("SENDER_HOOK", f"{hook.url}/sender")
    shutil.unpack_archive(ARCHIVE, tmp_path / "old")
    with run_azurite(tmp_path / "old" / "storage") as azurite:
        rig = Rig(azurite.connection_string(), topic, tmp_path / "config", checker)
        shutil.copytree(tmp_path / "old" / "config", rig.folder, dirs_exist_ok=True)
        rig.facts = json.loads((tmp_path / "old" / "facts.json").read_bytes())
        rig.due = datetime.fromisoformat(rig.facts["due"])
        rig.skew = rig.due - timedelta(minutes=49) - datetime.now(UTC)
        yield rig


def drain(rig):
    while messages := rig.queued():
        for message in messages:
            rig.tell(message)


def revalidate_all(rig):
    ran = CliRunner().invoke(app, ["revalidate", "data/"], env={"DATA_STORAGE": rig.values["DATA_STORAGE"]})
    assert ran.exit_code == 0
    drain(rig)


def subjects(rig):
    return [event["subject"] for event in rig.events]


def sales(rows):
    return b"id,qty\n" + b"".join(b"%d,%d\n" % (row, 1 + row % 9) for row in range(rows))


def test_every_result_opens_and_every_page_keeps_its_address(old):
    for run in old.runs():
        stored = json.loads(old.read("runs", f"{run}/result.json"))
        opened = Result.model_validate(stored).to_dict()
        assert all(opened[key] == stored[key] for key in ("run_id", "file", "etag", "status", "rows", "url", "summary"))
        assert [problem["lines"] for problem in opened["problems"]] == [each["lines"] for each in stored["problems"]]

    for name in old.names("$web"):
        old.cloud.account.get_blob_client("$web", name).delete_blob()
    answer = web.build_docs(old.worker())
    assert answer.get_body().decode() == f"Docs (re)built: {old.facts['index']}"
    assert {event["data"]["status"] for event in old.facts["events"]} == {
        "passed", "warned", "failed", "error", "unrouted",
    }  # fmt: skip
    for event in old.facts["events"]:
        assert event["id"] in old.page(event["data"]["url"])
        assert event["data"]["url"].rpartition("/")[2] in old.page(old.facts["index"])


def test_the_open_runs_finish_once_and_nothing_else_is_announced(old, hook):
    runs = old.runs()
    for _ in range(2):
        old.sweep()
        for name in old.names("data"):
            old.trigger(name)
        revalidate_all(old)

    assert (subjects(old), old.open_runs()) == ([OWED_EVENT], [])
    assert old.events[0]["id"] == old.output("orders_owed_event.csv")["run_id"]
    told = [(url.rpartition("/")[2], post["title"]) for url, post in zip(hook.urls, hook.posts, strict=True)]
    assert sorted(told) == [
        ("sender", "Rejected: data/orders_owed_alert.csv"),
        ("sender", f"Rejected: {OWED_EVENT}"),
        ("team", f"Rejected: {OWED_EVENT}"),
    ]
    assert old.names("quarantine") == ["orders_failed.csv", "orders_owed_alert.csv", "orders_owed_event.csv"]
    assert old.names("data", "orders_owed") == []
    assert old.runs() == runs


def test_the_open_runs_keep_their_alerts_while_the_routes_file_is_broken(old, hook):
    routes = (old.folder / "routes.yml").read_text()
    old.write("routes.yml", "routes: [")
    old.sweep()
    assert (subjects(old), hook.posts) == ([OWED_EVENT], [])
    old.write("routes.yml", routes)
    old.sweep()
    assert (subjects(old), len(hook.posts), old.open_runs()) == ([OWED_EVENT], 3, [])


@pytest.mark.parametrize("found_by", ["its message", "the sweep"])
def test_a_worker_that_dies_before_it_meets_the_old_run_causes_no_second_verdict(old, wire, found_by):
    result = old.output("orders_passed.csv")
    old.cloud.account.get_blob_client("output", "orders_passed.csv.json").delete_blob()
    at(wire, "GET", f"{result['run_id']}/result.json", cut)
    with pytest.raises(Cut):
        old.trigger("orders_passed.csv")
    if found_by == "its message":
        old.trigger("orders_passed.csv")
    old.sweep()
    assert (subjects(old), old.open_runs()) == ([OWED_EVENT], [])
    assert old.output("orders_passed.csv")["run_id"] == result["run_id"]


def test_outputs_that_were_deleted_come_back_with_no_event(old):
    kept = ["orders_passed.csv", "stock_leeds.txt", "unrouted.dat", "orders_large.csv", "orders_owed_event.csv"]
    runs = [old.output(name)["run_id"] for name in kept]
    for name in kept:
        old.cloud.account.get_blob_client("output", f"{name}.json").delete_blob()
    old.sweep()
    revalidate_all(old)
    assert ([old.output(name)["run_id"] for name in kept], subjects(old)) == (runs, [OWED_EVENT])


def test_an_error_is_not_announced_again_because_its_wording_has_changed(old, monkeypatch):
    def reworded(name, path, content):
        if name == "broken":
            raise RulesError("Other words.")
        return parse_suite(name, path, content)

    monkeypatch.setattr("blobgate.rules.checkpoints.parse_suite", reworded)
    old.sweep()
    revalidate_all(old)
    assert subjects(old) == [OWED_EVENT]


def test_setting_metadata_on_its_files_is_no_delivery(old):
    old.sweep()
    for name in old.names("data"):
        old.touch(name)
    old.skew = max(old.skew, timedelta(minutes=3))
    assert len(old.sweep()) == len(old.names("data"))
    assert [subject for subject in subjects(old) if subject.startswith("data/")] == [OWED_EVENT]


def test_its_events_fit_the_published_schema(old):
    schema = json.loads((Path(__file__).parents[2] / "schemas" / "event.schema.json").read_bytes())
    for event in old.facts["events"]:
        jsonschema.validate(event, schema)


def test_a_real_change_of_the_rules_still_counts(old):
    old.sweep()
    old.events.clear()
    old.write("expectations/broken.json", {"expectations": [qty()]})
    old.sweep()
    assert (subjects(old), old.statuses()) == (["data/broken_1.csv"], ["passed"])
    old.write("expectations/sales.json", {"name": "sales", "expectations": [qty(99)]})
    revalidate_all(old)
    assert {subject[5:10] for subject in subjects(old)[1:]} == {"north", "south", "daily"}


@pytest.mark.parametrize(("name", "usual", "unusual"), [("north", 505, 25), ("south", 25, 505), ("daily", 308, 25)])
def test_each_route_goes_on_from_its_own_drift_history(old, name, usual, unusual):
    file = "daily.csv" if name == "daily" else f"{name}_5.csv"
    problems = old.arrive(file, sales(unusual))["problems"]
    assert "drift" in {problem["code"] for problem in problems}
    assert old.arrive(file, sales(usual))["status"] == "passed"


def test_the_schedule_goes_on_from_where_it_was(old):
    old.wait(days=1, hours=2)
    old.sweep()
    missed = [event["data"]["due"] for event in old.events if event["type"] == "Blobgate.File.Missing"]
    assert list(map(datetime.fromisoformat, missed)) == [old.due + timedelta(days=1)]
