"""Data Docs on a static website, which anyone can read: every address is derived from a secret."""

import hmac
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from datetime import datetime
from functools import partial
from queue import SimpleQueue
from threading import Lock
from typing import NamedTuple

from azure.storage.blob import ContainerClient

from blobgate.report.listing import INDEX, Entry, Listing, newest_first
from blobgate.report.site.pages import run_page
from blobgate.report.text import plain
from blobgate.result import Result
from blobgate.rules import Config, Routing, Rules, Suite
from blobgate.service.overlap import side_by_side
from blobgate.service.site.privacy import needs_rebuild, pattern_of
from blobgate.service.site.rebuild import Rebuild, remember_late
from blobgate.service.site.store import Pages


class _Waiting(NamedTuple):
    entry: Entry
    suites: tuple[Suite, ...]
    pattern: str
    done: Future[None]


class Site:
    """Every method is safe to repeat and to call from many threads and machines. Azure SDK errors pass through.

    Keep one for the life of the process: it remembers the pages it wrote, and writes overlapping runs together.
    """

    def __init__(
        self,
        web: ContainerClient,
        runs: ContainerClient,
        base_url: str,
        secret: bytes,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._web = web
        self._runs = runs
        self._base_url = base_url.rstrip("/")
        self._secret = secret
        self._clock = clock
        self._pages = Pages(web, self._token("index"))
        self._waiting: SimpleQueue[_Waiting] = SimpleQueue()
        self._turn = Lock()

    @property
    def index_url(self) -> str:
        return f"{self._base_url}/{self._pages.folder}/{INDEX}"

    def page_url(self, run_id: str) -> str:
        return f"{self._base_url}/{self._path(run_id)}"

    def publish_run(self, result: Result) -> None:
        """The run's own page, in one request."""
        self._pages.put(self._path(result.run_id), run_page(result))

    def record_run(self, result: Result, rules: Rules) -> None:
        """Lists the run on its feed's page and on the index, and publishes its suites where they have changed."""
        mine = _Waiting(self._entry(result), rules.checkpoint.suites, pattern_of(rules.route), Future())
        self._waiting.put(mine)
        with self._turn:
            # Whoever gets the turn writes for all who wait, so a burst costs far fewer writes than it has runs.
            if not mine.done.done():
                batch = [self._waiting.get() for _ in range(self._waiting.qsize())]
                try:
                    self._record(batch)
                except BaseException as error:
                    for waiting in batch:
                        waiting.done.set_exception(error)
                else:
                    for waiting in batch:
                        waiting.done.set_result(None)
        mine.done.result()

    def record_missing(self, feed: str, due: datetime) -> None:
        """Marks the feed as late until it has a run from `due` or later."""
        feed = plain(feed)
        remember_late(self._runs, feed, due)
        with self._turn:
            for chain in (feed, None):
                self._pages.file(chain, [], lambda listing: listing.health(feed).miss(due))

    def begin_withdrawal(self, routing: Routing, now: datetime) -> bool:
        """Whether the caller must start a rebuild, to take off values that are private today. It is noted as begun."""
        if not needs_rebuild(self._pages.index(), routing, now):
            return False

        def note_start(index: Listing) -> None:
            index.rebuild_started = now

        with self._turn:
            self._pages.file(None, [], note_start)
        return True

    def rebuild(self, config: Config, cursor: str | None, seconds: float) -> str | None:
        """Writes every page anew from the stored results, and returns the cursor to go on from, or None when done.

        It stops soon after `seconds`, but always gets somewhere. It only adds and replaces, so the site stays whole
        and arrivals may go on. A route that no longer shows values has them taken off its older pages.
        """
        deadline = self._clock() + seconds
        job = Rebuild(Pages(self._web, self._pages.folder), self._runs, config, lambda: self._clock() >= deadline)
        return job.advance(cursor, self._republish)

    def _republish(self, result: Result) -> Entry:
        self.publish_run(result)
        return self._entry(result)

    def _record(self, batch: Sequence[_Waiting]) -> None:
        batch = sorted(batch, key=lambda waiting: waiting.entry.key)

        def name_suites(listing: Listing) -> None:
            for entry, suites, _, _ in batch:
                feed = listing.feeds.get(entry.feed or "")
                if suites and feed and feed.last and feed.last.key == entry.key:
                    feed.suites = [plain(suite.name) for suite in suites]

        def update_index(index: Listing) -> None:
            showing = {waiting.pattern for waiting in batch if waiting.entry.shows_values}
            index.showing = sorted(showing.union(index.showing))
            for name, suite in {plain(suite.name): suite for waiting in batch for suite in waiting.suites}.items():
                if index.suites.get(name) != suite.digest:
                    self._pages.put_suite(index, suite)

        entries = newest_first(waiting.entry for waiting in batch)
        writes = [partial(self._pages.file, None, entries, update_index)]
        for feed in {entry.feed for entry in entries} - {None}:
            own = [entry for entry in entries if entry.feed == feed]
            writes.append(partial(self._pages.file, feed, own, name_suites))
        side_by_side(*writes)

    def _entry(self, result: Result) -> Entry:
        return Entry.of(result, f"../{self._path(result.run_id)}")

    def _path(self, run_id: str) -> str:
        return f"runs/{self._token(f'run {run_id}')}.html"

    def _token(self, subject: str) -> str:
        return hmac.digest(self._secret, subject.encode(), "sha256").hex()[:32]
