"""Which checks hold values that senders may not see, and how such a check is put without them.

A check is given as GX 1.x writes it, because a suite and a stored result both have it in that form.
"""

import re
from collections.abc import Mapping
from typing import Any

from blobgate.catalogue import CATALOGUE, PLUGIN, Method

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
    if CATALOGUE.get(check["type"].removeprefix("expect_"), PLUGIN).method in (Method.ROW_COUNT, Method.COLUMN_COUNT):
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
    if template := CATALOGUE.get(kind, PLUGIN).bare_sentence:
        sentence = template.format(columns=subject)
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
