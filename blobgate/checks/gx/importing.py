"""Importing GX in less time than it takes by itself. The host's modules and collector are left as they were."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

# GX imports these at once, though few of its checks or none use them. They take a third of its time.
_RARELY_USED = ("scipy.stats", "altair", "jsonschema", "mistune", "requests", "great_expectations.compatibility.azure")


class _Deferred(ModuleType):
    """Stands for a module, and imports it when something is first taken from it."""

    def __getattr__(self, name: str) -> Any:
        if name == "__file__":
            # `inspect` asks every module for this.
            raise AttributeError(name)
        self.withdraw()
        return getattr(import_module(self.__name__), name)

    def withdraw(self) -> None:
        if sys.modules.get(self.__name__) is self:
            sys.modules.pop(self.__name__, None)


@contextmanager
def quick_import() -> Iterator[None]:
    with _without_collections(), _deferring():
        yield


@contextmanager
def _deferring() -> Iterator[None]:
    stand_ins = {name: _Deferred(name) for name in _RARELY_USED if name not in sys.modules}
    sys.modules.update(stand_ins)
    try:
        yield
    finally:
        for stand_in in stand_ins.values():
            stand_in.withdraw()


@contextmanager
def _without_collections() -> Iterator[None]:
    """The import makes many objects that live for good, so collecting among them only costs time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():
            # This moves them to the oldest generation, which is seldom collected.
            gc.freeze()
            gc.unfreeze()
        if collecting:
            gc.enable()
