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

if TYPE_CHECKING:
    from pandas import DataFrame

    from blobgate.reading import Table, Wants

Summaries = Sequence[dict[str, Any]]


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
        from blobgate.reading import read_frame

        name = name or "dataframe"
        return _judge(lambda wants: read_frame(source, wants), arrive(name), self._config.rules_for(name), ())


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


def judge(stream: BinaryIO, arrival: Arrival, rules: Rules, history: Summaries = ()) -> Result:
    """Raises only Outage and MemoryError. `history` has the summaries of the feed's accepted files, oldest first."""

    def table(wants: "Wants") -> "Table":
        from blobgate.reading import read

        return read(stream, arrival.file, wants)

    return _judge(table, arrival, rules, history)


def _judge(table: Callable[["Wants"], "Table"], arrival: Arrival, rules: Rules, history: Summaries) -> Result:
    if refused := refusal(arrival, rules):
        return refused
    try:
        return _check(table, arrival, rules, history)
    except (Outage, MemoryError):
        raise
    except Exception as error:
        # The exception's own text may quote a cell, so the log gets only where it happened.
        logging.getLogger("blobgate").error("".join(traceback.format_tb(error.__traceback__)))
        message = (
            f"blobgate failed on this file with {type(error).__name__}. This is a fault in blobgate: please report it."
        )
        return conclude(arrival, rules, [Problem(code="crash", message=message, detail=str(error)[:300])])


def _check(read: Callable[["Wants"], "Table"], arrival: Arrival, rules: Rules, history: Summaries) -> Result:
    from blobgate.engine import compile_rules, run, suite_results
    from blobgate.findings import check_results, find, split_rows, unread
    from blobgate.reading import Unreadable

    started = perf_counter()
    program = compile_rules(rules)
    if program.faults:
        return conclude(arrival, rules, program.faults)
    compiled = perf_counter()
    try:
        table = read(program.wants)
    except Unreadable as error:
        return conclude(arrival, rules, [error.problem], **unread(program))
    was_read = perf_counter()
    done = run(program, table)
    found = find(done)

    assert rules.route
    more: dict[str, Any] = {}
    # A row is only known to be good if every critical check saw it.
    unchecked = any(outcome.not_run and outcome.compiled.check.severity == "critical" for outcome in done.outcomes)
    if rules.route.split and not unchecked and not done.data.binding.problems:
        more["split"] = split_rows(table, found.rejected)
    if rules.route.drift:
        from blobgate.learning.drift import compare

        moved, more["bands"], more["summary"] = compare(done, rules.route.drift, history)
        found.problems.extend(moved)
    timings = {"rules": compiled - started, "read": was_read - compiled, "check": perf_counter() - was_read}
    return conclude(
        arrival,
        rules,
        found.problems,
        rows=table.rows + table.left_out,
        bad_rows=found.bad_rows,
        read=table.read,
        place=table.place,
        notes=found.notes,
        cells=found.cells,
        checks=check_results(program, done.outcomes),
        validations=suite_results(program, done.outcomes),
        timings={step: round(seconds, 4) for step, seconds in timings.items()},
        **more,
    )
