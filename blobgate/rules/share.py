"""The config share's files, read-only and at most a second stale."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from blobgate.errors import Outage, RulesError

_FRESH_SECONDS = 1.0
_SETTLE_TRIES = 5
T = TypeVar("T")


class Share:
    """Safe to use from many threads: a race costs one more read.

    A file cut short can still be valid YAML, so nothing in it tells that it is half saved. With `settle`,
    changed content counts only once it has stood still for that many seconds.
    """

    def __init__(self, root: Path, settle: float = 0) -> None:
        self.root = root
        self._settle = settle
        self._seen: dict[tuple[str, str], tuple[float, Any]] = {}

    def read(self, path: str) -> bytes | None:
        """The content, or None where there is no such file."""
        if path.startswith("/") or ".." in path.replace("\\", "/").split("/") or "\0" in path:
            raise RulesError(f"{path!r} is outside the config folder.")
        return self._recent("read", path, self._read_settled)

    def files(self, folder: str, *suffixes: str) -> list[str]:
        """The paths below `folder`, from the root. Hidden files, such as GX's store ids, are left out."""
        return [path for path in self._recent("list", folder, self._walk) if path.endswith(suffixes)]

    def _recent(self, verb: str, path: str, fetch: Callable[[str], T]) -> T:
        seen: tuple[float, T] | None = self._seen.get((verb, path))
        if seen is None or time.monotonic() - seen[0] > _FRESH_SECONDS:
            try:
                value = fetch(path)
                # A share that has gone away leaves its empty mount point behind.
                if not value and not any(self.root.iterdir()):
                    raise Outage(f"The config folder {self.root} is empty. Is the share mounted and filled?")
            except OSError as error:
                raise Outage(f"The config folder {self.root} cannot be read: {error.strerror}.") from error
            seen = self._seen[verb, path] = (time.monotonic(), value)
        return seen[1]

    def _read_settled(self, path: str) -> bytes | None:
        _, known = self._seen.get(("read", path), (0, None))
        content, age = self._read(path)
        if not self._settle or content == known or (content is not None and age > self._settle):
            return content
        for _ in range(_SETTLE_TRIES):
            time.sleep(self._settle)
            earlier, (content, _) = content, self._read(path)
            if content == earlier:
                return content
        raise Outage(f"{path} on the config share is still being written.")

    def _read(self, path: str) -> tuple[bytes | None, float]:
        file = self.root / path
        try:
            return file.read_bytes(), time.time() - file.stat().st_mtime
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return None, 0

    def _walk(self, folder: str) -> list[str]:
        def unless_absent(error: OSError) -> None:
            if not isinstance(error, FileNotFoundError | NotADirectoryError):
                raise error

        paths = []
        for parent, folders, names in os.walk(self.root / folder, onerror=unless_absent):
            folders[:] = [name for name in folders if not name.startswith(".") and name != "__pycache__"]
            paths += [Path(parent, name).relative_to(self.root).as_posix() for name in names if name[0] != "."]
        return sorted(paths)
