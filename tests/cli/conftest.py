import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from blobgate.cli import main
from blobgate.cli.deploy.deployment import OUTPUTS

ROOT = Path(__file__).parents[2]


@pytest.fixture
def blobgate(monkeypatch, capsys):
    """Runs a command in this process, and returns its exit code and all that it printed."""

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["blobgate", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    return run


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The current folder, with what a project has besides the package."""
    folder = tmp_path / "project"
    for name in ("config", "samples", "infra"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("function_app.py", "host.json"):
        shutil.copy(ROOT / name, folder)
    monkeypatch.chdir(folder)
    return folder


class FakeAzure:
    def __init__(self, home):
        self.home, self.share = home, home / "config"
        self.share.mkdir(parents=True)
        self.outputs = {name: name.lower() for name in OUTPUTS}
        self.set()

    def set(self, settings=None, refusals=0):
        state = {"outputs": self.outputs, "settings": settings, "refusals": refusals}
        (self.home / "state.json").write_text(json.dumps(state))

    def calls(self, command=""):
        """Those since the last look."""
        log = self.home / "calls.jsonl"
        lines = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return [call for call in map(json.loads, lines) if command in call["command"]]


@pytest.fixture
def az(tmp_path, monkeypatch):
    """Puts fake_az.py on PATH as az and azd."""
    fake = FakeAzure(tmp_path / "azure")
    for name in ("az", "azd"):
        start = f'"{sys.executable}" "{Path(__file__).with_name("fake_az.py")}" {name}'
        (fake.home / f"{name}.cmd").write_text(f"@{start} %*")
        (fake.home / name).write_text(f'#!/bin/sh\nexec {start} "$@"\n')
        (fake.home / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(fake.home), prepend=os.pathsep)
    monkeypatch.delenv("EVENT_GRID_ENDPOINT", raising=False)
    monkeypatch.setenv("FAKE_AZURE", str(fake.home))
    monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", "another account")
    return fake
