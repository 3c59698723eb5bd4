"""Everything in a config folder that could fail later, found now."""

import re
from collections.abc import Callable, Iterator

from blobgate.checks import rule_faults
from blobgate.errors import RulesError
from blobgate.lint.dead_routes import dead_routes
from blobgate.rules import Config, Route, Rules

# What a named group of a route's regex may stand for: a number, a date or a word.
_GROUP_VALUES = ("1", "2027-01-31", "x")

MoreFaults = Callable[[Rules], list[str]]


def lint(config: Config, more: MoreFaults = lambda _: []) -> list[str]:
    """Each fault as a sentence. `more` finds further ones in a route's rules."""
    faults: list[str] = []
    routes = []
    try:
        routing = config.routing()
        routes = routing.routes
        faults += dead_routes(routing)
    except RulesError as error:
        faults.append(str(error))

    used = set()
    for route in routes:
        rules = config.rules_of(route)
        if rules.fault:
            faults.append(rules.fault.message)
        else:
            faults += _in_rules(config, route) + more(rules)
        used |= {route.checkpoint, route.suite, *(suite.name for suite in rules.checkpoint.suites)}

    # A queue message can name any checkpoint, and any suite can be given a route.
    for name in config.checkpoint_names():
        if name not in used:
            faults += _in_unused_checkpoint(config, name, more)
    for name in config.suite_names():
        if name not in used:
            faults += _in_unused_suite(config, name)
    return list(dict.fromkeys(faults))


def _in_unused_checkpoint(config: Config, name: str, more: MoreFaults) -> Iterator[str]:
    try:
        rules = Rules(Route(match="*", checkpoint=name), config.checkpoint(name))
        yield from more(rules)
        yield from _unrouted(config, rules)
    except RulesError as error:
        yield str(error)


def _in_unused_suite(config: Config, name: str) -> list[str]:
    try:
        return _unrouted(config, Rules.of(config.suite(name)))
    except RulesError as error:
        return [str(error)]


def _in_rules(config: Config, route: Route) -> list[str]:
    """A fault counts only if no kind of value from the file's name mends it."""
    groups = re.compile(route.regex or "").groupindex
    trials = [rule_faults(config.rules_of(route, dict.fromkeys(groups, value))) for value in _GROUP_VALUES]
    always_faulty = set.intersection(*({fault.subject for fault in faults} for faults in trials))
    return [fault.message for fault in trials[0] if fault.subject in always_faulty]


def _unrouted(config: Config, rules: Rules) -> list[str]:
    """The faults of rules that no route uses. A missing parameter is none, as a route may come to give it."""
    faults = rule_faults(Rules(rules.route, rules.checkpoint, plugins=config.plugins()))
    return [fault.message for fault in faults if not fault.awaits_parameter]
