"""blobgate push and blobgate connect: the steps of a deployment that Bicep cannot take."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from blobgate.cli.deployment import REPLACED, SHARE, Deployment, ToolError
from blobgate.cli.options import ConfigFolder, DeploymentName
from blobgate.errors import BlobgateError

# Each part goes up before those that name it, so that the app never meets a name that it cannot find. The rest of
# a GX project stays here: uncommitted/ holds secrets.
_PARTS = ("plugins", "expectations", "validation_definitions", "checkpoints", "routes.yml")
_SUBSCRIPTIONS = Path("infra", "subscriptions.bicep")
WAITS = (10, 20, 30, 60, 60, 120)
T = TypeVar("T")


def push(
    config: ConfigFolder = Path("config"),
    deployment: DeploymentName = None,
    prune: Annotated[bool, typer.Option("--prune", help="Also remove the rules that are only on the share.")] = False,
) -> None:
    """Lint the rules, and send them to the share on Azure.

    Only what changed is sent, and it takes effect within seconds. Each file that is replaced or removed is kept in
    the share "replaced".

    \b
    Examples:
      blobgate push
      blobgate push --deployment blobgate-prod --prune
    """
    passed, said = run_lint(config, {})
    print(said)
    if not passed:
        raise BlobgateError("Nothing was pushed. Mend the rules first.")
    ours, azure = _rules(config), Deployment(deployment)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        (scratch / "share").mkdir()
        azure.download_rules(scratch / "share")
        theirs = _rules(scratch / "share")
        # Azure Files ignores letter case: removing Orders.json would remove orders.json.
        there = {name.lower(): content for name, content in theirs.items()}
        changed = [name for name in ours if ours[name] != there.get(name.lower())]
        stale = [name for name in theirs if name.lower() not in map(str.lower, ours)]

        leaving = {name.lower() for name in changed + (stale if prune else [])}
        if kept := [name for name in theirs if name.lower() in leaving]:
            stamp = f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
            _stage(scratch / "replaced" / stamp, kept, theirs)
            azure.upload(scratch / "replaced", REPLACED)
            print(f"Kept the earlier versions in the share {REPLACED}, under {stamp}.")
        for part in _PARTS:
            if names := [name for name in changed if name.partition("/")[0] == part]:
                _stage(scratch / "new" / part, names, ours)
                azure.upload(scratch / "new" / part, SHARE)
                print(*(f"Pushed {name}" for name in names), sep="\n")
        for name in reversed(stale):
            if prune:
                azure.delete_rule(name, scratch)
            print(f"Removed {name}" if prune else f"{name} is only on the share. --prune removes it.")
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


def _rules(folder: Path) -> dict[str, bytes]:
    """The files that the app reads, in the order of _PARTS."""
    from blobgate.rules.share import Share

    if not any(folder.iterdir()):
        return {}
    share = Share(folder)
    names = [name for part in _PARTS for name in ([part] if part == "routes.yml" else share.files(part, ""))]
    return {name: content for name in names if (content := share.read(name)) is not None}


def _stage(folder: Path, names: Iterable[str], contents: Mapping[str, bytes]) -> None:
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents[name])


def _patiently(step: Callable[[], T]) -> T:
    """New code takes a while to start, and new roles take minutes to hold."""
    for seconds in WAITS:
        try:
            return step()
        except ToolError as error:
            print(f"{error}\nThe app may not be ready yet. Trying again in {seconds} s.", file=sys.stderr)
            time.sleep(seconds)
    return step()
