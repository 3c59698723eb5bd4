"""A whole set of rules in one file, by which a push switches them in one step.

Azure Files cannot replace several files at once, and a file that is half written may well parse. So a push first
uploads a bundle, which counts from the moment that it is whole. It then replaces the share's own files, which
nobody reads meanwhile, and deletes the bundle last. A push that is cut short leaves the old rules or the new.
"""

import hashlib
import io
import zipfile
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple, Self

FOLDER = ".push"
SUFFIX = ".bundle"


def path_at(time: datetime) -> str:
    """Where a push that starts then puts its bundle. The names sort by time."""
    return f"{FOLDER}/{time:%Y%m%dT%H%M%S%fZ}{SUFFIX}"


def pack(files: Mapping[str, bytes]) -> bytes:
    """A line with a zip archive's SHA-256, and then that archive."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return _checksum(buffer.getvalue()) + b"\n" + buffer.getvalue()


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


class Bundle(NamedTuple):
    path: str
    contents: dict[str, bytes]

    @classmethod
    def unpack(cls, path: str, content: bytes) -> Self | None:
        """None where the upload has not finished."""
        checksum, _, packed = content.partition(b"\n")
        if checksum != _checksum(packed):
            return None
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            return cls(path, {name: archive.read(name) for name in archive.namelist()})

    def read(self, path: str) -> bytes | None:
        """In any letter case, as on the share."""
        if path in self.contents:
            return self.contents[path]
        return next((content for name, content in self.contents.items() if name.lower() == path.lower()), None)

    def files(self, folder: str, *suffixes: str) -> list[str]:
        return sorted(path for path in self.contents if path.startswith(f"{folder}/") and path.endswith(suffixes))
