"""What the rules ask of a reader, and how a reader refuses a file."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from blobgate.result import Code, Problem
from blobgate.rules import Limits, ReadOptions

_LONGEST_DETAIL = 300
# A row may be as long as this many of the longest cells.
_LONG_CELLS_A_ROW = 8


class Unreadable(Exception):
    """Ends the reading of a file that has no table in it. It never leaves the gate."""

    def __init__(self, code: Code, message: str, line: int | None = None, detail: object = None) -> None:
        super().__init__(code, message, line, None if detail is None else str(detail)[:_LONGEST_DETAIL])
        lines = [line] if line else []
        self.problem = Problem(code=code, message=message, lines=lines, detail=self.args[-1])


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A column's name without the differences that are tolerated: letter case, spacing and unseen characters."""
    if not name.isascii():
        name = unicodedata.normalize("NFKC", name)
        name = "".join(sign for sign in name if unicodedata.category(sign) != "Cf")
    return " ".join(name.split()).casefold()


def parents_of(name: str) -> list[str]:
    """The objects around a nested field: `a` and `a.b` for `a.b.c`."""
    steps = name.split(".")
    return [".".join(steps[:depth]) for depth in range(1, len(steps))]


@dataclass(frozen=True)
class ReadRequest:
    """What the rules say about a file. Which rows the file has depends on this and on nothing else.

    `names` are all the columns that the rules mention, and locate the header. A check reads the cells of the
    `checked` ones, and sees the `written` ones as text.
    """

    names: tuple[str, ...] = ()
    checked: frozenset[str] = frozenset()
    written: frozenset[str] = frozenset()
    options: ReadOptions = field(default_factory=ReadOptions)
    limits: Limits = field(default_factory=Limits)

    @cached_property
    def folded(self) -> dict[str, str]:
        """Each of `names` by its folded form."""
        return {fold(name): name for name in reversed(self.names)}

    @cached_property
    def checked_parents(self) -> frozenset[str]:
        """The folded names of the objects that hold a checked field."""
        return frozenset(fold(parent) for name in self.checked for parent in parents_of(name))

    @cached_property
    def _exact(self) -> frozenset[str]:
        return frozenset(self.names)

    @property
    def max_row_bytes(self) -> int:
        return _LONG_CELLS_A_ROW * self.limits.max_cell_bytes

    def name_for(self, heading: str) -> str:
        """What the rules call a column of the file. One that they do not mention keeps its heading."""
        if heading in self._exact:
            return heading
        return self.folded.get(fold(heading), heading)

    def matches(self, headings: Iterable[str]) -> int:
        """How many of the rules' columns are among the headings."""
        return len(self.folded.keys() & map(fold, headings))

    def over_limit(self, what: str, option: str, line: int | None = None) -> Unreadable:
        limit = getattr(self.limits, option)
        return Unreadable("limit", f"{what}: the limit is {limit:,}. Raise `limits.{option}` in routes.yml.", line)

    def limit_columns(self, count: int) -> None:
        if count > self.limits.max_columns:
            raise self.over_limit("The file has too many columns", "max_columns")

    def limit_depth(self, depth: int) -> None:
        if depth > self.limits.max_depth:
            raise self.over_limit("The file is nested too deeply", "max_depth")

    def limit_cell(self, size: int, line: int | None = None) -> None:
        if size > self.limits.max_cell_bytes:
            raise self.over_limit("A cell has too many bytes", "max_cell_bytes", line)

    def limit_row(self, size: int) -> None:
        if size > self.max_row_bytes:
            what = f"A row is longer than {_LONG_CELLS_A_ROW} of the longest cells"
            raise self.over_limit(what, "max_cell_bytes")

    def limit_unpacked(self, size: int) -> None:
        if size > self.limits.max_unpacked_bytes:
            raise self.over_limit("The file unpacks to too many bytes", "max_unpacked_bytes")


@dataclass(frozen=True)
class Projection:
    """What one pass over a file needs of each part: these `columns`, or all for None, and perhaps the rows as sent."""

    columns: frozenset[str] | None = None
    as_sent: bool = False

    def needs(self, name: str) -> bool:
        return self.columns is None or name in self.columns

    def __or__(self, other: "Projection") -> "Projection":
        as_sent = self.as_sent or other.as_sent
        if self.columns is None or other.columns is None:
            return Projection(None, as_sent)
        return Projection(self.columns | other.columns, as_sent)
