import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from blobgate.rules import Route
from blobgate.rules.routes import parse_routing
from blobgate.service.notify import late
from schemas.generate import FOLDER, documents
from tests.report.made import GOOD, SENT

ROOT = Path(__file__).parents[2]


def schema(name):
    document = json.loads((FOLDER / f"{name}.schema.json").read_bytes())
    Draft202012Validator.check_schema(document)
    return Draft202012Validator(document)


def test_the_schemas_are_current():
    published = {path.name: path.read_text(encoding="utf-8") for path in FOLDER.glob("*.json")}
    assert published == documents(), "Run `make schemas`."


def test_real_results_and_events_of_every_status_fit(share, deliver, topic):
    (share.folder / "routes.yml").write_text("routes: [{match: 'orders*', suite: orders}, {match: x.csv, suite: gone}]")
    for name, (status, content) in (SENT | {"x.csv": ("error", GOOD)}).items():
        event = deliver(name, content)
        result = json.loads(deliver.cloud.account.get_blob_client("output", f"{name}.json").download_blob().readall())
        assert result["status"] == event["data"]["status"] == status
        schema("event").validate(event)
        schema("result").validate(result)
        assert result.keys() == schema("result").schema["properties"].keys()
    assert not schema("result").is_valid(result | {"status": "fine"})
    assert not schema("event").is_valid(event | {"data": {}})


def test_the_event_of_a_missed_delivery_fits(deliver, topic):
    route, now = Route(match="*", suite="orders", expect={"cron": "0 6 * * *"}), datetime(2027, 1, 2, 12, tzinfo=UTC)
    for moment in (now, now + timedelta(days=1)):
        late.watch(deliver.cloud, route, route.expect, lambda: [], moment)
    (event,) = topic.events
    assert event["type"] == "Blobgate.File.Missing"
    schema("event").validate(event)


@pytest.mark.parametrize(
    "text",
    [
        (ROOT / "config/routes.yml").read_text(encoding="utf-8"),
        *re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/data-docs.md").read_text(encoding="utf-8"), re.S),
        "routes: [{regex: a, suite: s, drift: true, notify: 'json://h', on_pass: {move_to: clean}, read: {sep: ;}}]",
    ],
    ids=["sample", "docs", "short forms"],
)
def test_real_routes_fit(text):
    assert parse_routing(text.encode()).routes
    schema("routes").validate(YAML(typ="safe").load(text))


def test_a_misspelt_key_does_not_fit():
    assert not schema("routes").is_valid({"routes": [{"match": "*", "suite": "s", "show_value": True}]})
