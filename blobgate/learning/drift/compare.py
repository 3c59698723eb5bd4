"""One file against its feed's recent accepted files."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from blobgate.checks import Run
from blobgate.learning.drift.memory import LASTING, normal
from blobgate.learning.drift.sampled import SampledFile
from blobgate.learning.drift.watch import ColumnWatch, Move
from blobgate.learning.drift.wording import change
from blobgate.learning.statistics.figures import rows_band
from blobgate.learning.statistics.summary import VERSION, Summary
from blobgate.reading.request import fold
from blobgate.result import LINES_SHOWN, LONGEST_SHOWN, Band, Problem
from blobgate.rules.routes import Drift
from blobgate.wording import counted, listing


class Drifted(NamedTuple):
    problems: list[Problem]
    bands: list[Band]
    summary: dict[str, Any]


def compare(run: Run, drift: Drift, stored: Sequence[dict[str, Any]]) -> Drifted:
    """`run` must have had a Sample as its observer. `stored` has the summaries of earlier calls, oldest first."""
    sampled = SampledFile(run)
    excluded = set(map(fold, drift.exclude))
    # An excluded column still tells whether the content is the same.
    now = sampled.summary()
    now.columns = {name: facts for name, facts in now.columns.items() if fold(name) not in excluded}
    history = [Summary.from_dict(past) for past in stored[-drift.window :] if past.get("version") == VERSION]
    if len(history) < drift.min_runs:
        return Drifted([], [], now.to_dict())

    bands: list[Band] = []
    public = _public_names(run, now, history)
    # The first row of a file with no header is taken for one, but differs from file to file.
    steady = [name for name in now.header if all(name in past.header for past in history[-LASTING:])]
    comparable = run.header_is_proven or 2 * len(steady) > len(now.header)
    moves = list(_of_table(now, history, bands))
    moves += _of_header(now, history, excluded | run.plan.request.folded.keys(), public)
    now.moved = [move.figure for move in moves]
    for name in now.columns if now.rows else ():
        if comparable or name in public:
            watch = ColumnWatch(name, now, history, partial(sampled.new_values, name), name_is_public=name in public)
            found = list(watch.moves())
            now.moved += [move.figure for move in found]
            bands += watch.bands
            # One fault moves many figures. The first is the nearest to its cause.
            moves += found[:1]
    problems = [_problem(move, drift, public) for move in moves if move.words]
    return Drifted(problems, bands, now.to_dict())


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


def _of_table(now: Summary, history: list[Summary], bands: list[Band]) -> Iterator[Move]:
    ages = [age for age, past in enumerate(reversed(history), 1) if now.rows and past.content == now.content]
    if ages:
        # A feed may well send the same table until something changes in it.
        usual = sum("content" in past.moved for past in history) >= LASTING
        usual = usual or len({past.content for past in history}) < len(history) / 2
        which = "the last accepted file" if ages[0] == 1 else f"the file accepted {ages[0]} files ago"
        yield Move("content", "" if usual else f"The content is the same as that of {which}. Was it sent twice?")
    if len(past := normal(history, "rows")) >= LASTING:
        low, expected, high, _ = rows_band([earlier.rows for earlier in past], follow=True)
        low, high = math.ceil(low) if all(earlier.rows for earlier in past) else 0, math.floor(high)
        bands.append(Band(label="Number of rows", value=now.rows, low=low, high=high, private=False))
        if not low <= now.rows <= high:
            hint = f"It has {counted(now.rows, 'row')}, where {low:,.0f} to {high:,.0f} were expected."
            yield Move.of("rows", f"the number of rows {change(now.rows, expected)}", hint=hint)


def _of_header(now: Summary, history: list[Summary], left: set[str], public: set[str]) -> Iterator[Move]:
    """How the columns differ from the usual ones.

    The folded names in `left` are excluded, or have a check of their own that says when they are missing.
    """
    past = [{fold(name): name for name in earlier.header if name.strip()} for earlier in normal(history, "header")]
    if len(past) < LASTING:
        return
    here = {fold(name): name for name in now.header if name.strip() and fold(name) not in left}
    known = set[str]().union(*past)
    lost = [
        name for key, name in past[-1].items() if key not in here and key not in left and all(key in p for p in past)
    ]
    # Where columns come and go, as the optional fields of records do, a new one is no news.
    fixed = all(len(names) == len(known) for names in past[-2 * LASTING :])
    new = [name for key, name in here.items() if key not in known and fixed]
    order, usual = list(map(fold, filter(str.strip, now.header))), list(past[-1])
    if now.ordered and order != usual and set(order) == set(usual) and all(list(p) == usual for p in past):
        yield Move.of("header", "the columns are in another order")
    if lost:
        yield _other_columns("lacks", lost, public)
    if new:
        yield _other_columns("also has", new, public)


def _other_columns(verb: str, names: list[str], public: set[str]) -> Move:
    if not public.issuperset(names):
        return Move.of("header", f"this one {verb} {counted(len(names), 'column')}", detail=f"{listing(names)}.")
    if len(names) == 1:
        return Move.of("header", f"this one {verb} the column {listing(names)}", names[0])
    return Move.of("header", f"this one {verb} the columns {listing(names)}")


def _problem(move: Move, drift: Drift, public: set[str]) -> Problem:
    located: dict[str, Any] = {}
    if move.rows is not None:
        lines, values = move.rows.listed(LINES_SHOWN, move.rows.line_set())
        located = {"count": move.rows.count, "lines": lines, "values": [value[:LONGEST_SHOWN] for value in values]}
    return Problem(
        code="drift",
        severity=drift.severity,
        message=move.words,
        column=move.column if move.column in public else None,
        hint=move.hint,
        detail=move.detail,
        **located,
    )
