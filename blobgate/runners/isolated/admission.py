"""Which waiting file may start next."""

import time
from dataclasses import dataclass, field

# Small files may pass a large one that waits for room, but not for ever.
_PATIENCE_SECONDS = 600


@dataclass(eq=False)
class Ticket:
    """One file's place in the queue, and the memory that it may need."""

    need: int
    since: float = field(default_factory=time.monotonic)


def next_admitted(waiting: list[Ticket], free_memory: int) -> Ticket | None:
    """The first that fits."""
    for ticket in waiting:
        if ticket.need <= free_memory:
            return ticket
        if time.monotonic() - ticket.since > _PATIENCE_SECONDS:
            return None
    return None
