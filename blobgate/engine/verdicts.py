"""GX's verdict on a check's metrics, wherever those were computed."""

from typing import Any

from blobgate.engine.checks import Compiled
from blobgate.engine.gx import decide

Verdict = dict[str, Any]


def on_rows(compiled: Compiled, size: int, counted: int, failing: int, values: list[Any], first: list[int]) -> Verdict:
    """Of `size` rows, the check was about `counted`. `values` and `first` are of the first that fail.

    GX derives these metrics from a condition, and would go through the whole frame again for each.
    """
    if not (name := getattr(compiled.expectation, "map_metric", None)):
        return {"success": not failing, "result": {}}
    metrics = {
        "table.row_count": size,
        "column_values.nonnull.unexpected_count": size - counted,
        f"{name}.filtered_row_count": counted,
        f"{name}.unexpected_count": failing,
        f"{name}.unexpected_values": values,
        f"{name}.unexpected_index_list": first,
    }
    return decide(compiled.expectation, metrics, as_map=compiled.sees == ["type"])


def on_figures(expectation: Any, metrics: dict[str, Any], engine: Any = None) -> Verdict:
    verdict = decide(expectation, metrics, engine)
    if not verdict["success"] and metrics.keys() & {"column.sum", "column.mean"}:
        # In binary, 0.1 + 0.2 is above 0.3. A float has 15 digits that can be trusted.
        rounded = {name: float(f"{v:.15g}") if isinstance(v, float) else v for name, v in metrics.items()}
        return again if (again := decide(expectation, rounded, engine))["success"] else verdict
    return verdict
