"""A program on a table: every check, a column at a time, and GX's suite results."""

from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import Any, NamedTuple

import pyarrow as pa

from blobgate.engine.data import Data
from blobgate.engine.evaluate import Outcome, evaluate
from blobgate.engine.program import Program
from blobgate.reading import Table
from blobgate.reading.arrays import CORES, THREADS_FROM_ROWS

_RELEASE_FROM_CELLS = 20_000_000


class Run(NamedTuple):
    """`outcomes` are in the order of the program's checks."""

    program: Program
    data: Data
    outcomes: list[Outcome]


def run(program: Program, table: Table) -> Run:
    data = Data(table, program)
    plugins = program.rules.plugins
    if table.rows < THREADS_FROM_ROWS:
        return Run(program, data, [evaluate(compiled, data, plugins) for compiled in program.checks])

    return Run(program, data, _in_threads(program, data))


def _in_threads(program: Program, data: Data) -> list[Outcome]:
    """A column at a time. In a huge table, each column's memory is given back after its last check."""
    groups = defaultdict(list)
    for place, compiled in enumerate(program.checks):
        groups[tuple(compiled.needs)].append(place)
    users, lock = Counter(name for names in groups for name in names), Lock()
    outcomes: dict[int, Outcome] = {}
    huge = data.table.rows * len(data.columns) >= _RELEASE_FROM_CELLS
    # The cells of these are needed afterwards.
    kept = set(data.columns if program.wants.cells is None else ())

    def work(names: tuple[str, ...]) -> None:
        found = {place: evaluate(program.checks[place], data, program.rules.plugins) for place in groups[names]}
        with lock:
            outcomes.update(found)
            users.subtract(names)
            kept.update(names if any(len(outcome.rows) or outcome.flaws for outcome in found.values()) else ())
            for name in {name for name in names if huge and not users[name] and name in data.columns}:
                data.release(name, keep_cells=name in kept)

    if huge:
        pa.default_memory_pool().release_unused()
    # A check on several columns follows the last of them, while their conversions are still at hand.
    order = {name: place for place, name in enumerate(data.columns)}
    queue = sorted(groups, key=lambda names: (max((order.get(name, 0) for name in names), default=0), len(names)))
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(work, queue))
    return [outcomes[place] for place in range(len(outcomes))]


def suite_results(program: Program, outcomes: list[Outcome]) -> list[dict[str, Any]]:
    """As GX writes them. A check that did not run has failed, with the reason where GX puts an exception."""
    remaining = iter(outcomes)
    suites: list[dict[str, Any]] = []
    for name, checks in program.suites:
        results = [_result(next(remaining)) for _ in checks]
        passed = sum(result["success"] for result in results)
        statistics = {
            "evaluated_expectations": len(results),
            "successful_expectations": passed,
            "unsuccessful_expectations": len(results) - passed,
            "success_percent": passed / len(results) * 100,
        }
        suite = {"suite_name": name, "success": passed == len(results), "statistics": statistics, "results": results}
        suites.append(suite | {"suite_parameters": {}, "meta": {}})
    return suites


def _result(outcome: Outcome) -> dict[str, Any]:
    reason = outcome.not_run and f"Not run: {outcome.not_run}."
    return {
        "success": outcome.success,
        "expectation_config": outcome.compiled.config,
        "result": outcome.result,
        "meta": {},
        "exception_info": {"raised_exception": bool(reason), "exception_traceback": None, "exception_message": reason},
    }
