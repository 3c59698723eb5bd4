"""blobgate push and blobgate connect: the steps of a deployment that Bicep cannot take."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from blobgate.cli.deployment import Deployment, ToolError
from blobgate.cli.options import ConfigFolder, DeploymentName
from blobgate.errors import BlobgateError

_SUBSCRIPTIONS = Path("infra", "subscriptions.bicep")
WAITS = (10, 20, 30, 60, 60, 120)
T = TypeVar("T")


def push(
    config: ConfigFolder = Path("config"),
    deployment: DeploymentName = None,
    prune: Annotated[bool, typer.Option("--prune", help="Also remove the rules that are only on the share.")] = False,
) -> None:
    """Lint the rules, and send them to the share on Azure.

    The app switches to the new rules in one step, within seconds. Each file that is replaced or removed is kept in
    the share "replaced".

    \b
    Examples:
      blobgate push
      blobgate push --deployment blobgate-prod --prune
    """
    from blobgate.cli.pushing import Push

    passed, said = run_lint(config, {})
    print(said)
    if not passed:
        raise BlobgateError("Nothing was pushed. Mend the rules first.")
    azure = Deployment(deployment)
    with tempfile.TemporaryDirectory() as scratch:
        Push(azure, Path(scratch)).send(config, prune)
    print(f"The share in {azure.outputs['BLOBGATE_RULES_ACCOUNT']} is up to date.")


def connect(deployment: DeploymentName = None) -> None:
    """Subscribe the app to storage events, and build its site.

    azd up ends with this. It is safe to repeat, and prints the private address of the site's index.

    \b
    Example:
      blobgate connect --deployment blobgate-prod
    """
    if not _SUBSCRIPTIONS.is_file():
        raise BlobgateError(f"There is no {_SUBSCRIPTIONS} here. Go to the project's folder.")
    azure = Deployment(deployment)
    print("Subscribing the app to storage events ...", flush=True)
    _patiently(lambda: azure.subscribe(_SUBSCRIPTIONS))
    print("Building the site ...", flush=True)
    print(_patiently(azure.build_docs))
    print(f"Files go in the container data of {azure.outputs['BLOBGATE_DATA_ACCOUNT']}. Next: blobgate doctor")


def run_lint(config: Path, settings: Mapping[str, str]) -> tuple[bool, str]:
    """Whether the rules pass, and what lint says. It has its own process, where `settings` and plugins stay."""
    done = subprocess.run(
        [sys.executable, "-m", "blobgate", "lint", "--config", str(config)],
        env={**os.environ, **settings, "PYTHONIOENCODING": "utf-8"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    return done.returncode == 0, done.stdout.strip()


def _patiently(step: Callable[[], T]) -> T:
    """New code takes a while to start, and new roles take minutes to hold."""
    for seconds in WAITS:
        try:
            return step()
        except ToolError as error:
            print(f"{error}\nThe app may not be ready yet. Trying again in {seconds} s.", file=sys.stderr)
            time.sleep(seconds)
    return step()
