import json
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from shutil import copytree

import pytest

from blobgate.cli.deploy.deployment import Deployment, ToolError
from blobgate.cli.local.ports import Response, serve
from blobgate.cli.local.web import answer
from blobgate.errors import Outage
from blobgate.rules import Config
from blobgate.runners.isolated.checker import Checker
from blobgate.service import doctor, triggers
from blobgate.service.cloud import Cloud
from blobgate.service.settings import Settings

ROOT = Path(__file__).parents[3]
BAD_MONTH = ROOT / "samples" / "trips_2026-02.csv"


@pytest.fixture
def values(storage, topic):
    """The settings of a healthy deployment."""
    values = {"DATA_STORAGE": storage, "EVENT_GRID_ENDPOINT": topic.endpoint, "EVENT_GRID_KEY": topic.key}
    with serve(partial(answer, functions=[], web=Settings(values).docs().get_container_client("$web"))) as url:
        values |= {"STATIC_WEB_URL": url, "ROOT_FOLDER_PATH": str(ROOT / "config")}
        Cloud(Settings(values)).prepare()
        yield values


def wrong(values):
    return {found.subject: found.text for found in doctor.examine(Cloud(Settings(values))) if not found.ok}


def test_a_healthy_deployment_is_left_as_it_was(values, topic):
    account = Settings(values).data()

    def everything():
        return [list(account.get_container_client(each).list_blob_names()) for each in account.list_containers()]

    before = everything()
    assert wrong(values) == {}
    assert everything() == before
    assert [event["type"] for event in topic.events] == [doctor.TEST_EVENT]


def dead_letter(settings):
    settings.data().create_container("dead-letters").upload_blob("a.json", b"[]")


def open_up(name, settings):
    settings.data().get_container_client(name).set_container_access_policy({}, public_access="container")


@pytest.mark.parametrize(
    ("damage", "subject", "words"),
    [
        (lambda settings: settings.data().delete_container("output"), "storage", "container output is missing"),
        (partial(open_up, "runs"), "storage", "Anyone can read the container runs"),
        (dead_letter, "storage", "blobgate connect"),
        (lambda settings: settings.queues().delete_queue("validate"), "queues", "queue validate is missing"),
        (lambda settings: settings.queues().create_queue("validate-poison").send_message("x"), "queues", "poison: 1"),
        (lambda settings: settings.data().delete_container("$web"), "site", "404 ContainerNotFound"),
        (partial(open_up, "$web"), "site", "find every page"),
    ],
)
def test_damage_to_storage_is_named_with_its_mend(values, damage, subject, words):
    damage(Settings(values))
    found = wrong(values)
    assert list(found) == [subject] and words in found[subject]


@pytest.mark.parametrize(
    ("setting", "status", "subject", "words"),
    [
        ("STATIC_WEB_URL", 404, "site", "Turn on the account's static website"),
        ("STATIC_WEB_URL", 403, "site", "allow-list"),
        ("STATIC_WEB_URL", 200, "site", "serves something else"),
        ("EVENT_GRID_ENDPOINT", 400, "topic", "CloudEventSchemaV1_0"),
        ("EVENT_GRID_ENDPOINT", 403, "topic", "EventGrid Data Sender"),
        ("EVENT_GRID_ENDPOINT", 503, "topic", "outage"),
    ],
)
def test_a_refusal_is_explained(values, setting, status, subject, words):
    with serve(lambda request: Response(status)) as url:
        found = wrong(values | {setting: url})
    assert list(found) == [subject] and words in found[subject]


def test_wrong_keys_and_missing_settings_are_named_and_no_key_is_shown(values, azurite):
    found = wrong(
        values
        | {"DATA_STORAGE": values["DATA_STORAGE"].replace(azurite.key, "d3Jvbmcx")}
        | {"EVENT_GRID_KEY": "d3Jvbmcx"}
    )
    assert list(found) == ["storage", "queues", "site", "topic"]
    assert all("key" in text and "d3Jvbmcx" not in text for text in found.values())
    assert [text.split()[2] for text in wrong({}).values()] == [
        "DATA_STORAGE", "DATA_STORAGE", "STATIC_WEB_URL", "EVENT_GRID_ENDPOINT",
    ]  # fmt: skip


def test_an_alerts_secret_must_be_among_the_apps_settings_and_not_just_ours(project, monkeypatch):
    (project / "config" / "routes.yml").write_text("routes: [{match: '*', suite: trips, notify: '${HOOK}'}]")
    monkeypatch.setenv("HOOK", "https://ours.example/hook")
    config = Config(project / "config")
    finding = doctor.alert_settings(config, {})
    assert not finding.ok and "needs the setting HOOK" in finding.text
    assert doctor.alert_settings(config, {"HOOK": "https://theirs.example/hook"}).ok


@pytest.fixture(scope="module")
def checker():
    with Checker() as checker:
        yield checker


def probed(values, checker, name=BAD_MONTH.name, delay=0, app=None):
    """The app runs whenever the doctor waits, once `delay` seconds of a made-up clock have passed."""
    now = [start := datetime.now(UTC)]
    cloud = Cloud(Settings(values), clock=lambda: now[0])
    remote = Cloud(Settings(values | (app or {})), checker, lambda: now[0], settle=0)

    def wait(_):
        now[0] += timedelta(seconds=30)
        for blob in cloud.data.list_blob_names() if (now[0] - start).seconds >= delay else ():
            with suppress(Outage):
                triggers.on_blob(remote, "data", blob)

    findings = list(doctor.probe(cloud, name, BAD_MONTH.read_bytes(), wait))
    assert list(cloud.data.list_blobs()) == list(cloud.outputs.listing()) == []
    return findings


def test_a_probe_goes_both_ways_and_is_cleared_away(values, checker, topic):
    findings = probed(values, checker)
    assert [(found.subject, found.ok) for found in findings] == [("probe by trigger", True), ("probe by queue", True)]
    assert ["#" in event["subject"] for event in topic.events] == [False, True]
    assert findings[0].text == f"Failed, and its event was sent. {topic.events[0]['data']['url']}"


@pytest.mark.parametrize(
    ("trouble", "words"),
    [
        ({"delay": 3600}, "No result came. Run `blobgate connect`"),
        ({"delay": 180}, "the sweep may have found the file"),
        ({"name": "stray.csv"}, "unrouted: No route"),
        ({"app": {"EVENT_GRID_KEY": "wrong"}}, "could not send its event"),
    ],
)
def test_a_probe_says_where_it_stuck(values, checker, trouble, words):
    [finding] = probed(values, checker, **trouble)
    assert not finding.ok and words in finding.text


def test_the_command_lints_the_rules_that_are_on_the_share(values, az, blobgate):
    az.set(settings=values | {"ROOT_FOLDER_PATH": "/mounts/config"})
    code, said = blobgate("doctor")
    assert code == 1 and said.startswith("WRONG  rules") and "blobgate push" in said
    copytree(ROOT / "config", az.share, dirs_exist_ok=True)
    code, said = blobgate("doctor", "--deployment", "prod")
    assert code == 0
    assert [line.split()[1] for line in said.splitlines() if line.startswith("ok")] == [
        "rules", "alerts", "storage", "queues", "site", "topic",
    ]  # fmt: skip


def test_a_push_that_was_cut_short_is_named(values, project, az, blobgate, monkeypatch):
    def lose_the_connection(*_):
        raise ToolError("The connection was lost.")

    az.set(settings=values)
    monkeypatch.setattr(Deployment, "delete_rule", lose_the_connection)
    assert blobgate("push")[0] == 2
    code, said = blobgate("doctor")
    assert code == 1 and [line.split()[1] for line in said.splitlines() if line.startswith("WRONG")] == ["push"]


def test_a_key_vault_reference_is_no_fault(values, project, tmp_path, blobgate):
    (project / "config" / "routes.yml").write_text("routes: [{match: '*', suite: trips, notify: '${HOOK}'}]")
    reference = "@Microsoft.KeyVault(VaultName=ours;SecretName=secret)"
    values |= {"ROOT_FOLDER_PATH": str(project / "config"), "HOOK": reference, "EVENT_GRID_KEY": reference}
    (tmp_path / "settings.json").write_text(json.dumps({"Values": values}))
    code, said = blobgate("doctor", "--settings", tmp_path / "settings.json")
    assert code == 0, said
    assert "Not checked. The setting EVENT_GRID_KEY is a Key Vault reference" in said


def test_the_command_takes_settings_from_a_file(values, tmp_path, blobgate):
    file = tmp_path / "local.settings.json"
    file.write_text(json.dumps({"Values": values | {"EVENT_GRID_KEY": "wrong"}}))
    code, said = blobgate("doctor", "--settings", file)
    assert code == 1 and [line.split()[1] for line in said.splitlines() if line.startswith("WRONG")] == ["topic"]
    file.write_text("[]")
    code, said = blobgate("doctor", "--settings", file)
    assert code == 2 and "must be JSON of the form" in said
