"""Each check as a plain sentence. It quotes the check's values, which `blobgate.privacy` may keep from senders."""

from collections.abc import Callable
from typing import Any

from blobgate.catalogue import CATALOGUE, Figure
from blobgate.rules.suites import COLUMN_ARGUMENTS, Check
from blobgate.rules.typenames import type_phrases
from blobgate.wording import example_of, listing, percent, spoken

NO_ROWS = "no rows"
_OF_ROWS = "of rows"


def _range(kwargs: dict[str, Any], say: Callable[[Any], str] = spoken) -> str:
    low = kwargs.get("min_value")
    high = kwargs.get("max_value")
    is_strict = kwargs.get("strict_min") or kwargs.get("strict_max")
    if low is not None and high is not None and not is_strict:
        return say(low) if low == high else f"between {say(low)} and {say(high)}"
    sides = []
    if low is not None:
        above = "more than" if kwargs.get("strict_min") else "at least"
        sides.append(f"{above} {say(low)}")
    if high is not None:
        below = "less than" if kwargs.get("strict_max") else "at most"
        sides.append(f"{below} {say(high)}")
    return " and ".join(sides) or "anything"


def _list(value: Any, last: str = "and") -> str:
    if isinstance(value, list):
        return listing(value, last)
    return "anything" if value is None else spoken(value)


def _types(kwargs: dict[str, Any]) -> str:
    names = kwargs.get("type_list") or [kwargs.get("type_")]
    phrases = type_phrases(names) if isinstance(names, list) else []
    return listing(phrases, "or") if phrases else "anything"


def _quantiles(kwargs: dict[str, Any]) -> str:
    ranges = kwargs["quantile_ranges"]
    return "; ".join(
        f"{percent(quantile)} {_range({'min_value': low, 'max_value': high})}"
        for quantile, (low, high) in zip(ranges["quantiles"], ranges["value_ranges"], strict=True)
    )


# The placeholders of the catalogue's sentences that are not simply an argument.
_PHRASES: dict[str, Callable[[dict[str, Any]], str]] = {
    "range": _range,
    "shares": lambda kwargs: _range(kwargs, percent),
    "types": _types,
    "quantiles": _quantiles,
    "position": lambda kwargs: f" in place {kwargs['column_index'] + 1}" if "column_index" in kwargs else "",
    "all_columns": lambda kwargs: _list(kwargs.get("column_list", kwargs.get("column_set"))),
    "be_or_include": lambda kwargs: "be" if kwargs.get("exact_match", True) else "include",
    "columns": lambda kwargs: _list(kwargs["column_list"]),
    "any_value": lambda kwargs: _list(kwargs["value_set"], "or"),
    "every_value": lambda kwargs: _list(kwargs["value_set"]),
    "any_pair": lambda kwargs: _list(kwargs["value_pairs_set"], "or"),
    "rise": lambda kwargs: "rise" if kwargs.get("strictly") else "not fall",
    "fall": lambda kwargs: "fall" if kwargs.get("strictly") else "not rise",
    "example": lambda kwargs: example_of(kwargs["strftime_format"]),
    "any_or_all": lambda kwargs: "all" if kwargs.get("match_on") == "all" else "one",
    "regexes": lambda kwargs: _list(kwargs["regex_list"]),
    "side": lambda kwargs: "from" if kwargs.get("double_sided") else "above",
    "greater": lambda kwargs: "at least" if kwargs.get("or_equal") else "greater than",
}


class _Placeholders:
    """Words each placeholder only when a sentence asks for it, as most need arguments that this check lacks."""

    def __init__(self, kwargs: dict[str, Any]) -> None:
        self._kwargs = kwargs

    def __getitem__(self, key: str) -> str:
        if key in _PHRASES:
            return _PHRASES[key](self._kwargs)
        return spoken(self._kwargs[key])


def sentence(check: Check) -> str:
    """What the check demands, with no full stop. It starts in lower case, as it often starts with a column."""
    try:
        words = CATALOGUE[check.kind].sentence.format_map(_Placeholders(check.kwargs))
    except (LookupError, TypeError, ValueError):
        words = _from_name(check)
    mostly = check.kwargs.get("mostly", 1)
    if mostly != 1:
        words += f", in at least {percent(mostly)} of rows"
    if condition := check.kwargs.get("row_condition"):
        words += f", where {_condition(condition)}"
    return words


def _from_name(check: Check) -> str:
    """For a custom expectation, or one whose arguments are not yet known."""
    subject, _, demand = check.kind.replace("_", " ").partition(" to ")
    if check.columns:
        subject = subject.removeprefix("column ").removeprefix("pair ")
        subject = listing(check.columns) if subject == "values" else f"the {subject} of {listing(check.columns)}"
    told = {*COLUMN_ARGUMENTS, "mostly", "row_condition", "condition_parser"}
    arguments = ", ".join(f"{key} {spoken(value)}" for key, value in check.kwargs.items() if key not in told)
    words = f"{subject} must {demand or 'hold'}"
    return f"{words} ({arguments})" if arguments else words


def _condition(condition: Any) -> str:
    if not isinstance(condition, dict) or "$PARAMETER" in condition:
        return spoken(condition)
    parts = condition.get("conditions")
    if isinstance(parts, list):
        return f" {condition.get('type')} ".join(map(_condition, parts))
    column = condition.get("column")
    name = column.get("name") if isinstance(column, dict) else column
    if "is_null" in condition:
        return f"{name} is {'empty' if condition['is_null'] else 'filled'}"
    if "operator" in condition:
        operator = str(condition["operator"]).lower().replace("_", " ")
        return f"{name} {operator} {spoken(condition.get('parameter'))}"
    return str(condition.get("pass_through_filter", condition))


def allowed(check: Check, row_wise: bool) -> str | None:
    """The figure that the check allows, to stand beside the observed one."""
    kwargs = check.kwargs
    if row_wise:
        mostly = kwargs.get("mostly", 1)
        if isinstance(mostly, float) and mostly < 1:
            return f"up to {percent(1 - mostly)} {_OF_ROWS}"
        return NO_ROWS
    if "min_value" in kwargs or "max_value" in kwargs:
        return _range(kwargs, percent if check.entry.figure is Figure.SHARE else spoken)
    if "threshold" in kwargs:
        return f"at most {spoken(kwargs['threshold'])}"
    return spoken(kwargs["value"]) if "value" in kwargs else None


def is_about_rows(allowance: str | None) -> bool:
    """Whether `allowed` gave these words for a row-wise check. A stored result has no other record of that."""
    return allowance is not None and allowance.endswith((NO_ROWS, _OF_ROWS))
