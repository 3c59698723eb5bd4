"""Pages in the website's container, and how workers that overlap change one without losing an entry.

A list page carries its own data, so one conditional write changes the data and the page together: a slow worker
can never put an older page over a newer one.
"""

import random
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from typing import Any

from azure.core import MatchConditions
from azure.core.exceptions import ResourceExistsError, ResourceModifiedError, ResourceNotFoundError
from azure.storage.blob import ContainerClient, ContentSettings

from blobgate.report.listing import INDEX, Entry, Listing, page_name
from blobgate.report.pages import listing_in, listing_page, suite_page
from blobgate.report.text import plain
from blobgate.result import PRIVACY_VERSION
from blobgate.rules import Suite

_TRIES = 30

Change = Callable[[Listing], None]


class Pages:
    """`put` may be called from any thread, and `merge` from one at a time."""

    def __init__(self, web: ContainerClient, folder: str) -> None:
        self.folder = folder
        self._web = web
        # The first pages as last written here. While nobody else writes, a change is then one request.
        self._known: dict[str, tuple[Listing, str]] = {}

    def put(self, path: str, page: str, overwrite: bool = True, **conditions: Any) -> str:
        """Returns the new ETag."""
        settings = ContentSettings(content_type="text/html; charset=utf-8", cache_control="no-cache")
        blob = self._web.get_blob_client(path)
        return str(
            blob.upload_blob(page.encode(), overwrite=overwrite, content_settings=settings, **conditions)["etag"]
        )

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
        for attempt in count(1):
            listing, etag = self._known.pop(name) if name in self._known else self._read(name, feed)
            listing.add(entries)
            if change:
                change(listing)
            if older := listing.split():
                # Before the link to it. One that exists has these runs already, and may have gained more.
                with suppress(ResourceExistsError):
                    self.put(f"{self.folder}/{older.name}", listing_page(older), overwrite=False)
            unchanged = {"etag": etag, "match_condition": MatchConditions.IfNotModified} if etag else {}
            try:
                written = self.put(f"{self.folder}/{name}", listing_page(listing), bool(etag), **unchanged)
                break
            except (ResourceExistsError, ResourceModifiedError, ResourceNotFoundError) as error:
                # With no ETag, what was not found is the container.
                if attempt == _TRIES or (isinstance(error, ResourceNotFoundError) and not etag):
                    raise
                # The first miss mostly means that our copy was old. Later ones mean a crowd, which chance thins out.
                time.sleep(random.uniform(0, min(2, 0.01 * (2 ** (attempt - 1) - 1))))
        if listing.first:
            self._known[name] = listing, written
        return listing

    def index(self) -> Listing:
        """The index as it is stored now."""
        return self._read(INDEX, None)[0]

    def _read(self, name: str, feed: str | None) -> tuple[Listing, str | None]:
        new = Listing(name=name, feed=feed, privacy_version=PRIVACY_VERSION)
        try:
            download = self._web.download_blob(f"{self.folder}/{name}")
        except ResourceNotFoundError:
            return new, None
        return listing_in(download.readall()) or new, download.properties.etag
