"""A program on a file's parts: one outcome for each check, as if the file had been read in one piece."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from pyspark.sql import functions as F

from blobgate.engine.checks import Compiled
from blobgate.engine.data import Data
from blobgate.engine.evaluate import Outcome, evaluate
from blobgate.engine.gx import decide
from blobgate.engine.plain import plain
from blobgate.engine.program import Program, compile_rules
from blobgate.engine.run import Run
from blobgate.engine.spark.parts import Parts, keep
from blobgate.engine.spark.survey import Tally, needs_whole_file, tally, values
from blobgate.engine.spark.whole import aggregate, failing_rows
from blobgate.engine.verdicts import on_rows
from blobgate.reading import Table
from blobgate.result import LINES_SHOWN
from blobgate.rules import Checkpoint, Rules

T = TypeVar("T")

_QUOTED = r"""`[^`]*`|"[^"]*"|'[^']*'"""
_ROW_BY_ROW = r"(str|dt)\.(?!cat\b)\w+|isn(ull|a)|notn(ull|a)|isin|between|abs|round|eq|ne|[lg][te]"
# Any other method, a test against another column's values, or a cell picked by its place.
_OTHER_ROWS = re.compile(
    rf"(?<!\.str)(?<!\.dt)\.(?!({_ROW_BY_ROW})\b)[a-z_]|\b(in\s+|isin\(\s*)[^\s\[(]|\w(?<!\bin)(?<!\.str)\["
)
_SETTLED_BY = {
    "type": "Give the column a type check",
    "decimal": "Set `decimal` on the route",
    "date_format": "Set `date_format` on the route",
}


class Unsupported(Exception):
    """Spark cannot give the verdict that pandas would. The message is a clause that says why."""


@dataclass
class Judged:
    """`outcomes` name no rows: `each` does. `unsupported` has the reason for each check, by number, that cannot run."""

    program: Program
    parts: Parts
    outcomes: list[Outcome] = field(default_factory=list)
    unsupported: dict[int, str] = field(default_factory=dict)
    tallies: dict[str, dict[int, Tally]] = field(default_factory=dict)
    notes: dict[tuple[str, str], None] = field(default_factory=dict)
    failing: dict[int, Any] = field(default_factory=dict)
    frames: dict[str, Any] = field(default_factory=dict)

    def each(self, work: Callable[[Run], T]) -> dict[str, T]:
        """What `work` makes of each part that may have a problem, under the verdicts on the whole file."""
        rules, notes, located = _settled(self.program), self.notes, set(self.failing)
        verdicts = [replace(outcome, compiled=None) for outcome in self.outcomes]  # type: ignore[arg-type]
        troubled = {
            key: {n for n, found in self.tallies.get(key, {}).items() if found.troubled} - self.unsupported.keys()
            for key in self.parts.places
        }

        def task(key: str, table: Table, failing: Any = None) -> T:
            program = compile_rules(rules)
            data, outcomes = Data(table, program), []
            named = dict(failing.as_py() or ()) if failing is not None else {}
            for n, (compiled, verdict) in enumerate(zip(program.checks, verdicts, strict=True)):
                own = evaluate(compiled, data, rules.plugins) if n in troubled[key] else Outcome(compiled)
                rows = np.array(named.get(n, ()), np.intp) if n in located else own.rows
                outcomes.append(replace(verdict, compiled=compiled, rows=rows, flaws=own.flaws))
            data.notes = notes
            return work(Run(program, data, outcomes))

        beside, places = None, self.parts.places
        if located:
            rows = reduce(
                lambda a, b: a.union(b), (f.select("key", "row", F.lit(n).alias("n")) for n, f in self.failing.items())
            )
            lists = rows.groupBy("key", "n").agg(F.sort_array(F.collect_list("row")).alias("rows"))
            beside = lists.groupBy("key").agg(F.map_from_entries(F.collect_list(F.struct("n", "rows"))))
        keys = [key for at, key in enumerate(places) if not at or located or troubled[key] or places[key].left_out]
        return self.parts.collect(keys, task, beside)


def run_on_spark(program: Program, parts: Parts) -> Judged:
    judged, rules = Judged(program, parts), _settled(program)
    judged.unsupported = {n: why for n, compiled in enumerate(program.checks) if (why := _never(compiled))}
    skipped = set(judged.unsupported)

    def survey(key: str, table: Table) -> tuple[dict[int, Tally], dict[tuple[str, str], None]]:
        own = compile_rules(rules)
        data = Data(table, own)
        return {n: tally(own, compiled, data) for n, compiled in enumerate(own.checks) if n not in skipped}, data.notes

    keys = [key for key, place in parts.places.items() if place.rows] or list(parts.places)[:1]
    for key, (tallies, notes) in parts.collect(keys, survey).items():
        judged.tallies[key] = tallies
        judged.notes |= notes
    for number, compiled in enumerate(program.checks):
        try:
            if number in skipped:
                raise Unsupported(judged.unsupported[number])
            judged.outcomes.append(_outcome(judged, number, compiled))
        except Unsupported as why:
            judged.unsupported[number] = str(why)
            judged.outcomes.append(Outcome(compiled, not_run="Spark cannot check it"))
    return judged


def _settled(program: Program) -> Rules:
    """What the tasks get: parameters filled in, so that all agree on `now()`, and none of the checkpoint's secrets."""
    pairs = zip(program.rules.checkpoint.suites, program.suites, strict=True)
    suites = tuple(replace(suite, checks=tuple(c.check for c in checks)) for suite, (_, checks) in pairs)
    return replace(program.rules, checkpoint=Checkpoint(suites))


def _never(compiled: Compiled) -> str | None:
    if compiled.custom:
        return "it comes from a plugin, which may need all rows in one pandas frame. Use built-in checks"
    if compiled.condition and _OTHER_ROWS.search(re.sub(_QUOTED, "x", compiled.condition.query)):
        return "its `row_condition` may look at other rows. Compare the row's own cells with fixed values"
    return None


def _outcome(judged: Judged, number: int, compiled: Compiled) -> Outcome:
    by_key = {key: tallies[number] for key, tallies in judged.tallies.items()}
    tallies, whole = list(by_key.values()), needs_whole_file(compiled)
    decided = Counter((name, what) for name, what, _ in set[Any]().union(*(found.readings for found in tallies)))
    for (name, what), ways in sorted(decided.items()):
        if ways > 1:
            raise Unsupported(f"the parts of the file disagree on how {name} is read. {_SETTLED_BY[what]}")

    if any(found.respelled for found in tallies):
        raise Unsupported("it reads times as text, and Spark does not keep their time zone. Check them as dates")

    stopped, filled = [found for found in tallies if found.outcome.not_run], sum(found.filled for found in tallies)
    if raised := next((found for found in stopped if found.outcome.error and not whole), None):
        return replace(raised.outcome, compiled=compiled)
    # One part may have no cell that converts, or too few for a statistic, where the file has enough.
    blind = [found for found in stopped if found.size is None or len(compiled.check.columns) > 1]
    alike = len(blind) == len(tallies) and len({found.outcome.not_run for found in blind}) == 1
    if alike or (stopped and not filled and not blind):
        return replace(stopped[0].outcome, compiled=compiled)
    if blind:
        cure = "Set `decimal` or `date_format` on the route" if blind[0].size is None else "Check the types first"
        raise Unsupported(f"in one part of the file, {blind[0].outcome.not_run}. {cure}")

    runs = compiled.on_dates if compiled.on_dates and any(found.on_dates for found in tallies) else compiled
    if whole and (filled or len(compiled.check.columns) > 1) and judged.parts.table.rows:
        verdict = _on_whole_file(judged, number, runs, by_key)
    elif compiled.check.kind.startswith("table_row_count") and not compiled.vacuous:
        broken = 0 if compiled.condition else sum(place.left_out for place in judged.parts.places.values())
        verdict = decide(runs.expectation, {"table.row_count": sum(found.size or 0 for found in tallies) + broken})
    elif hasattr(runs.expectation, "map_metric") and not compiled.vacuous:
        verdict = _row_wise(runs, tallies, *_named(judged.parts, by_key))
    else:
        worst = min((found.outcome for found in tallies if not found.outcome.not_run), key=lambda own: own.success)
        return replace(worst, compiled=compiled)
    return Outcome(compiled, bool(verdict["success"]), plain(verdict.get("result") or {}))


def _named(parts: Parts, by_key: dict[str, Tally]) -> tuple[int, list[Any], list[int]]:
    """How many rows the parts found to fail, and the values and positions of the first."""
    count, cells, positions = 0, [], []
    for key, found in by_key.items():
        result = found.outcome.result
        count += result.get("unexpected_count", 0)
        cells += [tuple(cell) if isinstance(cell, list) else cell for cell in result.get("partial_unexpected_list", ())]
        positions += [parts.places[key].row + row for row in result.get("partial_unexpected_index_list", ())]
    return count, cells[:LINES_SHOWN], positions[:LINES_SHOWN]


def _row_wise(compiled: Compiled, tallies: list[Tally], count: int, cells: list[Any], positions: list[int]) -> Any:
    size = sum(found.size or 0 for found in tallies)
    missing = sum(found.outcome.result.get("missing_count", (found.size or 0) - found.filled) for found in tallies)
    verdict = on_rows(compiled, size, size - missing, count, cells, positions)
    if compiled.sees == ["type"]:
        held = [found.outcome.result["observed_value"] for found in tallies]
        verdict["result"]["observed_value"] = max(held, key=lambda kind: (kind == "str", kind != "int64"))
    return verdict


def _on_whole_file(judged: Judged, number: int, compiled: Compiled, by_key: dict[str, Tally]) -> Any:
    tallies, check = list(by_key.values()), compiled.check
    types = [_common(compiled, set().union(*kinds)) for kinds in zip(*(found.types for found in tallies), strict=True)]
    # Checks that see the same cells share one frame.
    same = repr((check.columns, compiled.sees, types, compiled.condition and compiled.condition.query))
    if same not in judged.frames:
        judged.frames[same] = keep(_values(judged, number, types), judged.parts.kept)
    if not hasattr(compiled.expectation, "map_metric"):
        return aggregate(compiled, judged.frames[same])
    failing = judged.failing[number] = keep(failing_rows(compiled, judged.frames[same]), judged.parts.kept)
    count = failing.count()
    first = failing.orderBy("position").limit(LINES_SHOWN).collect() if count else []
    cells = [{name: row[f"v{at}"] for at, name in enumerate(check.columns)} for row in first]
    cells = cells if "column_list" in check.kwargs else [row.v0 for row in first]
    return _row_wise(compiled, tallies, count, cells, [row.position for row in first])


def _common(compiled: Compiled, types: set[str]) -> str:
    """The Spark type that holds the values of every part."""
    kind = compiled.check.kind
    if compiled.sees == ["presence"]:
        return "double"
    if "mixed" not in types and not {"huge", "double"} <= types:
        return "double" if "double" in types else min(types - {"huge"}, default="string")
    if "unique" in kind:
        return "mixed"
    if re.search("mean|median|stdev|quantile|z_scores|outliers", kind):
        return "double"
    raise Unsupported("the column mixes numbers with text, or has numbers that no type of Spark's holds exactly")


def _values(judged: Judged, number: int, types: list[str]) -> Any:
    rules, places = _settled(judged.program), judged.parts.places

    def make(key: str, table: Table) -> Any:
        program = compile_rules(rules)
        columns = values(program.checks[number], Data(table, program), types)
        rows = columns["row"].to_numpy()
        return pa.record_batch({"key": pa.repeat(key, len(rows)), "position": rows + places[key].row} | columns)

    cells = ", ".join(f"v{at} {'string' if kind == 'mixed' else kind}" for at, kind in enumerate(types))
    return judged.parts.batches(judged.tallies, make, f"key string, position long, row long, {cells}, sound boolean")
