"""Checks on a figure of a column, and those that judge each cell by such a figure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from blobgate.checks.arguments import interpolation_of, listed
from blobgate.checks.gx.internals import OutlierStatistics
from blobgate.checks.gx.metrics import table_metrics
from blobgate.checks.gx.verdicts import decide
from blobgate.checks.procedures.base import CheckRun, Finding, OverLimit, Passes, counts_as_metrics
from blobgate.checks.seeing import Seen
from blobgate.checks.states.counts import Counts, extreme_values
from blobgate.checks.states.moments import Moments
from blobgate.checks.states.ranks import Ranks
from blobgate.checks.states.rowwise import against_statistics, located_cells

_QUARTILES = (0.25, 0.75)
# Two numbers of 14 digits are always further apart than this share.
_LAST_BITS = 4e-15


def extreme(run: CheckRun) -> Passes[Finding]:
    ends = Counts(run.limits.max_held_bytes, extreme_values)
    beyond = run.row_state(located_cells)
    yield [ends, beyond]
    verdict = run.on_figures({}, ends.counted().values[0])
    return Finding(verdict, None if verdict.success else beyond.failing)


def moments(run: CheckRun) -> Passes[Finding]:
    state = Moments(with_squares="column.standard_deviation" in run.compiled.metrics)
    yield [state]
    return Finding(run.on_figures({name: _at_bound(run, figure) for name, figure in _as_metrics(state).items()}))


def _at_bound(run: CheckRun, figure: Any) -> Any:
    """A bound that pandas worked out from the same cells may be off in its last bits. The figure then is that bound."""
    bounds = (run.compiled.expectation.min_value, run.compiled.expectation.max_value)
    near = (bound for bound in bounds if isinstance(bound, float) and math.isclose(figure, bound, rel_tol=_LAST_BITS))
    return next(near, figure) if isinstance(figure, float) else figure


def _as_metrics(state: Moments) -> dict[str, Any]:
    metrics = {"column.sum": state.sum(), "column.mean": state.mean()}
    if state.with_squares:
        metrics["column.standard_deviation"] = state.deviation()
    return metrics


def ranks(run: CheckRun) -> Passes[Finding]:
    state = Ranks(run.budget.ranks)
    yield [state]
    check = run.compiled.check
    if "quantile_ranges" not in check.kwargs:
        (median,) = yield from _quantiles(state, run.filled, [0.5], "midpoint")
        return Finding(run.on_figures({"column.median": _at_bound(run, float(median))}))
    values = yield from _quantiles(
        state, run.filled, check.kwargs["quantile_ranges"]["quantiles"], interpolation_of(check)
    )
    return Finding(run.on_figures({"column.quantile_values": values}))


def _quantiles(state: Ranks, count: int, quantiles: Sequence[float], interpolation: str) -> Passes[list[Any]]:
    """As pandas takes them, but between two values in decimal."""
    if not count:
        return [math.nan] * len(quantiles)
    places = [_place(quantile * (count - 1), interpolation) for quantile in quantiles]
    found = yield from state.values_at(rank for place in places for rank in (math.floor(place), math.ceil(place)))
    values = []
    for place in places:
        low = found[math.floor(place)]
        high = found[math.ceil(place)]
        if low == high:
            values.append(int(low) if state.all_integers else low)
        elif math.isfinite(low) and math.isfinite(high):
            values.append(float(_decimal(low) + (_decimal(high) - _decimal(low)) * _decimal(round(place % 1, 9))))
        else:
            values.append(low + high)
    return values


def _place(exact: float, interpolation: str) -> float:
    """The rank that a quantile stands at, with a fraction where it lies between two values."""
    low = math.floor(exact)
    high = math.ceil(exact)
    places = {"linear": exact, "lower": low, "higher": high, "midpoint": (low + high) / 2, "nearest": round(exact)}
    return places[interpolation]


def _decimal(value: float) -> Fraction:
    return Fraction(repr(value))


def z_scores(run: CheckRun) -> Passes[Finding]:
    state = Moments(with_squares=True)
    yield [state]
    return (yield from _judge_by(run, _as_metrics(state)))


def outliers(run: CheckRun) -> Passes[Finding]:
    if run.compiled.expectation.method == "iqr":
        ranked = Ranks(run.budget.ranks)
        yield [ranked]
        low, high = yield from _quantiles(ranked, run.filled, _QUARTILES, "linear")
        figures = [low, high, high - low]
    else:
        state = Moments(with_squares=True)
        yield [state]
        figures = [state.mean(), state.mean(), state.deviation()]
    statistics = OutlierStatistics(*(figure if math.isfinite(figure) else None for figure in figures))
    return (yield from _judge_by(run, {"column.outlier_statistics": statistics}))


def _judge_by(run: CheckRun, known: dict[str, Any]) -> Passes[Finding]:
    state = run.row_state(partial(against_statistics, known))
    yield [state]
    return run.on_rows(state.failing, state.counted)


@dataclass
class _Histogram:
    """GX's own metrics on each part. Each is a count or a list of counts, so the parts' can be added."""

    metrics: dict[str, Any] = field(default_factory=dict)

    def scan(self, seen: Seen) -> dict[str, Any]:
        view = seen.views[0]
        values = view.rows().astype(float)
        known = table_metrics() | counts_as_metrics(seen.size, view.filled)
        return {name: metric.on_columns(lambda: values, dict(known)) for name, metric in seen.compiled.metrics.items()}

    def merge(self, scanned: dict[str, Any], offset: int) -> None:
        self.metrics = {name: np.add(self.metrics.get(name, 0), counts) for name, counts in scanned.items()}


def divergence(run: CheckRun) -> Passes[Finding]:
    if listed(run.compiled.check) is None:
        histogram = _Histogram()
        yield [histogram]
        return Finding(decide(run.compiled.expectation, histogram.metrics))
    state = Counts(run.limits.max_held_bytes)
    yield [state]
    if state.overflowed:
        raise OverLimit
    values, counts = state.counted()
    by_value = pd.Series(counts, pd.Index(values[0], name="value"), name="count")
    by_value = by_value.sort_index(key=(lambda index: index.map(str)) if values[0].dtype == object else None)
    return Finding(run.on_figures({"column.value_counts": by_value}))
