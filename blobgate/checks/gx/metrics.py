"""GX's metric graph, built once and then run on any data."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from blobgate.checks.gx.internals import (
    LOCK,
    SUMMARY,
    MetricConfiguration,
    PandasExecutionEngine,
    ValidationGraph,
    engine_of,
    registry,
)


def table_metrics() -> dict[str, Any]:
    """The metrics on the table that every provider depends on, and that none of those on a column reads."""
    return {"table.columns": None, "table.column_types": None, "table.row_count": None}


@dataclass(frozen=True)
class Metric:
    """`core` is the provider without GX's wrapper, which would copy the frame to find the column in it."""

    name: str
    configuration: Any
    owner: Any
    provider: Callable[..., Any]
    core: Callable[..., Any] | None
    takes: str | None
    needs: dict[str, "Metric"]

    @classmethod
    def build(cls, configuration: MetricConfiguration, engine: PandasExecutionEngine) -> "Metric":
        with LOCK:
            ValidationGraph(engine).build_metric_dependency_graph(configuration, SUMMARY)
            return cls._linked(configuration, engine)

    @classmethod
    def _linked(cls, configuration: Any, engine: PandasExecutionEngine) -> "Metric":
        owner, provider = registry.get_metric_provider(configuration.metric_name, engine)
        core = inspect.unwrap(provider)
        takes = next((name for name in core.__code__.co_varnames[1:2] if name.startswith("column")), None)
        needs = {name: cls._linked(needed, engine) for name, needed in configuration.metric_dependencies.items()}
        return cls(configuration.metric_name, configuration, owner, provider, core if takes else None, takes, needs)

    def on_columns(self, data: Callable[[], Any], known: dict[str, Any]) -> Any:
        """The value on a Series, or a frame of the check's columns, whose rows are already the right ones.

        `known` gives metrics by name that need no computing, and gains those that did.
        """
        if self.name not in known:
            metrics = {name: needed.on_columns(data, known) for name, needed in self.needs.items()}
            known[self.name] = self._direct(data(), metrics) if self.core else self._wrapped(data, metrics)
        return known[self.name]

    def _direct(self, data: Any, metrics: dict[str, Any]) -> Any:
        assert self.core
        columns = (data.iloc[:, 0], data.iloc[:, 1]) if self.takes == "column_A" else (data,)
        value = self.core(self.owner, *columns, **self.configuration.metric_value_kwargs, _metrics=metrics)
        return (value, None, None) if self.name.endswith(".map") else value

    def _wrapped(self, data: Callable[[], Any], metrics: dict[str, Any]) -> Any:
        reads_rows = self.name in ("column.histogram", "column_values.between.count")
        column = self.configuration.metric_domain_kwargs.get("column")
        return self._call(engine_of(data().to_frame(column)) if reads_rows else None, metrics)

    def on_engine(self, engine: PandasExecutionEngine, known: dict[Any, Any]) -> Any:
        """The value just as GX computes it. `known` is by the metric's id."""
        if (key := self.configuration.id) not in known:
            known[key] = self._call(
                engine, {name: needed.on_engine(engine, known) for name, needed in self.needs.items()}
            )
        return known[key]

    def _call(self, engine: PandasExecutionEngine | None, metrics: dict[str, Any]) -> Any:
        return self.provider(
            cls=self.owner,
            execution_engine=engine,
            metric_domain_kwargs=self.configuration.metric_domain_kwargs,
            metric_value_kwargs=self.configuration.metric_value_kwargs,
            metrics=metrics,
            runtime_configuration=SUMMARY,
        )


def dependencies(expectation: Any, engine: PandasExecutionEngine) -> dict[str, MetricConfiguration]:
    return dict(expectation.get_validation_dependencies(engine, SUMMARY).metric_configurations)


def condition_of(expectation: Any, engine: PandasExecutionEngine) -> Metric:
    """The metric that tells, row by row, whether a row-wise expectation holds."""
    name = f"{expectation.map_metric}.condition"
    kwargs = registry.get_metric_kwargs(name, expectation.configuration, SUMMARY)
    return Metric.build(
        MetricConfiguration(name, kwargs["metric_domain_kwargs"], kwargs["metric_value_kwargs"]), engine
    )
