"""One file against its feed's recent accepted files."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from blobgate.checks import Run
from blobgate.learning.drift.column import ColumnWatch
from blobgate.learning.drift.memory import LASTING
from blobgate.learning.drift.sampled import SampledFile
from blobgate.learning.drift.signals import DriftSignal
from blobgate.learning.drift.table import watch_content, watch_header, watch_rows
from blobgate.learning.statistics.summary import VERSION, Summary
from blobgate.reading.request import fold
from blobgate.result import LINES_SHOWN, LONGEST_SHOWN, Band, Problem
from blobgate.rules.routes import Drift


class Drifted(NamedTuple):
    problems: list[Problem]
    bands: list[Band]
    summary: dict[str, Any]


def compare(run: Run, drift: Drift, stored: Sequence[dict[str, Any]]) -> Drifted:
    """Find what has moved in a file, and summarize it for the next.

    `run` must have had a Sample as its observer. `stored` has the summaries of earlier calls, oldest first.
    """
    sampled = SampledFile(run)
    excluded = set(map(fold, drift.exclude))
    # An excluded column still tells whether the content is the same.
    now = sampled.summary()
    now.columns = {name: stats for name, stats in now.columns.items() if fold(name) not in excluded}
    history = [Summary.from_dict(past) for past in stored[-drift.window :] if past.get("version") == VERSION]
    if len(history) < drift.min_runs:
        return Drifted([], [], now.to_dict())

    public = _public_names(run, now, history)
    rows = watch_rows(now, history)
    signals = [
        *watch_content(now, history),
        *rows.signals,
        *watch_header(now, history, excluded | run.plan.request.folded.keys(), public),
    ]
    bands = rows.bands
    now.moved = [signal.figure for signal in signals]
    for name in _watched_columns(run, now, history, public):
        find_new = partial(sampled.new_values, name)
        column = ColumnWatch(name, now, history, find_new, name_is_public=name in public).watch()
        now.moved += [signal.figure for signal in column.signals]
        bands += column.bands
        # Only the one that is nearest to the cause is told.
        signals += column.signals[:1]
    problems = [_problem(signal, drift, public) for signal in signals if signal.message]
    return Drifted(problems, bands, now.to_dict())


def _watched_columns(run: Run, now: Summary, history: list[Summary], public: set[str]) -> list[str]:
    if not now.rows:
        return []
    # The first row of a file with no header is taken for one, but differs from file to file.
    steady = [name for name in now.header if all(name in past.header for past in history[-LASTING:])]
    if run.header_is_proven or len(steady) > len(now.header) / 2:
        return list(now.columns)
    return [name for name in now.columns if name in public]


def _public_names(run: Run, now: Summary, history: list[Summary]) -> set[str]:
    """The column names that a sender may be told: those of the rules, and those of a header that the rules prove.

    Any other name may be a cell. That it comes in every file proves nothing, as a sorted export can start with the
    same row each day.
    """
    request = run.plan.request
    names = {*request.names, *(request.options.columns or ())}
    if run.header_is_proven:
        names.update(now.header)
        for past in history:
            if request.matches(past.header) == len(request.folded):
                names.update(past.header)
    return names


def _problem(signal: DriftSignal, drift: Drift, public: set[str]) -> Problem:
    assert signal.message
    located: dict[str, Any] = {}
    if signal.rows is not None:
        lines, values = signal.rows.listed(LINES_SHOWN, signal.rows.line_set())
        located = {"count": signal.rows.count, "lines": lines, "values": [value[:LONGEST_SHOWN] for value in values]}
    return Problem(
        code="drift",
        severity=drift.severity,
        message=signal.message,
        column=signal.column if signal.column in public else None,
        hint=signal.hint,
        detail=signal.detail,
        **located,
    )
