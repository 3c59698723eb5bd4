from types import SimpleNamespace

import pytest
from service_rig import BAD, GOOD, qty
from typer.testing import CliRunner

from blobgate.cli import app
from blobgate.report.site.pages import listing_in
from blobgate.service import sweep, triggers, web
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
    assert (len(wire.seen), len(rig.queued())) == (8, 3)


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


@pytest.mark.parametrize("broken", ["routes.yml", "expectations/orders.json"])
def test_an_error_about_a_name_that_is_now_ignored_leaves_the_site_for_good(rig, broken):
    rig.arrive("a.csv", GOOD)
    rig.write(broken, "[")
    url = rig.arrive("b.csv", GOOD)["url"]
    rig.suite(qty())
    rig.write("routes.yml", {"routes": [{"match": "*.csv", "suite": "orders"}], "ignore": ["b.*"]})
    for step in (rig.sweep, lambda: web.rebuild(rig.cloud, None)):
        step()
        assert "withdrawn" in rig.page(url)
        assert not [name for name in rig.names("$web") if b"b.csv" in rig.read("$web", name)]
        feed = listing_in(rig.page(rig.cloud.site.index_url).encode()).feeds["orders"]
        assert (feed.last.file, len(feed.strip)) == ("data/a.csv", 1)
