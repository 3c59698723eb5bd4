"""An open file: what is known of it before its rows are read, and the way to its parts."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

from blobgate.reading.part import Part
from blobgate.reading.request import Projection

T = TypeVar("T")

_DECIMAL_COMMA = re.compile(r"\s*[-+]?\d[\d.]*,(\d\d?|\d{4,})\s*")


class SplitFormat(NamedTuple):
    """The kind of file that holds rows as they were sent, and the text that goes around them."""

    extension: str
    opening: str = ""
    closing: str = ""


@dataclass(frozen=True)
class Layout:
    """How a file is laid out.

    `header` is None where each record names its own fields. In a `typed` format, text is text by the sender's choice:
    it is never a number, and never means missing. `sample` has the first rows of a format that people lay out.
    `notes` tell what was tolerated, and `stated_notes` what was left out because the route says so.
    """

    header: list[str] | None
    split_format: SplitFormat
    read: dict[str, Any] = field(default_factory=dict)
    place: Literal["line", "row", "record"] = "line"
    typed: bool = False
    header_line: int | None = None
    sample: list[list[str]] = field(default_factory=list)
    blank_rows: int = 0
    notes: list[str] = field(default_factory=list)
    stated_notes: list[str] = field(default_factory=list)

    @cached_property
    def starts_with_decimal_commas(self) -> bool:
        """Whether some cell of the first rows can only be a number with a decimal comma."""
        return any(_DECIMAL_COMMA.fullmatch(cell) for row in self.sample for cell in row if "," in cell)


@dataclass(frozen=True)
class Reader:
    """One format's way through one file. `pieces` cuts it in order, and any thread may `parse` a piece."""

    layout: Layout
    pieces: Callable[[Projection], Iterator[Any]]
    parse: Callable[[Any, Projection], Part]


class Source(Protocol):
    """A file whose parts can be gone through any number of times, on threads or on a cluster."""

    @property
    def layout(self) -> Layout: ...

    def map(self, work: Callable[[Part], T], projection: Projection) -> Iterator[T]:
        """What `work` makes of each part, in the order of the file. Raises Unreadable."""


@dataclass(frozen=True)
class WithoutLines:
    """A source that leaves out the rows on some lines."""

    source: Source
    lines: list[int]

    @property
    def layout(self) -> Layout:
        return self.source.layout

    def map(self, work: Callable[[Part], T], projection: Projection) -> Iterator[T]:
        lines = self.lines
        return self.source.map(lambda part: work(part.without(lines)), projection)
