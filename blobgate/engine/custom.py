"""Checks from plugins. Nothing is known of what one reads, so it gets every column and GX's whole graph."""

from typing import Any

import numpy as np
import pandas as pd

from blobgate.engine.checks import Compiled
from blobgate.engine.data import Data, Flaw
from blobgate.engine.gx import LOCK, decide, engine_of
from blobgate.engine.metrics import Metric, condition_of, dependencies
from blobgate.engine.plugins import load
from blobgate.engine.rowwise import NO_ROWS
from blobgate.engine.verdicts import Verdict
from blobgate.reading.arrays import Rows
from blobgate.rules import Plugins


def frame_for(compiled: Compiled, data: Data, flaws: list[Flaw]) -> pd.DataFrame:
    series = {}
    for name, column in data.columns.items():
        lens = column.natural()
        # As from pandas, text stays text even where it spells a date.
        lens = "text" if lens == "date" and not column.own() else lens
        view = data.views([name], [lens], flaws)[0] if name in compiled.check.columns else column.mixed(lens)
        series[name] = view.padded(nullable=True)
    return pd.DataFrame(series, copy=False)


def run_custom(compiled: Compiled, frame: pd.DataFrame, plugins: Plugins) -> tuple[Verdict, Rows]:
    """The rows are by the frame's index."""
    expectation, engine, known = compiled.expectation, engine_of(frame), dict[Any, Any]()
    with LOCK:
        load(plugins)
        needed = {name: Metric.build(metric, engine) for name, metric in dependencies(expectation, engine).items()}
        row_wise = f"{getattr(expectation, 'map_metric', None)}.unexpected_count" in needed
        condition = condition_of(expectation, engine) if row_wise else None
    verdict = decide(expectation, {name: metric.on_engine(engine, known) for name, metric in needed.items()}, engine)
    failing = condition.on_engine(engine, known)[0] if condition else None
    if not isinstance(failing, pd.Series):
        return verdict, NO_ROWS
    return verdict, np.sort(failing.index[failing.fillna(False).astype(bool)].to_numpy())
