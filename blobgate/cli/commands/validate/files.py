"""The files that `validate` is given, each with its name and its rules."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from blobgate.cli.commands.validate.choice import RuleChoice
from blobgate.cli.paths import require_file
from blobgate.gate import routed_name
from blobgate.rules import Rules
from blobgate.sinks import FolderSink

_STANDARD_INPUT = "-"
_NAME_OF_A_PIPE = "stdin.csv"


class LocalFile(NamedTuple):
    """A file to check. `rows` takes its good and bad rows, where they are wanted."""

    location: str
    name: str
    rules: Rules
    rows: FolderSink | None


class _Located(NamedTuple):
    """Where a file can be read, and the name that it is routed by."""

    location: str
    name: str


@contextmanager
def local_files(
    arguments: list[str], name: str | None, choice: RuleChoice, spark: bool, keep_rows: bool
) -> Iterator[list[LocalFile]]:
    """Standard input and pipes are kept in a temporary file for as long as they are needed: readers must seek."""
    with TemporaryDirectory() as scratch:
        located = []
        for number, argument in enumerate(arguments):
            if argument == _STANDARD_INPUT or Path(argument).is_fifo():
                routed = name or _NAME_OF_A_PIPE
                copy = Path(scratch, f"{number}-{PurePosixPath(routed).name}")
                _copy_pipe(argument, copy)
                located.append(_Located(str(copy), routed))
            else:
                located.append(_locate(argument, name, choice, spark))
        rules = choice.rules([file.name for file in located], [Path(file.location) for file in located])
        files = []
        for number, file in enumerate(located):
            rows = FolderSink(Path(scratch, f"rows {number}")) if keep_rows else None
            files.append(LocalFile(file.location, file.name, rules[number], rows))
        yield files


def _copy_pipe(argument: str, target: Path) -> None:
    pipe = sys.stdin.buffer if argument == _STANDARD_INPUT else Path(argument).open("rb")  # noqa: SIM115
    with pipe, target.open("wb") as copy:
        shutil.copyfileobj(pipe, copy)


def _locate(argument: str, name: str | None, choice: RuleChoice, spark: bool) -> _Located:
    path = Path(argument)
    is_url = "://" in argument
    left_to_spark = spark and (is_url or path.is_dir())
    if not left_to_spark:
        require_file(path)
    if not name:
        name = routed_name(choice.folder, path) if choice.folder else path.name
    return _Located(argument if is_url else str(path), name)
