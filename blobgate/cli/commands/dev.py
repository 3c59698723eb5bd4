"""blobgate dev and blobgate demo."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from blobgate.cli.options import ConfigFolder
from blobgate.errors import BlobgateError

Port = Annotated[
    int, typer.Option(metavar="N", min=0, max=65535, help="For the site and the HTTP routes. 0 takes any free one.")
]
StoragePort = Annotated[
    int,
    typer.Option(
        metavar="N", min=0, max=65534, help="For Azurite's blobs; its queues take the next. 0 takes any free ones."
    ),
]


def dev(config: ConfigFolder = Path("config"), port: Port = 7071, storage_port: StoragePort = 10000) -> None:
    """Run the whole service on this machine, on Azurite.

    Files copied into drop/ are uploaded and checked, and each verdict and event is printed.

    \b
    Examples:
      blobgate dev
      blobgate dev --config ../gx --port 8080
    """
    from blobgate.cli.local.session import keep_serving, session

    with session(config, port, storage_port) as stack:
        keep_serving(stack)


def demo(config: ConfigFolder = Path("config"), port: Port = 7071, storage_port: StoragePort = 10000) -> None:
    """Run the service here, and drop in a good and a bad file.

    It uploads samples/*.csv. On a terminal it then goes on as blobgate dev does; otherwise it exits.

    \b
    Example:
      blobgate init app && cd app && blobgate demo
    """
    from blobgate.cli.local.session import drop_samples, keep_serving, session

    files = sorted(Path("samples").glob("*.csv"))
    if not files:
        raise BlobgateError("There are no samples/*.csv here. Make a project that has them: blobgate init app")
    with session(config, port, storage_port) as stack:
        drop_samples(stack, files)
        if sys.stdout.isatty():
            keep_serving(stack)
        print("\nThe links work while `blobgate dev` runs.")
