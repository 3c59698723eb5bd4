"""The account of a file's rows: each is sound, broken, or skipped for a reason that cannot hide data."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from blobgate.result import LINES_SHOWN, MAX_BAD_CELLS, Code, cut_value


class Skip(Enum):
    """Why a row is no row of data. The value is what a note calls it."""

    BLANK = "blank row"
    RULE = "ruled line"
    HEADER = "repeated header"
    TITLE = "repeated title"
    ROW_COUNT = "row count"


class RowFault(NamedTuple):
    """What is wrong with a row's structure."""

    code: Code
    message: str


@dataclass
class BrokenRows:
    """The rows that have one fault. Their cells cannot be told apart, so no check sees them."""

    count: int = 0
    lines: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)


@dataclass
class Account:
    """What became of the rows of one part or, once merged, of the whole file.

    `fields` is for columns that the header does not name, such as the keys of records: it has the first lines on
    which each is filled. `last_row` and `has_total_label` tell whether to look for totals. `repeated_titles` counts
    how often each title, by its place, stands again among the rows.
    """

    rows: int = 0
    broken: dict[RowFault, BrokenRows] = field(default_factory=dict)
    skipped: Counter[Skip] = field(default_factory=Counter)
    stated_rows: int = 0
    repeated_titles: Counter[int] = field(default_factory=Counter)
    fields: dict[str, list[int]] = field(default_factory=dict)
    last_row: list[str] = field(default_factory=list)
    has_total_label: bool = False

    @property
    def broken_count(self) -> int:
        return sum(rows.count for rows in self.broken.values())

    def reject(self, fault: RowFault, line: int, text: str) -> None:
        rows = self.broken.setdefault(fault, BrokenRows())
        rows.count += 1
        rows.lines.append(line)
        rows.texts.append(text.rstrip("\r\n"))

    def merge(self, later: "Account") -> None:
        """Add the next part. Only the first broken rows are kept, and only the start of a long one."""
        self.rows += later.rows
        self.skipped += later.skipped
        self.stated_rows += later.stated_rows
        self.repeated_titles += later.repeated_titles
        self.last_row = later.last_row or self.last_row
        self.has_total_label |= later.has_total_label
        for name, lines in later.fields.items():
            self.fields[name] = (self.fields.get(name, []) + lines)[:LINES_SHOWN]
        for fault, more in later.broken.items():
            rows = self.broken.setdefault(fault, BrokenRows())
            room = MAX_BAD_CELLS - len(rows.lines)
            rows.count += more.count
            rows.lines += more.lines[:room]
            rows.texts += map(cut_value, more.texts[:room])
