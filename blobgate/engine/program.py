"""A file's rules, compiled: every check of every suite, and what they ask of the reader."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from blobgate.engine.checks import Compiled, compile_check
from blobgate.engine.gx import LOCK
from blobgate.engine.lenses import holdings, listed, stated_by_type
from blobgate.engine.parameters import FromName, has_parameters, substitute
from blobgate.engine.plugins import load
from blobgate.errors import MissingParameter, RulesError
from blobgate.privacy.checks import is_long, is_withheld
from blobgate.reading import Lens, Wants
from blobgate.result import Problem, Severity
from blobgate.rules import Check, Plugins, ReadOptions, Rules, Suite

T = TypeVar("T")
_SEVERITIES: tuple[Severity, ...] = ("info", "warning", "critical")
_PRIORITY: tuple[Lens | None, ...] = (None, "text", "boolean", "number", "date")


def worst(*severities: Severity) -> Severity:
    return max(severities, key=_SEVERITIES.index)


@dataclass
class Stated:
    """What the rules as a whole say of one column."""

    lens: Lens | None = None
    listed: frozenset[str] = frozenset()
    date_format: str | None = None

    def say(self, lens: Lens | None) -> None:
        self.lens = max(self.lens, lens, key=_PRIORITY.index)


class RuleFault(NamedTuple):
    """One fault in the rules. `subject` tells what has it, whatever the reason: a check, or a plugin."""

    message: str
    subject: Hashable
    awaits_parameter: bool = False


@dataclass(frozen=True)
class Program:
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
        """For each column whose cells a check reads."""
        columns: dict[str, Stated] = defaultdict(Stated)
        for compiled in self.checks:
            check = compiled.check
            for name in compiled.condition.columns if compiled.condition else ():
                columns[name].say(None)
            for name, sees in zip(check.columns, compiled.sees, strict=True):
                column = columns[name]
                column.say(stated_by_type(holdings(check)) if sees == "type" else None)
                column.say(sees if sees in ("number", "date", "boolean") or "regex" in check.kind else None)  # type: ignore[arg-type]
                if not compiled.custom:
                    pairs = [value for pair in check.kwargs.get("value_pairs_set", ()) for value in pair]
                    column.listed |= {value for value in listed(check) or pairs if isinstance(value, str)}
                if check.kind == "column_values_to_match_strftime_format":
                    column.date_format = check.kwargs["strftime_format"]
                    column.say("date")
        return dict(columns)

    @cached_property
    def wants(self) -> Wants:
        route, names, written = self.rules.route, dict.fromkeys(self.stated), set()
        for compiled in self.checks:
            kwargs = compiled.check.kwargs
            if compiled.sees[:1] in (["text"], ["identity"]):
                written |= {
                    name for name in compiled.check.columns if "text" in compiled.sees or not self.stated[name].lens
                }
            if not compiled.check.columns and not compiled.custom:
                names |= dict.fromkeys(header_names(compiled.check) if kwargs else ())
        everything = (route and (route.split or route.drift)) or any(compiled.custom for compiled in self.checks)
        options = route.read if route else ReadOptions()
        cells = None if everything else frozenset(self.stated)
        return Wants(tuple(names), cells, frozenset(written), options, self.rules.limits)


def header_names(check: Check) -> list[str]:
    """The names that a check on the header demands."""
    kwargs = check.kwargs
    return [kwargs["column"]] if "column" in kwargs else kwargs.get("column_list") or kwargs.get("column_set") or []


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


_programs, _checks = _Recent(128), _Recent(5000)


def compile_rules(rules: Rules) -> Program:
    """Rules with parameters are put together anew for each file, as `now()` moves on. Their checks are kept."""

    def unless_moving() -> Program | None:
        moving = any(has_parameters(check.kwargs) for suite in rules.checkpoint.suites for check in suite.checks)
        return None if moving else _compile(rules)

    return _programs.get(rules.version, unless_moving) or _compile(rules)


def _compile(rules: Rules) -> Program:
    program = Program(rules)
    given = (rules.route.parameters if rules.route else {}) | {k: FromName(v) for k, v in rules.groups.items()}
    for suite in rules.checkpoint.suites:
        checks = []
        for number, check in enumerate(suite.checks, 1):
            try:
                checks.append(_compiled(substitute(check, suite.parameters | given), rules.plugins))
            except RulesError as error:
                problem = fault(suite, number, str(error))
                awaits_parameter = isinstance(error, MissingParameter)
                program.causes.append(RuleFault(problem.message, (suite.name, number), awaits_parameter))
                if is_withheld(check.to_dict(), show_values=False) or is_long(str(error)):
                    # The reason may quote values that senders must not see.
                    problem = fault(suite, number, "`blobgate lint` gives the reason.")
                    problem = problem.model_copy(update={"detail": str(error)[:300]})
                program.faults.append(problem)
        program.suites.append((suite.name, checks))
    return program


def _compiled(check: Check, plugins: Plugins) -> Compiled:
    return _checks.get((repr(check), plugins), lambda: compile_check(check, load(plugins)))


def fault(suite: Suite, number: int, why: str) -> Problem:
    check = suite.checks[number - 1]
    on = f" on {', '.join(check.columns)}" if check.columns else ""
    message = f"Suite {suite.name}, check {number} ({check.type}{on}) cannot run: {why}"
    return Problem(code="config", message=message, suite=suite.name, check=check.type)


def rule_faults(rules: Rules) -> list[RuleFault]:
    """Everything that would make a file under these rules an error, and each check that can never fail."""
    program = _compile(rules)
    idle = [
        f"Suite {name}: {compiled.check.type} on {', '.join(compiled.check.columns)} has null "
        "where its `value_set`, types or distribution should be, so it passes every file. Fill that in, or remove it."
        for name, checks in program.suites
        for compiled in checks
        if compiled.vacuous
    ]
    others = idle + load(rules.plugins).faults
    return program.causes + [RuleFault(message, subject=message) for message in others]
