import json
from datetime import UTC, datetime, timedelta
from itertools import islice
from types import SimpleNamespace

import pytest
from service_rig import BAD, GOOD, Cut, Summarizing, at, cut, qty
from typer.testing import CliRunner

from blobgate.cli import app
from blobgate.rules.routes import Expect
from blobgate.service import sweep, triggers
from blobgate.service.names import route_key
from blobgate.service.notify import late
from blobgate.service.settings import Settings


def test_the_sweep_queues_only_versions_with_no_outcome(rig):
    rig.arrive("done.csv", BAD)
    rig.arrive("unrouted.dat", GOOD)
    rig.arrive("replaced.csv", GOOD)
    rig.put("replaced.csv", BAD)
    rig.put("missed.csv", GOOD)
    assert rig.sweep() == []
    rig.wait(minutes=3)
    assert [message["file"] for message in rig.sweep()] == ["data/missed.csv", "data/replaced.csv"]
    assert rig.sweep() == []


def test_the_sweep_makes_no_request_for_a_blob_and_does_not_pile_on_a_backlog(rig, wire, monkeypatch):
    monkeypatch.setattr(sweep, "BACKLOG", 3)
    for number in range(30):
        rig.put(f"{number}.csv", GOOD)
    rig.wait(minutes=3)
    triggers.on_timer(rig.cloud)
    wire.seen.clear()
    triggers.on_timer(rig.cloud)
    assert (len(wire.seen), len(rig.queued())) == (6, 3)


def test_an_error_is_tried_again_once_its_rules_have_changed(rig):
    rig.write("expectations/orders.json", '{"expectations": [')
    rig.arrive("a.csv", GOOD)
    rig.wait(minutes=3)
    assert rig.sweep() == []
    rig.suite(qty())
    rig.sweep()
    rig.suite(qty(2))
    assert (rig.sweep(), rig.statuses()) == ([], ["error", "passed"])


def test_a_broken_routes_file_raises_no_errors_for_old_ignored_files(rig, caplog):
    rig.put("old.tmp", GOOD)
    rig.write("routes.yml", "routes: [")
    rig.wait(minutes=3)
    assert rig.sweep() == [] and "until routes.yml is mended" in caplog.text


def test_revalidate_queues_the_files_under_a_prefix(rig):
    for name in ("in/a.csv", "in/b.csv", "other.csv"):
        rig.arrive(name, BAD)
    rig.suite(qty(10**6))

    def revalidate(*words):
        done = CliRunner().invoke(app, ["revalidate", *words], env={"DATA_STORAGE": rig.values["DATA_STORAGE"]})
        rig.events.clear()
        for message in rig.queued():
            rig.tell(message)
        return done.exit_code, done.stdout.split(), rig.statuses()

    assert revalidate("data/in/") == (0, ["data/in/a.csv", "data/in/b.csv"], ["passed", "passed"])
    assert revalidate("in/a") == (0, ["data/in/a.csv"], [])
    assert revalidate("in/a", "--force") == (0, ["data/in/a.csv"], ["passed"])
    assert revalidate("nothing") == (1, [], [])


def test_revalidate_finds_its_settings_where_their_names_are_in_capitals():
    values = {"DATA_STORAGE__BLOBSERVICEURI": "https://a.test", "DATA_STORAGE__QUEUESERVICEURI": "https://q.test"}
    asked = []

    def identity(client_id):
        asked.append(client_id)
        return SimpleNamespace(get_token=None)

    settings = Settings(values | {"DATA_STORAGE__CLIENTID": "the-app"}, identity)
    assert (settings.data().primary_hostname, settings.queues().primary_hostname) == ("a.test", "q.test")
    assert asked == ["the-app"] * 2


def test_open_runs_never_crowd_out_a_file_whose_trigger_was_lost(rig, hook, monkeypatch):
    monkeypatch.setattr(sweep, "BACKLOG", 4)
    rig.route(notify=hook.url)
    hook.status = 500
    for number in range(5):
        rig.arrive(f"{number}.csv", BAD)
    triggers.on_timer(rig.cloud)
    rig.put("lost.csv", GOOD)
    rig.wait(minutes=3)
    rig.sweep()
    assert rig.statuses() == ["failed"] * 5 + ["passed"]


@pytest.mark.parametrize("renamed", [False, True])
def test_an_error_under_a_broken_routes_file_is_undone_once_that_is_mended(rig, renamed):
    rig.write("routes.yml", 'routes: [{match: "*.c')
    assert [rig.arrive(name, GOOD)["status"] for name in ("a.csv", "b.tmp")] == ["error"] * 2
    if renamed:
        rig.cloud.data.delete_blob("b.tmp")
    rig.route(on_pass={"move_to": "clean"})
    rig.sweep()
    assert (rig.names("output"), rig.output("a.csv")["location"]) == (["a.csv.json"], "clean/a.csv")
    assert (rig.sweep(), rig.statuses()) == ([], ["error", "error", "passed"])


def test_routes_that_share_a_suite_each_have_their_own_drift_history_through_edits(rig):
    def route(north):
        routes = [{"match": match, "suite": "orders", "drift": True} for match in (north, "south*")]
        rig.write("routes.yml", {"routes": routes})

    rig.cloud.checker = checker = Summarizing(rig.checker)
    route("north*")
    for name, rows in (("north1", 1), ("south1", 7), ("north2", 2), ("south2", 8)):
        rig.arrive(f"{name}.csv", b"id,qty\n" + b"3,7\n" * rows)
    route("n*.csv")
    rig.arrive("n3.csv", GOOD)
    assert checker.histories == [[], [], [1], [7], [1, 2]]


def test_drift_history_holds_each_accepted_version_once_and_stays_small(rig):
    rig.route(drift={"window": 5, "min_runs": 5})
    rig.cloud.checker = checker = Summarizing(rig.checker)
    for rows in range(1, 9):
        rig.arrive(f"{rows}.csv", b"id,qty\n" + b"3,7\n" * rows)
    rig.tell({"file": "data/8.csv", "force": True})
    rig.arrive("bad.csv", BAD)
    rig.suite(qty(2))
    rig.revalidate("8.csv")
    rig.revalidate("bad.csv")
    assert checker.histories[:3] == [[], [1], [1, 2]]
    first, forced, after_it, _, after_its_rejection = checker.histories[7:]
    assert first == forced == after_its_rejection == [3, 4, 5, 6, 7]
    assert after_it == [4, 5, 6, 7, 8]
    assert len(json.loads(rig.read("runs", *rig.names("runs", "_state/drift/")))) == 5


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
