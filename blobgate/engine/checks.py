"""One check, made ready to run on any number of files."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from jsonschema import SchemaError
from jsonschema.validators import validator_for

from blobgate.engine import providers  # noqa: F401  (it registers them)
from blobgate.engine.conditions import Condition, parse_condition
from blobgate.engine.gx import BUILT_IN, LOCK, Engine, ValidationError, settle
from blobgate.engine.lenses import BOUNDED, TYPE_CHECKS, Seeing, holdings, is_date, listed, seeing
from blobgate.engine.metrics import Metric, condition_of, dependencies
from blobgate.engine.plain import plain
from blobgate.engine.plugins import Loaded
from blobgate.errors import RulesError
from blobgate.rules import Check, allowed, parse_check, sentence
from blobgate.rules.documents import suggestion
from blobgate.rules.suites import COLUMN_ARGUMENTS

_NEEDS_SQL = re.compile("like_pattern|query_results|other_table|unexpected_rows")
_NEVER_FINISHED = re.compile("ks_test|chisquare|cramers_phi|multicolumn_values_to_be_unique")
_ALWAYS_PASSES = ("value_set", "type_list")
# GX may build a custom check's metrics from the file's own data. Those of its own checks need none.
_NO_DATA = Engine()


@dataclass(frozen=True)
class Compiled:
    """It holds no data, so threads can share it. `expectation` has no row condition: `condition` stands for it."""

    check: Check
    expectation: Any
    sees: list[Seeing]
    condition: Condition | None
    custom: bool
    row_metric: Metric | None = None
    metrics: dict[str, Metric] = field(default_factory=dict)

    @cached_property
    def needs(self) -> list[str]:
        """The columns whose cells the check or its condition reads."""
        return [*self.check.columns, *(self.condition.columns if self.condition else ())]

    @cached_property
    def sentence(self) -> str:
        return sentence(self.check)

    @cached_property
    def allowed(self) -> str | None:
        return allowed(self.check, hasattr(self.expectation, "map_metric"))

    @cached_property
    def config(self) -> dict[str, Any]:
        """The check as GX 1.x writes it in a suite or a result."""
        kwargs = {key: value for key, value in self.check.kwargs.items() if key != "condition_parser"}
        if self.condition:
            kwargs["row_condition"] = self.condition.written
        config: dict[str, Any] = plain({"meta": {}} | replace(self.check, kwargs=kwargs).to_dict())
        return config

    @cached_property
    def vacuous(self) -> bool:
        """GX 0.18 passed such a check whatever the file held."""
        kwargs = self.check.kwargs
        unbounded = "kl_divergence" in self.check.kind and not {"partition_object", "threshold"} <= kwargs.keys()
        return unbounded or any(kwargs.get(key, ...) is None for key in _ALWAYS_PASSES)

    @cached_property
    def locator(self) -> "Compiled | None":
        """The row-wise check that finds the rows behind this one's failure."""
        kind, kwargs = self.check.kind, self.check.kwargs
        if kind in ("column_distinct_values_to_be_in_set", "column_distinct_values_to_equal_set"):
            return self.sibling("column_values_to_be_in_set", "value_set")
        side = kind.split("_")[1]
        if kind in BOUNDED and f"{side}_value" in kwargs:
            return self.sibling("column_values_to_be_between", f"{side}_value", f"strict_{side}")
        return None

    @cached_property
    def on_dates(self) -> "Compiled | None":
        """The same check for a column of real dates, where its set spells dates."""
        values = listed(self.check)
        if self.sees == ["text"] and "value_set" in self.check.kwargs and values and all(map(is_date, values)):
            return compile_check(replace(self.check, as_dates=True))
        return None

    @cached_property
    def json_first(self) -> "Compiled | None":
        """GX's check of a JSON schema raises at a cell that is not JSON, so those are found first."""
        return self.sibling("column_values_to_be_json_parseable") if "json_schema" in self.check.kwargs else None

    def sibling(self, kind: str, *keys: str) -> "Compiled":
        kwargs = {key: value for key, value in self.check.kwargs.items() if key in ("column", *keys)}
        return compile_check(Check(f"expect_{kind}", kwargs, as_dates=self.check.as_dates))


def compile_check(check: Check, plugins: Loaded | None = None) -> Compiled:
    """Raises RulesError with a clause that says what is wrong and how to mend it."""
    plugins = plugins or Loaded({}, [])
    custom = check.type in plugins.classes
    kind = plugins.classes[check.type] if custom else _built_in(check, plugins)
    if custom:
        check, parent = _with_defaults(check, kind)
        if parent:
            return compile_check(replace(check, type=parent))
    kwargs = {key: value for key, value in check.kwargs.items() if key not in ("row_condition", "condition_parser")}
    for key in kwargs.keys() - kind.__fields__.keys():
        raise RulesError(f"`{key}` is not one of its arguments.{suggestion(key, kind.__fields__)}")
    if kwargs.get("windows"):
        raise RulesError("`windows` works only in GX Cloud. Give fixed bounds, or use the route's `drift`.")
    given = check.kwargs.get("row_condition")
    if given and "row_condition" not in kind.__fields__:
        raise RulesError("it takes no `row_condition`.")
    condition = parse_condition(given, check.kwargs.get("condition_parser")) if given else None
    try:
        with LOCK:
            if custom:
                return Compiled(check, kind(**kwargs), ["natural"] * len(check.columns), condition, True)
            return _compile_built_in(check, kind, kwargs, condition)
    except ValidationError as error:
        faults = {".".join(map(str, fault["loc"][:1])): fault["msg"] for fault in reversed(error.errors())}
        said = "; ".join(text if key == "__root__" else f"`{key}`: {text}" for key, text in faults.items())
        raise RulesError(f"{said.rstrip('.')}.") from None
    except RulesError:
        raise
    except Exception as error:
        raise RulesError(f"its arguments cannot be used: {str(error).rstrip('.')}.") from None


def _with_defaults(check: Check, kind: Any) -> tuple[Check, str | None]:
    """The check with its class's own defaults, and the built-in type that it is, if it changes nothing else."""
    parent = next((name for name, base in BUILT_IN.items() if issubclass(kind, base)), None)
    own = kind.__mro__[: kind.__mro__.index(BUILT_IN[parent])] if parent else ()
    logic = (name for base in own for name, value in vars(base).items() if callable(value) or name == "map_metric")
    plain_subclass = parent and all(name.startswith("__") or name == "Config" for name in logic)
    if plain_subclass and kind.__fields__.keys() == BUILT_IN[parent or ""].__fields__.keys():
        fields = BUILT_IN[parent or ""].__fields__
        keys = [key for key, own_field in kind.__fields__.items() if own_field.default != fields[key].default]
    else:
        parent, keys = None, [key for key in (*COLUMN_ARGUMENTS, "description") if key in kind.__fields__]
    defaults = plain({key: kind.__fields__[key].default for key in keys})
    given = {key: value for key in ("description", "notes", "meta") if (value := getattr(check, key))}
    if check.severity != "critical":
        given["severity"] = check.severity
    merged = parse_check({"type": check.type, "kwargs": defaults | check.kwargs | given}, check.type)
    return replace(merged, as_dates=check.as_dates), parent


def _built_in(check: Check, plugins: Loaded) -> Any:
    if _NEEDS_SQL.search(check.type):
        raise RulesError("GX runs it only on a database. Use a regex check or a plugin in its place.")
    if check.type in BUILT_IN:
        return BUILT_IN[check.type]
    if _NEVER_FINISHED.search(check.type):
        raise RulesError("GX 1.x has no working version of it. Remove it, or write it as a plugin.")
    hint = suggestion(check.type, [*BUILT_IN, *plugins.classes])
    raise RulesError(" ".join([f"neither GX nor a file in plugins/ defines it.{hint}", *plugins.faults]))


def _compile_built_in(check: Check, kind: Any, kwargs: dict[str, Any], condition: Condition | None) -> Compiled:
    _check_arguments(check)
    sees, exact = seeing(check)
    # GX would refuse or coerce some exact arguments, so it validates stand-ins for them.
    stand_ins = {key: 1 for key in exact if key != "value_set"} | {
        k: ["a"] for k in _ALWAYS_PASSES if kwargs.get(k, 0) is None
    }
    if kwargs.get("value_set") == []:
        stand_ins["value_set"] = ["a"]
    expectation = kind(**kwargs | stand_ins)
    settle(expectation, exact)
    compiled = Compiled(check, expectation, sees, condition, False)
    if check.kind in TYPE_CHECKS:
        holdings(check)
    elif hasattr(expectation, "map_metric"):
        return replace(compiled, row_metric=None if sees == ["presence"] else condition_of(expectation, _NO_DATA))
    elif not compiled.vacuous:
        needed = dependencies(expectation, _NO_DATA)
        return replace(compiled, metrics={name: Metric.build(metric, _NO_DATA) for name, metric in needed.items()})
    return compiled


def _check_arguments(check: Check) -> None:
    """Faults that GX would only meet on a file's data, or never."""
    kwargs = check.kwargs
    names = [kwargs[key] for key in ("column", "column_A", "column_B") if key in kwargs]
    for key in ("column_list", "column_set"):
        names += kwargs[key] if isinstance(kwargs.get(key), list) else [None] if key in kwargs else []
    if not all(isinstance(name, str) for name in names):
        raise RulesError("column names must be text in quotes, and several go in a list.")
    if "value_set" in kwargs and not isinstance(kwargs["value_set"], list | None):
        raise RulesError("`value_set` must be a list.")
    if any(isinstance(value, list | dict) for value in listed(check) or ()):
        raise RulesError("each value of its set must be a text, a number or a boolean.")
    for pattern in [kwargs["regex"]] if "regex" in kwargs else kwargs.get("regex_list", ()):
        re.compile(pattern)
    if "json_schema" in kwargs:
        try:
            validator_for(kwargs["json_schema"]).check_schema(kwargs["json_schema"])
        except SchemaError as error:
            raise RulesError(f"`json_schema` is not a JSON Schema: {error.message}.") from None
    low, high = kwargs.get("min_value"), kwargs.get("max_value")
    if isinstance(low, int | float) and isinstance(high, int | float) and low > high:
        raise RulesError("`min_value` is above `max_value`.")
    if kwargs.get("allow_relative_error") not in (None, False, "linear", "lower", "higher", "midpoint", "nearest"):
        raise RulesError("`allow_relative_error` must be linear, lower, higher, midpoint or nearest.")
