"""A file's rules, compiled: every check of every suite, and what they ask of the reader."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from blobgate.catalogue import ColumnUse, Method
from blobgate.checks.arguments import is_clock_format, listed
from blobgate.checks.compile import Compiled, compile_check
from blobgate.checks.gx.internals import LOCK
from blobgate.checks.gx.plugins import load
from blobgate.checks.parameters import FromName, has_parameters, substitute
from blobgate.checks.typechecks import lens_of_types
from blobgate.errors import MissingParameter, RulesError
from blobgate.privacy.checks import is_long, is_withheld
from blobgate.reading import Lens, ReadRequest, Stated
from blobgate.result import Problem
from blobgate.rules import Check, Checkpoint, Plugins, ReadOptions, Rules, Suite

T = TypeVar("T")
# Where checks disagree on what a column is, the later of these wins.
_PRIORITY: tuple[Lens | None, ...] = (None, "text", "boolean", "time", "number", "date")
LENSES: dict[ColumnUse, Lens] = {
    ColumnUse.TEXT: "text",
    ColumnUse.NUMBER: "number",
    ColumnUse.DATE: "date",
    ColumnUse.TIME: "time",
    ColumnUse.BOOLEAN: "boolean",
}


class RuleFault(NamedTuple):
    """One fault in the rules. `subject` tells what has it, whatever the reason: a check, or a plugin."""

    message: str
    subject: Hashable
    awaits_parameter: bool = False


class Step(NamedTuple):
    """A check, by its place in the plan, and the columns that no later check needs."""

    place: int
    finished: list[str]


@dataclass(frozen=True)
class Plan:
    """`suites` pairs each suite's name with its checks. With any `faults`, it must not be run."""

    rules: Rules
    suites: list[tuple[str, list[Compiled]]] = field(default_factory=list)
    faults: list[Problem] = field(default_factory=list)
    causes: list[RuleFault] = field(default_factory=list)

    @cached_property
    def checks(self) -> list[Compiled]:
        return [compiled for _, checks in self.suites for compiled in checks]

    @cached_property
    def suite_names(self) -> list[str]:
        """One for each of `checks`."""
        return [name for name, checks in self.suites for _ in checks]

    @cached_property
    def stated(self) -> dict[str, Stated]:
        """What the rules as a whole say of each column whose cells a check reads."""
        columns: dict[str, Stated] = defaultdict(Stated)
        for compiled in self.checks:
            for name in compiled.needs:
                columns.setdefault(name, Stated())
            for name, use in zip(compiled.check.columns, compiled.uses, strict=True):
                columns[name] = _with_statement(columns[name], compiled, use)
        return dict(columns)

    @cached_property
    def schedule(self) -> list[Step]:
        """The checks column by column, so that each column's cells are at hand for all of its checks, and no longer."""
        rank = {name: place for place, name in enumerate(self.stated)}
        needs = [[rank[name] for name in compiled.needs] for compiled in self.checks]
        order = sorted(range(len(needs)), key=lambda place: (max(needs[place], default=0), len(needs[place])))
        last_use = {name: place for place in order for name in self.checks[place].needs}
        return [Step(place, [name for name in self.checks[place].needs if last_use[name] == place]) for place in order]

    @cached_property
    def declared_text(self) -> frozenset[str]:
        """The columns that a type check calls text, which may then be put in the order of the alphabet."""
        typed = (compiled for compiled in self.checks if compiled.entry.method is Method.TYPES)
        return frozenset(compiled.check.columns[0] for compiled in typed if lens_of_types(compiled.types) == "text")

    @cached_property
    def request(self) -> ReadRequest:
        names = list(self.stated)
        written = set()
        for compiled in self.checks:
            if compiled.entry.method is Method.HEADER:
                names += header_names(compiled.check)
            uses = [*compiled.uses, *(compiled.condition.columns.values() if compiled.condition else ())]
            for name, use in zip(compiled.needs, uses, strict=True):
                if use is ColumnUse.TEXT or (use is ColumnUse.IDENTITY and not self.stated[name].lens):
                    written.add(name)
        options = self.rules.route.read if self.rules.route else ReadOptions()
        checked = frozenset(self.stated)
        return ReadRequest(tuple(dict.fromkeys(names)), checked, frozenset(written), options, self.rules.limits)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process compiles it anew. It gets `now()` filled in, and none of the checkpoint's secrets."""
        pairs = zip(self.rules.checkpoint.suites, self.suites, strict=True)
        suites = tuple(replace(suite, checks=tuple(own.check for own in checks)) for suite, (_, checks) in pairs)
        route = self.rules.route and self.rules.route.model_copy(update={"notify": []})
        return compile_rules, (replace(self.rules, route=route, checkpoint=Checkpoint(suites)),)


def _with_statement(stated: Stated, compiled: Compiled, use: ColumnUse) -> Stated:
    if compiled.custom:
        return stated
    kwargs = compiled.check.kwargs
    pairs = [value for pair in kwargs.get("value_pairs_set", ()) for value in pair]
    texts = {value for value in listed(compiled.check) or pairs if isinstance(value, str)}
    # A check on some rows says nothing of what the others hold.
    lens = None if compiled.condition else _stated_lens(compiled, use)
    return Stated(
        lens=max(stated.lens, lens, key=_PRIORITY.index),
        listed=stated.listed | texts,
        date_format=kwargs.get("strftime_format", stated.date_format),
    )


def _stated_lens(compiled: Compiled, use: ColumnUse) -> Lens | None:
    kwargs = compiled.check.kwargs
    if use is ColumnUse.TYPE:
        return lens_of_types(compiled.types)
    if "strftime_format" in kwargs:
        return "time" if is_clock_format(kwargs["strftime_format"]) else "date"
    if use is ColumnUse.TEXT:
        # A pattern is about the spelling. A length or a set of texts leaves open what the column holds.
        return "text" if kwargs.keys() & {"regex", "regex_list"} else None
    return None if compiled.on_dates else LENSES.get(use)


def header_names(check: Check) -> list[str]:
    """The names that a check on the header demands."""
    kwargs = check.kwargs
    if "column" in kwargs:
        return [kwargs["column"]]
    return kwargs.get("column_list") or kwargs.get("column_set") or []


class _Recent:
    """A cache of the entries last used. Unlike lru_cache, its key need not be the maker's arguments."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._entries: OrderedDict[Hashable, Any] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with LOCK:
            entry: T = self._entries.pop(key) if key in self._entries else make()
            self._entries[key] = entry
            if len(self._entries) > self._size:
                self._entries.popitem(last=False)
            return entry


_plans = _Recent(128)
_checks = _Recent(5000)


def compile_rules(rules: Rules) -> Plan:
    """Rules with parameters are put together anew for each file, as `now()` moves on. Their checks are kept."""

    def unless_moving() -> Plan | None:
        moving = any(has_parameters(check.kwargs) for suite in rules.checkpoint.suites for check in suite.checks)
        return None if moving else _compile(rules)

    return _plans.get(rules.version, unless_moving) or _compile(rules)


def _compile(rules: Rules) -> Plan:
    plan = Plan(rules)
    given = (rules.route.parameters if rules.route else {}) | {k: FromName(v) for k, v in rules.groups.items()}
    for suite in rules.checkpoint.suites:
        checks = []
        for number, check in enumerate(suite.checks, 1):
            try:
                checks.append(_compiled(substitute(check, suite.parameters | given), rules.plugins))
            except RulesError as error:
                problem = _fault(suite, number, str(error))
                awaits_parameter = isinstance(error, MissingParameter)
                plan.causes.append(RuleFault(problem.message, (suite.name, number), awaits_parameter))
                if is_withheld(check.to_dict(), show_values=False) or is_long(str(error)):
                    # The reason may quote values that senders must not see.
                    problem = _fault(suite, number, "`blobgate lint` gives the reason.")
                    problem = problem.model_copy(update={"detail": str(error)[:300]})
                plan.faults.append(problem)
        plan.suites.append((suite.name, checks))
    return plan


def _compiled(check: Check, plugins: Plugins) -> Compiled:
    return _checks.get((repr(check), plugins), lambda: compile_check(check, load(plugins)))


def _fault(suite: Suite, number: int, why: str) -> Problem:
    check = suite.checks[number - 1]
    on = f" on {', '.join(check.columns)}" if check.columns else ""
    message = f"Suite {suite.name}, check {number} ({check.type}{on}) cannot run: {why}"
    return Problem(code="config", message=message, suite=suite.name, check=check.type)


def rule_faults(rules: Rules) -> list[RuleFault]:
    """Everything that would make a file under these rules an error, and each check that can never fail."""
    plan = _compile(rules)
    idle = [
        f"Suite {name}: {compiled.check.type} on {', '.join(compiled.check.columns)} has null "
        "where its `value_set`, types or distribution should be, so it passes every file. Fill that in, or remove it."
        for name, checks in plan.suites
        for compiled in checks
        if compiled.vacuous
    ]
    others = idle + load(rules.plugins).faults
    return plan.causes + [RuleFault(message, subject=message) for message in others]
