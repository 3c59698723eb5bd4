"""What a procedure gets and gives."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias, TypeVar

import pandas as pd

from blobgate.checks.budget import Budget
from blobgate.checks.compile import Compiled
from blobgate.checks.gx.metrics import table_metrics
from blobgate.checks.gx.verdicts import RowMetrics, Verdict, decide, decide_on_rows
from blobgate.checks.seeing import Seen
from blobgate.checks.states.base import State
from blobgate.checks.states.rows import FailingRows
from blobgate.checks.states.rowwise import Judged, RowState
from blobgate.rules import Limits

T = TypeVar("T")
# It yields the states of each pass that it needs, and goes on once they hold the whole file.
Passes: TypeAlias = Generator[list[State], None, T]


class OverLimit(Exception):
    """The check needs more cells at once than `max_held_bytes` allows."""


class Finding(NamedTuple):
    verdict: Verdict
    failing: FailingRows | None = None


@dataclass
class CheckRun:
    """One check on one file. All from `size` on is known after the first pass.

    `size` counts the rows that meet its condition, and `filled` those of them in which its first column is usable.
    """

    compiled: Compiled
    budget: Budget
    limits: Limits
    size: int = 0
    filled: int = 0
    header: list[str] = field(default_factory=list)
    header_has_order: bool = True
    broken_rows: int = 0

    def row_state(self, judge: Callable[[Seen], Judged]) -> RowState:
        return RowState(judge, FailingRows(self.budget.failing_cells))

    def on_rows(self, failing: FailingRows, counted: int, as_any_row_check: bool = False) -> Finding:
        first = failing.first_seen()
        metrics = RowMetrics(self.size, counted, failing.count, list(first.values()), list(first))
        return Finding(decide_on_rows(self.compiled.expectation, metrics, as_any_row_check), failing)

    def on_figures(self, known: dict[str, Any], values: pd.Series | None = None) -> Verdict:
        """GX's verdict, from the `known` metrics and those that it computes itself on the `values`."""
        known = table_metrics() | self.counts() | known
        metrics = {name: metric.on_columns(lambda: values, known) for name, metric in self.compiled.metrics.items()}
        return decide(self.compiled.expectation, metrics)

    def counts(self) -> dict[str, int]:
        return counts_as_metrics(self.size, self.filled)


def counts_as_metrics(size: int, filled: int) -> dict[str, int]:
    return {
        "table.row_count": size,
        "column.non_null_count": filled,
        "column_values.null.unexpected_count": filled,
        "column_values.nonnull.unexpected_count": size - filled,
    }
