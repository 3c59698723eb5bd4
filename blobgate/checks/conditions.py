"""Row conditions: which rows a check is about."""

import ast
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from blobgate.catalogue import ColumnUse
from blobgate.checks.arguments import as_moment, is_date, use_for
from blobgate.checks.gx.internals import (
    Engine,
    PassThroughCondition,
    deserialize_row_condition,
    engine_of,
    legacy_grammar,
)
from blobgate.errors import RulesError
from blobgate.reading.arrays import Rows

_QUOTED = r""""[^"]*"|'[^']*'"""
_ORDER = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
# A condition on columns of these kinds is tried on one row when it is compiled.
_SAMPLES: dict[ColumnUse, Any] = {
    ColumnUse.TEXT: ["a"],
    ColumnUse.DATE: pd.to_datetime(["2027-01-31"]),
    ColumnUse.BOOLEAN: [True],
    ColumnUse.NUMBER: [1],
    ColumnUse.PRESENCE: [1],
}
# Where a condition names a column twice, the use that says most about it counts.
_VAGUENESS = {ColumnUse.PRESENCE: 2, ColumnUse.ORDER: 1, ColumnUse.NATURAL: 1}
_ARITHMETIC = ("abs", "round", "sum", "mean", "median", "std", "quantile")
_ABOUT_PRESENCE = ("isnull", "notnull", "isna", "notna")
_ROW_BY_ROW = (*_ABOUT_PRESENCE, "str", "dt", "isin", "between", "abs", "round", "eq", "ne", "lt", "le", "gt", "ge")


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
    if parser == "spark":
        raise RulesError('a `row_condition` for Spark cannot run here. Write it for pandas, as in `kind == "a"`.')
    if isinstance(given, str):
        legacy = str(parser).startswith("great_expectations") or given.lstrip("( ").startswith("col(")
        given = _legacy(given) if legacy else {"type": "pass_through", "pass_through_filter": given}
    try:
        parsed: Any = deserialize_row_condition(given)
        query = parsed.pass_through_filter if given["type"] == "pass_through" else None
        query = query or Engine().condition_to_filter_clause(parsed)
        condition = _analysed(given, query)
        if all(use in _SAMPLES for use in condition.columns.values()):
            condition.rows(pd.DataFrame({name: _SAMPLES[use] for name, use in condition.columns.items()}))
    except Exception as error:
        raise RulesError(f"the `row_condition` cannot be used: {str(error).splitlines()[0]}.") from None
    return condition


def _legacy(text: str) -> dict[str, Any]:
    """GX keeps only the first clause of `col("a")==1 & col("b")<2`, so each is parsed by itself."""
    either = [
        _joined("and", [_clause(clause) for clause in _split(part, r"&|\band\b")])
        for part in _split(text, r"\||\bor\b")
    ]
    return _joined("or", either)


def _split(text: str, operator: str) -> list[str]:
    cuts = [found.span() for found in re.finditer(f"{_QUOTED}|({operator})", text, re.IGNORECASE) if found[1]]
    edges = [0, *(edge for cut in cuts for edge in cut), len(text)]
    return [text[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True)]


def _joined(how: str, conditions: list[dict[str, Any]]) -> dict[str, Any]:
    return conditions[0] if len(conditions) == 1 else {"type": how, "conditions": conditions}


def _clause(text: str) -> dict[str, Any]:
    text = text.strip()
    try:
        parsed = legacy_grammar.parse_string(text[1:-1] if re.fullmatch(r"\(.*\)", text) else text, parse_all=True)
    except Exception:
        raise RulesError(f"`{text}` in the `row_condition` cannot be parsed. Write the condition for pandas.") from None
    column = {"name": parsed["column"]}
    if "notnull" in parsed:
        return {"type": "nullity", "column": column, "is_null": False}
    number = parsed.get("fnumber")
    value = (
        parsed["condition_value"] if number is None else int(number) if number.lstrip("+-").isdigit() else float(number)
    )
    return {"type": "comparison", "column": column, "operator": parsed["op"], "parameter": value}


def _analysed(written: dict[str, Any], query: str) -> Condition:
    """Each column that the query names is taken for whatever it is compared with."""
    quoted: dict[str, str] = {}

    def plain(found: re.Match[str]) -> str:
        if found[1] is not None:
            quoted[alias := f"_column_{len(quoted)}"] = found[1].replace("``", "`")
            return alias
        # pandas gives these the precedence of the words.
        return {"&": " and ", "|": " or "}.get(found[0], found[0])

    tree = ast.parse(re.sub(f"`((?:[^`]|``)*)`|{_QUOTED}|[&|]", plain, query).strip(), mode="eval")
    reads_other_rows = any(map(_reads_other_rows, ast.walk(tree)))
    seen: dict[str, ColumnUse] = {}
    for parent in ast.walk(tree):
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, ast.Name) and not (isinstance(parent, ast.Call) and node is parent.func):
                name = quoted.get(node.id, node.id)
                use = _seen_in(parent, tree)
                if name not in seen or _VAGUENESS.get(use, 0) < _VAGUENESS.get(seen[name], 0):
                    seen[name] = use
    if not seen:
        raise ValueError("it names no column")
    if ColumnUse.DATE in seen.values():
        query = re.sub(r"_column_\d+", lambda alias: f"`{quoted[alias[0]].replace('`', '``')}`", _with_times(tree))
    return Condition(written, query, seen, reads_other_rows)


def _reads_other_rows(node: ast.AST) -> bool:
    """Any method that is not known to go row by row, a test against a column's values, or a cell picked by place."""
    if isinstance(node, ast.Attribute):
        return node.attr == "cat" if _is_accessor(node.value) else node.attr not in _ROW_BY_ROW
    if isinstance(node, ast.Subscript):
        return not _is_accessor(node.value)
    if isinstance(node, ast.Compare) and any(isinstance(test, ast.In | ast.NotIn) for test in node.ops):
        return any(map(_names_a_column, node.comparators))
    if isinstance(node, ast.Call) and getattr(node.func, "attr", None) == "isin":
        return any(map(_names_a_column, [*node.args, *node.keywords]))
    return False


def _is_accessor(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and node.attr in ("str", "dt")


def _names_a_column(node: ast.AST) -> bool:
    return any(isinstance(inner, ast.Name) for inner in ast.walk(node))


def _with_times(tree: ast.AST) -> str:
    """To pandas, no time equals the text "2027-01-31", so such a condition would pick no row."""
    for node in ast.walk(tree):
        listed = isinstance(node, ast.Call) and getattr(node.func, "attr", None) in ("isin", "between")
        if (listed or isinstance(node, ast.Compare)) and _compared_with(node, ordered=False) is ColumnUse.DATE:
            _Times().generic_visit(node)
    return ast.unparse(tree)


class _Times(ast.NodeTransformer):
    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Name(f"@Timestamp({as_moment(node.value).isoformat()!r})")


def _seen_in(parent: ast.AST, tree: ast.AST) -> ColumnUse:
    if isinstance(parent, ast.Attribute):
        if parent.attr in _ABOUT_PRESENCE:
            return ColumnUse.PRESENCE
        if parent.attr in _ARITHMETIC:
            return ColumnUse.NUMBER
        if parent.attr in ("str", "dt"):
            return ColumnUse.TEXT if parent.attr == "str" else ColumnUse.DATE
        call = next((node for node in ast.walk(tree) if isinstance(node, ast.Call) and node.func is parent), parent)
        return _compared_with(call, ordered=parent.attr != "isin")
    if isinstance(parent, ast.Compare):
        return _compared_with(parent, ordered=isinstance(parent.ops[0], _ORDER))
    return ColumnUse.NUMBER if isinstance(parent, ast.BinOp | ast.Call) else ColumnUse.BOOLEAN


def _compared_with(node: ast.AST, ordered: bool) -> ColumnUse:
    values = [inner.value for inner in ast.walk(node) if isinstance(inner, ast.Constant)]
    if not values:
        return ColumnUse.ORDER if ordered else ColumnUse.NATURAL
    return ColumnUse.DATE if all(map(is_date, values)) else use_for(values)
