"""blobgate push"""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from blobgate.cli.deploy.deployment import Deployment
from blobgate.cli.deploy.linting import run_lint
from blobgate.cli.options import ConfigFolder, DeploymentName
from blobgate.errors import BlobgateError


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
    from blobgate.cli.deploy.pushing import Push

    passed, said = run_lint(config, {})
    print(said)
    if not passed:
        raise BlobgateError("Nothing was pushed. Mend the rules first.")
    azure = Deployment(deployment)
    with tempfile.TemporaryDirectory() as scratch:
        Push(azure, Path(scratch)).send(config, prune)
    print(f"The share in {azure.outputs['BLOBGATE_RULES_ACCOUNT']} is up to date.")
