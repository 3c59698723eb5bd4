"""From a file's name to everything that judges it."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from blobgate.errors import RulesError
from blobgate.result import Problem
from blobgate.rules.checkpoints import Checkpoint, checkpoint_names, load_checkpoint, load_suite, suite_names
from blobgate.rules.routes import Limits, ReadOptions, Route, Routing, parse_routing
from blobgate.rules.share import Share
from blobgate.rules.suites import Suite

WATCHED_CONTAINER = "data"


class Plugins(NamedTuple):
    """The Python files of plugins/, by their path inside it."""

    folder: str = ""
    sources: tuple[tuple[str, bytes], ...] = ()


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
        """Changes when the verdict on the file, or what is published of it, could."""
        judging = {"name", "checkpoint", "suite", "parameters", "read", "show_values", "split", "drift"}
        parts: list[Any] = [self.route and self.route.model_dump(include=judging, exclude_defaults=True)]
        parts += [[suite.digest for suite in self.checkpoint.suites], self.groups, self.plugins.sources]
        parts += [self.limits.model_dump(exclude_defaults=True), self.fault and self.fault.message]
        return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()[:16]


class Config:
    """A GX project folder with a routes.yml. Every method raises Outage while the folder cannot be read."""

    def __init__(self, folder: str | PathLike[str], settle: float = 0) -> None:
        self.folder = Path(folder)
        self._share = Share(self.folder, settle)

    def routing(self) -> Routing:
        content = self._share.read("routes.yml")
        if content is None:
            raise RulesError("The config folder has no routes.yml. Add one that maps file names to checkpoints.")
        return parse_routing(content)

    def suite(self, name: str) -> Suite:
        return load_suite(self._share, name)

    def checkpoint(self, name: str) -> Checkpoint:
        return load_checkpoint(self._share, name)

    def suite_names(self) -> list[str]:
        return suite_names(self._share)

    def checkpoint_names(self) -> list[str]:
        return checkpoint_names(self._share)

    def plugins(self) -> Plugins:
        paths = self._share.files("plugins", ".py")
        sources = tuple((path.removeprefix("plugins/"), self._share.read(path) or b"") for path in paths)
        return Plugins(str(self.folder / "plugins"), sources) if sources else Plugins()

    def rules_for(self, name: str, checkpoint: str | None = None) -> Rules:
        """`name` is the path inside the watched container. `checkpoint` overrides the route's own."""
        try:
            routing = self.routing()
        except RulesError as error:
            return Rules(fault=Problem(code="config", message=str(error)))
        route, groups = routing.find(name) or (None, {})
        if checkpoint and not (route and route.checkpoint == checkpoint):
            # Other rules than the feed's own must not move its files or feed its history.
            reading: dict[str, Any] = {"read": route.read, "parameters": route.parameters} if route else {}
            route = Route(match="*", checkpoint=checkpoint, **reading)
        if route is None:
            message = "No route in routes.yml matches the file's name. Rename the file, or add a route for it."
            return Rules(limits=routing.limits, fault=Problem(code="unrouted", message=message))
        return self.rules_of(route, groups)

    def rules_of(self, route: Route, groups: dict[str, str] | None = None) -> Rules:
        try:
            limits = self.routing().limits
            found = (
                self.checkpoint(route.checkpoint) if route.checkpoint else Checkpoint((self.suite(route.suite or ""),))
            )
        except RulesError as error:
            return Rules(route, fault=Problem(code="config", message=str(error)))
        return Rules(route, found, groups or {}, limits, self.plugins())
