"""Checks from plugins. One that may compare rows with each other gets whole columns and GX's whole graph."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from blobgate.checks.gx.cellwise import is_cellwise
from blobgate.checks.gx.internals import LOCK, ROW_WISE_BASES, Engine, PandasExecutionEngine, engine_of
from blobgate.checks.gx.metrics import Metric, condition_of, dependencies
from blobgate.checks.gx.plugins import load
from blobgate.checks.gx.verdicts import Verdict, decide
from blobgate.reading.arrays import NO_ROWS, Rows
from blobgate.rules import Plugins


class PluginVerdict(NamedTuple):
    """The `rows` that fail go by the frame's index."""

    verdict: Verdict
    rows: Rows


def reads_other_columns(expectation: Any) -> bool:
    """False only where GX hands each of the check's metrics its own columns and nothing else."""
    try:
        return not _on_own_columns(condition_of(expectation, Engine()))
    except Exception:
        # It is not row-wise, or builds its metrics from a file's own data.
        return True


def _on_own_columns(metric: Metric) -> bool:
    if metric.name in ("table.columns", "table.column_types", "table.row_count"):
        return True
    return metric.core is not None and all(map(_on_own_columns, metric.needs.values()))


def cellwise_condition(expectation: Any) -> Metric | None:
    """The condition of a check that can go through a file in parts: it judges each row alone, and GX does the rest."""
    kind = type(expectation)
    if not any(_leaves_verdict_to(base, kind) for base in ROW_WISE_BASES):
        return None
    try:
        condition = condition_of(expectation, PandasExecutionEngine())
    except Exception:
        return None
    return condition if is_cellwise(condition) else None


def _leaves_verdict_to(base: Any, kind: Any) -> bool:
    return kind._validate is base._validate and kind.get_validation_dependencies is base.get_validation_dependencies


def breaks_condition(condition: Metric, frame: pd.DataFrame) -> pd.Series:
    """A flag for each of the frame's rows that the check is about."""
    return condition.on_engine(engine_of(frame), {})[0].fillna(False).astype(bool)


def run_custom(expectation: Any, frame: pd.DataFrame, plugins: Plugins) -> PluginVerdict:
    engine = engine_of(frame)
    with LOCK:
        load(plugins)
        needed = {name: Metric.build(metric, engine) for name, metric in dependencies(expectation, engine).items()}
        row_wise = f"{getattr(expectation, 'map_metric', None)}.unexpected_count" in needed
        condition = condition_of(expectation, engine) if row_wise else None
    known: dict[Any, Any] = {}
    verdict = decide(expectation, {name: metric.on_engine(engine, known) for name, metric in needed.items()}, engine)
    failing = condition.on_engine(engine, known)[0] if condition else None
    if not isinstance(failing, pd.Series):
        return PluginVerdict(verdict, NO_ROWS)
    return PluginVerdict(verdict, np.sort(failing.index[failing.fillna(False).astype(bool)].to_numpy()))
