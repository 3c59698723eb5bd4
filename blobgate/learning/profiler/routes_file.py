"""Adds a route to the text of routes.yml, and leaves every other line as it is."""

import io
import json
from typing import Any

from ruamel.yaml import YAML

from blobgate.errors import RulesError
from blobgate.rules import Route
from blobgate.rules.routes import parse_routing

EMPTY = b"# Which rules judge which file. The first route that matches wins.\nroutes: []\n"
# So wide that the writer folds no line.
_UNFOLDED = 4096


def with_route(content: bytes, entry: dict[str, Any], place: int) -> bytes:
    """`place` is the number of routes that come before the new one."""
    before = parse_routing(content)
    routes = [*before.routes[:place], Route.model_validate(entry), *before.routes[place:]]
    try:
        edited = _edit(content.decode(), entry, place).encode()
        if parse_routing(edited) == before.model_copy(update={"routes": routes}):
            return edited
    except (RulesError, UnicodeError):
        pass
    raise RulesError(
        "routes.yml is laid out in a way that cannot be edited safely. Write it in UTF-8, with `routes` as a plain "
        "list that has one `-` for each route."
    )


def _edit(text: str, entry: dict[str, Any], place: int) -> str:
    document = YAML().load(text)
    routes = document["routes"]
    if not routes or routes.fa.flow_style():
        return _written_anew(text, entry, place)
    return _with_new_lines(text, document, entry, place)


def _written_anew(text: str, entry: dict[str, Any], place: int) -> str:
    """For a list with no lines to put one between. The parser keeps the comments."""
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = _UNFOLDED
    yaml.indent(mapping=2, sequence=4, offset=2)
    document = yaml.load(text)
    routes = document["routes"]
    if not routes:
        routes.fa.set_block_style()
    routes.insert(place, entry)
    written = io.StringIO()
    yaml.dump(document, written)
    return written.getvalue()


def _with_new_lines(text: str, document: Any, entry: dict[str, Any], place: int) -> str:
    lines = io.StringIO(text, newline="").readlines()
    line_end = "\r\n" if lines[0].endswith("\r\n") else "\n"
    if not lines[-1].endswith("\n"):
        lines[-1] += line_end
    # The parser's `lc` gives the line and the column of an item or a key.
    routes = document["routes"]
    dashes = [_dash_above(lines, routes.lc.item(index)[0]) for index in range(len(routes))]
    indent = lines[dashes[0]].index("-")
    if place < len(routes):
        before = dashes[place]
    else:
        key_lines = [document.lc.key(key)[0] for key in document]
        before = min((line for line in key_lines if line > dashes[-1]), default=len(lines))
    while _goes_with_what_follows(lines[before - 1], indent):
        before -= 1
    lines[before:before] = [" " * indent + line + line_end for line in _route_lines(entry)]
    return "".join(lines)


def _goes_with_what_follows(line: str, indent: int) -> bool:
    """The comments right above a route or a key are its own, unless they are set in deeper."""
    ends_document = line.startswith("...")
    return not line.strip() or "#" in line[: indent + 1] or ends_document


def _route_lines(entry: dict[str, Any]) -> list[str]:
    first, *rest = (f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in entry.items())
    return [f"- {first}", *(f"  {field}" for field in rest)]


def _dash_above(lines: list[str], start: int) -> int:
    """The line of the dash that opens the item that starts on this line."""
    for line in range(start, 0, -1):
        if lines[line].lstrip().startswith("-"):
            return line
    return start
