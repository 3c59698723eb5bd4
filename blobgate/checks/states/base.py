"""What all states have in common."""

from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from blobgate.checks.seeing import Seen


class State(Protocol):
    """What one check keeps during one pass over a file."""

    def scan(self, seen: "Seen") -> Any:
        """What one part adds. It changes nothing, and may run on any thread or in another process."""

    def merge(self, scanned: Any, offset: int) -> None:
        """Add what `scan` gave, in the order of the parts. `offset` is the number of sound rows before that part."""
