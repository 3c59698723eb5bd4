"""What the index and a feed's page know: small public digests of runs, in a chain of pages of bounded size.

Pages are ordered by time. Each holds the runs from its `floor` up, and links to the page with the older ones.
"""

import hashlib
import math
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple, Self

from pydantic import BaseModel, model_validator

from blobgate.report.text import plain, shorten
from blobgate.result import Result, Status

INDEX = "index.html"
PAGE = 50
STRIP = 20
# In place of a route's pattern, where a file of any route of the feed will do.
ANY_ROUTE = ""
_FAILING = 6
_FIGURES = 12
_URGENCY = {Status.ERROR: 0, Status.UNROUTED: 0, Status.FAILED: 0, Status.WARNED: 2, Status.PASSED: 3}

Key = tuple[datetime, str]


def page_name(kind: str, name: str) -> str:
    """ASCII, and different for different names on any file system."""
    slug = re.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-")
    return f"{kind}-{slug}-{_digest(plain(name))}.html"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


class Figure(NamedTuple):
    """A figure that drift watches, with its band."""

    label: str
    value: float
    low: float
    high: float

    @property
    def outside(self) -> bool:
        return not self.low <= self.value <= self.high


class Entry(NamedTuple):
    """One run in a list. `failing` and `figures` serve the charts, and are dropped once it is off them."""

    at: datetime
    href: str
    status: Status
    file: str
    feed: str | None
    rows: int | None
    problems: int
    headline: str
    failing: tuple[str, ...] = ()
    figures: tuple[Figure, ...] = ()
    shows_values: bool = False

    @classmethod
    def of(cls, result: Result, href: str) -> Self:
        result = result.public()
        messages = [shorten(plain(problem.message), 140) for problem in result.problems[:_FAILING]]
        figures = [Figure(shorten(plain(b.label), 140), b.value, b.low, b.high) for b in result.bands]
        figures = [figure for figure in figures if all(map(math.isfinite, figure[1:]))]
        return cls(
            result.validated_at,
            href,
            result.status,
            plain(result.file),
            result.feed and plain(result.feed),
            result.rows,
            len(result.problems),
            "".join(messages[:1]),
            tuple(dict.fromkeys(messages)),
            tuple(sorted(figures, key=lambda figure: not figure.outside)[:_FIGURES]),
            result.show_values,
        )

    @property
    def key(self) -> Key:
        return self.at, self.href

    def slim(self) -> Self:
        return self._replace(failing=(), figures=()) if self.failing or self.figures else self

    def withdrawn(self) -> Self:
        """The entry with nothing left that could hold a value."""
        return self.slim()._replace(headline="", shows_values=False)


def newest_first(entries: Iterable[Entry]) -> list[Entry]:
    """One entry a run: its latest, and of two equally late ones the one given last."""
    runs = {entry.href: entry for entry in sorted(entries, key=lambda entry: entry.key)}
    return sorted(runs.values(), key=lambda entry: entry.key, reverse=True)


class Feed(BaseModel):
    """A feed's health. `retired` means that no route names it now.

    Several routes may share a feed. `missed` has the latest missed delivery of each, and `arrived` its latest run.
    """

    last: Entry | None = None
    strip: list[tuple[datetime, str, Status]] = []
    suites: list[str] = []
    missed: dict[str, datetime] = {}
    arrived: dict[str, datetime] = {}
    retired: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_first_release(cls, stored: Any) -> Any:
        """That release kept one missed delivery for the whole feed."""
        if isinstance(stored, dict) and stored.get("due"):
            return stored | {"missed": {ANY_ROUTE: stored["due"]}}
        return stored

    @property
    def due(self) -> datetime | None:
        """The latest missed delivery that no file has followed."""
        return max((due for pattern, due in self.missed.items() if not self._came_since(pattern, due)), default=None)

    @property
    def late(self) -> bool:
        return self.due is not None and not self.retired

    @property
    def urgency(self) -> int:
        """Below 2 where someone must act."""
        if self.retired:
            return 5
        return min(_URGENCY[self.last.status] if self.last else 4, 1 if self.late else 4)

    @property
    def refused(self) -> int:
        return sum(not status.success for _, _, status in self.strip)

    def miss(self, pattern: str, due: datetime) -> None:
        self.missed[pattern] = max(due, self.missed.get(pattern, due))

    def release(self, pattern: str) -> None:
        """The route is gone or edited, so any file of the feed may end the wait for it."""
        due = self.missed.pop(pattern, None)
        if due and not self._came_since(pattern, due):
            self.miss(ANY_ROUTE, due)

    def note_arrival(self, pattern: str, at: datetime) -> None:
        self.arrived[pattern] = max(at, self.arrived.get(pattern, at))

    def note(self, entry: Entry) -> None:
        if self.last is None or entry.key >= self.last.key:
            self.last, self.retired = entry.slim(), False
        if len(self.strip) < STRIP or entry.at >= self.strip[0][0]:
            run = _digest(entry.href)
            others = [mark for mark in self.strip if mark[1] != run]
            self.strip = sorted([*others, (entry.at, run, entry.status)])[-STRIP:]

    def forget(self, entry: Entry) -> None:
        run = _digest(entry.href)
        self.strip = [mark for mark in self.strip if mark[1] != run]
        if self.last and self.last.href == entry.href:
            self.last = None

    def _came_since(self, pattern: str, due: datetime) -> bool:
        if pattern == ANY_ROUTE:
            return self.last is not None and self.last.at >= due
        return pattern in self.arrived and self.arrived[pattern] >= due


class Listing(BaseModel):
    """One page of a chain: the chain of all runs, or that of `feed`. Only the first page has feeds and suites."""

    name: str
    feed: str | None = None
    runs: list[Entry] = []
    floor: Key | None = None
    older: str | None = None
    feeds: dict[str, Feed] = {}
    suites: dict[str, str] = {}
    # The index alone keeps these, to tell when values must come off the site: the privacy version of the oldest
    # page, the patterns of the routes that have shown values, and when the last rebuild for that purpose began.
    privacy_version: int = 1
    showing: list[str] = []
    rebuild_started: datetime | None = None

    @staticmethod
    def head(feed: str | None) -> str:
        return INDEX if feed is None else page_name("feed", feed)

    @property
    def first(self) -> bool:
        return self.name == self.head(self.feed)

    def health(self, feed: str) -> Feed:
        return self.feeds.setdefault(feed, Feed())

    def below(self, entries: Sequence[Entry]) -> list[Entry]:
        """Those that belong on an older page."""
        return [entry for entry in entries if self.floor and entry.key < self.floor]

    def add(self, entries: Sequence[Entry]) -> None:
        """Takes the entries that belong here, given newest first. Of very many, it takes enough to need a `split`."""
        for entry in entries if self.first else ():
            if entry.feed is not None:
                self.health(entry.feed).note(entry)
        mine = [entry for entry in entries[: 2 * PAGE + 1] if not self.floor or entry.key >= self.floor]
        charted = PAGE if self.first and self.feed is not None else 0
        runs = newest_first([*self.runs, *mine])
        self.runs = runs[:charted] + [entry.slim() for entry in runs[charted:]]

    def drop(self, entry: Entry, successor: Entry | None) -> None:
        """Takes a run off this page. `successor` is the latest of its feed's other runs."""
        self.runs = [run for run in self.runs if run.href != entry.href]
        if feed := self.feeds.get(entry.feed or ""):
            feed.forget(entry)
            if successor:
                feed.note(successor)

    def split(self) -> "Listing | None":
        """Moves the older runs of a full page to a new one.

        That is named after its content, so workers that split at once either agree or do not collide. The name
        of this page counts too: a page may split off the very runs that it was named after.
        """
        if len(self.runs) <= 2 * PAGE:
            return None
        self.runs, rest = self.runs[:PAGE], self.runs[PAGE:]
        content = [self.name, self.older, [(entry.at.timestamp(), entry.href) for entry in rest]]
        name = f"older-{_digest(repr(content))}.html"
        page = Listing(name=name, feed=self.feed, runs=rest, floor=self.floor, older=self.older)
        self.floor, self.older = self.runs[-1].key, name
        return page
