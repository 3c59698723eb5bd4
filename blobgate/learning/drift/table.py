"""A file as a whole against the files before it: its content, its number of rows and its header."""

import math
from collections.abc import Iterator

from blobgate.learning.drift.memory import LASTING, normal
from blobgate.learning.drift.signals import DriftSignal, Watched, compared
from blobgate.learning.drift.wording import change
from blobgate.learning.statistics.figures import rows_band
from blobgate.learning.statistics.summary import Summary
from blobgate.reading.request import fold
from blobgate.result import Band
from blobgate.wording import counted, listing

# A new column is news only if this many latest files had every known column.
_FILES_FOR_A_FIXED_HEADER = 2 * LASTING


def watch_content(now: Summary, history: list[Summary]) -> Iterator[DriftSignal]:
    contents = [past.content for past in reversed(history)]
    if not now.rows or now.content not in contents:
        return
    # A feed may well send the same table until something changes in it.
    often_repeated = sum("content" in past.moved for past in history) >= LASTING
    if often_repeated or len(set(contents)) < len(history) / 2:
        yield DriftSignal("content", message=None)
        return
    age = contents.index(now.content) + 1
    which = "the last accepted file" if age == 1 else f"the file accepted {age} files ago"
    yield DriftSignal("content", f"The content is the same as that of {which}. Was it sent twice?")


def watch_rows(now: Summary, history: list[Summary]) -> Watched:
    counts = [past.rows for past in normal(history, "rows")]
    if len(counts) < LASTING:
        return Watched([], [])
    expected = rows_band(counts, follow=True)
    low = 0 if 0 in counts else math.ceil(expected.low)
    high = math.floor(expected.high)
    band = Band(label="Number of rows", value=now.rows, low=low, high=high, private=False)
    if low <= now.rows <= high:
        return Watched([], [band])
    message = compared(f"the number of rows {change(now.rows, expected.usual)}")
    hint = f"It has {counted(now.rows, 'row')}, where {low:,.0f} to {high:,.0f} were expected."
    return Watched([DriftSignal("rows", message, hint=hint)], [band])


def watch_header(now: Summary, history: list[Summary], ignored: set[str], public: set[str]) -> Iterator[DriftSignal]:
    """How the columns differ from the usual ones.

    The folded names in `ignored` are excluded, or have a check of their own that says when they are missing.
    """
    headers = [_by_folded_name(past) for past in normal(history, "header")]
    if len(headers) < LASTING:
        return
    if _is_reordered(now, headers):
        yield DriftSignal("header", compared("the columns are in another order"))

    here = _by_folded_name(now)
    in_every_file = set(headers[0]).intersection(*headers)
    missing = in_every_file - here.keys() - ignored
    if missing:
        yield _other_columns("lacks", [name for key, name in headers[-1].items() if key in missing], public)

    known = set(headers[0]).union(*headers)
    added = here.keys() - known - ignored
    # Where columns come and go, as the optional fields of records do, a new one is no news.
    is_fixed = all(len(header) == len(known) for header in headers[-_FILES_FOR_A_FIXED_HEADER:])
    if added and is_fixed:
        yield _other_columns("also has", [name for key, name in here.items() if key in added], public)


def _by_folded_name(summary: Summary) -> dict[str, str]:
    return {fold(name): name for name in summary.header if name.strip()}


def _is_reordered(now: Summary, headers: list[dict[str, str]]) -> bool:
    usual = list(headers[-1])
    if not now.ordered or any(list(header) != usual for header in headers):
        return False
    order = [fold(name) for name in now.header if name.strip()]
    return order != usual and set(order) == set(usual)


def _other_columns(verb: str, names: list[str], public: set[str]) -> DriftSignal:
    if not public.issuperset(names):
        message = compared(f"this one {verb} {counted(len(names), 'column')}")
        return DriftSignal("header", message, detail=f"{listing(names)}.")
    if len(names) == 1:
        return DriftSignal("header", compared(f"this one {verb} the column {listing(names)}"), column=names[0])
    return DriftSignal("header", compared(f"this one {verb} the columns {listing(names)}"))
