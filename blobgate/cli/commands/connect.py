"""blobgate connect: the last steps of a deployment, which Bicep cannot take."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from blobgate.cli.deploy.deployment import Deployment, ToolError
from blobgate.cli.options import DeploymentName
from blobgate.errors import BlobgateError

_SUBSCRIPTIONS = Path("infra", "subscriptions.bicep")
# In seconds, between one try and the next.
WAITS = (10, 20, 30, 60, 60, 120)
T = TypeVar("T")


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


def _patiently(step: Callable[[], T]) -> T:
    """New code takes a while to start, and new roles take minutes to hold."""
    for seconds in WAITS:
        try:
            return step()
        except ToolError as error:
            print(f"{error}\nThe app may not be ready yet. Trying again in {seconds} s.", file=sys.stderr)
            time.sleep(seconds)
    return step()
