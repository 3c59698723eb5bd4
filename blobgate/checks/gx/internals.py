"""Every name that we take from GX, and the few things we do to its objects that it does not offer itself."""

from abc import ABCMeta
from threading import RLock
from typing import Any

from blobgate.checks.gx.importing import quick_import

with quick_import():
    from great_expectations.compatibility.pydantic import ValidationError
    from great_expectations.core.suite_parameters import parse_suite_parameter
    from great_expectations.execution_engine import PandasExecutionEngine
    from great_expectations.expectations import registry
    from great_expectations.expectations.expectation import ColumnMapExpectation, ColumnPairMapExpectation
    from great_expectations.expectations.legacy_row_conditions import condition as legacy_grammar
    from great_expectations.expectations.metrics.column_aggregate_metrics.column_outlier_statistics import (
        OutlierStatistics,
    )
    from great_expectations.expectations.row_conditions import PassThroughCondition, deserialize_row_condition
    from great_expectations.validator.metric_configuration import MetricConfiguration
    from great_expectations.validator.validation_graph import ValidationGraph

__all__ = [
    "LOCK",
    "SUMMARY",
    "ColumnMapExpectation",
    "Engine",
    "MetricConfiguration",
    "OutlierStatistics",
    "PandasExecutionEngine",
    "PassThroughCondition",
    "ValidationError",
    "ValidationGraph",
    "deserialize_row_condition",
    "legacy_grammar",
    "parse_suite_parameter",
    "registry",
]

# GX's registry and its parser of parameters are shared by all threads.
LOCK = RLock()
SUMMARY = {
    "result_format": {"result_format": "SUMMARY", "partial_unexpected_count": 20, "include_unexpected_rows": False}
}
ROW_WISE_BASES = (ColumnMapExpectation, ColumnPairMapExpectation)
CLASSES: dict[str, Any] = registry._registered_expectations
BUILT_IN = {name: kind for name, kind in CLASSES.items() if kind.__module__.startswith("great_expectations.")}


class Engine(PandasExecutionEngine):
    """GX looks providers up along the class hierarchy, so those registered for this class replace its own."""


def engine_of(frame: Any) -> PandasExecutionEngine:
    """An engine holds one batch, so none is ever shared between files.

    It is not an `Engine`, for which GX would go on using the providers of a plugin that has since been edited.
    """
    engine = PandasExecutionEngine(caching=False)
    engine.load_batch_data("file", frame)
    return engine


def settle(expectation: Any, exact: dict[str, Any]) -> None:
    """Put back the arguments that GX coerced, and fix `configuration`, which GX rebuilds at each use."""
    vars(expectation).update(exact)
    kind = type(expectation)
    configuration = expectation.configuration
    # GX gets a metric's arguments by way of a new expectation, which would coerce them again.
    configuration.to_domain_obj = lambda: expectation
    # ABCMeta makes the subclass without GX's metaclass registering it.
    fixed = ABCMeta.__new__(type(kind), kind.__name__, (kind,), {"configuration": configuration, "__slots__": ()})
    object.__setattr__(expectation, "__class__", fixed)
