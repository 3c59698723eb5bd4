"""Each version is judged and announced once, and a run keeps what it owes whatever happens to the rules."""

from datetime import timedelta

import pytest
from service_rig import BAD, GOOD, Cut, at, cut, qty, storage_event, topic_away

from blobgate import Outage
from blobgate.service import triggers

COPIES = {"on_pass": {"copy_to": "clean"}, "on_fail": {"copy_to": "quarantine"}}


def announced(rig):
    return [(event["data"]["status"], event["data"]["location"]) for event in rig.events]


def test_a_repeated_trigger_judges_nothing_again_whatever_the_rules_have_become(rig):
    rig.arrive("a.csv", GOOD)
    for edit in (lambda: rig.write("routes.yml", "routes: ["), rig.route, lambda: rig.suite(qty(2))):
        edit()
        rig.trigger("a.csv")
        rig.tell(storage_event("a.csv"))
        rig.tell(storage_event("a.csv"), triggers.on_poison, tries=2)
    assert rig.statuses() == ["passed"]


@pytest.mark.parametrize("step", ["/output/", "/api/events"])
def test_a_retry_after_an_edit_of_the_rules_finishes_the_first_verdict(rig, wire, step):
    rig.route(**COPIES)
    at(wire, "POST" if step == "/api/events" else "PUT", step, cut)
    with pytest.raises(Cut):
        rig.arrive("a.csv", GOOD)
    rig.suite(qty(2))
    rig.trigger("a.csv")
    rig.sweep()
    assert (announced(rig), rig.open_runs()) == ([("passed", "clean/a.csv")], [])


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize("step", ["/output/", "/api/events"])
def test_a_revalidation_lets_the_earlier_event_go_first(rig, wire, step, force):
    rig.route(**COPIES)
    at(wire, "POST" if step == "/api/events" else "PUT", step, cut)
    with pytest.raises(Cut):
        rig.arrive("a.csv", GOOD)
    rig.suite(qty(2))
    with topic_away(wire), pytest.raises(Outage):
        rig.revalidate("a.csv", force=force)
    rig.revalidate("a.csv", force=force)
    rig.sweep()
    assert announced(rig) == [("passed", "clean/a.csv"), ("failed", "quarantine/a.csv")]
    assert (rig.output("a.csv")["status"], rig.open_runs()) == ("failed", [])


@pytest.mark.parametrize("edited", [False, True])
def test_a_run_that_another_worker_finishes_just_before_our_claim_is_told_once(rig, wire, hook, edited):
    def other_worker():
        if edited:
            rig.suite(qty(10**6))
        rig.trigger("a.csv", rig.worker())

    rig.route(notify=[{"url": hook.url, "level": "passed"}])
    at(wire, "PUT", "_state/open/", other_worker)
    rig.arrive("a.csv", BAD)
    rig.sweep()
    assert (len(rig.events), len(hook.posts), rig.open_runs()) == (1, 1, [])


def test_a_stalled_worker_whose_run_was_taken_over_sends_no_second_alert(rig, wire, hook):
    def take_over():
        rig.wait(minutes=1)
        rig.trigger("a.csv", rig.worker())

    rig.route(notify=hook.url)
    at(wire, "POST", "/api/events", take_over)
    rig.arrive("a.csv", BAD)
    assert (len(hook.posts), rig.open_runs()) == (1, [])


def test_a_run_whose_folder_has_expired_is_not_made_again(rig, hook):
    rig.route(notify=hook.url, **COPIES)
    run = rig.arrive("a.csv", BAD)["run_id"]
    for name in rig.names("runs", run):
        rig.cloud.runs.delete_blob(name)
    rig.cloud.account.get_blob_client("quarantine", "a.csv").delete_blob()
    rig.revalidate("a.csv")
    rig.trigger("a.csv")
    assert (len(rig.events), len(hook.posts), rig.names("quarantine")) == (1, 1, [])


def test_a_deleted_output_comes_back_with_the_newest_verdict(rig):
    rig.arrive("a.csv", GOOD)
    rig.suite(qty(2))
    rig.revalidate("a.csv")
    rig.cloud.account.get_blob_client("output", "a.csv.json").delete_blob()
    rig.wait(minutes=3)
    rig.sweep()
    assert (rig.output("a.csv")["status"], rig.statuses()) == ("failed", ["passed", "failed"])


@pytest.mark.parametrize("address", ["a setting", "written out"])
def test_a_run_keeps_what_it_owes_while_the_routes_file_is_broken(rig, wire, hook, monkeypatch, address):
    monkeypatch.setenv("HOOK", f"{hook.url}/SECRET")
    due = rig.now() + timedelta(hours=1)
    route = {
        "notify": "${HOOK}" if address == "a setting" else f"{hook.url}/SECRET",
        "expect": {"cron": f"{due.minute} {due.hour} * * *"},
        "on_fail": {"move_to": "quarantine"},
    }
    rig.route(**route)
    rig.sweep()
    with topic_away(wire), pytest.raises(Outage):
        rig.arrive("a.csv", BAD)
    assert not [name for name in rig.names("runs") if b"SECRET" in rig.read("runs", name)]

    rig.write("routes.yml", "routes: [")
    rig.sweep()
    assert (rig.statuses(), rig.names("data"), len(hook.posts)) == (["failed"], [], address == "a setting")
    rig.cloud.account.get_blob_client("output", "a.csv.json").delete_blob()
    rig.route(**route)
    rig.wait(hours=3)
    rig.sweep()
    assert (rig.statuses(), len(hook.posts), rig.open_runs()) == (["failed"], 1, [])


def test_later_rules_neither_drop_an_owed_alert_nor_add_one(rig, wire, hook, monkeypatch):
    monkeypatch.setenv("HOOK", f"{hook.url}/then")
    rig.route(notify="${HOOK}", on_fail={"move_to": "quarantine"})
    at(wire, "HEAD", "/quarantine/", cut)
    with pytest.raises(Cut):
        rig.arrive("a.csv", BAD)
    rig.route(notify=f"{hook.url}/now", on_fail={"move_to": "elsewhere"})
    rig.sweep()
    assert (hook.urls, announced(rig)) == ([f"{hook.url}/then"], [("failed", "quarantine/a.csv")])


def test_an_open_run_is_finished_while_the_share_is_away(rig, wire):
    with topic_away(wire), pytest.raises(Outage):
        rig.arrive("a.csv", GOOD)
    rig.folder.rename(rig.folder.with_name("away"))
    with pytest.raises(Outage):
        triggers.on_timer(rig.cloud)
    rig.tell(*rig.queued())
    assert (rig.statuses(), rig.open_runs()) == (["passed"], [])


def test_a_file_that_came_while_the_routes_file_was_broken_is_not_missing(rig):
    due = rig.now() + timedelta(hours=1)
    expect = {"cron": f"{due.minute} {due.hour} * * *"}
    rig.route(expect=expect)
    rig.sweep()
    rig.write("routes.yml", "routes: [")
    rig.arrive("a.csv", GOOD)
    rig.cloud.data.delete_blob("a.csv")
    rig.route(expect=expect)
    rig.wait(hours=3)
    rig.sweep()
    assert rig.statuses() == ["error"]


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize(
    ("path", "content"), [("routes.yml", "routes: ["), ("routes.yml", "routes: []"), ("expectations/orders.json", "{")]
)
def test_revalidating_under_faulty_rules_leaves_the_verdict(rig, caplog, path, content, force):
    verdict = rig.arrive("a.csv", GOOD)
    rig.write(path, content)
    rig.revalidate("a.csv", force=force)
    assert (rig.output("a.csv"), rig.statuses()) == (verdict, ["passed"])
    assert "data/a.csv is not checked again" in caplog.text
