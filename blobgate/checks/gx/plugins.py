"""Custom expectations from the config folder's plugins/."""

import importlib
import logging
import sys
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_loader
from typing import Any, NamedTuple

from blobgate.checks.gx.internals import BUILT_IN, CLASSES, LOCK
from blobgate.checks.gx.plugin_copies import copy_of
from blobgate.rules import Plugins


class Loaded(NamedTuple):
    """The expectations that the plugins define, and a sentence for each plugin that failed to import."""

    classes: dict[str, Any]
    faults: list[str]


class _Sources(MetaPathFinder, SourceLoader):  # type: ignore[misc]
    """Imports from the bytes that the rules' version stands for. It writes no bytecode.

    A module's `__file__` lies in a copy of plugins/, so the files that it finds beside itself are those bytes too.
    """

    def __init__(self, plugins: Plugins) -> None:
        self._folder = copy_of(plugins).as_posix()
        self._content = {path: content for path, content in plugins.sources if path.endswith(".py")}
        self.paths = {path[:-3].removesuffix("/__init__").replace("/", "."): path for path in self._content}
        self.packages = {name.rsplit(".", up)[0] for name in self.paths for up in range(1, name.count(".") + 1)}

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if name in self.paths:
            return spec_from_loader(name, self)
        return ModuleSpec(name, None, is_package=True) if name in self.packages else None

    def get_filename(self, name: str) -> str:
        return f"{self._folder}/{self.paths[name]}"

    def get_data(self, path: str) -> bytes:
        return self._content[path.removeprefix(f"{self._folder}/")]


_current: tuple[Plugins, Loaded] = (Plugins(), Loaded({}, []))


def load(plugins: Plugins) -> Loaded:
    """GX has one registry of metrics. The caller holds LOCK for as long as it relies on these being in it."""
    global _current
    with LOCK:
        if plugins.sources and plugins != _current[0]:
            _current = (plugins, _import(plugins))
        return _current[1] if plugins.sources else Loaded({}, [])


def _import(plugins: Plugins) -> Loaded:
    sources, faults = _Sources(plugins), []
    ours = {*sources.paths, *sources.packages}
    # A plugin may share its name with an installed module, such as expectations or types.
    hidden = {name: sys.modules.pop(name) for name in ours if name in sys.modules}
    before = dict(CLASSES)
    log = logging.getLogger("great_expectations.expectations.registry")
    level = log.level
    log.setLevel(logging.ERROR)  # It warns of every name that an edited plugin defines again.
    sys.meta_path.insert(0, sources)
    try:
        for name, path in sources.paths.items():
            try:
                importlib.import_module(name)
            except (Exception, SystemExit) as error:
                faults.append(f"plugins/{path} cannot be imported: {type(error).__name__}: {error}.")
    finally:
        sys.meta_path.remove(sources)
        log.setLevel(level)
        # A module whose import failed half-way is gone from sys.modules, and what it defined must not count.
        imported = {name for name in ours if sys.modules.pop(name, None)}
        sys.modules.update(hidden)
    classes = {name: kind for name, kind in CLASSES.items() if kind is not before.get(name)}
    CLASSES.update(BUILT_IN)
    return Loaded({name: kind for name, kind in classes.items() if kind.__module__ in imported}, faults)
