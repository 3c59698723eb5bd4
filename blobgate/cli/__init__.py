"""The command line: one module a command. Each keeps its heavy imports inside the command, so --help is instant."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer

from blobgate.errors import BlobgateError

app = typer.Typer(
    name="blobgate",
    no_args_is_help=True,
    # A traceback with local variables would print cell values and connection strings.
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"blobgate {version('blobgate')}")
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Check files against Great Expectations suites, here or as they arrive in Azure Blob Storage."""


# One line a command, such as `app.command()(lint.lint)`. Help lists them in this order.


def main() -> None:
    """A BlobgateError from any command is printed as its message alone, with exit code 2."""
    try:
        app()
    except BlobgateError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
