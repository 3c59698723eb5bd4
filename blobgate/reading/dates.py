"""Text as dates and times, in the spelling that the column leaves in no doubt."""

import re
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from blobgate.reading.arrays import Mask, matching
from blobgate.reading.layouts import parse_times
from blobgate.reading.numbers import Parsed
from blobgate.rules.sentences import example_of

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_TIME = (
    r"(?P<gap>T|,? +)\d\d?:\d\d(?P<seconds>:\d\d(?P<fraction>[.,]\d+)?)?"
    r"(?P<half> ?[ap]m)?(?P<zone> ?(?:Z|UTC|GMT|[+-]\d\d:?\d\d))?"
)
# Each spelling of a date with its formats, by the order of their fields. "" is an order that cannot be in doubt.
_DATES = {
    r"\d{4}([-/.])\d\d?[-/.]\d\d?": {"": r"%Y\1%m\1%d"},
    r"(?:19|20)\d\d[01]\d[0-3]\d": {"": "%Y%m%d"},
    r"\d\d?([-/.] ?)\d\d?[-/.] ?\d{4}": {"day": r"%d\1%m\1%Y", "month": r"%m\1%d\1%Y"},
    r"\d\d?([/.])\d\d?[/.]\d\d": {"day": r"%d\1%m\1%y", "month": r"%m\1%d\1%y"},
    r"\d\d?-\d\d?-\d\d": {"day": "%d-%m-%y", "month": "%m-%d-%y", "year": "%y-%m-%d"},
    rf"\d\d?(\.?[-/ ]?){_MONTH}([-/ ]?)\d{{4}}": {"": r"%d\1%b\2%Y"},
    rf"\d\d?([-/ ]){_MONTH}[-/ ]\d\d": {"": r"%d\1%b\1%y"},
    rf"\d\d?(\.? ){_MONTH}[a-z]+ \d{{4}}": {"": r"%d\1%B %Y"},
    rf"{_MONTH} \d\d?(,? )\d{{4}}": {"": r"%b %d\1%Y"},
    rf"{_MONTH}[a-z]+ \d\d?(,? )\d{{4}}": {"": r"%B %d\1%Y"},
}
_SPELLINGS = {re.compile(f"(?i)(?:{date})(?:{_TIME})?"): formats for date, formats in _DATES.items()}
DATE_LIKE = f"(?i)^(?:{'|'.join(_DATES)})(?:{_TIME})?$"
_MOST_SPELLINGS = 24
_MAJORITY = 0.9


def formats_of(cell: str) -> dict[str, str]:
    """The strftime formats that a cell could be in, by the order of their fields."""
    for spelling, formats in _SPELLINGS.items():
        if found := spelling.fullmatch(cell):
            time = ""
            if found["gap"]:
                time = found["gap"] + ("%I:%M" if found["half"] else "%H:%M") + ":%S" * bool(found["seconds"])
                time += found["fraction"][0] + "%f" if found["fraction"] else ""
                time += re.sub("(?i)[ap]m", "%p", found["half"] or "") + re.sub("Z|[+-].*", "%z", found["zone"] or "")
            return {order: found.expand(date) + time for order, date in formats.items()}
    return {}


def parse_dates(text: pa.ChunkedArray, given: str | None = None, stated: str | None = None) -> Parsed:
    """Only the route's `given` format counts where there is one. A format `stated` by a check is tried first."""
    if not (known := given or stated):
        return _by_spelling(text)
    values, ok, _ = parse_times(text, known)
    if given or ok.all():
        return Parsed(values, ok)
    rest = _by_spelling(text.filter(others := ~ok))
    values[others], ok[others] = rest.values, rest.ok if rest.doubtful is None else rest.ok & ~rest.doubtful
    return Parsed(values, ok)


def _by_spelling(text: pa.ChunkedArray) -> Parsed:
    size = len(text)
    readings: dict[str, Parsed] = defaultdict(lambda: Parsed(np.zeros(size, "M8[us]"), np.zeros(size, bool)))
    spellings: dict[str, str] = {}
    untried, tidied, tried = np.ones(size, bool), False, set[str]()
    while untried.any() and len(tried) < _MOST_SPELLINGS:
        first = int(untried.argmax())
        formats = formats_of(text[first].as_py())
        if not formats or tried.issuperset(formats.values()):
            if tidied:
                # An impossible date. All that are spelled like it have had their turn.
                shape = re.sub(r"\d+", r"\\d+", re.escape(text[first].as_py()))
                untried[untried] = ~matching(text.filter(untried), f"^{shape}$")
                tried.add(shape)
            else:
                text, tidied, tried = _tidy(text), True, set[str]()
                untried &= matching(text, DATE_LIKE)
            continue
        rows = np.flatnonzero(untried)
        cells = text if len(rows) == size else text.filter(untried)
        for order, spelling in formats.items():
            values, ok, _ = parse_times(cells, spelling)
            readings[order].values[rows[ok]], readings[order].ok[rows[ok]], untried[rows[ok]] = values[ok], True, False
            tried.add(spelling)
            if ok.any() and not re.match("%Y-%m-%d", spelling):
                spellings.setdefault(order, spelling)

    certain = readings.pop("") if "" in readings else Parsed(np.zeros(size, "M8[us]"), np.zeros(size, bool))
    order, doubtful = _order(readings) if readings else ("", None)
    if order:
        chosen = readings[order]
        certain.values[chosen.ok], certain.ok[chosen.ok] = chosen.values[chosen.ok], True
    shown = spellings.get(order) or spellings.get("")
    return Parsed(certain.values, certain.ok, shown and f"dates written like {example_of(shown)}", doubtful)


def _tidy(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without outer spaces, digits beyond the microsecond, or an offset that gives only its hours."""
    text = pc.replace_substring_regex(pc.utf8_trim_whitespace(text), r"(:\d\d[.,]\d{6})\d+", r"\1")
    return pc.replace_substring_regex(text, r"(:\d\d(?:\.\d+)?[+-]\d\d)$", r"\1:00")


def _order(readings: dict[str, Parsed]) -> tuple[str, Mask | None]:
    """The order that the cells prove, and the cells that stay in doubt."""
    best = max(readings, key=lambda order: np.count_nonzero(readings[order].ok))
    chosen = readings[best]
    doubtful = np.zeros(len(chosen.ok), bool)
    for order, other in readings.items():
        proof, against = np.count_nonzero(chosen.ok & ~other.ok), np.count_nonzero(other.ok & ~chosen.ok)
        if order != best and (not proof or proof < _MAJORITY * (proof + against)):
            doubtful |= chosen.ok & other.ok & (chosen.values != other.values)
    return best, doubtful if doubtful.any() else None
