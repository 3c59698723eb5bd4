"""Checking the files of `validate`, in the order given: on Spark, or here with progress on a terminal."""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from blobgate.cli.commands.validate.files import LocalFile
from blobgate.cli.terminal import styled
from blobgate.errors import BlobgateError
from blobgate.gate import arrive
from blobgate.result import Result
from blobgate.runners.isolated.checker import Checker

# A second child process takes seconds to start, which only this many files make up for.
_MANY_FILES = 200
_LONGEST_LABEL = 40


def check_on_spark(files: list[LocalFile]) -> Iterator[Result]:
    from blobgate.spark import judge_on_spark

    for file in files:
        path = Path(file.location)
        size = path.stat().st_size if path.is_file() else None
        yield judge_on_spark(file.location, arrive(file.name, size), file.rules, sink=file.rows)


def check_here(files: list[LocalFile]) -> Iterator[Result]:
    progress = _progress()
    sizes = [Path(file.location).stat().st_size for file in files]
    overall = progress.add_task(f"{len(files):,} files", total=len(files), visible=len(files) > 1)
    workers = 2 if len(files) >= _MANY_FILES else 1

    def check(file: LocalFile, size: int) -> Result:
        label = "".join(filter(str.isprintable, file.name[-_LONGEST_LABEL:]))
        task = progress.add_task(label, total=size)
        try:
            with progress.open(file.location, "rb", task_id=task) as stream:
                return checker.check(stream, arrive(file.name, size), file.rules, sink=file.rows)
        except OSError as error:
            raise BlobgateError(f"{file.location} cannot be read: {error.strerror}.") from None
        finally:
            progress.remove_task(task)
            progress.advance(overall)

    with progress, Checker(workers) as checker:
        if workers == 1:
            yield from map(check, files, sizes)
            return
        pool = ThreadPoolExecutor(workers)
        try:
            yield from pool.map(check, files, sizes)
        finally:
            pool.shutdown(cancel_futures=True)


def _progress() -> Progress:
    console = Console(file=styled(sys.stderr))
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=sys.stdout.isatty(),
    )
