"""Row conditions: which rows a check is about."""

import ast
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from blobgate.engine.gx import (
    Engine,
    PassThroughCondition,
    deserialize_row_condition,
    engine_of,
    legacy_grammar,
)
from blobgate.engine.lenses import Seeing, as_moment, is_date, of_values
from blobgate.errors import RulesError
from blobgate.reading.arrays import Rows

_QUOTED = r""""[^"]*"|'[^']*'"""
_ORDER = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_SAMPLES: dict[str, Any] = {"text": ["a"], "date": pd.to_datetime(["2027-01-31"]), "boolean": [True]}


@dataclass(frozen=True)
class Condition:
    """`written` is the condition in the form that GX 1.x stores. `query` is what GX makes of it for pandas."""

    written: dict[str, Any]
    query: str
    columns: dict[str, Seeing]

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
        condition = Condition(given, *_analysed(query))
        if all(seen in ("text", "date", "boolean", "number", "presence") for seen in condition.columns.values()):
            condition.rows(pd.DataFrame({name: _SAMPLES.get(seen, [1]) for name, seen in condition.columns.items()}))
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


def _analysed(query: str) -> tuple[str, dict[str, Seeing]]:
    """The query to run, and each column that it names, seen as whatever it is compared with."""
    quoted: dict[str, str] = {}

    def plain(found: re.Match[str]) -> str:
        if found[1] is not None:
            quoted[alias := f"_column_{len(quoted)}"] = found[1].replace("``", "`")
            return alias
        # pandas gives these the precedence of the words.
        return {"&": " and ", "|": " or "}.get(found[0], found[0])

    tree = ast.parse(re.sub(f"`((?:[^`]|``)*)`|{_QUOTED}|[&|]", plain, query).strip(), mode="eval")
    seen: dict[str, Seeing] = {}
    for parent in ast.walk(tree):
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, ast.Name) and not (isinstance(parent, ast.Call) and node is parent.func):
                name = quoted.get(node.id, node.id)
                if seen.get(name, "presence") == "presence":
                    seen[name] = _seen_in(parent, tree)
    if not seen:
        raise ValueError("it names no column")
    if "date" in seen.values():
        query = re.sub(r"_column_\d+", lambda alias: f"`{quoted[alias[0]].replace('`', '``')}`", _with_times(tree))
    return query, seen


def _with_times(tree: ast.AST) -> str:
    """To pandas, no time equals the text "2027-01-31", so such a condition would pick no row."""
    for node in ast.walk(tree):
        listed = isinstance(node, ast.Call) and getattr(node.func, "attr", None) in ("isin", "between")
        if (listed or isinstance(node, ast.Compare)) and _compared_with(node, ordered=False) == "date":
            _Times().generic_visit(node)
    return ast.unparse(tree)


class _Times(ast.NodeTransformer):
    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Name(f"@Timestamp({as_moment(node.value).isoformat()!r})")


def _seen_in(parent: ast.AST, tree: ast.AST) -> Seeing:
    if isinstance(parent, ast.Attribute):
        if parent.attr in ("isnull", "notnull", "isna", "notna"):
            return "presence"
        if parent.attr in ("str", "dt"):
            return "text" if parent.attr == "str" else "date"
        call = next((node for node in ast.walk(tree) if isinstance(node, ast.Call) and node.func is parent), parent)
        return _compared_with(call, ordered=parent.attr != "isin")
    if isinstance(parent, ast.Compare):
        return _compared_with(parent, ordered=isinstance(parent.ops[0], _ORDER))
    return "number" if isinstance(parent, ast.BinOp | ast.Call) else "boolean"


def _compared_with(node: ast.AST, ordered: bool) -> Seeing:
    values = [inner.value for inner in ast.walk(node) if isinstance(inner, ast.Constant)]
    if not values:
        return "order" if ordered else "natural"
    return "date" if all(map(is_date, values)) else of_values(values)
