"""What the samples show of one column, and the checks that any kind of column can get from it."""

from collections.abc import Iterator, Sequence
from typing import Any

from blobgate.learning.profiler.bounds import allowing, extent, round_down
from blobgate.learning.statistics.names import role_of
from blobgate.learning.statistics.summary import ENOUGH, ColumnStats, Kind, Summary
from blobgate.learning.statistics.traits import least_distinct
from blobgate.result import Severity
from blobgate.rules import Check

# What held in fewer rows than this may be luck, so it only warns.
PROOF = 30
# Fewer cells than this, in all samples together, give no bounds and no pattern.
CELLS_FOR_BOUNDS = 2 * ENOUGH
# A file to come may be this much of the smallest sample.
_SMALLER_FILE = 0.8
# A range lets this many rows lie outside it, within these shares of a file. That covers what `low` and `high` omit.
_OUTLIER_ROWS = 4
_LEAST_OUTLIER_SHARE = 0.01
_MOST_OUTLIER_SHARE = 0.21
# A file may have this many times fewer different values than any sample.
_VARIETY_ROOM = 5


class Evidence:
    """One column in all samples. `source` opens the notes of each check."""

    def __init__(self, name: str, samples: Sequence[Summary], source: str) -> None:
        self.name = name
        self.role = role_of(name)
        self.samples = samples
        self._source = source
        in_every_sample = [sample.columns[name] for sample in samples]
        # Only the samples in which it has any cells.
        self.files = [stats for stats in in_every_sample if stats.filled]
        self.kind = _common_kind(self.files)
        self.total_cells = sum(stats.filled for stats in self.files)
        self.fewest_cells = min(stats.filled for stats in in_every_sample)
        smallest = min((stats.filled for stats in self.files), default=0)
        # The cells of the smallest file to plan for.
        self.planned_cells = max(1, int(_SMALLER_FILE * smallest))

    @property
    def is_mixed(self) -> bool:
        """Whether its cells are of several kinds, in one file or between files."""
        return self.kind is None or any(stats.stray for stats in self.files)

    @property
    def is_complete(self) -> bool:
        return self.total_cells == sum(sample.rows for sample in self.samples)

    @property
    def is_whole(self) -> bool:
        return all(stats.whole for stats in self.files)

    @property
    def has_amounts(self) -> bool:
        return any(stats.amounts for stats in self.files)

    @property
    def proven_severity(self) -> Severity:
        """The severity of what held in every row."""
        return "critical" if self.total_cells >= PROOF else "warning"

    def allowing_outliers(self) -> dict[str, float]:
        share = _OUTLIER_ROWS / self.planned_cells
        return allowing(min(_MOST_OUTLIER_SHARE, max(_LEAST_OUTLIER_SHARE, share)))

    def check(self, kind: str, seen: str, severity: Severity = "warning", /, **arguments: Any) -> Check:
        """A check of this column, of a kind that the catalogue has.

        An adopted check's notes appear on the website, so `seen` gives counts and shares, and no cell's value.
        """
        return Check(f"expect_{kind}", {"column": self.name} | arguments, severity, notes=f"{self._source}: {seen}.")


def _common_kind(files: list[ColumnStats]) -> Kind | None:
    kinds = {stats.kind for stats in files}
    if kinds == {"digits", "number"}:
        # A small file may have no code that starts with a zero.
        return "digits"
    if len(kinds) == 1:
        return kinds.pop()
    return None


def variety_check(column: Evidence) -> Iterator[Check]:
    """The check that catches a column that is stuck on one value, unless a good file could be."""
    if not column.fewest_cells:
        return
    least = least_distinct(column.name, column.files, column.planned_cells)
    if least:
        seen = f"{extent([stats.distinct for stats in column.files])} different values a file"
        needed = max(2, round_down(least // _VARIETY_ROOM))
        yield column.check("column_unique_value_count_to_be_between", seen, min_value=needed)
