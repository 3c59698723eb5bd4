"""Writing the whole site anew, in slices that each end with a cursor.

Stored results come in no order of time. So the first phase publishes each run's page and sets its entry aside, and
the second sorts the entries and walks each chain of list pages once.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple
from uuid import uuid4

from azure.core.exceptions import ResourceNotFoundError
from azure.storage.blob import ContainerClient
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from blobgate.errors import RulesError
from blobgate.report.site.listing import PAGE, Entry, Feed, Key, Listing, newest_first
from blobgate.report.text import plain
from blobgate.result import PRIVACY_VERSION, Result, Status
from blobgate.rules import Config, Routing, Suite
from blobgate.service.names import BlobName
from blobgate.service.site.misses import Miss, Misses
from blobgate.service.site.privacy import pattern_of, showing_patterns, shows_values, withdraw_runs, withdraw_suites
from blobgate.service.site.store import Pages

log = logging.getLogger(__name__)

_NAMES_AT_ONCE = 200
_THREADS = 8
_Entries = TypeAdapter(list[Entry])


class _Cursor(BaseModel):
    """`marker` is the place in the first phase. The second is at `page` of the chain of `feed`, under `floor`.

    `showing` has the patterns of all routes that showed values at some time in the job.
    """

    job: str = Field(default_factory=lambda: uuid4().hex, pattern="^[0-9a-f]{32}$")
    marker: str | None = None
    gathered: bool = False
    feed: str | None = ""
    page: str | None = None
    floor: Key | None = None
    showing: set[str] = set()

    @property
    def folder(self) -> str:
        return f"_site/rebuild/{self.job}/"


def _note_end(at: _Cursor, index: Listing) -> None:
    """Every page is now of today's privacy version, and has values only from the routes that the job met."""
    index.privacy_version = PRIVACY_VERSION
    index.showing = sorted(at.showing)
    index.rebuild_started = None


class _Truth(NamedTuple):
    """What the lists must show. `chains` has each feed's runs, newest first, and all runs under None."""

    feeds: list[str]
    chains: dict[str | None, list[Entry]]
    routed: dict[str, list[str]]
    late: dict[str, list[Miss]]
    stored: set[str]


class Rebuild:
    def __init__(self, pages: Pages, runs: ContainerClient, config: Config, out_of_time: Callable[[], bool]) -> None:
        self._pages = pages
        self._runs = runs
        self._config = config
        self._out_of_time = out_of_time
        self._routing: Routing | None = None
        with suppress(RulesError):
            self._routing = config.routing()

    def advance(self, cursor: str | None, publish: Callable[[Result], Entry]) -> str | None:
        """`publish` writes a run's own page."""
        at = _Cursor.model_validate_json(cursor) if cursor else _Cursor()
        at.showing |= showing_patterns(self._routing)
        if not at.gathered:
            self._gather(at, publish)
            if not at.gathered or self._out_of_time():
                return at.model_dump_json()
        for position in self._relist(at):
            if self._out_of_time():
                return position.model_dump_json()
        if self._routing:
            self._pages.file(None, [], partial(_note_end, at))
        for name in self._runs.list_blob_names(name_starts_with=at.folder):
            with suppress(ResourceNotFoundError):
                self._runs.delete_blob(name)
        return None

    def _gather(self, at: _Cursor, publish: Callable[[Result], Entry]) -> None:
        entries: list[Entry] = []
        listed: Any = self._runs.list_blob_names(results_per_page=_NAMES_AT_ONCE).by_page(at.marker)
        with ThreadPoolExecutor(_THREADS) as pool:
            for names in listed:
                stored = [name for name in names if name.partition("/")[2] == "result.json"]
                entries += filter(None, pool.map(partial(self._republish, publish), stored))
                at.marker = listed.continuation_token or None
                if self._out_of_time():
                    break
        at.gathered = at.marker is None
        seen: Counter[str | None] = Counter()
        entries = newest_first(entries)
        for place, entry in enumerate(entries):
            seen[entry.feed] += 1
            entries[place] = entry if seen[entry.feed] <= PAGE else entry.slim()
        self._runs.upload_blob(f"{at.folder}{uuid4().hex}.json", _Entries.dump_json(entries), overwrite=True)

    def _republish(self, publish: Callable[[Result], Entry], name: str) -> Entry | None:
        try:
            result = Result.model_validate_json(self._runs.download_blob(name).readall())
        except (ResourceNotFoundError, ValidationError):
            log.warning("The site is rebuilt without %s, which is gone or is not a result.", name)
            return None
        if self._is_withdrawn(result):
            return None
        if not shows_values(self._routing, result.file):
            result = result.model_copy(update={"show_values": False})
        return publish(result)

    def _relist(self, at: _Cursor) -> Iterator[_Cursor]:
        """Writes one page for each place that it yields. The index comes last, as it links to all the others."""
        entries = newest_first(entry for part in self._read_all(at.folder) for entry in _Entries.validate_json(part))
        truth = self._truth(entries)
        refresh = partial(self._refresh, truth)
        todo: list[str | None] = [*(feed for feed in truth.feeds if at.feed is not None and feed >= at.feed), None]
        for place, feed in enumerate(todo):
            resumed = at.page and feed == at.feed
            page = at.page if resumed else Listing.head(feed)
            left = truth.chains[feed]
            if resumed and at.floor:
                left = [entry for entry in left if entry.key < at.floor]
            while page:
                listing = self._pages.merge(page, feed, left, refresh)
                page = listing.older
                left = listing.below(left)
                if page or feed is not None:
                    going = feed if page else todo[place + 1]
                    yield at.model_copy(update={"feed": going, "page": page, "floor": listing.floor})

    def _truth(self, entries: list[Entry]) -> _Truth:
        late: dict[str, list[Miss]] = defaultdict(list)
        for miss in Misses(self._runs):
            late[miss.feed].append(miss)
        chains: dict[str | None, list[Entry]] = defaultdict(list)
        for entry in entries:
            chains[entry.feed].append(entry)
        chains[None] = entries
        routed = self._routed()
        feeds = sorted({*filter(None, chains), *routed, *late})
        return _Truth(feeds, chains, routed, late, stored={entry.href for entry in entries})

    def _refresh(self, truth: _Truth, listing: Listing) -> None:
        # While routes.yml is broken nothing is known of any route, and a withdrawal cannot be undone.
        if self._routing:
            withdraw_runs(self._pages, listing, self._routing, truth.stored)
        if not listing.first:
            return
        for name in truth.feeds if listing.feed is None else [listing.feed]:
            feed = listing.health(name)
            feed.suites = truth.routed.get(name) or feed.suites
            for miss in truth.late.get(name, []):
                self._mark(feed, miss, truth.chains[name])
        if self._routing:
            for name, feed in listing.feeds.items():
                feed.retired = name not in truth.routed
        if listing.feed is None:
            self._publish_suites(listing)

    def _mark(self, feed: Feed, miss: Miss, newest_runs: list[Entry]) -> None:
        """Note the miss, and the latest file of its route if one has come since."""
        feed.miss(miss.pattern, miss.due)
        if self._routing is None:
            return
        for run in takewhile(lambda run: run.at >= miss.due, newest_runs):
            blob = BlobName.parse(run.file)
            if not blob.is_probe and pattern_of(self._routing.route_of(blob.path)) == miss.pattern:
                feed.note_arrival(miss.pattern, run.at)
                return

    def _is_withdrawn(self, result: Result) -> bool:
        """Whether it is an error about a name that is ignored by now."""
        has_no_verdict = result.status in (Status.ERROR, Status.UNROUTED)
        return has_no_verdict and self._routing is not None and self._routing.ignores(BlobName.parse(result.file).path)

    def _read_all(self, folder: str) -> Iterator[bytes]:
        for name in self._runs.list_blob_names(name_starts_with=folder):
            # A repeat of this job may have finished first, and cleared up.
            with suppress(ResourceNotFoundError):
                yield self._runs.download_blob(name).readall()

    def _routed(self) -> dict[str, list[str]]:
        """The names of each feed's suites."""
        return {
            plain(route.feed): [plain(suite.name) for suite in self._config.rules_of(route).checkpoint.suites]
            for route in (self._routing.routes if self._routing else [])
        }

    def _publish_suites(self, index: Listing) -> None:
        suites = list(self._suites())
        for suite in suites:
            self._pages.put_suite(index, suite)
        withdraw_suites(self._pages, index, [plain(suite.name) for suite in suites])

    def _suites(self) -> Iterator[Suite]:
        for name in self._config.suite_names():
            # A suite that does not load keeps the page it had. Its runs and `blobgate lint` say what is wrong.
            with suppress(RulesError):
                yield self._config.suite(name)
