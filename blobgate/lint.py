"""Everything in a config folder that could fail later, found now."""

import re
from collections.abc import Callable, Iterator

from blobgate.checks import rule_faults
from blobgate.errors import RulesError
from blobgate.reading.formats.registry import format_of
from blobgate.rules import Config, Route, Routing, Rules
from blobgate.rules.patterns import glob_matches

# What a named group of a route's regex may stand for: a number, a date or a word.
_GROUP_VALUES = ("1", "2027-01-31", "x")


def lint(config: Config, more: Callable[[Rules], list[str]] = lambda _: []) -> list[str]:
    """Each fault as a sentence. `more` finds further ones in a route's rules."""
    faults: list[str] = []
    routes = []
    try:
        routing = config.routing()
        routes = routing.routes
        faults += _dead_routes(routing)
    except RulesError as error:
        faults.append(str(error))
    used = set()
    for route in routes:
        rules = config.rules_of(route)
        faults += [rules.fault.message] if rules.fault else _in_rules(config, route) + more(rules)
        used |= {route.checkpoint, route.suite, *(suite.name for suite in rules.checkpoint.suites)}

    # A queue message can name any checkpoint, and any suite can be given a route.
    for name in (name for name in config.checkpoint_names() if name not in used):
        try:
            faults += more(rules := Rules(Route(match="*", checkpoint=name), config.checkpoint(name)))
            faults += _unrouted(config, rules)
        except RulesError as error:
            faults.append(str(error))
    for name in (name for name in config.suite_names() if name not in used):
        try:
            faults += _unrouted(config, Rules.of(config.suite(name)))
        except RulesError as error:
            faults.append(str(error))
    return list(dict.fromkeys(faults))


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


def _dead_routes(routing: Routing) -> Iterator[str]:
    if not routing.routes:
        yield "routes.yml has no routes, so every file is unrouted."
    for number, route in enumerate(routing.routes, 1):
        if why := _why_dead(route, routing.routes[: number - 1], routing.ignore):
            yield f"routes.yml: route {number} ({route.match or route.regex}) {why}."


def _why_dead(route: Route, earlier: list[Route], ignore: list[str]) -> str | None:
    pattern = route.match or route.regex or ""
    if not pattern or pattern.endswith("/") or (route.regex and pattern.lstrip("^").startswith("/")):
        return "can never match: a blob's name is not empty, and neither starts nor ends with /"
    if route.match and "\\" in pattern:
        return "can never match: `match` is a glob, with / between folders. For a regular expression use `regex`"
    for number, other in enumerate(earlier, 1):
        if (other.match and _covers(other.match, route)) or (other.regex and _regex_covers(other.regex, route)):
            return f"can never match: route {number} takes all its files first. Put the narrower route first"
    if covering := next((glob for glob in ignore if _covers(glob, route)), None):
        return f"can never match: `ignore` has {covering}"
    extension = re.search(r"\.\w+$", route.match or "")
    if (
        extension
        and not route.read.format
        and not format_of(f"x{extension[0]}")
        and extension[0].lower() not in (".gz", ".zip")
    ):
        return "matches files of no known format. Give `read: {format: ...}`"
    return None


def _as_name(route: Route) -> str | None:
    """The route's pattern as a name, with a character that only * matches wherever it is open."""
    if route.match:
        return re.sub(r"\*+|\?|\[[^]]+\]", "\0" * 300, route.match.lstrip("/"))
    if "|" in (regex := route.regex or ""):
        return None
    head = re.match(r"\^?((?:(?:[\w/ -]|\\\.)(?![*?{]))*)", regex)
    tail = re.search(r"((?:\\\.)[A-Za-z0-9]+)?\$?$", regex)
    assert head and tail
    return f"{head[1]}{chr(0) * 300}{tail[1] or ''}".replace("\\", "")


def _covers(glob: str, route: Route) -> bool:
    """Whether the glob matches every name that the route does. It errs towards no."""
    if glob.strip("*") == "" or glob.casefold() == (route.match or "").casefold():
        return True
    name = _as_name(route)
    if name is None or "[!" in glob or "?" in glob:
        return False
    in_any_folder = route.match and "/" not in route.match
    if "/" in glob:
        return not in_any_folder and glob_matches(glob, name)
    # What is open in the route's pattern may hold further folders.
    return glob_matches(glob, name) and bool(in_any_folder or glob_matches(glob, name.replace("\0\0", "/\0")))


def _regex_covers(regex: str, route: Route) -> bool:
    return regex == route.regex or regex.strip("^$") in (".*", ".+")
