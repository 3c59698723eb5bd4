"""The site as a zip file that opens from disk."""

import io
from collections.abc import Iterable
from zipfile import ZIP_DEFLATED, ZipFile

from blobgate.report.site.listing import INDEX, Entry, Listing, newest_first, page_name
from blobgate.report.site.pages import listing_page, run_page, suite_page
from blobgate.report.text import plain
from blobgate.result import Result
from blobgate.rules import Suite


def site_zip(results: Iterable[Result], suites: Iterable[Suite]) -> bytes:
    """One flat folder that starts at index.html. Like the website, it has cell values only where a route shows them."""
    suites_by_name = {plain(suite.name): suite for suite in suites}
    pages = {page_name("suite", name): suite_page(suite) for name, suite in suites_by_name.items()}
    entries = []
    # The index is the listing of no feed.
    suites_of_feed: dict[str | None, set[str]] = {None: set()}
    for number, result in enumerate(results, 1):
        entry = Entry.of(result, f"run-{number}.html")
        entries.append(entry)
        pages[entry.href] = run_page(result, home=INDEX)
        suites_of_feed.setdefault(entry.feed, set()).update(plain(check.suite) for check in result.checks)
    for feed in suites_of_feed:
        listing = Listing(name=Listing.head(feed), feed=feed, suites=dict.fromkeys(suites_by_name, ""))
        runs = newest_first(entry for entry in entries if feed in (None, entry.feed))
        listing.add(runs)
        # One page lists them all, however many they are.
        listing.runs = runs
        for name, health in listing.feeds.items():
            health.suites = sorted(suites_of_feed[name] & suites_by_name.keys())
        pages[listing.name] = listing_page(listing)
    return _zipped(pages)


def _zipped(pages: dict[str, str]) -> bytes:
    packed = io.BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        for name, page in sorted(pages.items()):
            archive.writestr(name, page)
    return packed.getvalue()
