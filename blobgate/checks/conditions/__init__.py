"""Row conditions: which rows a check is about."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from blobgate.catalogue import ColumnUse
from blobgate.checks.conditions.legacy import from_legacy
from blobgate.checks.conditions.query import Query
from blobgate.checks.gx.internals import (
    Engine,
    PassThroughCondition,
    deserialize_row_condition,
    engine_of,
)
from blobgate.errors import RulesError
from blobgate.reading.arrays import Rows

# A condition on columns of these kinds is tried on one row when it is compiled.
_SAMPLES: dict[ColumnUse, Any] = {
    ColumnUse.TEXT: ["a"],
    ColumnUse.DATE: pd.to_datetime(["2027-01-31"]),
    ColumnUse.BOOLEAN: [True],
    ColumnUse.NUMBER: [1],
    ColumnUse.PRESENCE: [1],
}


@dataclass(frozen=True)
class Condition:
    """`written` is the condition in the form that GX 1.x stores. `query` is what GX makes of it for pandas."""

    written: dict[str, Any]
    query: str
    columns: dict[str, ColumnUse]
    # Whether one row's cells may not be enough to decide it, as in `n > n.mean()`.
    reads_other_rows: bool

    def rows(self, frame: pd.DataFrame) -> Rows:
        domain = {"row_condition": PassThroughCondition(pass_through_filter=self.query)}
        return np.asarray(engine_of(frame).get_domain_records(domain).index)


def parse_condition(given: Any, parser: Any) -> Condition:
    """A check's `row_condition`, in any of GX's forms. `parser` is its `condition_parser`."""
    if parser == "spark":
        raise RulesError('a `row_condition` for Spark cannot run here. Write it for pandas, as in `kind == "a"`.')
    written = _from_text(given, parser) if isinstance(given, str) else given
    try:
        query = Query(_for_pandas(written))
        columns = query.column_uses()
        reads_other_rows = query.reads_other_rows()
        text = query.with_times() if ColumnUse.DATE in columns.values() else query.text
        condition = Condition(written, text, columns, reads_other_rows)
        _try_out(condition)
    except Exception as error:
        raise RulesError(f"the `row_condition` cannot be used: {str(error).splitlines()[0]}.") from None
    return condition


def _from_text(text: str, parser: Any) -> dict[str, Any]:
    if str(parser).startswith("great_expectations") or text.lstrip("( ").startswith("col("):
        return from_legacy(text)
    return {"type": "pass_through", "pass_through_filter": text}


def _for_pandas(written: dict[str, Any]) -> str:
    parsed: Any = deserialize_row_condition(written)
    query: str
    if written["type"] == "pass_through" and parsed.pass_through_filter:
        query = parsed.pass_through_filter
    else:
        query = Engine().condition_to_filter_clause(parsed)
    return query


def _try_out(condition: Condition) -> None:
    if all(use in _SAMPLES for use in condition.columns.values()):
        condition.rows(pd.DataFrame({name: _SAMPLES[use] for name, use in condition.columns.items()}))
