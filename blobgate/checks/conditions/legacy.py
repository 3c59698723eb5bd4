"""Conditions in the grammar of GX 0.x, such as `col("a")==1`, brought to the form of 1.x."""

import re
from typing import Any

from blobgate.checks.conditions.query import QUOTED
from blobgate.checks.gx.internals import legacy_grammar
from blobgate.errors import RulesError

_OPERATORS = {"and": r"&|\band\b", "or": r"\||\bor\b"}


def from_legacy(text: str) -> dict[str, Any]:
    """GX keeps only the first clause of `col("a")==1 & col("b")<2`, so each is parsed by itself."""
    alternatives = []
    for alternative in _split(text, "or"):
        clauses = [_clause(clause.strip()) for clause in _split(alternative, "and")]
        alternatives.append(_joined("and", clauses))
    return _joined("or", alternatives)


def _split(text: str, operator: str) -> list[str]:
    """The text, cut wherever the operator stands outside quotes."""
    pieces = []
    start = 0
    for found in re.finditer(f"{QUOTED}|(?P<operator>{_OPERATORS[operator]})", text, re.IGNORECASE):
        if found["operator"]:
            pieces.append(text[start : found.start()])
            start = found.end()
    return [*pieces, text[start:]]


def _joined(operator: str, conditions: list[dict[str, Any]]) -> dict[str, Any]:
    if len(conditions) == 1:
        return conditions[0]
    return {"type": operator, "conditions": conditions}


def _clause(text: str) -> dict[str, Any]:
    without_brackets = text[1:-1] if re.fullmatch(r"\(.*\)", text) else text
    try:
        parsed = legacy_grammar.parse_string(without_brackets, parse_all=True)
    except Exception:
        raise RulesError(f"`{text}` in the `row_condition` cannot be parsed. Write the condition for pandas.") from None
    column = {"name": parsed["column"]}
    if "notnull" in parsed:
        return {"type": "nullity", "column": column, "is_null": False}
    return {"type": "comparison", "column": column, "operator": parsed["op"], "parameter": _operand(parsed)}


def _operand(parsed: Any) -> Any:
    number = parsed.get("fnumber")
    if number is None:
        return parsed["condition_value"]
    if number.lstrip("+-").isdigit():
        return int(number)
    return float(number)
