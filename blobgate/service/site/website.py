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

from blobgate.report.site.listing import ANY_ROUTE, INDEX, Entry, Feed, Listing, newest_first
from blobgate.report.site.pages import run_page, withdrawn_page
from blobgate.report.text import plain
from blobgate.result import Result
from blobgate.rules import Config, Routing, Rules, Suite
from blobgate.service.names import BlobName
from blobgate.service.overlap import meanwhile, side_by_side
from blobgate.service.site.backlog import Backlog, Unlisted
from blobgate.service.site.misses import Miss, Misses
from blobgate.service.site.privacy import needs_rebuild, pattern_of
from blobgate.service.site.rebuild import Rebuild
from blobgate.service.site.store import Pages

_IGNORED = "The file's name is now among those that are not checked. There is nothing to do."


class _Listed(NamedTuple):
    """A run, with what the lists need of its rules."""

    entry: Entry
    suites: tuple[Suite, ...]
    pattern: str


class _Waiting(NamedTuple):
    run: _Listed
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
        self._backlog = Backlog(runs)
        self._misses = Misses(runs)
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
        mine = _Waiting(self._listed(result, rules), Future())
        self._waiting.put(mine)
        with self._turn:
            # Whoever gets the turn writes for all who wait, so a burst costs far fewer writes than it has runs.
            if not mine.done.done():
                batch = [self._waiting.get() for _ in range(self._waiting.qsize())]
                try:
                    self._record([waiting.run for waiting in batch])
                except BaseException as error:
                    for waiting in batch:
                        waiting.done.set_exception(error)
                else:
                    for waiting in batch:
                        waiting.done.set_result(None)
        mine.done.result()

    def record_run_for_later(self, result: Result, rules: Rules) -> None:
        """Lists the run on its feed's page, and leaves the index and the suites' pages to `catch_up`."""
        run = self._listed(result, rules)
        unlisted = Unlisted(run.entry.slim(), BlobName.parse(result.file).path, run.pattern)
        with meanwhile(partial(self._backlog.add, result.run_id, unlisted)) as added:
            if run.entry.feed is not None:
                with self._turn:
                    self._list_on_feed(run.entry.feed, [run])
            added.result()

    def catch_up(self, config: Config) -> None:
        """Lists on the index the runs that were left for later."""
        for batch in self._backlog.batches():
            runs = [_Listed(run.entry, config.rules_for(run.path).checkpoint.suites, run.pattern) for run in batch]
            with self._turn:
                self._list_on_index(runs)

    def withdraw_run(self, result: Result) -> None:
        """Takes a run off the lists, and leaves a notice at the address that its event gave."""
        entry = self._entry(result)
        self._pages.put(self._path(result.run_id), withdrawn_page(_IGNORED))
        with self._turn:
            successor = None
            if entry.feed is not None:
                others = (run for run in self._pages.first_page(entry.feed).runs if run.href != entry.href)
                successor = next(others, None)
                self._pages.drop(entry.feed, entry, successor)
            self._pages.drop(None, entry, successor)

    def record_missing(self, feed: str, due: datetime, pattern: str = ANY_ROUTE) -> None:
        """Marks the feed as late until its route with this pattern has a run from `due` or later."""
        miss = Miss(plain(feed), due, pattern)
        self._misses.add(miss)
        self._change_health(miss.feed, lambda health: health.miss(pattern, due))

    def release_missing(self, feed: str, pattern: str) -> None:
        """The route is gone or edited. If the feed is late for it, any of the feed's files will now end that."""
        miss = self._misses.of_route(plain(feed), pattern)
        if miss is None:
            return
        self._misses.add(miss._replace(pattern=ANY_ROUTE))
        self._change_health(miss.feed, lambda health: health.release(pattern))
        self._misses.remove(miss)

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

    def _change_health(self, feed: str, change: Callable[[Feed], None]) -> None:
        with self._turn:
            for chain in (feed, None):
                self._pages.file(chain, [], lambda listing: change(listing.health(feed)))

    def _republish(self, result: Result) -> Entry:
        self.publish_run(result)
        return self._entry(result)

    def _record(self, batch: Sequence[_Listed]) -> None:
        writes = [partial(self._list_on_index, batch)]
        for feed in {run.entry.feed for run in batch}:
            if feed is not None:
                writes.append(partial(self._list_on_feed, feed, [run for run in batch if run.entry.feed == feed]))
        side_by_side(*writes)

    def _list_on_feed(self, feed: str, batch: Sequence[_Listed]) -> None:
        self._pages.file(feed, newest_first(run.entry for run in batch), partial(_update_feeds, batch))

    def _list_on_index(self, batch: Sequence[_Listed]) -> None:
        oldest_first = sorted(batch, key=lambda run: run.entry.key)
        suites = {plain(suite.name): suite for run in oldest_first for suite in run.suites}
        showing = {run.pattern for run in batch if run.entry.shows_values}

        def update(index: Listing) -> None:
            _update_feeds(batch, index)
            index.showing = sorted(showing.union(index.showing))
            for name, suite in suites.items():
                if index.suites.get(name) != suite.digest:
                    self._pages.put_suite(index, suite)

        self._pages.file(None, newest_first(run.entry for run in batch), update)

    def _listed(self, result: Result, rules: Rules) -> _Listed:
        return _Listed(self._entry(result), rules.checkpoint.suites, pattern_of(rules.route))

    def _entry(self, result: Result) -> Entry:
        return Entry.of(result, f"../{self._path(result.run_id)}")

    def _path(self, run_id: str) -> str:
        return f"runs/{self._token(f'run {run_id}')}.html"

    def _token(self, subject: str) -> str:
        return hmac.digest(self._secret, subject.encode(), "sha256").hex()[:32]


def _update_feeds(batch: Sequence[_Listed], listing: Listing) -> None:
    for run in batch:
        feed = listing.feeds.get(run.entry.feed or "")
        if feed is None:
            continue
        if not BlobName.parse(run.entry.file).is_probe:
            feed.note_arrival(run.pattern, run.entry.at)
        # A feed's own page names the suites of its latest run.
        if listing.feed is not None and run.suites and feed.last and feed.last.key == run.entry.key:
            feed.suites = [plain(suite.name) for suite in run.suites]
