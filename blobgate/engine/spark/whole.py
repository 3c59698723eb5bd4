"""Checks that need the whole file, on GX's Spark engine.

Where its metric would differ from the one on pandas, an exact one stands in. The frame has the columns `position`,
`sound` and v0, v1 and so on, so no name of the file's ever reaches Spark SQL.
"""

import math
from dataclasses import replace
from typing import Any

import pandas as pd
from pyspark.sql import Window
from pyspark.sql import functions as F

from blobgate.engine.checks import Compiled, compile_check
from blobgate.engine.gx import LOCK, SUMMARY, MetricConfiguration, SparkDFExecutionEngine, ValidationGraph
from blobgate.engine.metrics import dependencies
from blobgate.engine.verdicts import on_figures


def aggregate(compiled: Compiled, frame: Any) -> dict[str, Any]:
    """GX's verdict."""
    expectation, engine, known = _renamed(compiled), _engine(frame), dict[Any, Any]()
    metrics = {}
    for name, metric in dependencies(expectation, engine).items():
        exact = _EXACT.get(metric.metric_name)
        metrics[name] = (
            exact(frame.dropna(), **metric.metric_value_kwargs) if exact else _resolve(metric, engine, known)
        )
    return on_figures(expectation, metrics, engine)


def failing_rows(compiled: Compiled, frame: Any) -> Any:
    kind, kwargs = compiled.check.kind, compiled.check.kwargs
    frame = frame.where("sound") if "column_list" in kwargs else frame.dropna()
    if "creasing" in kind:
        # GX's own compares times by the day, and takes the rows in whatever order they come.
        earlier, later = (F.lag("v0").over(Window.orderBy("position")), F.col("v0"))[:: 1 if "incr" in kind else -1]
        fails = later <= earlier if kwargs.get("strictly") else later < earlier
    else:
        engine, expectation = _engine(frame), _renamed(compiled)
        count = dependencies(expectation, engine)[f"{expectation.map_metric}.unexpected_count"]
        name = f"{expectation.map_metric}.condition"
        condition = MetricConfiguration(name, count.metric_domain_kwargs, count.metric_value_kwargs)
        fails, rows, columns = _resolve(condition, engine, {})
        frame = engine.get_domain_records(rows | columns)
    return frame.withColumn("fails", fails).where("fails")


def _renamed(compiled: Compiled) -> Any:
    check = compiled.check
    names = [f"v{at}" for at in range(len(check.columns))]
    kwargs = {key: value for key, value in check.kwargs.items() if key not in ("row_condition", "condition_parser")}
    kwargs |= {"column_list": names} if "column_list" in kwargs else {"column": names[0]}
    return compile_check(replace(check, kwargs=kwargs)).expectation


def _engine(frame: Any) -> Any:
    engine = SparkDFExecutionEngine(spark=frame.sparkSession, persist=False, caching=False)
    engine.load_batch_data("file", frame)
    return engine


def _resolve(metric: Any, engine: Any, known: dict[Any, Any]) -> Any:
    """GX's own loop would try a failed metric three times, and then hide why it failed."""
    if metric.id not in known:
        with LOCK:
            ValidationGraph(engine).build_metric_dependency_graph(metric, SUMMARY)
        for needed in metric.metric_dependencies.values():
            _resolve(needed, engine, known)
        known |= engine.resolve_metrics([metric], known, SUMMARY)
    return known[metric.id]


def _sum(frame: Any) -> int | float:
    """In decimal wherever that holds the values, so that integers cannot wrap around and order cannot matter."""
    whole = dict(frame.dtypes)["v0"] == "bigint"
    exact = F.col("v0").try_cast("decimal(38,0)" if whole else "decimal(28,12)")
    fits = F.every(exact.cast("long" if whole else "double").eqNullSafe(F.col("v0")))
    in_decimal, fitted, in_binary = frame.agg(F.sum(exact), fits, F.sum(F.col("v0").cast("double"))).first()
    return int(in_decimal) if whole else float(in_decimal if fitted and in_decimal is not None else in_binary)


def _quantiles(frame: Any, quantiles: list[float], allow_relative_error: Any = None) -> list[Any]:
    """Spark finds the two values around each quantile by sorting, and pandas takes it from there."""
    last = frame.count() - 1
    places = [quantile * last for quantile in quantiles]
    how = allow_relative_error or "nearest"
    around = [(round(at),) * 2 if how == "nearest" else (math.floor(at), math.ceil(at)) for at in places]
    ranked = frame.select((F.row_number().over(Window.orderBy("v0")) - 1).alias("rank"), "v0")
    found = dict(ranked.where(F.col("rank").isin([rank for pair in around for rank in pair])).collect())
    pairs = [pd.Series([found[low], found[high]]) for low, high in around]
    return [pair.quantile(at % 1, interpolation=how) for pair, at in zip(pairs, places, strict=True)]


_EXACT: dict[str, Any] = {
    "column.sum": _sum,
    "column.mean": lambda frame: _sum(frame) / frame.count(),
    "column.median": lambda frame: _quantiles(frame, [0.5], "midpoint")[0],
    "column.quantile_values": _quantiles,
}
