"""A file that is too large for one machine: the same rules and the same Result, by way of Spark."""

from collections import Counter
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

from blobgate.engine import Program, Run, compile_rules, suite_results
from blobgate.engine.program import fault
from blobgate.errors import BlobgateError
from blobgate.findings import Findings, check_results, find, unread
from blobgate.findings.hints import hint
from blobgate.findings.problems import shares
from blobgate.outcome import conclude
from blobgate.reading import Unreadable
from blobgate.result import LINES_SHOWN, MAX_BAD_CELLS, Arrival, BadCells, Problem, Result
from blobgate.rules import Rules

if TYPE_CHECKING:
    from blobgate.engine.spark import Judged

# How many cells the driver takes from all parts together, for each problem.
_CELLS_COLLECTED = 5 * MAX_BAD_CELLS
_NO_DRIFT = "The route's `drift` cannot be checked on Spark. Give this file a route without it."
_NO_SPLIT = "The rows were not split into good and bad ones, which Spark does not do."


def judge_on_spark(location: str, arrival: Arrival, rules: Rules, session: Any = None) -> Result:
    """`location` is a local path or a URL that Spark can read. `arrival.file` gives the format.

    Without a `session` it takes the active one, or starts one. Raises BlobgateError where pyspark or Java is missing.
    The limits on a file's bytes and on time do not apply.
    """
    if not find_spec("pyspark"):
        raise BlobgateError("The Spark engine needs pyspark. Install it with `pip install 'pyspark>=4,<4.2'`.")
    from blobgate.engine.spark import prepared

    if rules.fault:
        return conclude(arrival, rules, [rules.fault])
    program = compile_rules(rules)
    if program.faults:
        return conclude(arrival, rules, program.faults)
    location = location if ":/" in location else str(Path(location).absolute())
    with prepared(session) as spark, ExitStack() as kept:
        try:
            return _check(spark, location, arrival, program, kept)
        except Unreadable as error:
            problem = error.problem
        except Exception as error:
            message = f"Spark could not read or check the file ({type(error).__name__})."
            problem = Problem(code="crash", message=message, detail=_cause(error))
    return conclude(arrival, rules, [problem], **unread(program))


def _cause(error: Exception) -> str:
    """The innermost reason, from among the stack traces of two languages."""
    lines = [line for line in str(error).splitlines() if line.strip() and not line[0].isspace()]
    return "".join(lines[-1:]).removeprefix("Caused by: ")[:300]


def _check(spark: Any, location: str, arrival: Arrival, program: Program, kept: ExitStack) -> Result:
    from blobgate.engine.spark import open_source, read_parts, run_on_spark

    started, rules = perf_counter(), program.rules
    parts = read_parts(open_source(spark, location, arrival.file, program.wants), program.wants, kept)
    was_read = perf_counter()
    judged = run_on_spark(program, parts)
    problems, cells, notes, bad_rows = _findings(judged)
    numbered = [(suite, number) for suite in rules.checkpoint.suites for number in range(1, len(suite.checks) + 1)]
    problems += [fault(*numbered[n], f"on Spark, {why}.") for n, why in sorted(judged.unsupported.items())]
    assert rules.route
    problems += [Problem(code="config", message=_NO_DRIFT)] if rules.route.drift else []
    return conclude(
        arrival,
        rules,
        problems,
        rows=sum(place.rows + place.left_out for place in parts.places.values()),
        bad_rows=bad_rows,
        read=parts.table.read | {"engine": "spark"},
        place=parts.table.place,
        notes=notes + [_NO_SPLIT] * bool(rules.route.split),
        cells=cells,
        checks=check_results(program, judged.outcomes),
        validations=suite_results(program, judged.outcomes),
        timings={"read": round(was_read - started, 4), "check": round(perf_counter() - was_read, 4)},
    )


def _findings(judged: "Judged") -> tuple[list[Problem], list[BadCells], list[str], int]:
    """Each part has the whole file's problems, and those of its own rows."""
    room = max(LINES_SHOWN, _CELLS_COLLECTED // len(judged.parts.places))

    def work(run: Run) -> Findings:
        found = find(run)
        cells = [listed._replace(lines=listed.lines[:room], values=listed.values[:room]) for listed in found.cells]
        return found._replace(cells=cells, rejected=found.rejected[:0])

    by_part = judged.each(work)
    merged: dict[Any, tuple[Problem, BadCells | None]] = {}
    for key, found in by_part.items():
        line, listed, seen = judged.parts.places[key].line, iter(found.cells), Counter[Any]()
        for problem in found.problems:
            seen[same := (problem.code, problem.severity, problem.column, problem.message, problem.suite)] += 1
            earlier = merged.setdefault(which := (same, seen[same]), (problem, None))
            if problem.count:
                merged[which] = _joined(earlier, problem, next(listed), line)

    checks = {(compiled.check.type, compiled.sentence.casefold()): compiled.check for compiled in judged.program.checks}
    problems, cells = [], []
    for problem, own in merged.values():
        if own and problem.code in ("type", "expectation"):
            said = hint(checks.get((problem.check or "", problem.message.casefold())), own.values, own.total)
            problem = problem.model_copy(update={"hint": said or problem.hint})
        problems.append(problem)
        cells += [own] if own else []
    cut = zip(cells, shares([len(own.lines) for own in cells], MAX_BAD_CELLS), strict=True)
    cells = [own._replace(lines=own.lines[:share], values=own.values[:share]) for own, share in cut]
    return problems, cells, next(iter(by_part.values())).notes, sum(found.bad_rows for found in by_part.values())


def _joined(
    earlier: tuple[Problem, BadCells | None], problem: Problem, cells: BadCells, line: int
) -> tuple[Problem, BadCells]:
    """One problem with the rows of a later part, whose lines count from `line`."""
    lines, all_lines = ([line + own for own in listed.lines] for listed in (problem, cells))
    first, before = earlier
    if before is None:
        return problem.model_copy(update={"lines": lines}), cells._replace(lines=all_lines)
    if len(before.lines) == before.total:  # A list that was cut stays cut, so that it has no gaps.
        before = before._replace(lines=before.lines + all_lines, values=before.values + cells.values)
    total = before.total + cells.total
    shown = {"lines": (first.lines + lines)[:LINES_SHOWN], "values": (first.values + problem.values)[:LINES_SHOWN]}
    return first.model_copy(update={"count": total} | shown), before._replace(total=total)
