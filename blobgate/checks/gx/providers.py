"""Two conditions on dates, which GX takes cell by cell in Python. Ours settle most in bulk, and leave GX the rest."""

import inspect
from collections.abc import Callable
from typing import Any

import pandas as pd
import pyarrow as pa

from blobgate.checks.gx.internals import Engine, PandasExecutionEngine, registry
from blobgate.reading.arrays import Mask
from blobgate.reading.convert.dates import formats_of
from blobgate.reading.convert.layouts import screen

_ISO = ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S")


def _replaces(metric: str) -> Callable[[Callable[..., Any]], None]:
    """Registers a function of GX's own provider, a column and the metric's arguments, for `Engine` alone."""
    owner, theirs = registry.get_metric_provider(metric, PandasExecutionEngine())

    def original(column: pd.Series, **kwargs: Any) -> Any:
        return inspect.unwrap(theirs)(owner, column, **kwargs)

    def register(ours: Callable[..., Any]) -> None:
        def provider(cls: Any, column: pd.Series, **kwargs: Any) -> Any:
            return ours(original, column, **kwargs)

        registry._registered_metrics[metric]["providers"][Engine.__name__] = (owner, provider)

    return register


@_replaces("column_values.match_strftime_format.condition")
def _match_strftime(original: Any, column: pd.Series, strftime_format: str, **_: Any) -> Mask:
    times = screen(_text(column), strftime_format, with_values=False)
    return _completed(times.ok, column, times.open, original, strftime_format=strftime_format)


@_replaces("column_values.dateutil_parseable.condition")
def _dateutil_parseable(original: Any, column: pd.Series, **_: Any) -> Mask:
    spelling = formats_of(column.iloc[0]).get("")
    holds = screen(_text(column), spelling if spelling in _ISO else _ISO[0], with_values=False).ok
    return _completed(holds, column, ~holds, original)


def _text(column: pd.Series) -> pa.ChunkedArray:
    return column.array.__arrow_array__()


def _completed(holds: Mask, column: pd.Series, unsettled: Mask, original: Any, **kwargs: Any) -> Mask:
    if unsettled.any():
        codes, distinct = pd.factorize(column[unsettled])
        holds[unsettled] = original(pd.Series(distinct), **kwargs).to_numpy(bool)[codes]
    return holds
