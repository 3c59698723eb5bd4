"""The examples and figures in the pages on the service."""

import json
import re
from pathlib import Path

import pytest
from service_rig import BAD, GOOD

from blobgate.rules import Limits
from blobgate.service import jobs
from blobgate.service.notify import targets
from blobgate.service.notify.events import Event

DOCS = Path(__file__).parents[2] / "docs"


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / f"{page}.md").read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("route", [{}, {"on_pass": {"move_to": "clean"}}])
def test_the_subscriber_loads_each_passed_version_once_and_no_other(rig, route):
    names, loaded, handled = {}, [], set()
    exec(*examples("results-and-events", "python"), names)
    rig.route(**route)
    rig.arrive("a.csv", GOOD)
    rig.arrive("b.csv", GOOD)
    rig.arrive("b.csv", BAD)
    for event in rig.events * 2:
        names["on_event"](event, rig.cloud.account, handled, loaded.append)
    assert loaded == [GOOD] * (2 if route else 1)


def test_the_subscriber_loads_a_file_whose_metadata_was_set_after_its_check(rig):
    names, loaded = {}, []
    exec(*examples("results-and-events", "python"), names)
    rig.arrive("a.csv", GOOD)
    rig.touch("a.csv")
    names["on_event"](*rig.events, rig.cloud.account, set(), loaded.append)
    assert loaded == [GOOD]


def test_the_routes_load_and_their_alerts_can_be_sent(rig, monkeypatch):
    monkeypatch.setenv("ORDERS_SLACK", "https://hooks.slack.com/services/T1/B2/c3")
    monkeypatch.setenv("MAIL_PASSWORD", "secret")
    for routes in examples("results-and-events", "yaml"):
        rig.write("routes.yml", routes)
        rules = rig.cloud.config.rules_for("orders_1.csv")
        assert (rules.fault, targets.faults(rules)) == (None, [])


def test_the_event_the_message_and_the_limits_are_the_real_ones():
    [event] = map(json.loads, examples("results-and-events", "json"))
    assert Event.model_validate(event).model_dump(mode="json") == event
    [job] = jobs.parse(examples("operating", "json")[0].encode(), "m1")
    assert (job.checkpoint, job.force) == ("orders_strict", "m1")
    page = (DOCS / "operating.md").read_text(encoding="utf-8")
    assert all(f"| `{name}` | {value:,.0f} |" in page for name, value in Limits())
