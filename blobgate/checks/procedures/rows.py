"""Checks that name rows after one pass."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from blobgate.checks import typechecks
from blobgate.checks.gx.custom import breaks_condition, run_custom
from blobgate.checks.gx.verdicts import Verdict
from blobgate.checks.procedures.base import CheckRun, Finding, Passes
from blobgate.checks.seeing import Seen
from blobgate.checks.states.ordered import Ordered
from blobgate.checks.states.rows import FailingRows, Found
from blobgate.checks.states.rowwise import Judged, misfit_cells
from blobgate.reading.arrays import NO_ROWS
from blobgate.reading.lenses import natural_lens

# As plain GX would observe a column. Of those that its parts have, the last here is the whole column's.
_DTYPES = ("int64", "bool", "datetime64", "float64", "object_", "str")


def row_wise(judge: Callable[[Seen], Judged], run: CheckRun) -> Passes[Finding]:
    state = run.row_state(judge)
    yield [state]
    return run.on_rows(state.failing, state.counted)


def order(run: CheckRun) -> Passes[Finding]:
    state = Ordered(FailingRows(run.budget.failing_cells))
    yield [state]
    state.close_seams(run.compiled)
    return run.on_rows(state.failing, run.filled)


@dataclass
class _Dtypes:
    names: set[str] = field(default_factory=set)

    def scan(self, seen: Seen) -> str:
        column = seen.columns.column(seen.compiled.check.columns[0])
        lens = typechecks.lens_of_types(seen.compiled.types) or natural_lens(column) or "text"
        if lens == "text":
            return "str"
        values = column.mixed(lens).values
        return str(values.dtype.type.__name__) if isinstance(values, np.ndarray) else "str"

    def merge(self, scanned: str, offset: int) -> None:
        self.names.add(scanned)


def types(run: CheckRun) -> Passes[Finding]:
    state = run.row_state(misfit_cells)
    dtypes = _Dtypes()
    yield [state, dtypes]
    finding = run.on_rows(state.failing, state.counted, as_any_row_check=True)
    observed = "str" if state.failing.count else max(dtypes.names, key=_DTYPES.index, default="str")
    finding.verdict.result["observed_value"] = observed
    return finding


@dataclass
class _Plugin:
    """It gets the whole file as one part."""

    verdict: Verdict | None = None
    failing: FailingRows = field(default_factory=FailingRows)

    def scan(self, seen: Seen) -> tuple[Verdict, Found | None]:
        columns = seen.columns
        verdict, rows = run_custom(seen.compiled.expectation, columns.frame_for(seen), columns.plan.rules.plugins)
        return verdict, columns.found(seen.compiled.check.columns, rows) if len(rows) else None

    def merge(self, scanned: tuple[Verdict, Found | None], offset: int) -> None:
        self.verdict, found = scanned
        self.failing.add(found, offset)


def _rows_by_plugin(seen: Seen) -> Judged:
    assert seen.compiled.row_metric
    if not seen.size:
        return Judged(NO_ROWS, 0)
    frame = seen.columns.frame_for(seen).reset_index(drop=True)
    breaks = breaks_condition(seen.compiled.row_metric, frame)
    counted = seen.views[0].filled if len(seen.views) == 1 else len(breaks)
    return Judged(breaks.index[breaks].to_numpy(), counted)


def plugin(run: CheckRun) -> Passes[Finding]:
    if run.compiled.row_metric:
        return (yield from row_wise(_rows_by_plugin, run))
    state = _Plugin()
    yield [state]
    assert state.verdict
    return Finding(state.verdict, state.failing)
