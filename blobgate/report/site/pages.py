"""Each page as one self-contained HTML document."""

import json
from collections import Counter, defaultdict
from functools import lru_cache
from typing import NamedTuple

from markupsafe import Markup
from pydantic import ValidationError

from blobgate.privacy.checks import is_profiler_note, is_withheld, notes_without_values, sentence_without_values
from blobgate.report.cells import bad_cells
from blobgate.report.site.listing import PAGE, Entry, Feed, Listing
from blobgate.report.site.markup import part, render
from blobgate.report.story import MOST_LISTED, tell
from blobgate.result import Result, Severity, Status
from blobgate.rules import Check, Suite, sentence

_LONG_LIST = 12
_STATE = '<script type="application/json" id="state">'


def run_page(result: Result, home: str | None = None) -> str:
    """Public. It links nowhere but to `home`, which is for a site that is not on the web."""
    return render("run.html", story=tell(result.public()), private=False, home=home, cells=[])


def private_report(result: Result) -> str:
    """The run's page with the cell values, and the bad cells in the order of the file."""
    cells = bad_cells(result)[:MOST_LISTED]
    total = sum(found.total for found in result.cells)
    return render("run.html", story=tell(result), private=True, home=None, cells=cells, total=total)


def withdrawn_page(reason: str) -> str:
    """What stands at the address of a page that had to go."""
    return render("notice.html", title="This page was withdrawn", reason=reason)


class Term(NamedTuple):
    """One check as a data contract gives it. `in_full` has the arguments that are too long for the sentence."""

    sentence: str
    severity: Severity
    description: str | None
    notes: str | None
    in_full: list[str]
    withheld: bool


def suite_page(suite: Suite) -> str:
    """The suite as a data contract: what the file as a whole must be, then each column.

    Several routes may share a suite, so no route's `show_values` applies to this page.
    """
    whole: list[Term] = []
    across: list[Term] = []
    columns: dict[str, list[Term]] = defaultdict(list)
    for check in suite.checks:
        names = check.named_columns
        if len(names) == 1:
            columns[names[0]].append(_term(check))
        elif names:
            across.append(_term(check))
        else:
            whole.append(_term(check))
    # The profiler's notes on a suite name columns that no check does, and those may be cells of a headerless sample.
    notes = None if is_profiler_note(suite.notes) else suite.notes
    return render("suite.html", suite=suite, notes=notes, whole=whole, columns=columns, across=across)


def _term(check: Check) -> Term:
    config = check.to_dict()
    if is_withheld(config, show_values=False):
        words = sentence_without_values(config, check.columns)
        return Term(words, check.severity, check.description, notes_without_values(config), [], withheld=True)
    return Term(sentence(check), check.severity, check.description, check.notes, _in_full(check), withheld=False)


def _in_full(check: Check) -> list[str]:
    return [
        f"{key}: {json.dumps(value, ensure_ascii=False, default=str)}"
        for key, value in check.kwargs.items()
        if key in ("json_schema", "partition_object") or (isinstance(value, list) and len(value) > _LONG_LIST)
    ]


def listing_page(listing: Listing) -> str:
    """The index, a feed's page or a page of older runs. `listing_in` reads the listing back from it."""
    counts = Counter(run.status for run in listing.runs)
    state = listing.model_dump_json(exclude_defaults=True).replace("<", "\\u003c")
    return render(
        _template_of(listing),
        listing=listing,
        rows=Markup("".join(_row(run.slim(), listing.feed is None) for run in listing.runs)),
        counts={status: counts[status] for status in reversed(Status) if counts[status]},
        feeds=sorted(listing.feeds.items(), key=_most_urgent_first),
        card=lambda name, feed: _card(name, feed.model_dump_json()),
        charted=listing.runs[:PAGE][::-1],
        state=Markup(f"{_STATE}{state}</script>"),
    )


def _template_of(listing: Listing) -> str:
    if not listing.first:
        return "runs.html"
    if listing.feed is None:
        return "index.html"
    return "feed.html"


def _most_urgent_first(named: tuple[str, Feed]) -> tuple[object, ...]:
    name, feed = named
    return feed.urgency, -feed.refused, name


# Rows and cards are kept, so that an arrival renders its own and not those of all other runs and feeds.
@lru_cache(maxsize=4096)
def _row(run: Entry, with_feed: bool) -> Markup:
    return part("run_row", run, with_feed)


# The index asks for every feed's card in turn, so a cache with less room than that would never hit.
@lru_cache(maxsize=10_000)
def _card(name: str, feed: str) -> Markup:
    return part("feed_card", name, Feed.model_validate_json(feed))


def listing_in(page: bytes) -> Listing | None:
    """The listing that a page carries, or None for a page that is not ours."""
    _, _, after_tag = page.rpartition(_STATE.encode())
    state, _, _ = after_tag.partition(b"</script>")
    try:
        return Listing.model_validate_json(state)
    except ValidationError:
        return None
