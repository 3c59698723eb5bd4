"""Values, counts and lists as a person would write them."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

# No two of its fields can be mistaken for each other.
_EXAMPLE_TIME = datetime(2027, 1, 31, 18, 45, 59, tzinfo=UTC)
_MOST_LISTED = 12
# A smaller number may be a year, which takes no comma.
_GROUPED_FROM = 10_000
_WHOLE_FLOATS_UP_TO = 1e15


def listing(values: Iterable[Any], last: str = "and", most: int = _MOST_LISTED) -> str:
    words = [spoken(value) for value in values]
    if len(words) > most + 1:
        return f"{', '.join(words[:most])} {last} {len(words) - most:,} more"
    if len(words) > 1:
        return f"{', '.join(words[:-1])} {last} {words[-1]}"
    return words[0] if words else "nothing"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def spoken(value: Any) -> str:
    """A value as a person would write it."""
    if isinstance(value, dict) and "$PARAMETER" in value:
        return f"the parameter {value['$PARAMETER']}"
    if isinstance(value, bool) or value is None:
        return {True: "true", False: "false", None: "empty"}[value]
    if isinstance(value, int):
        return f"{value:,}" if abs(value) >= _GROUPED_FROM else str(value)
    if isinstance(value, float):
        if value.is_integer() and abs(value) < _WHOLE_FLOATS_UP_TO:
            return spoken(int(value))
        return f"{value:,.12g}"
    if isinstance(value, list | tuple):
        return f"({', '.join(map(spoken, value))})"
    text = str(value)
    return text if text and text == text.strip() else f'"{text}"'


def rounded(number: float) -> str:
    """A measured figure, to four digits."""
    return spoken(float(f"{number:.4g}"))


def example_of(date_format: str) -> str:
    return _EXAMPLE_TIME.strftime(date_format)


def percent(share: Any) -> str:
    if isinstance(share, int | float):
        return f"{share * 100:.6g}%"
    return spoken(share)


def with_capital(text: str) -> str:
    return text[0].upper() + text[1:]


def as_message(sentence: str, columns: Iterable[str]) -> str:
    """A check's sentence as its problem has it. A column's name at the start keeps its spelling."""
    return sentence if sentence.startswith(tuple(columns)) else with_capital(sentence)
