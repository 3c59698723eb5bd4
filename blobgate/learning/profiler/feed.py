"""A new feed's place in a config folder. Everything is checked before anything is written."""

import json
import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from blobgate.errors import BlobgateError, RulesError
from blobgate.learning.profiler.routes_file import EMPTY, with_route
from blobgate.rules import Config, Limits, Route, Routing, Suite, parse_suite
from blobgate.rules.documents import parse_document
from blobgate.rules.patterns import glob_matches
from blobgate.rules.routes import parse_routing

_MEND_FIRST = "Mend or delete that file first, as its own checks would be lost."
_CHECKPOINT = """\
name: "{name}"
config_version: 1.0
class_name: Checkpoint
run_name_template: "%Y%m%d-%H%M%S-$FILE_NAME"
validations:
  - expectation_suite_name: "{name}"
"""


@dataclass(frozen=True)
class Plan:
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


def plan(folder: Path, name: str, samples: Sequence[Path], entry: dict[str, Any], force: bool) -> Plan:
    """`entry` is the route but for its checkpoint. With `force`, a feed that is already there keeps its own route."""
    if not re.fullmatch(r"\w[\w-]{0,99}", name):
        raise BlobgateError("The feed's name must be made of letters, digits, _ and -. Give another with --name.")
    routes_path, suite_path = folder / "routes.yml", folder / "expectations" / f"{name}.json"
    content = routes_path.read_bytes() if routes_path.is_file() else EMPTY
    routing = parse_routing(content)
    checkpoints = [folder / "checkpoints" / f"{name}{suffix}" for suffix in (".yml", ".yaml", ".json")]
    taken = [str(path) for path in (suite_path, *checkpoints) if path.exists()]
    own = [route for route in routing.routes if name in (route.feed, route.checkpoint, route.suite)]
    if (taken or own) and not force:
        raise BlobgateError(
            f"{taken[0] if taken else f'A route for {name}'} is already there. Give another --name, "
            "or --force to learn this feed's suite anew."
        )
    files = {}
    if not any(path.exists() for path in checkpoints):
        files = {checkpoints[0]: _CHECKPOINT.format(name=name).encode()}
    elif not suite_path.exists() or name not in (suite.name for suite in Config(folder).checkpoint(name).suites):
        raise RulesError(f"The checkpoint {name} does not run a suite {name}. Give another --name.")

    for route in own:
        if all(names := [_name_for(route, sample) for sample in samples]) and name in (route.checkpoint, route.suite):
            _confirm(routing, route, names)
            return Plan(route, routing.limits, names, suite_path, files if route.checkpoint else {})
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
    return Plan(route, routing.limits, names, suite_path, files, next(iter(routing.routes[place:]), None))


def _name_for(route: Route, sample: Path) -> str:
    """The shortest end of the sample's path that the route matches, or nothing."""
    parts = sample.absolute().parts
    tails = ("/".join(parts[start:]) for start in range(len(parts) - 1, 0, -1))
    return next((tail for tail in tails if route.groups(tail) is not None), "")


def _place(routing: Routing, new: Route, names: list[str], force: bool) -> int:
    """Last, unless a route would take the samples first."""
    assert new.match
    routes = routing.routes
    place = next((at for at, old in enumerate(routes) if any(old.groups(n) is not None for n in names)), len(routes))
    for at, old in enumerate(routes[place:], place):
        said = f"route {at + 1} ({old.match or old.regex}, for {old.feed})"
        if old.match and glob_matches(new.match, old.match):
            raise BlobgateError(f"{new.match} would take all the files of {said}. Give a narrower --match.")
        if at == place and not force and not (old.match and glob_matches(old.match, new.match)):
            raise BlobgateError(f"The samples already belong to {said}. With --force, the new route goes ahead of it.")
    return place


def _confirm(routing: Routing, route: Route, names: list[str]) -> None:
    for name in names:
        if routing.ignores(name):
            raise RulesError(f"`ignore` in routes.yml matches {name}, so it would never be checked.")
        if (found := routing.find(name)) and found[0] != route:
            raise RulesError(f"In routes.yml, the route for {found[0].feed} takes {name} first. Move it further down.")


def suite_bytes(suite: Suite, meta: Any = None) -> bytes:
    """The suite's file. `meta` is that of the file that it replaces."""
    document = suite.to_dict()
    for check, entry in zip(suite.checks, document["expectations"], strict=True):
        if check.as_dates:
            entry["kwargs"] = entry["kwargs"] | {"parse_strings_as_datetimes": True}
    if meta:
        document["meta"] = meta
    return (json.dumps(document, indent=2) + "\n").encode()


def earlier_suite(path: Path) -> Suite | None:
    """The suite that a new one would replace. One that does not load may hold someone's work, and so raises."""
    document = _stored_document(path)
    if not document.get("expectations"):
        return None
    try:
        return parse_suite(path.stem, str(path), path.read_bytes())
    except RulesError as error:
        raise RulesError(f"{error} {_MEND_FIRST}") from None


def write_suite(path: Path, suite: Suite) -> None:
    write_whole(path, suite_bytes(suite, _stored_document(path).get("meta")))


def _stored_document(path: Path) -> dict[str, Any]:
    if not path.is_file() or not path.stat().st_size:
        return {}
    try:
        return parse_document(str(path), path.read_bytes())
    except RulesError as error:
        raise RulesError(f"{error} {_MEND_FIRST}") from None


def write_whole(path: Path, content: bytes) -> None:
    """A reader sees the old file or the new one, never a part. A link stays a link."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise BlobgateError(f"Cannot write {path}: {error.strerror}.") from None
