"""$PARAMETER in a check's arguments."""

import re
from dataclasses import replace
from typing import Any

from blobgate.checks.gx.internals import LOCK, parse_suite_parameter
from blobgate.errors import MissingParameter, RulesError
from blobgate.rules import Check
from blobgate.rules.suggestions import suggestion

_NUMERIC_ARGUMENTS = {"min_value", "max_value", "value", "threshold", "sum_total", "mostly", "column_index"}
_LIST_ARGUMENTS = {"value_set", "regex_list", "type_list"}
# A name in an expression that is neither a function nor a function's keyword.
_NAME = re.compile(r"\b[A-Za-z_]\w*\b(?!\s*[(=])")
_DAY = re.compile(r"(\d{4})[_./](\d\d)[_./](\d\d)")
_NUMBER = re.compile(r"-?[0-9]{1,100}(\.[0-9]+)?")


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
        if key in _LIST_ARGUMENTS and isinstance(value, str | int | float):
            value = [value]
        kwargs[key] = value
    return replace(check, kwargs=kwargs)


def _filled(value: Any, parameters: dict[str, Any], numeric: bool) -> Any:
    if isinstance(value, list):
        return [_filled(item, parameters, numeric) for item in value]
    if not isinstance(value, dict):
        return value
    if "$PARAMETER" not in value:
        return {key: _filled(item, parameters, numeric) for key, item in value.items()}
    found = _looked_up(value, parameters)
    if not isinstance(found, FromName):
        return found
    return _as_number_or_date(found) if numeric else str(found)


def _looked_up(reference: dict[str, Any], parameters: dict[str, Any]) -> Any:
    expression = str(reference["$PARAMETER"])
    # GX 0.x stores the value that a parameter had when the check was written.
    default_key = f"$PARAMETER.{expression}"
    if expression in parameters:
        found = parameters[expression]
    elif default_key in reference:
        return reference[default_key]
    else:
        found = _evaluate(expression, parameters)
    if found is None:
        raise MissingParameter(f"the parameter `{expression}` is null. Give it a value.")
    return found


def _as_number_or_date(text: str) -> float | str:
    if day := _DAY.fullmatch(text):
        return "-".join(day.groups())
    if not _NUMBER.fullmatch(text):
        return str(text)
    return float(text) if "." in text else int(text)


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
