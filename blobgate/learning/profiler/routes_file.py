"""Adds a route to the text of routes.yml, and leaves every other line as it is."""

import io
import json
from typing import Any

from ruamel.yaml import YAML

from blobgate.errors import RulesError
from blobgate.rules import Route
from blobgate.rules.routes import parse_routing

EMPTY = b"# Which rules judge which file. The first route that matches wins.\nroutes: []\n"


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
    yaml = YAML()
    document = yaml.load(text)
    routes = document["routes"]
    if not routes or routes.fa.flow_style():
        # There are no lines to put one between, so the parser writes the file anew. It keeps the comments.
        yaml.preserve_quotes, yaml.width = True, 4096
        yaml.indent(mapping=2, sequence=4, offset=2)
        routes = (document := yaml.load(text))["routes"]
        if not routes:
            routes.fa.set_block_style()
        routes.insert(place, entry)
        yaml.dump(document, written := io.StringIO())
        return written.getvalue()

    lines = io.StringIO(text, newline="").readlines()
    end = "\r\n" if lines[0].endswith("\r\n") else "\n"
    lines[-1] += "" if lines[-1].endswith("\n") else end
    dashes = [_dash_above(lines, routes.lc.item(at)[0]) for at in range(len(routes))]
    indent = lines[dashes[0]].index("-")
    later = [line for key in document if (line := document.lc.key(key)[0]) > dashes[-1]]
    at = dashes[place] if place < len(routes) else min(later, default=len(lines))
    # The comments right above a route or a key are its own, unless they are set in deeper.
    while not lines[at - 1].strip() or "#" in lines[at - 1][: indent + 1] or lines[at - 1].startswith("..."):
        at -= 1
    fields = (f"{key}: {json.dumps(value, ensure_ascii=False)}{end}" for key, value in entry.items())
    lines[at:at] = [f"{' ' * indent}{'  ' if number else '- '}{field}" for number, field in enumerate(fields)]
    return "".join(lines)


def _dash_above(lines: list[str], line: int) -> int:
    return next((at for at in range(line, 0, -1) if lines[at].lstrip().startswith("-")), line)
