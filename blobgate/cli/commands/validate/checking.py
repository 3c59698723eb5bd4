"""From the arguments of `validate` to results."""

import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from pydantic import ValidationError
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from blobgate.cli.terminal import styled
from blobgate.errors import BlobgateError, RulesError
from blobgate.gate import arrive, routed_name
from blobgate.result import Result
from blobgate.rules import Config, ReadOptions, Rules, Suite, parse_suite
from blobgate.rules.documents import parse_document
from blobgate.rules.routes import faults_of
from blobgate.runners.isolated.checker import Checker
from blobgate.sinks import FolderSink

# A second child process takes seconds to start, which only this many files make up for.
_MANY_FILES = 200


class LocalFile(NamedTuple):
    """A file to check. `rows` takes its good and bad rows, where they are wanted."""

    location: str
    name: str
    rules: Rules
    rows: FolderSink | None


@dataclass(frozen=True)
class Choice:
    """Where the rules come from, and what the command line changes in them."""

    config: Path | None
    suite: Path | None
    auto: bool
    define: str | None
    exclude: list[str]
    read: list[str]

    @cached_property
    def folder(self) -> Config | None:
        """--define with no other source of rules stands alone, unless there is a config folder to add it to."""
        if self.suite or self.auto or (self.define and not self.config and not Path("config").is_dir()):
            return None
        if not (folder := self.config or Path("config")).is_dir():
            raise RulesError(f"There is no folder {folder}. Give --config DIR, --suite FILE or --auto.")
        return Config(folder)

    def rules(self, names: list[str], paths: list[Path]) -> list[Rules]:
        if self.folder:
            return [self._adjusted(self.folder.rules_for(name)) for name in names]
        plugins, stem = None, PurePosixPath(names[0]).name.partition(".")[0] or "suite"
        if self.suite:
            suite = parse_suite(self.suite.stem, str(self.suite), _existing(self.suite).read_bytes())
            # A suite inside a GX project may use that project's plugins.
            project = next((up.parent for up in self.suite.absolute().parents if up.name == "expectations"), None)
            plugins = Config(project).plugins() if project else None
        elif self.auto:
            from blobgate.learning import learn

            suite = learn(paths, stem, self.exclude, read_options(self.read))
        else:
            suite = Suite(stem, ())
        return [self._adjusted(Rules.of(suite, plugins=plugins))] * len(names)

    def _adjusted(self, rules: Rules) -> Rules:
        if rules.fault or not rules.route:
            return rules
        suites = rules.checkpoint.suites
        if self.define or self.exclude:
            from blobgate.learning.define import merge, parse_defined

            defined = parse_defined(self.define) if self.define else []
            # The defined checks go in once, and replace their likes in every suite.
            others = [merge(suite, defined, self.exclude) for suite in suites[1:]]
            rest = [replace(suite, checks=tuple(c for c in suite.checks if c not in defined)) for suite in others]
            suites = tuple(suite for suite in (merge(suites[0], defined, self.exclude), *rest) if suite.checks)
            if not suites:
                raise RulesError("No check is left, so every file would pass.")
        route = rules.route.model_copy(update={"read": read_options(self.read, rules.route.read)})
        return replace(rules, route=route, checkpoint=replace(rules.checkpoint, suites=suites))


def read_options(pairs: list[str], base: ReadOptions | None = None) -> ReadOptions:
    """From --read KEY=VALUE. A list is written [a, b]."""
    given: dict[str, Any] = base.model_dump(exclude_unset=True) if base else {}
    for key, _, value in (pair.partition("=") for pair in pairs):
        given[key] = parse_document("--read.yml", f"v: {value}".encode())["v"] if value.startswith("[") else value
    try:
        return ReadOptions.model_validate(given)
    except ValidationError as error:
        raise RulesError(f"--read: {' '.join(faults_of(error))}") from None


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise BlobgateError(f"{path} is {'a folder. Name the files in it' if path.is_dir() else 'not there'}.")
    return path


@contextmanager
def sources_of(
    files: list[str], name: str | None, choice: Choice, spark: bool, keep_rows: bool
) -> Iterator[list[LocalFile]]:
    """Standard input and pipes are kept in a temporary file for as long as they are needed: readers must seek."""
    with TemporaryDirectory() as scratch:
        locations, names = [], []
        for number, given in enumerate(files):
            path, routed = Path(given), name
            if given == "-" or path.is_fifo():
                routed = name or "stdin.csv"
                path = Path(scratch, f"{number}-{PurePosixPath(routed).name}")
                with path.open("wb") as copy, sys.stdin.buffer if given == "-" else Path(given).open("rb") as pipe:
                    shutil.copyfileobj(pipe, copy)
            elif not (spark and ("://" in given or path.is_dir())):
                _existing(path)
            locations.append(given if "://" in given else str(path))
            names.append(routed or (routed_name(choice.folder, path) if choice.folder else path.name))
        sinks = [FolderSink(Path(scratch, f"rows {number}")) if keep_rows else None for number in range(len(files))]
        yield list(map(LocalFile, locations, names, choice.rules(names, list(map(Path, locations))), sinks))


def check_all(sources: list[LocalFile], spark: bool) -> Iterator[tuple[Result, Rules]]:
    """In the order given, with progress on a terminal."""
    if spark:
        from blobgate.spark import judge_on_spark

        for location, name, rules, rows in sources:
            size = Path(location).stat().st_size if Path(location).is_file() else None
            yield judge_on_spark(location, arrive(name, size), rules, sink=rows), rules
        return
    console = Console(file=styled(sys.stderr))
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    progress = Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=sys.stdout.isatty()
    )
    sizes = [Path(source.location).stat().st_size for source in sources]
    overall = progress.add_task(f"{len(sources):,} files", total=len(sources), visible=len(sources) > 1)
    workers = 2 if len(sources) >= _MANY_FILES else 1

    def check(source: LocalFile, size: int) -> Result:
        task = progress.add_task("".join(filter(str.isprintable, source.name[-40:])), total=size)
        try:
            with progress.open(source.location, "rb", task_id=task) as stream:
                return checker.check(stream, arrive(source.name, size), source.rules, sink=source.rows)
        except OSError as error:
            raise BlobgateError(f"{source.location} cannot be read: {error.strerror}.") from None
        finally:
            progress.remove_task(task)
            progress.advance(overall)

    with progress, Checker(workers) as checker:
        pool = ThreadPoolExecutor(workers)
        try:
            results = (pool.map if workers > 1 else map)(check, sources, sizes)
            yield from zip(results, (source.rules for source in sources), strict=True)
        finally:
            pool.shutdown(cancel_futures=True)
