"""Going through a file for its totals."""

from collections import deque
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from blobgate.reading.account import Account, RowFault
from blobgate.reading.request import Projection
from blobgate.reading.source import Source
from blobgate.reading.totals.row import Row
from blobgate.reading.totals.sums import Candidate, Candidates, Sums, candidates_in
from blobgate.reading.totals.suspicion import is_suspected
from blobgate.rules import ReadOptions

# After so many candidates that were data, a weak label or an empty first cell is taken to be ordinary in this file.
_MOST_MISSES = 200
# A subtotal may add up so many groups that have a total of their own.
_MOST_GROUPS = 200
# A footer below the total has at most so many rows.
_FOOTER_ROWS = 3

_IS_TOTAL = RowFault("ambiguous", "The row is a total of others. Leave it out, or have `total_row` set on the route.")
_WRONG_TOTAL = RowFault(
    "ambiguous",
    "The row is a total, but the other rows do not add up to it. Were some lost? "
    "If it is a row of data, have `total_row: keep` set on the route.",
)


class Totals(NamedTuple):
    """The lines that no check may see. Those that are not `skipped` are broken rows in the `account`."""

    lines: list[int]
    skipped: list[int]
    account: Account


def find_totals(source: Source, account: Account, options: ReadOptions) -> Totals:
    """`account` is that of a whole pass over the file."""
    if options.total_row == "keep" or not (options.total_row or is_suspected(source.layout, account)):
        return Totals([], [], Account())
    search = _Search(account.rows, skipping=options.total_row == "skip")
    for candidates in source.map(partial(candidates_in, source.layout.header is not None), Projection()):
        search.take(candidates)
    return search.finish()


class _Search:
    """Takes the parts in order. What it finds does not depend on where they were cut."""

    def __init__(self, rows: int, skipping: bool) -> None:
        self._rows = rows
        self._skipping = skipping
        self._earlier_parts = Sums()
        self._totals = Sums()
        self._starts: deque[Sums] = deque(maxlen=_MOST_GROUPS)
        self._misses = 0
        # A first row with a label may add up the rows below it, and so is judged last.
        self._opening: Candidate | None = None
        self._opening_is_sure = False
        self._found: list[_Found] = []

    def take(self, candidates: Candidates) -> None:
        rows_below = self._rows - self._earlier_parts.rows - candidates.places - 1
        always = candidates.sure | (rows_below <= _FOOTER_ROWS)
        for at in np.flatnonzero(candidates.marked | (rows_below == 0)).tolist():
            if self._misses < _MOST_MISSES or always[at]:
                self._judge(candidates, at, int(rows_below[at]))
        self._earlier_parts += candidates.whole

    def _judge(self, candidates: Candidates, at: int, rows_below: int) -> None:
        candidate = candidates.candidate(at)
        above = self._earlier_parts + candidates.before(at)
        data = above - self._totals
        row = Row(candidate, data, self._starts)
        if not above.rows and rows_below and row.has_label:
            self._opening = candidate
            self._opening_is_sure = row.is_sure()
            if self._opening_is_sure:
                self._totals += candidate.own
        elif self._is_total(row, rows_below):
            self._found.append(_Found.of(row))
            self._totals += candidate.own
            self._starts.appendleft(data)
        else:
            self._misses += 1

    def _is_total(self, row: Row, rows_below: int) -> bool:
        if not rows_below:
            return row.is_last_total(expected=self._skipping)
        return row.is_subtotal() or (rows_below <= _FOOTER_ROWS and row.is_total_above_footer())

    def finish(self) -> Totals:
        totals = Totals([], [], Account())
        for found in chain(self._opening_total(), self._found):
            totals.lines.append(found.line)
            if found.is_right and self._skipping:
                totals.skipped.append(found.line)
            else:
                totals.account.reject(_IS_TOTAL if found.is_right else _WRONG_TOTAL, found.line, found.text)
        return totals

    def _opening_total(self) -> "list[_Found]":
        if self._opening is None:
            return []
        below = self._earlier_parts - self._totals
        if not self._opening_is_sure:
            below -= self._opening.own
        row = Row(self._opening, below)
        return [_Found.of(row)] if row.is_subtotal() else []


class _Found(NamedTuple):
    line: int
    text: str
    is_right: bool

    @classmethod
    def of(cls, row: Row) -> "_Found":
        return cls(row.line, row.text, row.is_right())
