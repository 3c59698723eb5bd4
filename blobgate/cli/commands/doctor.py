"""blobgate doctor."""

import json
import logging
import os
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from blobgate.cli.deploy.deployment import Deployment
from blobgate.cli.deploy.linting import run_lint
from blobgate.cli.options import DeploymentName
from blobgate.cli.terminal import styled
from blobgate.errors import BlobgateError

if TYPE_CHECKING:
    from blobgate.service.doctor import Finding

_SUBJECT_WIDTH = 18
_TEXT_INDENT = " " * (len("WRONG  ") + _SUBJECT_WIDTH)
_UNFINISHED_PUSH = "A push has not finished. Its rules count, and edits on the share do not. Run `blobgate push`."


def doctor(
    deployment: DeploymentName = None,
    settings: Annotated[
        Path | None,
        typer.Option(metavar="FILE", exists=True, dir_okay=False, help="Settings in the form of local.settings.json."),
    ] = None,
    probe: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            exists=True,
            dir_okay=False,
            help="Also send this file through the app, twice. It raises real events, alerts and copies.",
        ),
    ] = None,
) -> None:
    """Check a deployment, and say how to mend what is wrong.

    It checks the rules, alerts, storage, site and topic, and exits with 1 if anything is wrong. With no option, it
    takes the settings from the environment if EVENT_GRID_ENDPOINT is set there, and else from the deployed app.

    \b
    Examples:
      blobgate doctor
      blobgate doctor --probe samples/trips_2026-02.csv
      blobgate doctor --settings .blobgate/settings.json
    """
    if deployment and settings:
        raise typer.BadParameter("Give --deployment or --settings, and not both.")
    logging.getLogger("azure").setLevel(logging.CRITICAL)  # the findings say it in fewer words
    azure = None
    values: Mapping[str, str] = os.environ
    if settings:
        values = _read(settings)
    elif deployment or "EVENT_GRID_ENDPOINT" not in os.environ:
        azure = Deployment(deployment)
        values = azure.settings()

    healthy = True
    for finding in _findings(values, azure, probe):
        healthy &= finding.ok
        _print(finding)
    raise typer.Exit(0 if healthy else 1)


def _print(finding: "Finding") -> None:
    from blobgate.report.text import plain

    mark = typer.style("ok   ", "green") if finding.ok else typer.style("WRONG", "red", bold=True)
    text = f"\n{_TEXT_INDENT}".join(map(plain, finding.text.splitlines()))
    typer.echo(f"{mark}  {plain(finding.subject):{_SUBJECT_WIDTH}}{text}", file=styled(sys.stdout))


def _read(file: Path) -> dict[str, str]:
    try:
        return {name: str(value) for name, value in json.loads(file.read_bytes())["Values"].items()}
    except (ValueError, LookupError, TypeError, AttributeError):
        raise BlobgateError(f'{file} must be JSON of the form {{"Values": {{"DATA_STORAGE": ...}}}}.') from None


def _findings(values: Mapping[str, str], azure: Deployment | None, file: Path | None) -> Iterator["Finding"]:
    from blobgate.service.cloud import Cloud
    from blobgate.service.doctor import Finding, examine, probe
    from blobgate.service.settings import Settings

    cloud = Cloud(Settings(values))
    try:
        if azure:
            yield from _on_the_share(azure, values)
        else:
            yield from _on_rules(Path(cloud.settings.config_folder), values)
    except BlobgateError as error:
        yield Finding("rules", False, str(error))
    yield from examine(cloud)
    if file:
        yield from probe(cloud, file.name, file.read_bytes())


def _on_the_share(azure: Deployment, values: Mapping[str, str]) -> Iterator["Finding"]:
    with tempfile.TemporaryDirectory() as copy:
        azure.download_rules(Path(copy))
        yield from _on_rules(Path(copy), values, is_copy_of_share=True)


def _on_rules(folder: Path, values: Mapping[str, str], is_copy_of_share: bool = False) -> Iterator["Finding"]:
    from blobgate.rules import Config
    from blobgate.rules.share import Share
    from blobgate.service.doctor import Finding, alert_settings

    passed, output = run_lint(folder, values)
    if is_copy_of_share:
        output = output.replace(str(folder), "the share")
        if not passed:
            output += "\nMend them, then run `blobgate push`."
    yield Finding("rules", passed, output)
    if Share(folder).bundle():
        yield Finding("push", False, _UNFINISHED_PUSH)
    if passed:
        yield alert_settings(Config(folder), values)
