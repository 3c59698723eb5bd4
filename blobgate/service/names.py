"""What blobs and routes are called in storage."""

import hashlib
import json
from typing import NamedTuple, Self

from blobgate.rules import Route

_KEY_LENGTH = 32
PROBE_FOLDER = "_doctor/"


class BlobName(NamedTuple):
    """A blob of the data account. Routes see `path`, and results and events give `container/path`."""

    container: str
    path: str

    @classmethod
    def parse(cls, file: str) -> Self:
        container, _, path = file.partition("/")
        return cls(container, path)

    @classmethod
    def within(cls, container: str, given: str) -> Self:
        """From a name that a person gave, who may have left the container out."""
        return cls(container, given.removeprefix(f"{container}/"))

    @property
    def is_probe(self) -> bool:
        """Whether `blobgate doctor` put it there. Such a file is judged like any other, yet is no delivery."""
        return self.path.startswith(PROBE_FOLDER)

    def __str__(self) -> str:
        return f"{self.container}/{self.path}"


def key_of(*parts: str | float | None) -> str:
    """A name for the parts that is safe in any path. Stored blobs have such names, so its form is fixed."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:_KEY_LENGTH]


def route_key(route: Route) -> str:
    """Routes that share a suite share a feed's name, yet each has its own files, history and schedule."""
    return key_of(route.feed, route.match, route.regex)
