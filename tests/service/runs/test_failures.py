"""Whatever fails, and whenever, the same state is reached in the end."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from itertools import count

import pytest
from azure.core.exceptions import AzureError, ServiceResponseError
from service_rig import BAD, GOOD, Cut, Summarizing, at, cut

from blobgate import Outage
from blobgate.cli.local.ports import Response, serve
from blobgate.service import triggers
from blobgate.service.stores.runs import HOLD


@pytest.fixture
def no_waits(monkeypatch):
    monkeypatch.setattr("azure.core.pipeline.transport.HttpTransport.sleep", lambda *_: None)


def state(rig, hook, name):
    """All that one file left behind, with its name and its ids taken out."""
    result = rig.output(name)
    run, events = result["run_id"], [event for event in rig.events if event["subject"] == f"data/{name}"]
    assert result == json.loads(rig.read("runs", f"{run}/result.json"))
    assert events and all(event == events[0] for event in events)
    assert (events[0]["id"], events[0]["data"]["location"]) == (run, result["location"])
    assert run in rig.page(result["url"])
    return {
        "status": result["status"],
        "location": result["location"].replace(name, "*"),
        "copies": [rig.read("sorted", copy) for copy in rig.names("sorted", name.removesuffix("csv"))],
        "kept": [kept.partition("/")[2] for kept in rig.names("runs", run)],
        "listed": result["url"].rpartition("/")[2] in rig.page(rig.cloud.site.index_url),
        "alerted": any(result["url"] in post["message"] for post in hook.posts),
        "left": rig.names("data") + rig.open_runs(),
    }


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        ("before", "failed"),
        ("after", "passed"),
        ("death before", "passed"),
        ("death after", "failed"),
        ("answer lost", "passed"),
    ],
)
def test_each_call_fails_in_turn(rig, wire, hook, delayed, no_waits, fault, status):
    content = GOOD if status == "passed" else BAD
    move = {"move_to": "sorted"}
    expect, notify = {"cron": "0 6 * * *"}, {"url": hook.url, "level": "passed"}
    rig.route(on_pass=move, on_fail=move, drift=True, split=True, expect=expect, notify=[notify])
    rig.cloud.checker = rig.checker = Summarizing(rig.checker)
    rig.arrive("first.csv", content)
    expected = state(rig, hook, "first.csv")
    assert expected["listed"] and expected["alerted"] and not expected["left"] and expected["copies"] == [content]

    for turn in count():
        name, calls = f"f{turn}.csv", count()
        rig.put(name, content)

        def fail(request, send, turn=turn, calls=calls):
            call = next(calls)
            if call < turn or (call > turn and "death" not in fault):
                return send()
            if call == turn and "before" not in fault:
                send().internal_response.close()
            raise ServiceResponseError("lost") if fault == "answer lost" else Cut

        wire.hook = fail
        with suppress(Cut):
            rig.trigger(name)
        wire.hook = lambda request, send: send()
        if next(calls) <= turn:
            break
        if "death" in fault:
            rig.cloud = rig.worker()
            rig.wait(seconds=HOLD.total_seconds() + 1)
        rig.trigger(name)
        assert state(rig, hook, name) == expected, f"call {turn}"
        assert len(rig.runs()) == turn + 2
    assert turn > 15
    history = json.loads(rig.read("runs", *rig.names("runs", "_state/drift/")))
    assert len({entry["version"] for entry in history}) == len(history) == (min(turn + 2, 31) if content == GOOD else 0)


def test_racing_workers_make_one_run(rig, delayed):
    rig.put("a.csv", BAD)
    workers = [rig.worker() for _ in range(4)] * 2
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda worker: rig.trigger("a.csv", worker), workers))
    for message in rig.queued():
        rig.tell(message)
    assert {event["id"] for event in rig.events} == set(rig.runs()) == {rig.output("a.csv")["run_id"]}
    assert rig.open_runs() == []


def die_at(wire, method, pattern):
    """From the first such request on, none gets through."""

    def hook(request, send):
        if request.method == method and pattern in request.url:
            wire.hook = lambda request, send: cut()
            cut()
        return send()

    wire.hook = hook


@pytest.mark.parametrize("found_by", ["its message", "the sweep"])
def test_a_dead_workers_claim_delays_a_file_by_one_hold(rig, wire, delayed, found_by):
    rig.put("a.csv", GOOD)
    die_at(wire, "GET", "/result.json")
    with pytest.raises(Cut):
        rig.trigger("a.csv", rig.worker())
    wire.hook = lambda request, send: send()
    rig.trigger("a.csv")
    [message] = rig.queued()
    assert (rig.sweep(), rig.events, delayed) == ([], [], [30])
    rig.route(on_pass={"move_to": "clean"})
    rig.wait(seconds=30)
    if found_by == "its message":
        rig.tell(message)
    else:
        rig.sweep()
    assert (rig.statuses(), rig.names("clean"), rig.open_runs()) == (["passed"], ["a.csv"], [])


def test_a_living_worker_keeps_its_claim(rig, wire, monkeypatch):
    monkeypatch.setattr("blobgate.service.stores.runs.HOLD", timedelta(milliseconds=30))
    renewals, swept = threading.Semaphore(0), []

    def count_renewals(request, send):
        response = send()
        if request.method == "PUT" and "_state/open" in request.url:
            renewals.release()
        return response

    def take_a_minute():
        rig.wait(minutes=1)
        wire.hook = count_renewals
        assert renewals.acquire(timeout=60) and renewals.acquire(timeout=60)
        swept.append(rig.sweep())

    at(wire, "GET", "/data/a.csv", take_a_minute)
    rig.arrive("a.csv", GOOD)
    assert (swept, rig.statuses()) == ([[]], ["passed"])


def test_a_slow_worker_whose_run_was_taken_over_sends_the_same_event(rig, wire):
    def take_over():
        rig.skew += HOLD + timedelta(seconds=1)
        rig.trigger("a.csv", rig.worker())

    at(wire, "PUT", "result.json", take_over)
    rig.arrive("a.csv", GOOD)
    assert rig.events[0] == rig.events[1]
    assert (len(rig.runs()), rig.open_runs()) == (1, [])


def test_a_blob_replaced_before_its_download_is_judged_as_the_new_version(rig, wire):
    rig.put("a.csv", GOOD)
    at(wire, "GET", "/data/a.csv", lambda: rig.put("a.csv", BAD))
    rig.trigger("a.csv")
    rig.tell(*rig.queued())
    assert (rig.statuses(), rig.open_runs()) == (["failed"], [])


def test_a_large_blob_deleted_in_mid_read_is_no_error(rig, wire):
    rig.put("a.csv", GOOD + b"3,4\n" * 2_500_000)
    reads = count()

    def hook(request, send):
        if request.method == "GET" and "/data/" in request.url and next(reads) == 1:
            rig.cloud.data.delete_blob("a.csv")
        return send()

    wire.hook = hook
    rig.trigger("a.csv")
    rig.tell(*rig.queued())
    assert (rig.events, rig.runs(), rig.open_runs()) == ([], [], [])


@pytest.mark.parametrize("moved", [False, True])
def test_an_older_version_never_replaces_a_newer_result(rig, wire, moved):
    rig.route(on_fail={"move_to": "quarantine"} if moved else None)
    at(wire, "PUT", "/output/", lambda: rig.arrive("a.csv", BAD))
    assert rig.arrive("a.csv", GOOD)["status"] == "failed"
    assert sorted(rig.statuses()) == ["failed", "passed"]


def test_the_sweep_sends_the_event_of_a_version_that_has_been_replaced(rig, wire):
    at(wire, "POST", "/api/events", cut)
    with pytest.raises(Cut):
        rig.arrive("a.csv", GOOD)
    rig.arrive("a.csv", BAD)
    rig.sweep()
    assert (rig.statuses(), rig.output("a.csv")["status"], rig.open_runs()) == (["failed", "passed"], "failed", [])


def test_the_sweep_closes_a_run_whose_file_is_gone(rig, wire):
    at(wire, "PUT", "result.json", cut)
    with pytest.raises(Cut):
        rig.arrive("a.csv", GOOD)
    rig.cloud.data.delete_blob("a.csv")
    assert len(rig.sweep()) == 1
    assert (rig.events, rig.open_runs()) == ([], [])


@pytest.mark.parametrize(("answers", "sent"), [([429, 503, 200], True), ([500] * 4, False), ([401], False)])
def test_the_topic_is_tried_a_bounded_number_of_times(rig, answers, sent):
    left = list(answers)
    with serve(lambda request: Response(left.pop(0), headers={"Retry-After": "3600"})) as address:
        rig.values["EVENT_GRID_ENDPOINT"] = address
        rig.put("a.csv", GOOD)
        try:
            rig.trigger("a.csv", rig.worker())
        except Outage as error:
            assert str(answers[-1]) in str(error)
    assert (left, rig.output("a.csv")["status"], not rig.open_runs()) == ([], "passed", sent)


def test_storage_is_tried_a_bounded_number_of_times_and_its_error_holds_no_signature(rig, wire, monkeypatch):
    def read_to_the_end(request, send):
        """The SDK drops a download that it retries unread, and the collector would warn of its socket."""
        response = send()
        response.body()
        return response

    wire.hook = read_to_the_end
    waits, asked = [], []
    monkeypatch.setattr("azure.core.pipeline.transport.HttpTransport.sleep", lambda _, wait: waits.append(wait))
    with serve(lambda request: asked.append(request) or Response(503)) as address:
        rig.values["DATA_STORAGE"] = f"BlobEndpoint={address}/acct;SharedAccessSignature=sv=2025-01-05&sig=SECRET"
        with pytest.raises(Outage, match="503") as caught:
            rig.trigger("a.csv", rig.worker())
    assert "SECRET" in asked[0].url and "SECRET" not in str(caught.value)
    assert len(asked) == 4 and 0 < sum(waits) <= 6


POISON = {"file": "data/a.csv"}


def test_a_poison_message_gets_a_real_verdict_once_the_outage_is_over(rig):
    rig.put("a.csv", GOOD)
    rig.tell(POISON, triggers.on_poison)
    assert rig.statuses() == ["passed"]


def test_a_blob_trigger_that_meets_an_outage_leaves_its_file_on_our_own_queue(rig, delayed):
    away = rig.folder.rename(rig.folder.with_name("away"))
    with pytest.raises(Outage):
        rig.arrive("a.csv", GOOD)
    away.rename(rig.folder)
    rig.tell(*rig.queued())
    assert (rig.statuses(), delayed) == (["passed"], [30])


def test_a_file_out_of_tries_gets_an_error_and_later_its_verdict(rig):
    rig.put("a.csv", GOOD)
    away = rig.folder.rename(rig.folder.with_name("away"))
    rig.tell(POISON, triggers.on_poison)
    rig.tell(POISON, triggers.on_poison)
    assert [problem["code"] for problem in rig.output("a.csv")["problems"]] == ["crash"]
    away.rename(rig.folder)
    rig.wait(minutes=5)
    rig.sweep()
    assert rig.statuses() == ["error", "passed"]


@pytest.mark.parametrize("tries", [1, 2])
def test_a_poison_handler_keeps_a_verdict_whose_event_never_left(rig, wire, tries):
    def no_topic(request, send):
        if "/api/events" in request.url:
            raise AzureError("away")
        return send()

    wire.hook = no_topic
    with pytest.raises(Outage):
        rig.arrive("a.csv", BAD)
    with pytest.raises(Outage):
        rig.tell(POISON, triggers.on_poison, tries=tries)
    wire.hook = lambda request, send: send()
    rig.tell(POISON, triggers.on_poison, tries=tries + 1)
    assert (rig.statuses(), len(rig.runs())) == (["failed"], 1)
