"""GX's verdict on a check's metrics, wherever those were computed."""

from typing import Any, NamedTuple

from blobgate.checks.gx.internals import SUMMARY, ColumnMapExpectation
from blobgate.checks.gx.plain import plain


class Verdict(NamedTuple):
    """`result` is GX's, as strict JSON values."""

    success: bool
    result: dict[str, Any]


class RowMetrics(NamedTuple):
    """Of `size` rows, a check was about `counted`, and `failing` broke it. The first have `values` and `positions`."""

    size: int
    counted: int
    failing: int
    values: list[Any]
    positions: list[int]


def decide(expectation: Any, metrics: dict[str, Any], engine: Any = None) -> Verdict:
    return _validate(type(expectation), expectation, metrics, engine)


def decide_on_rows(expectation: Any, rows: RowMetrics, as_any_row_check: bool = False) -> Verdict:
    """GX derives these metrics from a condition, and would go through the whole frame again for each.

    `as_any_row_check` skips the expectation's own logic, which for a type check looks at the dtype.
    """
    name = getattr(expectation, "map_metric", None)
    if not name:
        return Verdict(not rows.failing, {})
    metrics = {
        "table.row_count": rows.size,
        "column_values.nonnull.unexpected_count": rows.size - rows.counted,
        f"{name}.filtered_row_count": rows.counted,
        f"{name}.unexpected_count": rows.failing,
        f"{name}.unexpected_values": rows.values,
        f"{name}.unexpected_index_list": rows.positions,
    }
    return _validate(ColumnMapExpectation if as_any_row_check else type(expectation), expectation, metrics, None)


def _validate(kind: Any, expectation: Any, metrics: dict[str, Any], engine: Any) -> Verdict:
    verdict = kind._validate(expectation, metrics=metrics, runtime_configuration=SUMMARY, execution_engine=engine)
    if isinstance(verdict, dict):
        return Verdict(bool(verdict["success"]), plain(verdict.get("result") or {}))
    return Verdict(bool(verdict.success), plain(verdict.result or {}))
