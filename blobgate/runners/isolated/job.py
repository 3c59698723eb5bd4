"""What a child process is given to check one file."""

from typing import Any, NamedTuple

from blobgate.result import Arrival
from blobgate.rules import Rules


class Job(NamedTuple):
    """A small file comes as `content`. The child asks for the bytes of any other."""

    arrival: Arrival
    rules: Rules
    history: list[dict[str, Any]]
    size: int
    content: bytes | None
    has_sink: bool
