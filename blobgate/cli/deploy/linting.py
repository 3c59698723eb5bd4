"""Linting the rules with the settings of a deployment."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple


class Linted(NamedTuple):
    passed: bool
    output: str


def run_lint(config: Path, settings: Mapping[str, str]) -> Linted:
    """Run `blobgate lint` in a process of its own, where `settings` and plugins stay."""
    done = subprocess.run(
        [sys.executable, "-m", "blobgate", "lint", "--config", str(config)],
        env={**os.environ, **settings, "PYTHONIOENCODING": "utf-8"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    return Linted(done.returncode == 0, done.stdout.strip())
