from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest
from service_rig import GOOD, Cut, at, cut

from blobgate.rules.routes import Expect
from blobgate.service import triggers, web
from blobgate.service.names import route_key
from blobgate.service.notify import late


class Days:
    """A feed that is due at 06:00 UTC with an hour's grace, watched from noon on 1 March."""

    def __init__(self, rig, **options):
        self.rig = rig
        rig.route(expect={"cron": "0 6 * * *"}, **options)
        self.sweep(1, 12)

    def sweep(self, day, hour):
        self.rig.skew = datetime(2027, 3, day, hour, 1, tzinfo=UTC) - datetime.now(UTC)
        self.rig.sweep()
        return [int(event["data"]["due"][8:10]) for event in self.rig.events]

    def deliver(self, day, hour):
        route = self.rig.cloud.config.rules_for("a.csv").route
        late.note_arrival(self.rig.cloud.runs, route_key(route), datetime(2027, 3, day, hour, tzinfo=UTC))


def test_each_missed_delivery_gives_one_event_one_alert_and_a_mark(rig, hook):
    days = Days(rig, notify=hook.url)
    days.deliver(2, 5)
    days.deliver(3, 7)
    assert (days.sweep(4, 6), days.sweep(4, 7), days.sweep(4, 8)) == ([], [4], [4])
    assert "late" in rig.page(rig.cloud.site.index_url).lower()
    assert days.sweep(6, 12) == [4, 5, 6]
    assert {(event["type"], event["subject"]) for event in rig.events} == {("Blobgate.File.Missing", "orders")}
    assert len({event["id"] for event in rig.events}) == len(hook.posts) == 3
    assert "due at 2027-03-04 06:00 UTC" in hook.posts[0]["message"]
    assert rig.names("runs", "_state/arrivals/") == []


def test_a_late_file_does_not_hide_the_next_miss(rig):
    days = Days(rig)
    days.deliver(2, 9)
    days.deliver(3, 22)
    assert days.sweep(4, 12) == [2, 3]


def test_a_miss_survives_an_outage_of_the_topic_and_of_the_alert(rig, hook, wire):
    days = Days(rig, notify=hook.url)
    at(wire, "POST", "/api/events", cut)
    with pytest.raises(Cut):
        days.sweep(2, 7)
    hook.status = 500
    assert (days.sweep(2, 8), hook.posts) == ([2], [])
    hook.status = 200
    assert (days.sweep(2, 9), days.sweep(2, 10), len(hook.posts)) == ([2], [2], 1)


@pytest.mark.parametrize("removal", [{}, {"match": "other.txt", "name": "other"}])
def test_nothing_is_missed_while_expect_is_removed(rig, removal):
    days = Days(rig)
    rig.route(**removal)
    days.sweep(1, 13)
    rig.route(expect={"cron": "0 6 * * *"})
    assert (days.sweep(11, 12), days.sweep(12, 7)) == ([], [12])


@pytest.mark.parametrize("delivered", [False, True])
@pytest.mark.parametrize(
    "edit", [{"match": "a*.csv"}, {"name": "renamed"}, {"expect": {"cron": "0 6,18 * * *", "grace_minutes": 90}}]
)
def test_an_edit_inside_the_grace_period_neither_loses_a_miss_nor_makes_one(rig, edit, delivered):
    days = Days(rig)
    if delivered:
        days.deliver(2, 5)
    days.sweep(2, 6)
    rig.route(**{"expect": {"cron": "0 6 * * *"}} | edit)
    days.sweep(2, 6)
    assert days.sweep(2, 8) == ([] if delivered else [2])


def test_a_misss_alert_outlives_its_route(rig, hook, monkeypatch):
    monkeypatch.setenv("HOOK", hook.url)
    days = Days(rig, notify="${HOOK}")
    hook.status = 500
    days.sweep(2, 7)
    rig.route()
    hook.status = 200
    assert (days.sweep(2, 8), days.sweep(2, 9), len(hook.posts)) == ([2], [2], 1)
    assert rig.names("runs", "_state/late/") == []


@pytest.mark.parametrize(("how", "missed"), [("moved", 0), ("unchecked", 0), ("other feed", 1)])
def test_what_counts_as_a_delivery(rig, how, missed):
    due = rig.now() + timedelta(hours=1)
    rig.route(expect={"cron": f"{due.minute} {due.hour} * * *"}, on_pass={"move_to": "clean"})
    rig.sweep()
    rig.put("a.dat" if how == "other feed" else "a.csv", GOOD)
    if how == "moved":
        rig.trigger("a.csv")
    rig.wait(hours=3)
    triggers.on_timer(rig.cloud)
    assert rig.statuses().count("missing") == missed


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        (datetime(2027, 3, 27, tzinfo=UTC), ["27 01:30", "28 01:00", "29 00:30"]),
        (datetime(2027, 10, 30, tzinfo=UTC), ["30 00:30", "31 00:30", "01 01:30"]),
    ],
)
def test_a_time_that_the_clocks_skip_or_repeat_is_due_once(start, expected):
    expect = Expect(cron="30 2 * * *", timezone="Europe/Amsterdam")
    times = list(islice(late.due_times(expect, start), 3))
    assert [f"{time:%d %H:%M}" for time in times] == expected
    assert [next(late.due_times(expect, time)) for time in times[:2]] == times[1:]
    assert [next(late.due_times(expect, time, reverse=True)) for time in times[1:]] == times[:2]


def is_marked_late(rig):
    return ">Late<" in rig.page(rig.cloud.site.index_url)


def rebuild_lost_site(rig):
    for name in rig.names("$web"):
        rig.cloud.account.get_blob_client("$web", name).delete_blob()
    rig.cloud = rig.worker()
    assert web.rebuild(rig.cloud, None)


def test_a_shared_feed_is_late_until_the_route_that_missed_has_a_file(rig):
    days = Days(rig)
    north = {"match": "north*", "suite": "orders", "expect": {"cron": "0 6 * * *"}}
    rig.write("routes.yml", {"routes": [north, {"match": "south*", "suite": "orders"}]})
    assert (days.sweep(1, 13), days.sweep(2, 7)) == ([], [2])
    for name, still_late in (("south.csv", True), ("north.csv", False)):
        rig.arrive(name, GOOD)
        assert is_marked_late(rig) is still_late
        rebuild_lost_site(rig)
        assert is_marked_late(rig) is still_late


@pytest.mark.parametrize("expect", [{"cron": "0 6 * * *"}, None])
def test_a_route_that_is_edited_while_late_is_still_cleared_by_its_next_file(rig, expect):
    days = Days(rig)
    days.sweep(2, 7)
    rig.route(match="a*.csv", expect=expect)
    days.sweep(2, 8)
    assert is_marked_late(rig)
    rig.arrive("a.csv", GOOD)
    assert not is_marked_late(rig)
    rebuild_lost_site(rig)
    assert not is_marked_late(rig)


def test_the_doctors_probe_is_no_delivery(rig):
    due = rig.now() + timedelta(hours=1)
    rig.route(expect={"cron": f"{due.minute} {due.hour} * * *"}, drift=True)
    rig.sweep()
    rig.arrive("_doctor/1/a.csv", GOOD)
    rig.wait(hours=3)
    rig.sweep()
    rig.arrive("_doctor/2/a.csv", GOOD)
    assert (rig.statuses(), rig.names("runs", "_state/drift/")) == (["passed", "missing", "passed"], [])
    assert is_marked_late(rig)
