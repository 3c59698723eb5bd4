"""How much the checks of one file may keep while they go through it."""

from collections import Counter
from collections.abc import Sequence
from threading import Lock
from typing import NamedTuple

from blobgate.catalogue import Method
from blobgate.checks.compile import Compiled
from blobgate.result import LINES_SHOWN, MAX_BAD_CELLS

# Each is shared by all the checks that need it. Past these, a check spills to disk or makes further passes.
KEYS_BYTES = 128 << 20
RANKS_BYTES = 64 << 20
COUNTS_BYTES = 64 << 20
# An instance on Flex Consumption has 0.8 GB of temporary disk.
DISK_BYTES = 700_000_000
FAILING_CELLS = 50 * MAX_BAD_CELLS
# What confirming one repeated fingerprint takes: its value, its count, and room to find both.
_SUSPECT_BYTES = 64
# It is no part of a Disk, since Spark sends those to its tasks.
_DISK_LOCK = Lock()


class Disk:
    """The temporary disk that is left for a file's checks, whichever of them turn out to need it."""

    def __init__(self, free: int) -> None:
        self._free = free

    def take(self, size: int, anyway: bool) -> bool:
        with _DISK_LOCK:
            is_taken = anyway or size <= self._free
            if is_taken:
                self._free -= size
            return is_taken

    def give_back(self, size: int) -> None:
        with _DISK_LOCK:
            self._free += size


class Budget(NamedTuple):
    """One check's share."""

    keys: int
    disk: Disk
    ranks: int
    counts: int
    failing_cells: int

    @property
    def suspects(self) -> int:
        """How many repeated fingerprints one pass confirms."""
        return max(1, self.keys // _SUSPECT_BYTES)

    @classmethod
    def among(cls, checks: Sequence[Compiled]) -> "Budget":
        methods = Counter(compiled.entry.method for compiled in checks)

        def share(whole: int, *takers: Method) -> int:
            return whole // max(1, sum(methods[method] for method in takers))

        # The distinct values are counted first, and turn to fingerprints only if there are too many.
        return cls(
            keys=share(KEYS_BYTES, Method.UNIQUE, Method.DISTINCT_COUNT),
            disk=Disk(DISK_BYTES),
            ranks=share(RANKS_BYTES, Method.RANKS, Method.OUTLIERS),
            counts=share(COUNTS_BYTES, Method.DISTINCT_COUNT, Method.DISTINCT_SET),
            failing_cells=max(LINES_SHOWN, min(MAX_BAD_CELLS, FAILING_CELLS // max(1, len(checks)))),
        )
