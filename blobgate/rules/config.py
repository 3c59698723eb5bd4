"""From a file's name to everything that judges it."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from blobgate.errors import RulesError
from blobgate.result import Problem
from blobgate.rules.checkpoints import Checkpoint, checkpoint_names, load_checkpoint, load_suite, suite_names
from blobgate.rules.digests import digest_of
from blobgate.rules.routes import Limits, ReadOptions, Route, Routing, parse_routing
from blobgate.rules.share import RuleFiles, Share
from blobgate.rules.suites import Suite

WATCHED_CONTAINER = "data"
# The keys of a route that bear on a result. The others say what happens to the file afterwards.
_JUDGING_KEYS = {"name", "checkpoint", "suite", "parameters", "read", "show_values", "split", "drift"}
_VERSION_LENGTH = 16
_RULE_FOLDERS = ("expectations", "checkpoints", "validation_definitions", "plugins")


class Plugins(NamedTuple):
    """Every file of plugins/, by its path inside it: the code, and whatever that code may load."""

    sources: tuple[tuple[str, bytes], ...] = ()

    @property
    def digest(self) -> str:
        return digest_of(dict(self.sources))


@dataclass(frozen=True)
class Rules:
    """What judges one file: plain values that can be pickled, and that later edits do not change.

    Where `fault` is set, nothing can be checked and the fault is the outcome.
    """

    route: Route | None = None
    checkpoint: Checkpoint = field(default_factory=lambda: Checkpoint(()))
    groups: dict[str, str] = field(default_factory=dict)
    limits: Limits = field(default_factory=Limits)
    plugins: Plugins = field(default_factory=Plugins)
    fault: Problem | None = None

    @classmethod
    def of(cls, suite: Suite, read: ReadOptions | None = None, plugins: Plugins | None = None) -> "Rules":
        """One suite for every file, with no config folder."""
        route = Route(match="*", suite=suite.name, read=read or ReadOptions())
        return cls(route, Checkpoint((suite,)), plugins=plugins or Plugins())

    @cached_property
    def version(self) -> str:
        """Changes when the verdict on the file, or what is published of it, could.

        It is stored with each result, so it covers only what the rules' files state. An option at its default does
        not count, and neither does the wording of a fault: a release may add the one and change the other.
        """
        stated: dict[str, Any] = {}
        if self.route:
            stated["route"] = self.route.model_dump(include=_JUDGING_KEYS, exclude_defaults=True)
        if self.fault:
            stated["fault"] = self.fault.code
        else:
            stated["suites"] = [suite.digest for suite in self.checkpoint.suites]
            stated["groups"] = self.groups
            stated["plugins"] = self.plugins.digest
            stated["limits"] = self.limits.model_dump(exclude_defaults=True)
        return digest_of(stated)[:_VERSION_LENGTH]


class Config:
    """A GX project folder with a routes.yml. Every method raises Outage while the folder cannot be read.

    What one call returns comes from one state of the folder, and never from both sides of a push.
    """

    def __init__(self, folder: str | PathLike[str], settle: float = 0) -> None:
        self.folder = Path(folder)
        self._share = Share(self.folder, settle)

    def routing(self) -> Routing:
        return self._share.at_once(_routing)

    def suite(self, name: str) -> Suite:
        return self._share.at_once(lambda files: load_suite(files, name))

    def checkpoint(self, name: str) -> Checkpoint:
        return self._share.at_once(lambda files: load_checkpoint(files, name))

    def suite_names(self) -> list[str]:
        return self._share.at_once(suite_names)

    def checkpoint_names(self) -> list[str]:
        return self._share.at_once(checkpoint_names)

    def plugins(self) -> Plugins:
        return self._share.at_once(_plugins)

    def stamp(self) -> str:
        """Changes whenever a file of the rules is saved, added or removed. It reads none of them."""
        paths = ["routes.yml"]
        for folder in _RULE_FOLDERS:
            paths += self._share.files(folder, "")
        saved = {}
        for path in paths:
            with suppress(OSError):
                found = (self.folder / path).stat()
                saved[path] = [found.st_size, found.st_mtime_ns]
        return digest_of(saved)

    def rules_for(self, name: str, checkpoint: str | None = None) -> Rules:
        """`name` is the path inside the watched container. `checkpoint` overrides the route's own."""
        return self._share.at_once(lambda files: _rules_for(files, name, checkpoint))

    def rules_of(self, route: Route, groups: dict[str, str] | None = None) -> Rules:
        return self._share.at_once(lambda files: _rules_of(files, route, groups or {}))


def _routing(files: RuleFiles) -> Routing:
    content = files.read("routes.yml")
    if content is None:
        raise RulesError("The config folder has no routes.yml. Add one that maps file names to checkpoints.")
    return parse_routing(content)


def _plugins(files: RuleFiles) -> Plugins:
    paths = files.files("plugins", "")
    return Plugins(tuple((path.removeprefix("plugins/"), files.read(path) or b"") for path in paths))


def _rules_for(files: RuleFiles, name: str, checkpoint: str | None) -> Rules:
    try:
        routing = _routing(files)
        route, groups = routing.find(name) or (None, {})
    except RulesError as error:
        return Rules(fault=Problem(code="config", message=str(error)))
    if checkpoint and not (route and route.checkpoint == checkpoint):
        # Other rules than the feed's own must not move its files or feed its history.
        reading: dict[str, Any] = {"read": route.read, "parameters": route.parameters} if route else {}
        route = Route(match="*", checkpoint=checkpoint, **reading)
    if route is None:
        message = "No route in routes.yml matches the file's name. Rename the file, or add a route for it."
        return Rules(limits=routing.limits, fault=Problem(code="unrouted", message=message))
    return _rules_of(files, route, groups)


def _rules_of(files: RuleFiles, route: Route, groups: dict[str, str]) -> Rules:
    try:
        limits = _routing(files).limits
        if route.checkpoint:
            checkpoint = load_checkpoint(files, route.checkpoint)
        else:
            checkpoint = Checkpoint((load_suite(files, route.suite or ""),))
    except RulesError as error:
        return Rules(route, fault=Problem(code="config", message=str(error)))
    return Rules(route, checkpoint, groups, limits, _plugins(files))
