"""Which checks hold values that senders may not see, and how such a check is put without them.

A check is given as GX 1.x writes it, because a suite and a stored result both have it in that form.
"""

import re
from collections.abc import Mapping
from typing import Any

CheckConfig = Mapping[str, Any]

# Keys of a check's `meta`. The profiler writes both. An operator adopts a check by setting `private` to false.
PRIVATE = "private"
LEARNED = "learned"
# The data assistants of GX 0.x put this key in the `meta` of what they learn.
_LEARNED_BY_GX = "profiler_details"
# How the profiler's notes begin. Version 0.1.0 gave what it learned no other mark.
_PROFILER_NOTE = re.compile(r"Learned from [\d,]+ files? with [\d,]+ rows?[:.]")

# Room for the 249 countries of ISO 3166. A longer set is more likely a list of customers than of codes.
LONGEST_CODE_LIST = 300
_WORD = re.compile(r"\w+")

# Arguments that name columns, types or a mode, or give a share of rows. Any other may hold a value.
_VALUELESS_ARGUMENTS = frozenset({
    "column", "column_A", "column_B", "column_list", "column_set", "column_index", "exact_match",
    "type_", "type_list", "strftime_format", "mostly", "strict_min", "strict_max", "strictly", "or_equal",
    "match_on", "double_sided", "ignore_row_if", "condition_parser",
})  # fmt: skip
# The profiler has these ready before it sees a cell, so they tell no more than a type does.
_STOCK_PATTERNS = ("^[0-9]+$", "[A-Z]", "[a-z]", r"^[^@\s]+@[^@\s]+$")

_SENTENCES = {
    "column_values_to_be_between": "{columns} must be within the expected range",
    "column_values_to_be_in_set": "{columns} must be one of the expected values",
    "column_values_to_not_be_in_set": "{columns} must not be one of the barred values",
    "column_values_to_not_be_null": "{columns} must not be empty",
    "column_values_to_be_null": "{columns} must be empty",
    "column_values_to_be_unique": "{columns} must not repeat a value",
    "column_values_to_match_regex": "{columns} must have the expected pattern of letters, digits and signs",
    "column_values_to_match_regex_list": "{columns} must have an expected pattern of letters, digits and signs",
    "column_values_to_not_match_regex": "{columns} must not match the barred pattern",
    "column_values_to_not_match_regex_list": "{columns} must match none of the barred patterns",
    "column_values_to_match_json_schema": "{columns} must be JSON that fits the agreed schema",
    "column_value_lengths_to_be_between": "{columns} must be of the expected length",
    "column_value_lengths_to_equal": "{columns} must be of the expected length",
    "column_distinct_values_to_be_in_set": "{columns} must be one of the expected values",
    "column_distinct_values_to_contain_set": "{columns} must hold each of the expected values at least once",
    "column_distinct_values_to_equal_set": "{columns} must hold each of the expected values, and nothing else",
    "column_most_common_value_to_be_in_set": "the most common value of {columns} must be one of those expected",
    "column_min_to_be_between": "the lowest value of {columns} must be within the expected range",
    "column_max_to_be_between": "the highest value of {columns} must be within the expected range",
    "column_mean_to_be_between": "the mean of {columns} must be within the expected range",
    "column_median_to_be_between": "the median of {columns} must be within the expected range",
    "column_sum_to_be_between": "the sum of {columns} must be within the expected range",
    "column_stdev_to_be_between": "the values of {columns} must vary as much as expected",
    "column_unique_value_count_to_be_between": "{columns} must have as many different values as expected",
    "column_proportion_of_unique_values_to_be_between": "{columns} must have the expected share of different values",
    "column_proportion_of_non_null_values_to_be_between": "{columns} must have the expected share of filled cells",
    "column_quantile_values_to_be_between": "the percentiles of {columns} must lie in the expected ranges",
    "column_kl_divergence_to_be_less_than": "{columns} must be spread as agreed",
    "column_pair_values_to_be_in_set": "{columns} together must be one of the expected pairs",
    "multicolumn_sum_to_equal": "{columns} must add up to the expected total",
    "table_row_count_to_be_between": "the number of rows must be within the expected range",
}


def is_withheld(check: CheckConfig, show_values: bool) -> bool:
    """Whether the check's values are kept from senders. `show_values` lifts that for all but a long set."""
    if any(map(is_long, _value_arguments(check).values())):
        return True
    return is_private(check) and not show_values


def is_private(check: CheckConfig) -> bool:
    """Whether the check's values count as cell values: it is marked so, or was learned and is not adopted."""
    mark = (check.get("meta") or {}).get(PRIVATE)
    if mark is False:
        return False
    if mark is not None:
        return bool(_value_arguments(check))
    return _is_learned(check) and tells_of_cells(check)


def tells_of_cells(check: CheckConfig) -> bool:
    """Whether this check, if learned, says more of the samples than their columns, types and numbers of rows."""
    if check["type"].startswith(("expect_table_row_count", "expect_table_column_count")):
        return False
    return not all(_is_stock(name, value) for name, value in _value_arguments(check).items())


def is_profiler_note(notes: str | None) -> bool:
    """Whether the notes of a check or a suite hold the profiler's words."""
    return bool(notes and _PROFILER_NOTE.search(notes))


def is_long(value: Any) -> bool:
    """Whether this holds a set that is too long to be a code list, at any depth or spelled out in a text."""
    if isinstance(value, str):
        return len(_WORD.findall(value)) > LONGEST_CODE_LIST
    if isinstance(value, Mapping):
        return is_long(list(value.values()))
    if isinstance(value, list | tuple):
        return len(value) > LONGEST_CODE_LIST or any(map(is_long, value))
    return False


def sentence_without_values(check: CheckConfig, columns: list[str]) -> str:
    """What the check demands, as far as that can be said with none of its values."""
    kind = check["type"].removeprefix("expect_")
    subject = " and ".join(columns) or "the file"
    if kind in _SENTENCES:
        sentence = _SENTENCES[kind].format(columns=subject)
    else:
        sentence = f'{subject} must pass the check "{kind.replace("_", " ")}"'
    mostly = check["kwargs"].get("mostly", 1)
    if isinstance(mostly, float) and mostly < 1:
        sentence += f", in at least {mostly * 100:.6g}% of rows"
    if check["kwargs"].get("row_condition"):
        sentence += ", in the rows that this rule is for"
    return sentence


def notes_without_values(check: CheckConfig) -> str | None:
    """The notes of a withheld check. Those of a private one may quote what it was learned from."""
    if is_private(check):
        return None
    return check.get("notes")


def config_without_values(check: CheckConfig) -> dict[str, Any]:
    """The check with only those arguments that hold no value."""
    kwargs = {name: value for name, value in check["kwargs"].items() if name in _VALUELESS_ARGUMENTS}
    return {"type": check["type"], "kwargs": kwargs, "severity": check["severity"]}


def _value_arguments(check: CheckConfig) -> dict[str, Any]:
    return {name: value for name, value in check["kwargs"].items() if name not in _VALUELESS_ARGUMENTS}


def _is_learned(check: CheckConfig) -> bool:
    meta = check.get("meta") or {}
    return LEARNED in meta or _LEARNED_BY_GX in meta or is_profiler_note(check.get("notes"))


def _is_stock(name: str, value: Any) -> bool:
    if name == "value_set" and isinstance(value, list):
        return all(isinstance(member, bool) for member in value) and len(set(value)) == 2
    return name == "regex" and value in _STOCK_PATTERNS
