"""Each check as a plain sentence. It quotes the check's values, which `blobgate.privacy` may keep from senders."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Any

from blobgate.rules.suites import COLUMN_ARGUMENTS, Check
from blobgate.rules.typenames import type_phrases

_EXAMPLE_TIME = datetime(2027, 1, 31, 18, 45, 59, tzinfo=UTC)
_MOST_LISTED = 12

_SENTENCES = {
    "column_to_exist": "the file must have the column {column}{position}",
    "table_column_count_to_be_between": "the number of columns must be {range}",
    "table_column_count_to_equal": "the number of columns must be {value}",
    "table_columns_to_match_ordered_list": "the columns must be {all_columns}, in that order",
    "table_columns_to_match_set": "the columns must {be_or_include} {all_columns}",
    "table_row_count_to_be_between": "the number of rows must be {range}",
    "table_row_count_to_equal": "the number of rows must be {value}",
    "column_values_to_not_be_null": "{column} must not be empty",
    "column_values_to_be_null": "{column} must be empty",
    "column_values_to_be_unique": "{column} must not repeat a value",
    "column_values_to_be_between": "{column} must be {range}",
    "column_type_to_be": "{column} must hold {types}",
    "column_values_to_be_in_set": "{column} must be {any_value}",
    "column_values_to_not_be_in_set": "{column} must not be {any_value}",
    "column_values_to_be_of_type": "{column} must hold {types}",
    "column_values_to_be_in_type_list": "{column} must hold {types}",
    "column_values_to_be_increasing": "{column} must {rise} from row to row",
    "column_values_to_be_decreasing": "{column} must {fall} from row to row",
    "column_values_to_be_dateutil_parseable": "{column} must be a date or time",
    "column_values_to_be_json_parseable": "{column} must be valid JSON",
    "column_values_to_match_json_schema": "{column} must be JSON that fits the agreed schema",
    "column_values_to_match_strftime_format": "{column} must look like {example}",
    "column_values_to_match_regex": "{column} must match the pattern {regex}",
    "column_values_to_not_match_regex": "{column} must not match the pattern {regex}",
    "column_values_to_match_regex_list": "{column} must match {any_or_all} of the patterns {regexes}",
    "column_values_to_not_match_regex_list": "{column} must match none of the patterns {regexes}",
    "column_value_lengths_to_be_between": "{column} must be {range} characters long",
    "column_value_lengths_to_equal": "{column} must be {value} characters long",
    "column_value_z_scores_to_be_less_than": "{column} must be under {threshold} standard deviations {side} its mean",
    "column_values_to_not_be_outliers": "{column} must have no outliers",
    "column_distinct_values_to_be_in_set": "{column} must be {any_value}",
    "column_distinct_values_to_contain_set": "{column} must hold each of {every_value} at least once",
    "column_distinct_values_to_equal_set": "{column} must hold each of {every_value}, and nothing else",
    "column_most_common_value_to_be_in_set": "the most common value of {column} must be {any_value}",
    "column_min_to_be_between": "the lowest value of {column} must be {range}",
    "column_max_to_be_between": "the highest value of {column} must be {range}",
    "column_mean_to_be_between": "the mean of {column} must be {range}",
    "column_median_to_be_between": "the median of {column} must be {range}",
    "column_stdev_to_be_between": "the standard deviation of {column} must be {range}",
    "column_sum_to_be_between": "the sum of {column} must be {range}",
    "column_unique_value_count_to_be_between": "the number of different values in {column} must be {range}",
    "column_proportion_of_unique_values_to_be_between": "the share of different values in {column} must be {shares}",
    "column_proportion_of_non_null_values_to_be_between": "the share of filled cells in {column} must be {shares}",
    "column_quantile_values_to_be_between": "the percentiles of {column} must lie in their ranges: {quantiles}",
    "column_kl_divergence_to_be_less_than": "{column} must be spread as agreed, within a KL divergence of {threshold}",
    "column_pair_values_a_to_be_greater_than_b": "{column_A} must be {greater} {column_B}",
    "column_pair_values_to_be_equal": "{column_A} must equal {column_B}",
    "column_pair_values_to_be_in_set": "{column_A} and {column_B} together must be {any_pair}",
    "compound_columns_to_be_unique": "no two rows may have the same {columns}",
    "multicolumn_sum_to_equal": "{columns} must add up to {sum_total}",
    "multicolumn_values_to_be_equal": "{columns} must be equal",
    "select_column_values_to_be_unique_within_record": "{columns} must differ from each other",
}


def listing(values: Iterable[Any], last: str = "and", most: int = _MOST_LISTED) -> str:
    words = [spoken(value) for value in values]
    if len(words) > most + 1:
        return f"{', '.join(words[:most])} {last} {len(words) - most:,} more"
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]])) or "nothing"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def spoken(value: Any) -> str:
    """A value as a person would write it."""
    if isinstance(value, dict) and "$PARAMETER" in value:
        return f"the parameter {value['$PARAMETER']}"
    if isinstance(value, bool) or value is None:
        return {True: "true", False: "false", None: "empty"}[value]
    if isinstance(value, int):
        return f"{value:,}" if abs(value) >= 10_000 else str(value)
    if isinstance(value, float):
        return spoken(int(value)) if value.is_integer() and abs(value) < 1e15 else f"{value:,.12g}"
    if isinstance(value, list | tuple):
        return f"({', '.join(map(spoken, value))})"
    text = str(value)
    return text if text and text == text.strip() else f'"{text}"'


def example_of(date_format: str) -> str:
    return _EXAMPLE_TIME.strftime(date_format)


def percent(share: Any) -> str:
    return f"{share * 100:.6g}%" if isinstance(share, int | float) else spoken(share)


def _range(kwargs: dict[str, Any], say: Callable[[Any], str] = spoken) -> str:
    low, high = kwargs.get("min_value"), kwargs.get("max_value")
    if low is not None and high is not None and not (kwargs.get("strict_min") or kwargs.get("strict_max")):
        return say(low) if low == high else f"between {say(low)} and {say(high)}"
    above = low is not None and f"{'more than' if kwargs.get('strict_min') else 'at least'} {say(low)}"
    below = high is not None and f"{'less than' if kwargs.get('strict_max') else 'at most'} {say(high)}"
    return " and ".join(side for side in (above, below) if side) or "anything"


def _list(value: Any, last: str = "and", most: int = _MOST_LISTED) -> str:
    return listing(value, last, most) if isinstance(value, list) else "anything" if value is None else spoken(value)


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
        words = _SENTENCES[check.kind].format_map(_Phrases(check.kwargs))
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
        return _range(kwargs, percent if "proportion" in check.kind else spoken)
    if "threshold" in kwargs:
        return f"at most {spoken(kwargs['threshold'])}"
    return spoken(kwargs["value"]) if "value" in kwargs else None
