"""Whether a column rises or falls: within each part, and across each seam between two."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from blobgate.checks.compile import Compiled
from blobgate.checks.seeing import Seen
from blobgate.checks.states.counts import stacked
from blobgate.checks.states.rows import FailingRows, Found
from blobgate.checks.states.rowwise import holds


class _Ends(NamedTuple):
    """A part's first and last value, and its first filled row in case that turns out to fail."""

    values: pd.Series
    first_row: Found | None


@dataclass
class Ordered:
    failing: FailingRows = field(default_factory=FailingRows)
    _ends: list[tuple[_Ends, int]] = field(default_factory=list)

    def scan(self, seen: Seen) -> tuple[Found | None, _Ends] | None:
        view = seen.views[0]
        if not view.filled:
            return None
        rows = view.rows_of(view.usable)
        values = view.rows()
        ends = _Ends(values.take([0, len(values) - 1]), seen.found(rows[:1]))
        return seen.found(rows[~holds(seen.compiled, values)]), ends

    def merge(self, scanned: tuple[Found | None, _Ends] | None, offset: int) -> None:
        if scanned:
            found, ends = scanned
            self.failing.add(found, offset)
            self._ends.append((ends, offset))

    def close_seams(self, compiled: Compiled) -> None:
        """Judge each part's first value by the last one of the part before."""
        if len(self._ends) < 2:
            return
        first_holds = holds(compiled, stacked([ends.values for ends, _ in self._ends]))[::2]
        at_seams = FailingRows()
        for place in np.flatnonzero(~first_holds):
            ends, offset = self._ends[place]
            at_seams.add(ends.first_row, offset)
        self.failing.extend(at_seams)
