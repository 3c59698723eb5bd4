"""function_app.py as the Functions worker sees it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from service_rig import BAD, GOOD

from blobgate.cli.local.functions import load_functions

PROJECT = Path(__file__).parents[2]


@pytest.fixture
def python():
    """Python 3.13 with blobgate's dependencies and Microsoft's azure-functions-runtime."""
    if given := os.environ.get("BLOBGATE_WORKER_PYTHON"):
        return given
    for found in filter(None, (sys.executable, shutil.which("python3.13"))):
        probe = subprocess.run([found, "-c", "import azure_functions_runtime, blobgate"], capture_output=True)
        if probe.returncode == 0:
            return found
    return pytest.skip("needs Python 3.13 with azure-functions-runtime: name it in BLOBGATE_WORKER_PYTHON")


def test_microsofts_worker_indexes_and_invokes_every_function(rig, python):
    for name, content in {"a é.csv": GOOD, "b.csv": BAD, "d.csv": BAD}.items():
        rig.put(name, content)
    calls = [
        ("gx_validate_blob", "a é.csv"),
        ("gx_validate_queue", {"file": "data/b.csv"}),
        ("gx_poison_queue", {"file": "data/d.csv"}),
        ("gx_sweep", {"IsPastDue": False}),
        ("gx_validate_http", {"query": {"name": "x.csv"}, "body": BAD.decode()}),
        ("gx_build_docs", {"query": {}, "body": ""}),
    ]
    command = [python, Path(__file__).with_name("worker_driver.py"), PROJECT]
    done = subprocess.run(command, input=json.dumps(calls), env=os.environ | rig.values, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    told = json.loads(done.stdout)

    assert told["bindings"].keys() == dict(calls).keys()
    assert all(binding["name"].isalnum() for binding in told["bindings"].values())
    blob = told["bindings"]["gx_validate_blob"]
    assert (blob["source"], blob["properties"]) == ("EventGrid", {"SupportsDeferredBinding": True})
    assert told["bindings"]["gx_validate_http"]["authLevel"] == "FUNCTION"
    assert told["bindings"]["gx_build_docs"]["authLevel"] == "ADMIN"
    assert rig.statuses() == ["passed", "failed", "failed"]
    checked, built = told["answers"][-2:]
    assert (checked[0], json.loads(checked[1])["status"]) == ("200", "failed")
    assert built == ["200", f"Docs (re)built: {rig.cloud.site.index_url}"]
    assert told["heavy"] == []


def test_no_function_reads_a_queue_that_other_apps_share():
    queues = {function.trigger.get("queueName") for function in load_functions(PROJECT)}
    assert queues == {None, "validate", "validate-poison"}


def test_only_the_admin_key_opens_the_function_that_leads_to_every_page():
    levels = {found.name: str(found.trigger["authLevel"]) for found in load_functions(PROJECT) if found.kind == "http"}
    assert levels == {"gx_build_docs": "ADMIN", "gx_validate_http": "FUNCTION"}


def test_importing_the_app_loads_nothing_heavy():
    code = "import sys, function_app; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], cwd=PROJECT, capture_output=True, text=True, check=True)
    assert not {"blobgate", "great_expectations", "pandas", "pydantic"} & set(loaded.stdout.split())
