"""A new feed's place in a config folder. Everything is checked before anything is written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from blobgate.errors import BlobgateError, RulesError
from blobgate.learning.profiler.routes_file import EMPTY, with_route
from blobgate.learning.profiler.suite_file import write_suite, write_whole
from blobgate.rules import Config, Limits, Route, Routing, Suite
from blobgate.rules.patterns import glob_matches
from blobgate.rules.routes import parse_routing

_CHECKPOINT = """\
name: "{name}"
config_version: 1.0
class_name: Checkpoint
run_name_template: "%Y%m%d-%H%M%S-$FILE_NAME"
validations:
  - expectation_suite_name: "{name}"
"""


@dataclass(frozen=True)
class FeedPlan:
    """`files` are to be written after the suite, in their order. `names` are the samples' as the route sees them."""

    route: Route
    limits: Limits
    names: list[str]
    suite_path: Path
    files: dict[Path, bytes]
    ahead_of: Route | None = None

    def write(self, suite: Suite) -> list[Path]:
        """The route comes last, so that a running service never sees it without its rules."""
        write_suite(self.suite_path, suite)
        for path, content in self.files.items():
            write_whole(path, content)
        return [self.suite_path, *self.files]


def plan_feed(folder: Path, name: str, samples: Sequence[Path], entry: dict[str, Any], force: bool) -> FeedPlan:
    """Find what must be written for a feed. `entry` is its route, but for the checkpoint.

    With `force`, a feed that is already there keeps its own route.
    """
    if not re.fullmatch(r"\w[\w-]{0,99}", name):
        raise BlobgateError("The feed's name must be made of letters, digits, _ and -. Give another with --name.")
    routes_path = folder / "routes.yml"
    suite_path = _suite_path(folder, name)
    content = routes_path.read_bytes() if routes_path.is_file() else EMPTY
    routing = parse_routing(content)
    if not force:
        _require_free_name(folder, name, routing)
    files = _new_checkpoint(folder, name)

    if route := _own_route(routing, name, samples):
        names = [_name_for(route, sample) for sample in samples]
        _confirm(routing, route, names)
        return FeedPlan(route, routing.limits, names, suite_path, files if route.checkpoint else {})

    if not entry["match"]:
        raise BlobgateError("The samples' names share no word. Say which files belong to the feed with --match.")
    entry = {"match": entry["match"], "checkpoint": name} | entry
    route = Route.model_validate(entry)
    names = [_name_for(route, sample) for sample in samples]
    if "" in names:
        raise BlobgateError(f"{route.match} does not match the sample {samples[names.index('')]}. Correct --match.")
    place = _place(routing, route, names, force)
    files[routes_path] = with_route(content, entry, place)
    _confirm(parse_routing(files[routes_path]), route, names)
    ahead_of = routing.routes[place] if place < len(routing.routes) else None
    return FeedPlan(route, routing.limits, names, suite_path, files, ahead_of)


def _suite_path(folder: Path, name: str) -> Path:
    return folder / "expectations" / f"{name}.json"


def _checkpoint_paths(folder: Path, name: str) -> list[Path]:
    return [folder / "checkpoints" / f"{name}{suffix}" for suffix in (".yml", ".yaml", ".json")]


def _require_free_name(folder: Path, name: str, routing: Routing) -> None:
    paths = [_suite_path(folder, name), *_checkpoint_paths(folder, name)]
    taken = [str(path) for path in paths if path.exists()]
    if any(name in (route.feed, route.checkpoint, route.suite) for route in routing.routes):
        taken.append(f"A route for {name}")
    if taken:
        raise BlobgateError(
            f"{taken[0]} is already there. Give another --name, or --force to learn this feed's suite anew."
        )


def _new_checkpoint(folder: Path, name: str) -> dict[Path, bytes]:
    """The checkpoint's file, or nothing where one is there that runs the feed's suite."""
    paths = _checkpoint_paths(folder, name)
    if not any(path.exists() for path in paths):
        return {paths[0]: _CHECKPOINT.format(name=name).encode()}
    if _suite_path(folder, name).exists():
        suites = Config(folder).checkpoint(name).suites
        if any(suite.name == name for suite in suites):
            return {}
    raise RulesError(f"The checkpoint {name} does not run a suite {name}. Give another --name.")


def _own_route(routing: Routing, name: str, samples: Sequence[Path]) -> Route | None:
    """The route that already leads all the samples to this feed's rules."""
    for route in routing.routes:
        if name in (route.checkpoint, route.suite) and all(_name_for(route, sample) for sample in samples):
            return route
    return None


def _name_for(route: Route, sample: Path) -> str:
    """The shortest end of the sample's path that the route matches, or nothing."""
    parts = sample.absolute().parts
    for start in reversed(range(1, len(parts))):
        tail = "/".join(parts[start:])
        if route.groups(tail) is not None:
            return tail
    return ""


def _place(routing: Routing, new: Route, names: list[str], force: bool) -> int:
    """How many routes come before the new one: all, unless one would take the samples first."""
    assert new.match
    place = _first_to_take(routing.routes, names)
    for index, old in enumerate(routing.routes[place:], place):
        called = f"route {index + 1} ({old.match or old.regex}, for {old.feed})"
        if old.match and glob_matches(new.match, old.match):
            raise BlobgateError(f"{new.match} would take all the files of {called}. Give a narrower --match.")
        is_catch_all = old.match and glob_matches(old.match, new.match)
        if index == place and not force and not is_catch_all:
            raise BlobgateError(
                f"The samples already belong to {called}. With --force, the new route goes ahead of it."
            )
    return place


def _first_to_take(routes: list[Route], names: list[str]) -> int:
    for index, route in enumerate(routes):
        if any(route.groups(name) is not None for name in names):
            return index
    return len(routes)


def _confirm(routing: Routing, route: Route, names: list[str]) -> None:
    """Raise unless each of the names reaches this route."""
    for name in names:
        if routing.ignores(name):
            raise RulesError(f"`ignore` in routes.yml matches {name}, so it would never be checked.")
        found = routing.find(name)
        if found and found[0] != route:
            raise RulesError(f"In routes.yml, the route for {found[0].feed} takes {name} first. Move it further down.")
