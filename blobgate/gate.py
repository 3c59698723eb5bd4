"""Bytes and rules in, a Result out: the one path for Functions, the command line and Python."""

import io
import logging
import traceback
import uuid
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from importlib import import_module
from os import PathLike
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any, BinaryIO

from blobgate.errors import Outage, RulesError
from blobgate.outcome import conclude, refusal
from blobgate.result import Arrival, Problem, Result
from blobgate.rules import Config, Rules
from blobgate.sinks import Sink

if TYPE_CHECKING:
    from pandas import DataFrame

    from blobgate.checks import Plan
    from blobgate.reading import ReadRequest, Source

Summaries = Sequence[dict[str, Any]]
Opener = Callable[["ReadRequest"], "Source"]


class Gate:
    """Checks files by the routes of a config folder. Threads may share one.

    Rules are compiled on first use, and again after an edit. The limit `max_seconds` needs a process
    that can be killed, so only the service and the command line enforce it.
    """

    def __init__(self, config: str | PathLike[str] = "config") -> None:
        if not Path(config).is_dir():
            raise RulesError(f"The config folder {config} does not exist.")
        self._config = Config(config)

    def validate(self, source: "str | PathLike[str] | bytes | DataFrame", name: str | None = None) -> Result:
        """`name` is what the routes see, and whose extension gives the format. By default it is the path's."""
        if isinstance(source, str | PathLike):
            with Path(source).open("rb") as stream:
                name = name or routed_name(self._config, Path(source))
                return judge(stream, arrive(name, Path(source).stat().st_size), self._config.rules_for(name))
        if isinstance(source, bytes | bytearray | memoryview):
            name = name or "data.csv"
            return judge(io.BytesIO(source), arrive(name, len(source)), self._config.rules_for(name))
        name = name or "dataframe"
        return _judge_frame(source, arrive(name), self._config.rules_for(name))


def routed_name(config: Config, path: Path) -> str:
    """The end of a local path that stands for a blob's name: the shortest that the first fitting route matches."""
    tails = ["/".join(path.parts[start:]) for start in reversed(range(bool(path.anchor), len(path.parts)))]
    try:
        routes = config.routing().routes
    except RulesError:
        return path.name
    return next((tail for route in routes for tail in tails if route.groups(tail) is not None), path.name)


def arrive(name: str, size: int | None = None) -> Arrival:
    # A local file's name need not be valid Unicode.
    name = name.encode(errors="replace").decode()
    return Arrival(run_id=uuid.uuid4().hex, validated_at=datetime.now(UTC), file=name, size=size)


def warm_up() -> None:
    """Import GX and pandas ahead of the first file."""
    import_module("blobgate.findings")
    import_module("blobgate.reading.formats.registry")


def judge(
    stream: BinaryIO, arrival: Arrival, rules: Rules, history: Summaries = (), sink: Sink | None = None
) -> Result:
    """Raises only Outage and MemoryError.

    `history` has the summaries of the feed's accepted files, oldest first. With `split`, the rows go to `sink`.
    """

    def open_source(request: "ReadRequest") -> "Source":
        from blobgate.reading.formats.registry import open_file
        from blobgate.runners.local import LocalSource

        return LocalSource(open_file(stream, arrival.file, request))

    return _judge(open_source, arrival, rules, history, sink)


def _judge_frame(frame: "DataFrame", arrival: Arrival, rules: Rules) -> Result:
    from blobgate.reading.formats.columnar import open_frame
    from blobgate.runners.local import LocalSource

    return _judge(lambda request: LocalSource(open_frame(frame, request)), arrival, rules, (), None)


def _judge(open_source: Opener, arrival: Arrival, rules: Rules, history: Summaries, sink: Sink | None) -> Result:
    if refused := refusal(arrival, rules):
        return refused
    try:
        return check_source(open_source, arrival, rules, history, sink)
    except (Outage, MemoryError):
        raise
    except Exception as error:
        # The exception's own text may quote a cell, so the log gets only where it happened.
        logging.getLogger("blobgate").error("".join(traceback.format_tb(error.__traceback__)))
        message = (
            f"blobgate failed on this file with {type(error).__name__}. This is a fault in blobgate: please report it."
        )
        return conclude(arrival, rules, [Problem(code="crash", message=message, detail=str(error)[:300])])


def check_source(
    open_source: Opener, arrival: Arrival, rules: Rules, history: Summaries = (), sink: Sink | None = None
) -> Result:
    """The one way from a file's parts to its result, on this machine and on Spark."""
    from blobgate.checks import compile_rules
    from blobgate.findings import unread
    from blobgate.reading import Unreadable

    watch = _Stopwatch()
    plan = compile_rules(rules)
    if plan.faults:
        return conclude(arrival, rules, plan.faults)
    watch.lap("rules")
    try:
        source = open_source(plan.request)
        watch.lap("read")
        findings = _findings(plan, source, history, sink)
        watch.lap("check")
    except Unreadable as error:
        return conclude(arrival, rules, [error.problem], **unread(plan))
    return conclude(arrival, rules, timings=watch.laps, **findings)


def _findings(plan: "Plan", source: "Source", history: Summaries, sink: Sink | None) -> dict[str, Any]:
    """The fields of the result that come from the file's rows."""
    from blobgate.checks import run_plan, suite_results
    from blobgate.findings import check_results, find, split_rows

    route = plan.rules.route
    assert route
    fields: dict[str, Any] = {}
    moved: list[Problem] = []
    if route.drift:
        from blobgate.learning.drift import Sample, compare

        run = run_plan(plan, source, Sample)
        moved, fields["bands"], fields["summary"] = compare(run, route.drift, history)
    else:
        run = run_plan(plan, source)
    if route.split and sink is not None:
        try:
            split_rows(run, source, sink)
        except BaseException:
            sink.discard()
            raise
    found = find(run)
    return fields | {
        "problems": found.problems + moved,
        "rows": run.account.rows + run.account.broken_count,
        "bad_rows": found.bad_rows,
        "read": source.layout.read,
        "place": source.layout.place,
        "notes": found.notes,
        "cells": found.cells,
        "checks": check_results(plan, run.outcomes),
        "validations": suite_results(plan, run.outcomes),
    }


class _Stopwatch:
    def __init__(self) -> None:
        self.laps: dict[str, float] = {}
        self._last = perf_counter()

    def lap(self, step: str) -> None:
        now = perf_counter()
        self.laps[step] = round(now - self._last, 4)
        self._last = now
