"""The command line: the list of commands, and how an error ends one."""

import io
import sys
from typing import Annotated

import typer

from blobgate import __version__
from blobgate.cli.commands import connect, dev, doctor, init, lint, profile, push, revalidate, validate
from blobgate.cli.terminal import guard_streams, warn
from blobgate.errors import BlobgateError

app = typer.Typer(
    name="blobgate",
    no_args_is_help=True,
    rich_markup_mode=None,
    # A traceback with local variables would print cell values and connection strings.
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"blobgate {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Check files against Great Expectations suites, here or as they arrive in Azure Blob Storage.

    \b
    Examples:
      blobgate init app && cd app && blobgate demo
      blobgate validate samples/trips_2026-02.csv
    """


# Help lists the commands in this order.
app.command()(validate.validate)
app.command()(profile.profile)
app.command()(profile.add)
app.command()(lint.lint)
app.command()(init.init)
app.command()(dev.demo)
app.command()(dev.dev)
app.command()(push.push)
app.command()(connect.connect)
app.command()(doctor.doctor)
app.command()(revalidate.revalidate)


def main() -> None:
    """A BlobgateError from any command is printed as its message alone, with exit code 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # On Windows a pipe gets a code page that cannot spell every file's name.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    guard_streams()
    try:
        app(prog_name="blobgate")
    except BlobgateError as error:
        # Further lines are set in, so that none can pass for a line of our own.
        first, *further = str(error).split("\n")
        warn(f"Error: {first}", *(f"    {line}" for line in further))
        sys.exit(2)
