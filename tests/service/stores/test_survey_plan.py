"""A large account is listed less often, and no delivery is lost or called missing for that."""

from datetime import timedelta

import pytest
from service_rig import GOOD, qty

from blobgate.service import sweep, triggers


@pytest.fixture
def large(rig, monkeypatch):
    """An account that counts as one of the largest."""
    monkeypatch.setattr("blobgate.service.stores.surveys._BLOBS_A_SWEEP", 1)
    for number in range(12):
        rig.put(f"{number}.tmp", GOOD)
    return rig


def listings(rig, wire, sweeps):
    """Which of the next sweeps list the watched container."""
    listed = []
    for number in range(sweeps):
        wire.seen.clear()
        rig.sweep()
        if any("/data?" in request.url and "comp=list" in request.url for request in wire.seen):
            listed.append(number)
        rig.wait(minutes=5)
    return listed


@pytest.mark.parametrize(("page", "every"), [(13, 1), (12, 2), (4, 4), (1, 12)])
def test_each_page_of_blobs_puts_the_listing_off_by_a_sweep_up_to_an_hour(large, wire, monkeypatch, page, every):
    monkeypatch.setattr("blobgate.service.stores.surveys._BLOBS_A_SWEEP", page)
    assert listings(large, wire, 25) == list(range(0, 25, every))


def test_a_file_whose_trigger_was_lost_is_checked_within_the_hour(large, wire):
    listings(large, wire, 1)
    large.put("lost.csv", GOOD)
    assert (listings(large, wire, 12), large.statuses()) == ([11], ["passed"])


def test_an_edit_of_the_rules_has_errors_checked_by_the_next_sweep(large, wire):
    large.write("expectations/orders.json", "{")
    large.arrive("a.csv", GOOD)
    assert listings(large, wire, 2) == [0]
    large.suite(qty())
    assert (listings(large, wire, 2), large.statuses()) == ([0], ["error", "passed"])


def test_a_file_out_of_tries_is_checked_by_the_next_sweep(large, wire):
    listings(large, wire, 1)
    large.put("a.csv", GOOD)
    large.tell({"file": "data/a.csv"}, triggers.on_poison, tries=2)
    assert (listings(large, wire, 2), large.statuses()) == ([0], ["error", "passed"])


def test_files_that_found_no_room_are_queued_by_the_next_sweep(large, wire, monkeypatch):
    monkeypatch.setattr(sweep, "BACKLOG", 2)
    for number in range(3):
        large.put(f"{number}.csv", GOOD)
    large.wait(minutes=3)
    assert (listings(large, wire, 3), large.statuses()) == ([0, 1], ["passed"] * 3)


@pytest.mark.parametrize(
    ("file", "listed", "status"),
    [("arrives", [0], "passed"), ("loses its trigger", [0, 3], "passed"), ("never comes", [0, 3], "missing")],
)
def test_a_deadline_has_the_account_listed_only_if_no_file_is_known_to_have_come(large, wire, file, listed, status):
    due = large.now() + timedelta(minutes=13)
    large.route(expect={"cron": f"{due.minute} {due.hour} * * *", "grace_minutes": 0})
    if file != "never comes":
        large.put("a.csv", GOOD)
    if file == "arrives":
        large.trigger("a.csv")
    assert (listings(large, wire, 6), large.statuses()) == (listed, [status])
