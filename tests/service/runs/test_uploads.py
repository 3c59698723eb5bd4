"""What counts as a delivery: not a file that is still being written, and not an old one whose metadata was set."""

import hashlib
from datetime import timedelta

import pytest
from azure.core.exceptions import HttpResponseError
from service_rig import BAD, GOOD, at, qty, storage_event

from blobgate import Outage

MOVES = {"on_pass": {"move_to": "clean"}, "on_fail": {"move_to": "quarantine"}}


@pytest.fixture(params=["says so", "may not be asked"])
def lake(request, rig, wire):
    """The rig on an account with a hierarchical namespace, which Azurite cannot be."""

    def answer(sent, send):
        if "restype=account" in sent.url and request.param == "may not be asked":
            raise HttpResponseError("AuthorizationPermissionMismatch")
        response = send()
        response.headers["x-ms-is-hns-enabled"] = "true"
        response.headers["x-ms-resource-type"] = "file"
        return response

    wire.hook = answer
    rig.route(**MOVES)
    return rig


def put_in_blocks(rig, name, content):
    """As a large upload comes, with no MD5."""
    blob = rig.cloud.data.get_blob_client(name)
    blob.stage_block("1", content)
    blob.commit_block_list(["1"])


@pytest.mark.parametrize("so_far", [b"", GOOD[:11]])
def test_an_open_file_waits_for_its_closing_event(lake, so_far):
    etag = lake.put("a.csv", so_far)
    lake.tell(storage_event("a.csv", "SftpWrite", eTag=etag, contentLength=len(so_far)))
    lake.wait(hours=5)
    lake.sweep()
    lake.revalidate("a.csv")
    assert (lake.events, lake.names("data")) == ([], ["a.csv"])

    etag = lake.put("a.csv", GOOD)
    lake.tell(storage_event("a.csv", "SftpCommit", eTag=etag, contentLength=len(GOOD)))
    assert (lake.statuses(), lake.names("data"), lake.read("clean", "a.csv")) == (["passed"], [], GOOD)


def test_the_closing_event_of_an_earlier_upload_does_not_end_the_wait(lake):
    earlier = lake.put("a.csv", BAD)
    lake.put("a.csv", GOOD[:11])
    lake.tell(storage_event("a.csv", "SftpCommit", eTag=earlier, contentLength=len(BAD)))
    assert lake.events == []


def test_a_closing_event_counts_though_metadata_was_set_after_it(lake):
    etag = lake.put("a.csv", GOOD)
    lake.touch("a.csv")
    lake.tell(storage_event("a.csv", "FlushWithClose", eTag=etag, contentLength=len(GOOD)))
    assert (lake.statuses(), lake.names("data")) == (["passed"], [])


@pytest.mark.parametrize(("content", "status", "location"), [(b"", "failed", None), (GOOD, "passed", "clean/a.csv")])
def test_a_file_with_no_closing_event_is_judged_in_the_end_and_never_deleted(lake, content, status, location):
    lake.put("a.csv", content)
    lake.wait(hours=6)
    lake.sweep()
    lake.revalidate("a.csv", force=True)
    assert (lake.statuses(), lake.output("a.csv")["location"]) == ([status] * 2, location)
    assert (lake.names("data"), lake.sweep()) == (["a.csv"], [])


def test_a_closed_file_is_still_moved_when_its_rules_are_mended(lake):
    lake.write("expectations/orders.json", "{")
    lake.arrive("a.csv", GOOD)
    lake.suite(qty())
    lake.sweep()
    assert (lake.statuses(), lake.names("data")) == (["error", "passed"], [])


def test_an_empty_blob_with_blocks_on_their_way_gathers_no_messages_and_is_not_moved(rig, delayed):
    rig.route(**MOVES)
    rig.put("a.csv", b"")
    rig.cloud.data.get_blob_client("a.csv").stage_block("1", GOOD)
    rig.trigger("a.csv")
    for _ in range(4):
        rig.wait(minutes=5)
        rig.sweep()
    assert (delayed, rig.queued(), rig.events) == ([300], [], [])
    rig.wait(hours=6)
    rig.sweep()
    rig.cloud.data.get_blob_client("a.csv").commit_block_list(["1"])
    rig.trigger("a.csv")
    assert (rig.statuses(), rig.read("clean", "a.csv")) == (["failed", "passed"], GOOD)


def test_a_move_spares_the_blocks_of_the_next_upload(rig):
    rig.route(**MOVES)
    rig.put("a.csv", BAD)
    rig.cloud.data.get_blob_client("a.csv").stage_block("1", GOOD)
    rig.trigger("a.csv")
    # On Azure, deleting the blob would discard the blocks.
    assert rig.names("data") == ["a.csv"]
    rig.cloud.data.get_blob_client("a.csv").commit_block_list(["1"])
    rig.trigger("a.csv")
    assert (rig.read("quarantine", "a.csv"), rig.read("clean", "a.csv"), rig.names("data")) == (BAD, GOOD, [])


@pytest.mark.parametrize("in_blocks", [False, True])
@pytest.mark.parametrize("name", ["a.csv", "unrouted.dat"])
def test_setting_metadata_is_no_delivery(rig, name, in_blocks):
    rig.route(on_pass={"copy_to": "clean"})
    rig.cloud.account.create_container("clean")
    if in_blocks:
        put_in_blocks(rig, name, GOOD)
    else:
        rig.put(name, GOOD)
    rig.trigger(name)
    rig.wait(minutes=3)
    for look in (rig.sweep, lambda: rig.revalidate(name)):
        rig.touch(name)
        look()
        assert rig.sweep() == []
    rig.touch(name)
    rig.tell(storage_event(name, eTag=rig.events[0]["data"]["etag"], contentLength=len(GOOD)))
    assert len(rig.events) == 1 and len(rig.names("clean")) == (name == "a.csv")


def test_a_marked_file_that_is_checked_again_keeps_its_one_copy(rig):
    rig.route(on_pass={"copy_to": "clean"})
    rig.arrive("a.csv", GOOD)
    rig.touch("a.csv")
    rig.suite(qty(50))
    rig.revalidate("a.csv")
    assert ([event["data"]["location"] for event in rig.events], rig.names("clean")) == (["clean/a.csv"] * 2, ["a.csv"])


@pytest.mark.parametrize("way", ["copy_to", "move_to"])
def test_metadata_that_is_set_between_the_verdict_and_the_copy_loses_nothing(rig, wire, way):
    rig.route(on_pass={way: "clean"})
    at(wire, "PUT", "result.json", lambda: rig.touch("a.csv"))
    rig.arrive("a.csv", GOOD)
    rig.wait(minutes=3)
    rig.sweep()
    assert (rig.statuses(), rig.read("clean", "a.csv")) == (["passed"], GOOD)
    assert rig.names("data") == (["a.csv"] if way == "copy_to" else [])


def test_a_file_that_is_marked_between_a_triggers_tries_is_one_delivery(rig, wire, delayed):
    def lose_the_site():
        raise Outage("The site's account is away.")

    at(wire, "PUT", "index.html", lose_the_site)
    with pytest.raises(Outage):
        rig.arrive("a.csv", GOOD)
    rig.touch("a.csv")
    rig.trigger("a.csv")
    rig.tell(*rig.queued())
    assert (rig.statuses(), rig.open_runs()) == (["passed"], [])


def test_the_same_bytes_sent_again_are_a_delivery(rig):
    rig.arrive("a.csv", GOOD)
    rig.put("a.csv", GOOD)
    rig.wait(minutes=3)
    rig.sweep()
    rig.trigger("a.csv")
    assert len({event["id"] for event in rig.events}) == len(rig.events) == 2


@pytest.mark.parametrize(("moved", "second"), [(True, GOOD), (False, GOOD.replace(b"6", b"7"))])
def test_the_sweep_finds_an_upload_of_the_same_size_whose_event_was_lost(rig, moved, second):
    rig.route(**MOVES if moved else {})
    rig.arrive("a.csv", GOOD)
    rig.put("a.csv", second)
    rig.wait(minutes=3)
    rig.sweep()
    assert [event["data"]["sha256"] for event in rig.events] == [hashlib.sha256(c).hexdigest() for c in (GOOD, second)]


def test_setting_metadata_hides_no_missed_delivery(rig):
    rig.arrive("a.csv", GOOD)
    output = rig.cloud.account.get_blob_client("output", "a.csv.json")
    last_week = f"{rig.now() - timedelta(days=7):%Y%m%d%H%M%S%f}"
    output.set_blob_metadata(output.get_blob_properties().metadata | {"modified": last_week})
    due = rig.now() + timedelta(hours=1)
    rig.route(expect={"cron": f"{due.minute} {due.hour} * * *"})
    rig.sweep()
    rig.touch("a.csv")
    rig.wait(hours=3)
    rig.sweep()
    rig.sweep()
    assert rig.statuses() == ["passed", "missing"]
