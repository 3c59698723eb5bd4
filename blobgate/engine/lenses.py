"""What each expectation makes of its columns: the suite, not the parser, decides their types."""

import re
from datetime import UTC, date, datetime, time
from typing import Any, Literal

import pandas as pd

from blobgate.errors import RulesError
from blobgate.reading import Lens
from blobgate.rules import Check
from blobgate.rules.typenames import Holding, holding

# Besides the lenses themselves:
#   presence  only whether a cell is filled       order    as what most cells are
#   identity  as written, unless the rules say    natural  numbers if all cells are, else text
#   mixed     numbers where cells are, else text  type     the check is itself about the type
Seeing = Lens | Literal["presence", "order", "identity", "natural", "mixed", "type"]

TYPE_CHECKS = {"column_values_to_be_of_type", "column_values_to_be_in_type_list", "column_type_to_be"}
BOUNDED = {"column_values_to_be_between", "column_min_to_be_between", "column_max_to_be_between"}
_BY_NAME: list[tuple[str, Seeing]] = [
    ("null", "presence"),
    ("regex|lengths|strftime|dateutil|json", "text"),
    ("within_record", "natural"),
    ("unique", "identity"),
    ("mean|median|stdev|sum|quantile|z_scores|outliers", "number"),
    ("creasing|greater", "order"),
]
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")


def holdings(check: Check) -> set[Holding]:
    names = check.kwargs.get("type_list", [check.kwargs.get("type_")]) or []
    found = {kind for name in names if (kind := holding(str(name)))}
    if names and not found:
        raise RulesError(f"{', '.join(map(str, names))} is not a known type. Use int, float, str, bool or datetime.")
    return found | {"binary", "nested"} if any(str(name).lower().startswith("object") for name in names) else found


def stated_by_type(held: set[Holding]) -> Lens | None:
    options: dict[Lens, set[str]] = {"number": {"integer", "number"}, "date": {"date"}, "boolean": {"boolean"}}
    options["text"] = {"text", "binary", "nested"}
    return next((lens for lens, kinds in options.items() if held and held <= kinds), None)


def listed(check: Check) -> list[Any] | None:
    """The values that a check compares cells with, where it has such a list."""
    partition = check.kwargs.get("partition_object")
    values = partition.get("values") if isinstance(partition, dict) else check.kwargs.get("value_set")
    return values if isinstance(values, list) else None


def of_values(values: list[Any]) -> Seeing:
    kinds = {type(value) for value in values if value is not None}
    if kinds <= {str}:
        return "text"
    if kinds <= {date, datetime}:
        return "date"
    return "boolean" if kinds == {bool} else "number" if kinds <= {int, float} else "mixed"


def is_date(value: Any) -> bool:
    return isinstance(value, date) or (isinstance(value, str) and bool(_ISO_DATE.fullmatch(value)))


def seeing(check: Check) -> tuple[list[Seeing], dict[str, Any]]:
    """How the check sees each of its columns, and its arguments as they must be to compare with those cells."""
    kind, kwargs = check.kind, check.kwargs
    exact: dict[str, Any] = {
        key: kwargs[key] for key in ("min_value", "max_value", "value", "sum_total") if key in kwargs
    }
    lens: Seeing
    if kind in BOUNDED:
        lens, exact = _bounds(check)
    else:
        exact = {key: _number(key, value) for key, value in exact.items()}
        if kind in TYPE_CHECKS:
            lens = "type"
        elif (values := listed(check)) is not None:
            lens = "date" if check.as_dates else of_values(values)
            if "value_set" in kwargs:
                exact["value_set"] = [as_moment(value) for value in values] if lens == "date" else values
        elif isinstance(pairs := kwargs.get("value_pairs_set"), list):
            return [of_values([pair[side] for pair in pairs]) for side in (0, 1)], {}
        elif "bins" in (kwargs.get("partition_object") or ()):
            lens = "number"
        else:
            lens = next((lens for words, lens in _BY_NAME if re.search(words, kind)), "natural")
            lens = "date" if check.as_dates and lens in ("order", "identity", "natural") else lens
    return [lens] * len(check.columns), exact


def _number(key: str, value: Any) -> int | float:
    if isinstance(value, str) and re.fullmatch(r"[+-]?\d{1,100}(\.\d*)?([eE][+-]?\d+)?", value):
        return int(value) if value.lstrip("+-").isdigit() else float(value)
    if isinstance(value, bool) or not isinstance(value, int | float) or value != value:
        raise RulesError(f"`{key}` must be a number.")
    return value


def as_moment(value: Any) -> pd.Timestamp:
    try:
        moment = pd.Timestamp(value)
    except (ValueError, TypeError):
        moment = pd.NaT
    if moment is pd.NaT or not isinstance(value, str | date):
        raise RulesError(f"{value!r} is not a date. Write it like 2027-01-31.")
    return moment.tz_convert(UTC).tz_localize(None) if moment.tzinfo else moment


def _bounds(check: Check) -> tuple[Seeing, dict[str, Any]]:
    bounds: dict[str, Any] = {key: check.kwargs[key] for key in ("min_value", "max_value") if key in check.kwargs}
    lens: Seeing
    exact: dict[str, Any]
    if not bounds:
        return "date" if check.as_dates else "order", {}
    if check.as_dates or any(map(is_date, bounds.values())):
        lens, exact = "date", {key: _date_bound(check, key) for key in bounds}
    elif all(isinstance(b, str) for b in bounds.values()) and any(
        re.match(r"0\d|.*[^\d.+-]", b) for b in bounds.values()
    ):
        if any(re.match(r"\d+[-/.]\d+[-/.]\d+", bound) for bound in bounds.values()):
            raise RulesError("a date as a bound must be written like 2027-01-31.")
        lens, exact = "text", bounds
    else:
        lens, exact = "number", {key: _number(key, bound) for key, bound in bounds.items()}
    if len(exact) == 2 and exact["min_value"] > exact["max_value"]:
        raise RulesError("`min_value` is above `max_value`.")
    return lens, exact


def _date_bound(check: Check, key: str) -> pd.Timestamp:
    """A date with no time stands for its whole day."""
    given = check.kwargs[key]
    moment = as_moment(given)
    whole_day = ":" not in str(given)
    at_its_end = (key == "max_value") != bool(check.kwargs.get(f"strict_{key[:3]}"))
    return pd.Timestamp(datetime.combine(moment, time.max)) if whole_day and at_its_end else moment
