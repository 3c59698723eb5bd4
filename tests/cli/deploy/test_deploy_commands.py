import shutil
import subprocess
from itertools import groupby
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from blobgate.cli import app
from blobgate.cli.commands import connect, push
from blobgate.cli.deploy.deployment import Deployment, ToolError
from blobgate.cli.local.ports import Response, serve
from blobgate.rules import Config

HOOKS = YAML(typ="safe").load(Path(__file__).parents[3] / "azure.yaml")["hooks"]


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def linted(monkeypatch):
    """Lint loads GX each time, which the tests of what comes after it can spare themselves."""
    monkeypatch.setattr(push, "run_lint", lambda config, settings: (True, ""))


def test_push_sends_the_rules_and_nothing_else(project, az, blobgate):
    rules = files(project / "config")
    for name in ("uncommitted/config_variables.yml", "great_expectations.yml", "expectations/.ge_store_backend_id"):
        (project / "config" / name).parent.mkdir(exist_ok=True)
        (project / "config" / name).write_text("password: secret")
    assert blobgate("push")[0] == 0
    assert files(az.share) == rules
    uploads = az.calls("upload")
    assert all({"blobgate_rules_account", "azure_subscription_id"} <= set(call["words"]) for call in uploads)

    assert blobgate("push", "--deployment", "prod")[0] == 0
    assert az.calls("upload") == []


def test_push_keeps_what_it_replaces_and_removes_only_when_asked(project, az, linted, blobgate):
    shutil.copytree(project / "config", az.share, dirs_exist_ok=True)
    (az.share / "routes.yml").write_text("edited on the share")
    (az.share / "expectations" / "R&D 100%.json").write_text("only here")
    # To Azure Files this is the same file as ours, so removing it would remove ours.
    (az.share / "expectations" / "trips.json").rename(az.share / "expectations" / "Trips.json")

    code, said = blobgate("push")
    assert code == 0 and "expectations/R&D 100%.json is only on the share" in said
    assert (az.share / "routes.yml").read_bytes() == (project / "config" / "routes.yml").read_bytes()
    assert list(files(az.home / "replaced").values()) == [b"edited on the share"]

    assert blobgate("push", "--prune")[0] == 0
    assert [path.name for path in (az.share / "expectations").iterdir()] == ["Trips.json"]
    assert sorted(files(az.home / "replaced").values()) == [b"edited on the share", b"only here"]


def edit(project):
    """Changes the route and the suite together, and returns the new routes.yml."""
    suite = project / "config" / "expectations" / "trips.json"
    suite.write_text(suite.read_text().replace("passenger_count", "riders"))
    routes = "routes:\n  - match: '*.csv'\n    checkpoint: trips\n    split: true\n    on_pass: {move_to: clean}\n"
    (project / "config" / "routes.yml").write_text(routes)
    return routes


def in_force(config):
    rules = config.rules_for("trips_1.csv")
    return rules.version, rules.route and rules.route.on_pass


def test_the_app_sees_the_old_rules_or_the_new_at_every_byte_of_a_push(project, az, linted, blobgate, monkeypatch):
    shutil.copytree(project / "config", az.share, dirs_exist_ok=True)
    monkeypatch.setattr("blobgate.rules.share._FRESH_SECONDS", -1)
    warm = Config(az.share)
    seen = [in_force(warm)]
    edit(project)

    def upload_slowly(deployment, folder, share):
        for name, content in files(folder).items():
            target = az.home / share / name
            target.parent.mkdir(parents=True, exist_ok=True)
            for length in [*range(0, len(content), 7), len(content)]:
                target.write_bytes(content[:length])
                seen.extend([in_force(warm), in_force(Config(az.share))])

    monkeypatch.setattr(Deployment, "upload", upload_slowly)
    assert blobgate("push")[0] == 0
    seen.append(in_force(warm))
    assert [rules for rules, _ in groupby(seen)] == [seen[0], in_force(Config(project / "config"))]


def test_a_push_that_is_cut_short_leaves_whole_rules_and_the_next_clears_up(project, az, linted, blobgate, monkeypatch):
    shutil.copytree(project / "config", az.share, dirs_exist_ok=True)
    routes, upload = edit(project), Deployment.upload

    def lose_the_connection(deployment, folder, share):
        if (folder / "routes.yml").exists():
            (az.share / "routes.yml").write_text(routes.partition("    on_pass")[0])
            raise ToolError("The connection was lost.")
        upload(deployment, folder, share)

    with monkeypatch.context() as patch:
        patch.setattr(Deployment, "upload", lose_the_connection)
        assert blobgate("push")[0] == 2
    assert in_force(Config(az.share)) == in_force(Config(project / "config"))
    assert blobgate("push")[0] == 0
    assert files(az.share) == files(project / "config")


def test_rules_that_fail_lint_never_reach_azure(project, az, blobgate):
    (project / "config" / "checkpoints" / "trips.yml").unlink()
    code, said = blobgate("push")
    assert code == 2 and "Nothing was pushed" in said and "checkpoints/trips" in said
    assert az.calls() == []


@pytest.fixture
def function_app(az):
    requests = []

    def answer(request):
        requests.append(request)
        return Response(503) if len(requests) == 1 else Response(200, b"Docs (re)built: https://site.example/x/")

    with serve(answer) as url:
        az.outputs["BLOBGATE_APP_URL"] = url
        yield requests


def test_connect_waits_for_the_app_then_subscribes_and_builds(project, az, function_app, blobgate, monkeypatch):
    monkeypatch.setattr(connect, "WAITS", (0, 0))
    az.set(refusals=2)
    code, said = blobgate("connect")
    assert code == 0 and "Docs (re)built: https://site.example/x/" in said and "admin-key" not in said
    [call] = az.calls("deployment group create")
    assert {"blobgate_data_group", "blobgate_data_subscription", "appName=blobgate_app"} <= set(call["words"])
    last = function_app[-1]
    assert last.url.endswith("/api/build_docs") and last.headers["x-functions-key"] == "admin-key"


def test_connect_gives_up_with_azures_own_words(project, az, blobgate, monkeypatch):
    monkeypatch.setattr(connect, "WAITS", (0,))
    az.set(refusals=2)
    code, said = blobgate("connect")
    assert code == 2 and "Error: `az deployment group create` failed: ERROR: The property" in said


def test_inside_a_hook_the_hooks_environment_wins_over_azds_current_one(project, az, linted, blobgate, monkeypatch):
    for name in az.outputs:
        monkeypatch.setenv(name, "staging")
    assert blobgate("push")[0] == 0
    assert all(call["words"].count("staging") == 2 for call in az.calls())


def test_a_missing_tool_or_deployment_is_named(project, az, blobgate, monkeypatch, tmp_path):
    assert "The deployment other has no blobgate in it" in blobgate("connect", "--deployment", "other")[1]
    monkeypatch.setenv("PATH", str(tmp_path))
    assert blobgate("connect") == (2, "Error: `azd` is not on PATH. Install it from https://aka.ms/azd.\n")


@pytest.mark.parametrize("system", ["posix", "windows"])
def test_azd_lints_first_and_connects_last(system):
    commands = [command.callback.__name__ for command in app.registered_commands]
    steps = {
        moment: [word for word in hook[system]["run"].replace(";", " ").split() if word in commands]
        for moment, hook in HOOKS.items()
    }
    assert steps == {"preprovision": ["lint"], "postdeploy": ["push", "connect"], "predown": []}


@pytest.mark.skipif(not shutil.which("sh"), reason="sh is not on PATH")
@pytest.mark.parametrize(("account", "code"), [("", 0), ("/subscriptions/theirs", 1)])
def test_azd_down_is_stopped_where_it_would_delete_the_users_own_account(account, code):
    script = [shutil.which("sh"), "-ec", HOOKS["predown"]["posix"]["run"]]
    assert subprocess.run(script, env={"DATA_ACCOUNT_ID": account}, capture_output=True).returncode == code
