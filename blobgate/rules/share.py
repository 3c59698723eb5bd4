"""The config share's files, read-only and at most a second stale."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from blobgate.errors import Outage, RulesError
from blobgate.rules import bundles
from blobgate.rules.bundles import Bundle

_FRESH_SECONDS = 1.0
_SETTLE_TRIES = 5
# Each edit that is noticed while rules are put together costs one try.
_BUILD_TRIES = 10
_BUNDLES = ("list", bundles.FOLDER)
T = TypeVar("T")


class RuleFiles(Protocol):
    """Where rules are read from: the share's own files, or the bundle of a push that is under way."""

    def read(self, path: str) -> bytes | None:
        """The content, or None where there is no such file."""

    def files(self, folder: str, *suffixes: str) -> list[str]:
        """The paths below `folder`, from the root. Hidden files, such as GX's store ids, are left out."""


class _Seen(NamedTuple):
    at: float
    edits: int
    value: Any


class _Content(NamedTuple):
    """A file's bytes, or None where there is no such file, and the seconds since it was written."""

    data: bytes | None
    age: float


class Share:
    """Safe to use from many threads: a race costs one more read.

    A file cut short can still be valid YAML, so nothing in it tells that it is half saved. With `settle`,
    changed content counts only once it has stood still for that many seconds. A push needs no such guess: see
    `bundles`.
    """

    def __init__(self, root: Path, settle: float = 0) -> None:
        self.root = root
        self._settle = settle
        self._seen: dict[tuple[str, str], _Seen] = {}
        # How many edits have been noticed. Each one puts all that was read before it in doubt.
        self._edits = 0
        self._bundle: Bundle | None = None

    def at_once(self, build: Callable[[RuleFiles], T]) -> T:
        """What `build` makes of the rules, from files that belong together. It may be called several times."""
        for _ in range(_BUILD_TRIES):
            if bundle := self.bundle():
                return build(bundle)
            edits = self._edits
            try:
                value = build(self)
            except RulesError:
                if self._undisturbed_since(edits):
                    raise
            else:
                if self._undisturbed_since(edits):
                    return value
        raise Outage(f"The config folder {self.root} keeps changing.")

    def bundle(self) -> Bundle | None:
        """The newest whole bundle on the share. While there is one, the other files may be half written."""
        for path in reversed(self.files(bundles.FOLDER, bundles.SUFFIX)):
            known = self._bundle
            if known and known.path == path:
                return known
            try:
                content = self._read(path).data
            except OSError as error:
                raise self._unreadable(error) from error
            if content and (found := Bundle.unpack(path, content)):
                self._bundle = found
                return found
        return None

    def read(self, path: str) -> bytes | None:
        if path.startswith("/") or ".." in path.replace("\\", "/").split("/") or "\0" in path:
            raise RulesError(f"{path!r} is outside the config folder.")
        return self._recent("read", path, self._read_settled)

    def files(self, folder: str, *suffixes: str) -> list[str]:
        return [path for path in self._recent("list", folder, self._walk) if path.endswith(suffixes)]

    def _undisturbed_since(self, edits: int) -> bool:
        return self.bundle() is None and self._edits == edits

    def _recent(self, verb: str, path: str, fetch: Callable[[str], T]) -> T:
        seen = self._seen.get((verb, path))
        value: T
        if seen and seen.edits == self._edits and time.monotonic() - seen.at <= _FRESH_SECONDS:
            value = seen.value
            return value
        try:
            value = fetch(path)
            # A share that has gone away leaves its empty mount point behind.
            if not value and not any(self.root.iterdir()):
                raise Outage(f"The config folder {self.root} is empty. Is the share mounted and filled?")
        except OSError as error:
            raise self._unreadable(error) from error
        if seen is None:
            self._doubt_that_no_push_has_begun()
        elif seen.value != value:
            self._edits += 1
        self._seen[verb, path] = _Seen(time.monotonic(), self._edits, value)
        return value

    def _doubt_that_no_push_has_begun(self) -> None:
        """A file that is read for the first time cannot show whether it has just been edited."""
        if listing := self._seen.get(_BUNDLES):
            self._seen[_BUNDLES] = listing._replace(at=float("-inf"))

    def _unreadable(self, error: OSError) -> Outage:
        return Outage(f"The config folder {self.root} cannot be read: {error.strerror}.")

    def _read_settled(self, path: str) -> bytes | None:
        seen = self._seen.get(("read", path))
        known = seen.value if seen else None
        content, age = self._read(path)
        is_old = content is not None and age > self._settle
        if not self._settle or content == known or is_old:
            return content
        for _ in range(_SETTLE_TRIES):
            time.sleep(self._settle)
            earlier = content
            content = self._read(path).data
            if content == earlier:
                return content
        raise Outage(f"{path} on the config share is still being written.")

    def _read(self, path: str) -> _Content:
        file = self.root / path
        try:
            return _Content(file.read_bytes(), time.time() - file.stat().st_mtime)
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return _Content(None, 0)

    def _walk(self, folder: str) -> list[str]:
        def unless_absent(error: OSError) -> None:
            if not isinstance(error, FileNotFoundError | NotADirectoryError):
                raise error

        paths = []
        for parent, folders, names in os.walk(self.root / folder, onerror=unless_absent):
            folders[:] = [name for name in folders if not name.startswith(".") and name != "__pycache__"]
            paths += [Path(parent, name).relative_to(self.root).as_posix() for name in names if name[0] != "."]
        return sorted(paths)
