"""$PARAMETER in a check's arguments."""

import re
from dataclasses import replace
from typing import Any

from blobgate.checks.gx.internals import LOCK, parse_suite_parameter
from blobgate.errors import MissingParameter, RulesError
from blobgate.rules import Check
from blobgate.rules.documents import suggestion

_NUMERIC_ARGUMENTS = {"min_value", "max_value", "value", "threshold", "sum_total", "mostly", "column_index"}
_LIST_ARGUMENTS = {"value_set", "regex_list", "type_list"}
# A name in an expression that is neither a function nor a function's keyword.
_NAME = re.compile(r"\b[A-Za-z_]\w*\b(?!\s*[(=])")


class FromName(str):
    """A part of the file's name. It is a number where a check wants one."""

    __slots__ = ()


def has_parameters(value: Any) -> bool:
    if isinstance(value, dict):
        return "$PARAMETER" in value or any(map(has_parameters, value.values()))
    return isinstance(value, list) and any(map(has_parameters, value))


def substitute(check: Check, parameters: dict[str, Any]) -> Check:
    if not has_parameters(check.kwargs):
        return check
    kwargs = {}
    for key, given in check.kwargs.items():
        value = _filled(given, parameters, key in _NUMERIC_ARGUMENTS)
        kwargs[key] = [value] if key in _LIST_ARGUMENTS and isinstance(value, str | int | float) else value
    return replace(check, kwargs=kwargs)


def _filled(value: Any, parameters: dict[str, Any], numeric: bool) -> Any:
    if isinstance(value, list):
        return [_filled(item, parameters, numeric) for item in value]
    if not isinstance(value, dict):
        return value
    if "$PARAMETER" not in value:
        return {key: _filled(item, parameters, numeric) for key, item in value.items()}
    expression = str(value["$PARAMETER"])
    if expression not in parameters and f"$PARAMETER.{expression}" in value:
        return value[f"$PARAMETER.{expression}"]
    found = parameters[expression] if expression in parameters else _evaluate(expression, parameters)
    if found is None:
        raise MissingParameter(f"the parameter `{expression}` is null. Give it a value.")
    if not isinstance(found, FromName):
        return found
    if numeric and (day := re.fullmatch(r"(\d{4})[_./](\d\d)[_./](\d\d)", found)):
        return "-".join(day.groups())
    if numeric and re.fullmatch(r"-?[0-9]{1,100}(\.[0-9]+)?", found):
        return float(found) if "." in found else int(found)
    return str(found)


def _evaluate(expression: str, parameters: dict[str, Any]) -> Any:
    if "urn:" in expression:
        raise RulesError("`urn:` parameters read earlier runs, which is not possible. Give the value on the route.")
    if re.fullmatch(r"[A-Za-z_]\w*", expression):
        where = "Give it under the route's `parameters`, in the checkpoint, or as a named group of the route's `regex`."
        hint = suggestion(expression, parameters)
        raise MissingParameter(f"the parameter `{expression}` has no value.{hint} {where}")
    try:
        with LOCK:
            return parse_suite_parameter(expression, parameters)
    except Exception:
        message = f"`{expression}` cannot be worked out. Is it well formed, and has each name a value?"
        if set(_NAME.findall(expression)) - parameters.keys():
            raise MissingParameter(message) from None
        raise RulesError(message) from None
