"""One check, made ready to run on any number of files."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from blobgate.catalogue import CANNOT_RUN, CATALOGUE, PLUGIN, ColumnUse, Entry, Method
from blobgate.checks import arguments
from blobgate.checks.conditions import Condition, parse_condition
from blobgate.checks.gx import providers  # noqa: F401  (it registers them)
from blobgate.checks.gx.custom import cellwise_condition, reads_other_columns
from blobgate.checks.gx.internals import BUILT_IN, LOCK, Engine, ValidationError, settle
from blobgate.checks.gx.metrics import Metric, condition_of, dependencies
from blobgate.checks.gx.plain import plain
from blobgate.checks.gx.plugins import Loaded
from blobgate.errors import RulesError
from blobgate.rules import Check, allowed, parse_check, sentence
from blobgate.rules.suggestions import suggestion
from blobgate.rules.suites import COLUMN_ARGUMENTS
from blobgate.rules.typenames import ColumnType

# GX 0.18 passed a check that had null for one of these.
_NULLABLE_LISTS = ("value_set", "type_list")
_CONDITION_ARGUMENTS = ("row_condition", "condition_parser")
# These are facts of reading, so no metric of GX's is needed for them.
_WITHOUT_METRICS = (Method.FILLED, Method.EMPTY, Method.TYPES)
# GX may build a custom check's metrics from the file's own data. Those of its own checks need none.
_NO_DATA = Engine()


@dataclass(frozen=True)
class Compiled:
    """It holds no data, so threads can share it. `expectation` has no row condition: `condition` stands for it.

    A row-wise check has a `row_metric` that says which cells hold. Any other has the `metrics` of its verdict.
    """

    check: Check
    entry: Entry
    expectation: Any
    uses: list[ColumnUse]
    condition: Condition | None
    row_metric: Metric | None = None
    metrics: dict[str, Metric] = field(default_factory=dict)
    reads_other_columns: bool = False

    @property
    def custom(self) -> bool:
        return self.entry.method is Method.PLUGIN

    @cached_property
    def needs(self) -> list[str]:
        """The columns whose cells the check or its condition reads."""
        return [*self.check.columns, *(self.condition.columns if self.condition else ())]

    @property
    def needs_whole_columns(self) -> bool:
        """Whether it must see all rows at once."""
        if self.condition and self.condition.reads_other_rows:
            return True
        return self.custom and self.row_metric is None

    @cached_property
    def sentence(self) -> str:
        return sentence(self.check)

    @cached_property
    def allowed(self) -> str | None:
        return allowed(self.check, hasattr(self.expectation, "map_metric"))

    @cached_property
    def types(self) -> list[ColumnType]:
        return arguments.types_of(self.check)

    @cached_property
    def config(self) -> dict[str, Any]:
        """The check as GX 1.x writes it in a suite or a result."""
        kwargs = {key: value for key, value in self.check.kwargs.items() if key != "condition_parser"}
        if self.condition:
            kwargs["row_condition"] = self.condition.written
        config: dict[str, Any] = plain({"meta": {}} | replace(self.check, kwargs=kwargs).to_dict(), text=str)
        return config

    @cached_property
    def vacuous(self) -> bool:
        """GX 0.18 passed such a check whatever the file held."""
        kwargs = self.check.kwargs
        if self.entry.method is Method.DIVERGENCE:
            return not {"partition_object", "threshold"} <= kwargs.keys()
        return not self.custom and any(key in kwargs and kwargs[key] is None for key in _NULLABLE_LISTS)

    @cached_property
    def locator(self) -> "Compiled | None":
        """The row-wise check that finds the rows behind this one's failure."""
        locator = self.entry.locator
        if locator is None or locator.arguments[0] not in self.check.kwargs:
            return None
        return self._sibling(locator.kind, *locator.arguments)

    @cached_property
    def on_dates(self) -> "Compiled | None":
        """The same check for a column of dates, where its values are texts or numbers that could stand for dates."""
        values = arguments.compared_values(self.check)
        if self.custom or not values or self.uses == [ColumnUse.DATE]:
            return None
        if not all(arguments.is_date(value) or arguments.is_compact_date(value) for value in values):
            return None
        try:
            return compile_check(replace(self.check, as_dates=True))
        except RulesError:
            return None  # Such as 20270230, which is a number after all.

    @cached_property
    def json_first(self) -> "Compiled | None":
        """GX's check of a JSON schema raises at a cell that is not JSON, so those are found first."""
        if "json_schema" not in self.check.kwargs:
            return None
        return self._sibling("column_values_to_be_json_parseable")

    def _sibling(self, kind: str, *keys: str) -> "Compiled":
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
    kwargs = {key: value for key, value in check.kwargs.items() if key not in _CONDITION_ARGUMENTS}
    for key in kwargs.keys() - kind.__fields__.keys():
        raise RulesError(f"`{key}` is not one of its arguments.{suggestion(key, kind.__fields__)}")
    if kwargs.get("windows"):
        raise RulesError("`windows` works only in GX Cloud. Give fixed bounds, or use the route's `drift`.")
    condition = _condition(check, kind)
    try:
        with LOCK:
            if custom:
                return _compile_custom(check, kind(**kwargs), condition)
            return _compile_built_in(check, kind, kwargs, condition)
    except ValidationError as error:
        faults = {".".join(map(str, fault["loc"][:1])): fault["msg"] for fault in reversed(error.errors())}
        said = "; ".join(text if key == "__root__" else f"`{key}`: {text}" for key, text in faults.items())
        raise RulesError(f"{said.rstrip('.')}.") from None
    except RulesError:
        raise
    except Exception as error:
        raise RulesError(f"its arguments cannot be used: {str(error).rstrip('.')}.") from None


def _built_in(check: Check, plugins: Loaded) -> Any:
    if check.kind in CANNOT_RUN:
        raise RulesError(CANNOT_RUN[check.kind])
    if check.type in BUILT_IN and check.kind in CATALOGUE:
        return BUILT_IN[check.type]
    if check.type in BUILT_IN:
        raise RulesError("blobgate does not know this expectation of GX's. Use the version of GX that it asks for.")
    hint = suggestion(check.type, [*BUILT_IN, *plugins.classes])
    raise RulesError(" ".join([f"neither GX nor a file in plugins/ defines it.{hint}", *plugins.faults]))


def _condition(check: Check, kind: Any) -> Condition | None:
    given = check.kwargs.get("row_condition")
    if not given:
        return None
    if "row_condition" not in kind.__fields__:
        raise RulesError("it takes no `row_condition`.")
    return parse_condition(given, check.kwargs.get("condition_parser"))


class _Defaulted(NamedTuple):
    """A plugin's check with its class's defaults. It has a `parent` if it is a built-in check and nothing more."""

    check: Check
    parent: str | None


def _with_defaults(check: Check, kind: Any) -> _Defaulted:
    parent = _plain_parent(kind)
    if parent:
        inherited = BUILT_IN[parent].__fields__
        keys = [key for key, own in kind.__fields__.items() if own.default != inherited[key].default]
    else:
        keys = [key for key in (*COLUMN_ARGUMENTS, "description") if key in kind.__fields__]
    defaults = plain({key: kind.__fields__[key].default for key in keys}, text=str)
    given = {key: value for key in ("description", "notes", "meta") if (value := getattr(check, key))}
    if check.severity != "critical":
        given["severity"] = check.severity
    merged = parse_check({"type": check.type, "kwargs": defaults | check.kwargs | given}, check.type)
    return _Defaulted(replace(merged, as_dates=check.as_dates), parent)


def _plain_parent(kind: Any) -> str | None:
    """The built-in type that a class inherits from, if it adds neither logic nor arguments."""
    parent = next((name for name, base in BUILT_IN.items() if issubclass(kind, base)), None)
    if parent is None or kind.__fields__.keys() != BUILT_IN[parent].__fields__.keys():
        return None
    for base in kind.__mro__[: kind.__mro__.index(BUILT_IN[parent])]:
        logic = [name for name, value in vars(base).items() if callable(value) or name == "map_metric"]
        if not all(name.startswith("__") or name == "Config" for name in logic):
            return None
    return parent


def _compile_custom(check: Check, expectation: Any, condition: Condition | None) -> Compiled:
    uses = [PLUGIN.use] * len(check.columns)
    compiled = Compiled(check, PLUGIN, expectation, uses, condition, cellwise_condition(expectation))
    return replace(compiled, reads_other_columns=reads_other_columns(expectation))


def _compile_built_in(check: Check, kind: Any, kwargs: dict[str, Any], condition: Condition | None) -> Compiled:
    uses, exact = arguments.interpret(check)
    expectation = kind(**kwargs | _stand_ins(check, exact))
    settle(expectation, exact)
    compiled = Compiled(check, check.entry, expectation, uses, condition)
    if check.entry.method is Method.TYPES:
        arguments.types_of(check)
    if check.entry.method in _WITHOUT_METRICS or compiled.vacuous:
        return compiled
    if hasattr(expectation, "map_metric"):
        return replace(compiled, row_metric=condition_of(expectation, _NO_DATA))
    needed = dependencies(expectation, _NO_DATA)
    return replace(compiled, metrics={name: Metric.build(metric, _NO_DATA) for name, metric in needed.items()})


def _stand_ins(check: Check, exact: dict[str, Any]) -> dict[str, Any]:
    """GX would refuse or coerce some arguments, so it validates these in their place."""
    kwargs = check.kwargs
    stand_ins: dict[str, Any] = {key: 1 for key in exact if key in arguments.FIGURES}
    for key in _NULLABLE_LISTS:
        if key in kwargs and (kwargs[key] is None or (key == "value_set" and not kwargs[key])):
            stand_ins[key] = ["a"]
    if "allow_relative_error" in kwargs:
        stand_ins["allow_relative_error"] = arguments.interpolation_of(check)
    return stand_ins
