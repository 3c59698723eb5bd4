"""What a check's arguments say its columns are, and those arguments as they must be to compare with the cells."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import Any, NamedTuple

import pandas as pd
from jsonschema import SchemaError
from jsonschema.validators import validator_for

from blobgate.catalogue import ColumnUse
from blobgate.checks.patterns import unambiguous
from blobgate.errors import RulesError
from blobgate.rules import Check
from blobgate.rules.typenames import ColumnType, column_types

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")
_CLOCK_TIME = re.compile(r"(?i)\d\d?(:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?| ?[ap]m)")
_END_OF_DAY = ("24:00", "24:00:00")
_AMOUNT = re.compile(r"[$\u00a2-\u00a5\u20a0-\u20bf] ?[\d.,]+|[\d.,]+ ?[%\u20a0-\u20bf]|\d+,\d+")
_BOUNDS = ("min_value", "max_value")
FIGURES = (*_BOUNDS, "value", "sum_total")
_INTERPOLATIONS = ("linear", "lower", "higher", "midpoint", "nearest")


class Arguments(NamedTuple):
    """One use for each column. `exact` has the arguments that GX must not coerce."""

    uses: list[ColumnUse]
    exact: dict[str, Any]


def types_of(check: Check) -> list[ColumnType]:
    names = check.kwargs.get("type_list", [check.kwargs.get("type_")]) or []
    kinds = column_types(names)
    if names and not kinds:
        raise RulesError(f"{', '.join(map(str, names))} is not a known type. Use int, float, str, bool or datetime.")
    return kinds


def listed(check: Check) -> list[Any] | None:
    """The values that a check compares cells with, where it has such a list."""
    partition = check.kwargs.get("partition_object")
    values = partition.get("values") if isinstance(partition, dict) else check.kwargs.get("value_set")
    return values if isinstance(values, list) else None


def use_for(values: list[Any]) -> ColumnUse:
    """What cells must be taken for to compare with these values."""
    kinds = {type(value) for value in values if value is not None}
    if kinds <= {str}:
        return ColumnUse.TEXT
    if kinds <= {date, datetime}:
        return ColumnUse.DATE
    if kinds == {bool}:
        return ColumnUse.BOOLEAN
    return ColumnUse.NUMBER if kinds <= {int, float} else ColumnUse.MIXED


def is_date(value: Any) -> bool:
    return isinstance(value, date) or (isinstance(value, str) and bool(_ISO_DATE.fullmatch(value)))


def is_compact_date(value: Any) -> bool:
    """Such as 20270131, which only the column can tell from a number."""
    return isinstance(value, int | str) and bool(_COMPACT_DATE.fullmatch(str(value)))


def is_clock_format(spelling: str) -> bool:
    """Whether a strftime format is that of a time with no date."""
    return not re.search("%[aAbBcdjmxyYUWG]", spelling)


def compared_values(check: Check) -> list[Any]:
    """The bounds or the set that the cells are compared with."""
    if check.entry.use is ColumnUse.AS_BOUNDS:
        return [check.kwargs[key] for key in _BOUNDS if key in check.kwargs]
    return check.kwargs.get("value_set") or []


def interpret(check: Check) -> Arguments:
    """Raises RulesError."""
    _refuse_faults(check)
    kwargs = check.kwargs
    use = check.entry.use
    if use is ColumnUse.AS_BOUNDS:
        return _bounds(check)
    if use is ColumnUse.AS_PAIRS and isinstance(pairs := kwargs.get("value_pairs_set"), list):
        return Arguments([use_for([pair[side] for pair in pairs]) for side in (0, 1)], {})
    exact: dict[str, Any] = {key: _number(key, kwargs[key]) for key in FIGURES if key in kwargs}
    if "regex" in kwargs:
        exact["regex"] = unambiguous(kwargs["regex"])
    if "regex_list" in kwargs:
        exact["regex_list"] = list(map(unambiguous, kwargs["regex_list"]))
    if (values := listed(check)) is not None:
        use = ColumnUse.DATE if check.as_dates else use_for(values)
        if "value_set" in kwargs:
            exact["value_set"] = list(map(as_moment, values)) if use is ColumnUse.DATE else values
    elif "bins" in (kwargs.get("partition_object") or ()):
        use = ColumnUse.NUMBER
    elif use in (ColumnUse.AS_SET, ColumnUse.AS_PAIRS, ColumnUse.AS_PARTITION):
        use = ColumnUse.NATURAL
    if check.as_dates and use in (ColumnUse.ORDER, ColumnUse.IDENTITY, ColumnUse.NATURAL):
        use = ColumnUse.DATE
    return Arguments([use] * len(check.columns), exact)


def interpolation_of(check: Check) -> str:
    """How a quantile between two values is taken. A leave to approximate is not needed, as quantiles are exact."""
    given = check.kwargs.get("allow_relative_error")
    return given if isinstance(given, str) else "nearest"


def as_moment(value: Any) -> pd.Timestamp:
    if is_compact_date(value):
        value = str(value)
    try:
        moment = pd.Timestamp(value)
    except (ValueError, TypeError):
        moment = pd.NaT
    if moment is pd.NaT or not isinstance(value, str | date):
        raise RulesError(f"{value!r} is not a date. Write it like 2027-01-31.")
    return moment.tz_convert(UTC).tz_localize(None) if moment.tzinfo else moment


def _number(key: str, value: Any) -> int | float:
    if isinstance(value, str) and re.fullmatch(r"[+-]?\d{1,100}(\.\d*)?([eE][+-]?\d+)?", value):
        return int(value) if value.lstrip("+-").isdigit() else float(value)
    if isinstance(value, bool) or not isinstance(value, int | float) or value != value:
        raise RulesError(f"`{key}` must be a number.")
    return value


def _bounds(check: Check) -> Arguments:
    bounds: dict[str, Any] = {key: check.kwargs[key] for key in _BOUNDS if key in check.kwargs}
    use = _use_for_bounds(list(bounds.values()), check.as_dates)
    if use is ColumnUse.DATE:
        bounds = {key: _date_bound(check, key) for key in bounds}
    elif use is ColumnUse.TIME:
        bounds = {key: _time_bound(bound) for key, bound in bounds.items()}
    elif use is ColumnUse.NUMBER:
        bounds = {key: _number(key, bound) for key, bound in bounds.items()}
    if len(bounds) == len(_BOUNDS) and bounds["min_value"] > bounds["max_value"]:
        raise RulesError("`min_value` is above `max_value`.")
    return Arguments([use], bounds)


def _use_for_bounds(bounds: list[Any], as_dates: bool) -> ColumnUse:
    if as_dates or any(map(is_date, bounds)):
        return ColumnUse.DATE
    if not bounds:
        return ColumnUse.ORDER
    texts = [bound for bound in bounds if isinstance(bound, str)]
    if len(texts) < len(bounds) or not any(re.match(r"0\d|.*[^\d.+-]|\d+[-.]\d+[-.]", text) for text in texts):
        return ColumnUse.NUMBER
    if any(map(_CLOCK_TIME.fullmatch, texts)) or any(re.match(r"\d+:\d\d", text) for text in texts):
        return ColumnUse.TIME
    if any(re.match(r"\d+[-/.]\d+[-/.]\d+", text) for text in texts):
        raise RulesError("a date as a bound must be written like 2027-01-31.")
    if any(map(_AMOUNT.fullmatch, texts)):
        raise RulesError(
            "an amount as a bound must be a plain number, as the alphabet would put it in the wrong place."
        )
    return ColumnUse.TEXT


def _time_bound(bound: str) -> pd.Timestamp:
    """As a moment of the first day of 1970."""
    if bound in _END_OF_DAY:
        return pd.Timestamp("1970-01-02")
    with suppress(ValueError):
        if _CLOCK_TIME.fullmatch(bound):
            return pd.Timestamp(f"1970-01-01 {bound}")
    raise RulesError("a time of day as a bound must be written like 18:45.")


def _date_bound(check: Check, key: str) -> pd.Timestamp:
    """A date with no time stands for its whole day."""
    given = check.kwargs[key]
    moment = as_moment(given)
    whole_day = ":" not in str(given)
    at_its_end = (key == "max_value") != bool(check.kwargs.get(f"strict_{key[:3]}"))
    if whole_day and at_its_end:
        return pd.Timestamp(datetime.combine(moment, time.max))
    return moment


def _refuse_faults(check: Check) -> None:
    """Faults that GX would only meet on a file's data, or never."""
    kwargs = check.kwargs
    names = [kwargs[key] for key in ("column", "column_A", "column_B") if key in kwargs]
    for key in kwargs.keys() & {"column_list", "column_set"}:
        names += kwargs[key] if isinstance(kwargs[key], list) else [None]
    if not all(isinstance(name, str) for name in names):
        raise RulesError("column names must be text in quotes, and several go in a list.")
    if not isinstance(kwargs.get("value_set"), list | None):
        raise RulesError("`value_set` must be a list.")
    if any(isinstance(value, list | dict) for value in listed(check) or ()):
        raise RulesError("each value of its set must be a text, a number or a boolean.")
    if not isinstance(kwargs.get("strftime_format", ""), str):
        raise RulesError("`strftime_format` must be text, such as %d/%m/%Y.")
    if "json_schema" in kwargs:
        try:
            validator_for(kwargs["json_schema"]).check_schema(kwargs["json_schema"])
        except SchemaError as error:
            raise RulesError(f"`json_schema` is not a JSON Schema: {error.message}.") from None
    low = kwargs.get("min_value")
    high = kwargs.get("max_value")
    if isinstance(low, int | float) and isinstance(high, int | float) and low > high:
        raise RulesError("`min_value` is above `max_value`.")
    if interpolation_of(check) not in _INTERPOLATIONS:
        raise RulesError("`allow_relative_error` must be linear, lower, higher, midpoint or nearest.")
