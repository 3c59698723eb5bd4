"""Values that are on the site and no longer may be: telling that there are some, and withdrawing their pages."""

from collections.abc import Collection
from datetime import datetime, timedelta

from blobgate.report.site.listing import Entry, Listing, page_name
from blobgate.report.site.pages import withdrawn_page
from blobgate.result import PRIVACY_VERSION
from blobgate.rules import Route, Routing
from blobgate.service.site.store import Pages

# A rebuild that has not ended by then is taken for lost, and another starts.
_LONGEST_REBUILD = timedelta(hours=1)
_NO_RESULT = "It showed cell values, and the result from which it could be written again has been deleted."
_NO_SUITE = "The suite is no longer on the config share, or does not load."


def pattern_of(route: Route | None) -> str:
    """What the index knows a route by. An edit of it may hand old files to a route that hides values."""
    if route is None:
        return ""
    return route.match or route.regex or ""


def showing_patterns(routing: Routing | None) -> set[str]:
    """The patterns of the routes that show values."""
    if routing is None:
        return set()
    return {pattern_of(route) for route in routing.routes if route.show_values}


def shows_values(routing: Routing | None, file: str) -> bool:
    """Whether the route that this file has today shows values. `file` starts with its container."""
    route = routing.route_of(file.partition("/")[2]) if routing else None
    return bool(route and route.show_values)


def needs_rebuild(index: Listing, routing: Routing, now: datetime) -> bool:
    """Whether pages may show what is private today, and no rebuild is under way that takes it off."""
    if index.rebuild_started and now - index.rebuild_started < _LONGEST_REBUILD:
        return False
    return index.privacy_version < PRIVACY_VERSION or not showing_patterns(routing).issuperset(index.showing)


def withdraw_runs(pages: Pages, listing: Listing, routing: Routing | None, stored: Collection[str]) -> None:
    """Withdraw each page of this list that must lose its values, and has no stored result to be written from.

    `stored` has the links of the runs that do have one.
    """

    def is_stranded(run: Entry) -> bool:
        return run.shows_values and run.href not in stored and not shows_values(routing, run.file)

    for place, run in enumerate(listing.runs):
        if is_stranded(run):
            pages.put(run.href.removeprefix("../"), withdrawn_page(_NO_RESULT))
            listing.runs[place] = run.withdrawn()
    for feed in listing.feeds.values():
        if feed.last and is_stranded(feed.last):
            feed.last = feed.last.withdrawn()


def withdraw_suites(pages: Pages, index: Listing, loaded: Collection[str]) -> None:
    """Withdraw each suite page from before private checks that cannot be written anew, as its suite is not `loaded`."""
    if index.privacy_version >= PRIVACY_VERSION:
        return
    for name in index.suites.keys() - set(loaded):
        pages.put(f"{pages.folder}/{page_name('suite', name)}", withdrawn_page(_NO_SUITE))
        # With no digest, the page is written again as soon as the suite is back.
        index.suites[name] = ""
