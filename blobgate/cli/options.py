"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ConfigFolder = Annotated[Path, typer.Option("--config", metavar="DIR", help="The folder that holds routes.yml.")]
DeploymentName = Annotated[
    str | None,
    typer.Option(
        "--deployment",
        metavar="NAME",
        help="The name given to `az deployment sub create`. By default, azd's current environment.",
    ),
]
