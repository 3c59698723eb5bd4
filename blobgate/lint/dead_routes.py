"""Routes that no file can reach, or whose files cannot be read."""

import re
from collections.abc import Iterator

from blobgate.reading.formats.registry import format_of
from blobgate.rules import Route, Routing
from blobgate.rules.patterns import glob_matches

# Stands for the open part of a pattern. Only * matches it, as no name has this character.
_OPEN = "\0" * 300
_WILDCARD = re.compile(r"\*+|\?|\[[^]]+\]")
# The characters with which a regular expression starts, and the extension in which it ends.
_LITERAL_START = re.compile(r"\^?((?:(?:[\w/ -]|\\\.)(?![*?{]))*)")
_LITERAL_EXTENSION = re.compile(r"((?:\\\.)[A-Za-z0-9]+)?\$?$")
# The format of such a file is that of the file inside it.
_PACKED = (".gz", ".zip")


def dead_routes(routing: Routing) -> Iterator[str]:
    if not routing.routes:
        yield "routes.yml has no routes, so every file is unrouted."
    for index, route in enumerate(routing.routes):
        called = f"routes.yml: route {index + 1} ({route.match or route.regex})"
        if why := _why_unreachable(route, routing.routes[:index], routing.ignore):
            yield f"{called} can never match: {why}."
        elif _has_unknown_format(route):
            yield f"{called} matches files of no known format. Give `read: {{format: ...}}`."


def _why_unreachable(route: Route, earlier: list[Route], ignore: list[str]) -> str | None:
    pattern = route.match or route.regex or ""
    starts_with_slash = route.regex and pattern.lstrip("^").startswith("/")
    if not pattern or starts_with_slash or pattern.endswith("/"):
        return "a blob's name is not empty, and neither starts nor ends with /"
    if route.match and "\\" in pattern:
        return "`match` is a glob, with / between folders. For a regular expression use `regex`"
    for number, other in enumerate(earlier, 1):
        if _route_covers(other, route):
            return f"route {number} takes all its files first. Put the narrower route first"
    for glob in filter(None, ignore):
        if _glob_covers(glob, route):
            return f"`ignore` has {glob}"
    return None


def _has_unknown_format(route: Route) -> bool:
    extension = re.search(r"\.\w+$", route.match or "")
    if not extension or route.read.format or extension[0].lower() in _PACKED:
        return False
    return not format_of(f"x{extension[0]}")


def _route_covers(other: Route, route: Route) -> bool:
    if other.match:
        return _glob_covers(other.match, route)
    if other.regex:
        return other.regex == route.regex or other.regex.strip("^$") in (".*", ".+")
    return False


def _glob_covers(glob: str, route: Route) -> bool:
    """Whether the glob matches every name that the route does. It errs towards no."""
    if glob.strip("*") == "" or glob.casefold() == (route.match or "").casefold():
        return True
    name = _as_name(route)
    if name is None or "[!" in glob or "?" in glob or not glob_matches(glob, name):
        return False
    route_is_for_any_folder = bool(route.match and "/" not in route.match)
    if "/" in glob:
        return not route_is_for_any_folder
    # What is open in the route's pattern may hold further folders.
    return route_is_for_any_folder or glob_matches(glob, name.replace("\0\0", "/\0"))


def _as_name(route: Route) -> str | None:
    """One name that stands for all that the route matches. None where its regex has alternatives."""
    if route.match:
        return _WILDCARD.sub(_OPEN, route.match.lstrip("/"))
    regex = route.regex or ""
    if "|" in regex:
        return None
    start = _LITERAL_START.match(regex)
    extension = _LITERAL_EXTENSION.search(regex)
    assert start and extension
    return f"{start[1]}{_OPEN}{extension[1] or ''}".replace("\\", "")
