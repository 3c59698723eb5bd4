"""What a reader is asked for, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from blobgate.reading.arrays import Rows
from blobgate.reading.cells import Cells
from blobgate.result import LINES_SHOWN, MAX_BAD_CELLS, BadCells, Code, Problem
from blobgate.rules import Limits, ReadOptions
from blobgate.rules.sentences import counted


class Unreadable(Exception):
    """Ends the reading of a file that has no table in it. It never leaves the gate."""

    def __init__(self, code: Code, message: str, line: int | None = None, detail: object = None) -> None:
        super().__init__(message)
        said = None if detail is None else str(detail)[:300]
        self.problem = Problem(code=code, message=message, lines=[line] if line else [], detail=said)


def over_limit(what: str, option: str, limits: Limits, line: int | None = None) -> Unreadable:
    limit = getattr(limits, option)
    return Unreadable("limit", f"{what}: the limit is {limit:,}. Raise `limits.{option}` in routes.yml.", line)


def fold(name: str) -> str:
    """A column name without the differences that are tolerated."""
    return name.strip().casefold()


@dataclass(frozen=True)
class Wants:
    """What the rules ask of a file.

    `names` are all the columns they mention, which locate the header. `cells` are those whose cells are
    needed, or None for all. `written` are those that a check sees as text.
    """

    names: tuple[str, ...] = ()
    cells: frozenset[str] | None = None
    written: frozenset[str] = frozenset()
    options: ReadOptions = field(default_factory=ReadOptions)
    limits: Limits = field(default_factory=Limits)

    @cached_property
    def folded(self) -> frozenset[str]:
        return frozenset(map(fold, self.names))

    @cached_property
    def _folded_cells(self) -> frozenset[str]:
        return frozenset(map(fold, self.cells or ()))

    def needs(self, name: str) -> bool:
        return self.cells is None or fold(name) in self._folded_cells

    def matches(self, header: Sequence[str]) -> int:
        return len(self.folded.intersection(map(fold, header)))

    def limit_columns(self, count: int) -> None:
        if count > self.limits.max_columns:
            raise over_limit("The file has too many columns", "max_columns", self.limits)


@dataclass
class Broken:
    """Rows that have the same fault in their structure, and so are not in the table."""

    code: Code
    message: str
    count: int = 0
    lines: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)

    def problem(self) -> Problem:
        shown = [text[:200] for text in self.texts[:LINES_SHOWN]]
        lines = self.lines[:LINES_SHOWN]
        return Problem(code=self.code, message=self.message, count=self.count, lines=lines, values=shown)

    def bad_cells(self) -> BadCells:
        return BadCells(None, self.message, self.lines, self.texts, self.count)


@dataclass
class Table:
    """A file's sound rows. `cells` holds the wanted columns by their place in `header`.

    In a `typed` table, text is text by the sender's choice: it is never a number, and never means missing.
    """

    header: list[str]
    cells: dict[int, Cells]
    spans: list[range | Rows]
    place: Literal["line", "row", "record"] = "line"
    typed: bool = False
    header_line: int | None = None
    read: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    broken: dict[str, Broken] = field(default_factory=dict)
    keeps_all_broken: bool = False

    @cached_property
    def rows(self) -> int:
        return sum(map(len, self.spans))

    @property
    def left_out(self) -> int:
        return sum(broken.count for broken in self.broken.values())

    @cached_property
    def lines(self) -> Rows:
        """Where a person finds each row. It is only worked out when something has failed."""
        spans = [np.arange(s.start, s.stop, dtype=np.uint32) if isinstance(s, range) else s for s in self.spans]
        return np.concatenate([np.empty(0, np.uint32), *spans], dtype=np.uint32, casting="unsafe")

    def reject(self, code: Code, message: str, line: int, text: str) -> None:
        broken = self.broken.setdefault(message, Broken(code, message))
        broken.count += 1
        if self.keeps_all_broken or broken.count <= MAX_BAD_CELLS:
            broken.lines.append(line)
            broken.texts.append(text.rstrip("\r\n"))

    def note_skipped(self, titles: int, blanks: int) -> None:
        if titles:
            self.notes.append(f"Skipped {counted(titles, 'title row')} above the header.")
        if blanks:
            self.notes.append(f"Skipped {counted(blanks, 'blank row')}.")
