"""Pages in the website's container, and how workers that overlap change one without losing an entry.

A list page carries its own data, so one conditional write changes the data and the page together: a slow worker
can never put an older page over a newer one.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from azure.storage.blob import ContainerClient

from blobgate.report.site.listing import INDEX, Entry, Listing, page_name
from blobgate.report.site.pages import listing_in, listing_page, suite_page
from blobgate.report.text import plain
from blobgate.result import PRIVACY_VERSION
from blobgate.rules import Suite
from blobgate.service.stores import blobs

_PAGE: dict[str, Any] = {"kind": "text/html; charset=utf-8", "caching": "no-cache"}

Change = Callable[[Listing], None]


class _Read(NamedTuple):
    """A page's listing, and the version that it came from. A page that is not stored yet has none."""

    listing: Listing
    etag: str | None


class Pages:
    """`put` may be called from any thread, and `merge` from one at a time for each chain of pages."""

    def __init__(self, web: ContainerClient, folder: str) -> None:
        self.folder = folder
        self._web = web
        # The first pages as last written here. While nobody else writes, a change is then one request.
        self._known: dict[str, _Read] = {}

    def put(self, path: str, page: str) -> None:
        blobs.write(self._web, path, page.encode(), **_PAGE)

    def put_suite(self, index: Listing, suite: Suite) -> None:
        """Publishes the suite's page, and notes its version on the index."""
        name = plain(suite.name)
        self.put(f"{self.folder}/{page_name('suite', name)}", suite_page(suite))
        index.suites[name] = suite.digest

    def file(self, feed: str | None, entries: Sequence[Entry], change: Change) -> None:
        """Puts entries, given newest first, on the pages where they belong. `change` is for the first page."""
        listing = self.merge(Listing.head(feed), feed, entries, change)
        while listing.older and (entries := listing.below(entries)):
            listing = self.merge(listing.older, feed, entries)

    def merge(self, name: str, feed: str | None, entries: Sequence[Entry], change: Change | None = None) -> Listing:
        """Writes one page anew, with those of the entries that belong on it. `change` may run several times."""

        def attempt() -> Listing | None:
            known = self._known.pop(name, None)
            listing, etag = known or self._read(name, feed)
            listing.add(entries)
            if change:
                change(listing)
            if older := listing.split():
                # Before the link to it. One that exists has these runs already, and may have gained more.
                self._swap(older, None)
            written = self._swap(listing, etag)
            if written is None:
                return None
            if listing.first:
                self._known[name] = _Read(listing, written)
            return listing

        return blobs.until_written("one page of the site", attempt)

    def drop(self, feed: str | None, entry: Entry, successor: Entry | None) -> None:
        """Takes a run off a chain. `successor` is the latest of its feed's other runs."""

        def change(listing: Listing) -> None:
            listing.drop(entry, successor)

        listing = self.merge(Listing.head(feed), feed, [], change)
        while listing.older and listing.below([entry]):
            listing = self.merge(listing.older, feed, [], change)

    def first_page(self, feed: str) -> Listing:
        """As it is stored now."""
        return self._read(Listing.head(feed), feed).listing

    def index(self) -> Listing:
        """The index as it is stored now."""
        return self._read(INDEX, None).listing

    def _swap(self, listing: Listing, etag: str | None) -> str | None:
        return blobs.swap(self._web, f"{self.folder}/{listing.name}", listing_page(listing).encode(), etag, **_PAGE)

    def _read(self, name: str, feed: str | None) -> _Read:
        new = Listing(name=name, feed=feed, privacy_version=PRIVACY_VERSION)
        stored = blobs.read(self._web, f"{self.folder}/{name}")
        if stored is None:
            return _Read(new, None)
        return _Read(listing_in(stored.content) or new, stored.etag)
