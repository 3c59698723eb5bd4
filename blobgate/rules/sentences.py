"""Each check as a plain sentence. It quotes the check's values, which `blobgate.privacy` may keep from senders."""

from collections.abc import Callable
from typing import Any

from blobgate.catalogue import CATALOGUE, Figure
from blobgate.rules.suites import COLUMN_ARGUMENTS, Check
from blobgate.rules.typenames import type_phrases
from blobgate.wording import example_of, listing, percent, spoken


def _range(kwargs: dict[str, Any], say: Callable[[Any], str] = spoken) -> str:
    low, high = kwargs.get("min_value"), kwargs.get("max_value")
    if low is not None and high is not None and not (kwargs.get("strict_min") or kwargs.get("strict_max")):
        return say(low) if low == high else f"between {say(low)} and {say(high)}"
    above = low is not None and f"{'more than' if kwargs.get('strict_min') else 'at least'} {say(low)}"
    below = high is not None and f"{'less than' if kwargs.get('strict_max') else 'at most'} {say(high)}"
    return " and ".join(side for side in (above, below) if side) or "anything"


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


_PHRASES: dict[str, Any] = {
    "range": _range,
    "shares": lambda k: _range(k, percent),
    "types": _types,
    "quantiles": _quantiles,
    "position": lambda k: f" in place {k['column_index'] + 1}" if "column_index" in k else "",
    "all_columns": lambda k: _list(k.get("column_list", k.get("column_set"))),
    "be_or_include": lambda k: "be" if k.get("exact_match", True) else "include",
    "columns": lambda k: _list(k["column_list"]),
    "any_value": lambda k: _list(k["value_set"], "or"),
    "every_value": lambda k: _list(k["value_set"]),
    "any_pair": lambda k: _list(k["value_pairs_set"], "or"),
    "rise": lambda k: "rise" if k.get("strictly") else "not fall",
    "fall": lambda k: "fall" if k.get("strictly") else "not rise",
    "example": lambda k: example_of(k["strftime_format"]),
    "any_or_all": lambda k: "all" if k.get("match_on") == "all" else "one",
    "regexes": lambda k: _list(k["regex_list"]),
    "side": lambda k: "from" if k.get("double_sided") else "above",
    "greater": lambda k: "at least" if k.get("or_equal") else "greater than",
}


class _Phrases(dict[str, Any]):
    def __getitem__(self, key: str) -> str:
        kwargs = dict(self)
        return str(_PHRASES[key](kwargs)) if key in _PHRASES else spoken(kwargs[key])


def sentence(check: Check) -> str:
    """What the check demands, with no full stop. It starts in lower case, as it often starts with a column."""
    try:
        words = CATALOGUE[check.kind].sentence.format_map(_Phrases(check.kwargs))
    except (LookupError, TypeError, ValueError):
        words = _from_name(check)
    if (mostly := check.kwargs.get("mostly", 1)) != 1:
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
    return f"{subject} must {demand or 'hold'}" + (f" ({arguments})" if arguments else "")


def _condition(condition: Any) -> str:
    if not isinstance(condition, dict) or "$PARAMETER" in condition:
        return spoken(condition)
    if isinstance(parts := condition.get("conditions"), list):
        return f" {condition.get('type')} ".join(map(_condition, parts))
    column = condition.get("column")
    name = column.get("name") if isinstance(column, dict) else column
    if "is_null" in condition:
        return f"{name} is {'empty' if condition['is_null'] else 'filled'}"
    if "operator" in condition:
        return f"{name} {str(condition['operator']).lower().replace('_', ' ')} {spoken(condition.get('parameter'))}"
    return str(condition.get("pass_through_filter", condition))


def allowed(check: Check, row_wise: bool) -> str | None:
    """The figure that the check allows, to stand beside the observed one."""
    kwargs = check.kwargs
    if row_wise:
        mostly = kwargs.get("mostly", 1)
        return f"up to {percent(1 - mostly)} of rows" if isinstance(mostly, float) and mostly < 1 else "no rows"
    if "min_value" in kwargs or "max_value" in kwargs:
        return _range(kwargs, percent if check.entry.figure is Figure.SHARE else spoken)
    if "threshold" in kwargs:
        return f"at most {spoken(kwargs['threshold'])}"
    return spoken(kwargs["value"]) if "value" in kwargs else None
