"""Calls that do not depend on each other are made side by side, and those that do keep their order."""

import re
import threading

import pytest
from service_rig import BAD, GOOD, qty

from blobgate.service.names import BlobName
from blobgate.service.stores.outputs import Outputs

CLAIM = "PUT .*/_state/open/"
LOOK_FOR_RESULT = "GET .*/result.json"
RESULT = "PUT .*/result.json"
PAGE = "PUT .*web/runs/"
OUTPUT = "PUT .*/output/"
EVENT = "POST .*/api/events"
FEED = "PUT .*/feed-"
INDEX = "PUT .*/index.html"


def line(request):
    return f"{request.method} {request.url}"


@pytest.mark.parametrize(
    "calls",
    [
        ("HEAD .*/output/", "HEAD .*/data/"),
        (CLAIM, "GET .*/data/"),
        (LOOK_FOR_RESULT, LOOK_FOR_RESULT),
        ("PUT .*/report.html", "PUT .*/problems.csv"),
        (PAGE, OUTPUT),
        (FEED, INDEX),
    ],
)
def test_these_calls_are_under_way_at_once(rig, wire, calls):
    meeting = threading.Barrier(len(calls), timeout=30)
    met = []

    def wait_for_the_other(request, send):
        if any(re.match(call, line(request)) for call in calls):
            met.append(meeting.wait())
        return send()

    wire.hook = wait_for_the_other
    assert rig.arrive("a.csv", BAD)["status"] == "failed"
    assert sorted(met) == [0, 1]


def test_each_step_begins_after_those_that_it_depends_on_have_ended(rig, wire):
    steps = [[CLAIM], [LOOK_FOR_RESULT], ["PUT .*/problems.csv"], [RESULT], [PAGE, OUTPUT], [EVENT], [FEED, INDEX]]
    steps.append(["DELETE .*/_state/open/"])
    log = []

    def note(request, send):
        places = [place for place, step in enumerate(steps) if re.match("|".join(step), line(request))]
        log.extend(places)
        response = send()
        log.extend(places)
        return response

    wire.hook = note
    rig.arrive("a.csv", BAD)
    assert log == sorted(log)
    assert set(log) == set(range(len(steps)))


def test_a_verdict_that_was_reached_in_vain_leaves_no_trace(rig):
    first = rig.arrive("a.csv", GOOD)
    stored = rig.names("runs")
    rig.cloud.account.get_blob_client("output", "a.csv.json").delete_blob()
    rig.suite(qty(2))
    rig.trigger("a.csv")
    assert (rig.output("a.csv"), rig.names("runs"), rig.statuses()) == (first, stored, ["passed"])


def test_an_output_of_a_newer_version_is_never_held_against_an_older_blob(rig, wire):
    blob_was_seen = threading.Event()
    rig.put("a.csv", GOOD)

    def overtake(request, send):
        if "/output/" in request.url:
            assert blob_was_seen.wait(30)
            wire.hook = lambda request, send: send()
            rig.arrive("a.csv", BAD)
        response = send()
        blob_was_seen.set()
        return response

    wire.hook = overtake
    latest, version = Outputs(rig.cloud.account).look(BlobName("data", "a.csv"))
    assert (latest.status, version.etag) == ("failed", latest.etag)


def test_the_child_is_started_before_the_first_storage_call_and_only_for_a_file_that_it_will_check(
    rig, wire, monkeypatch
):
    calls_before_start = []
    monkeypatch.setattr(rig.checker, "warm_up", lambda: calls_before_start.append(len(wire.seen)))
    for name in ("ignored.tmp", "unrouted.dat", "a.csv"):
        rig.put(name, GOOD)
        wire.seen.clear()
        rig.trigger(name)
    assert calls_before_start == [0]
