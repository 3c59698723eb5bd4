"""Text as dates and times, in the spelling that the column leaves in no doubt."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from blobgate.reading.arrays import Mask, Rows, buffers, matching
from blobgate.reading.convert.layouts import parse_times
from blobgate.reading.convert.numbers import Converted
from blobgate.reading.votes import Votes
from blobgate.wording import example_of

MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
_CLOCK = r"\d\d?:\d\d(?P<seconds>:\d\d(?P<fraction>[.,]\d+)?)?(?P<half> ?[ap]m)?"
_TIME = rf"(?P<gap>T|,? +){_CLOCK}(?P<zone> ?(?:Z|UTC|GMT|[+-]\d\d:?\d\d))?"
# The order of a spelling whose fields cannot be mistaken for each other.
_CERTAIN = ""
_ORDERS = ("day", "month", "year")
# Each spelling of a date with its formats, by the order of their fields.
_DATES = {
    r"\d{4}([-/.])\d\d?[-/.]\d\d?": {_CERTAIN: r"%Y\1%m\1%d"},
    r"\d{8}": {_CERTAIN: "%Y%m%d"},
    r"\d\d?([-/.] ?)\d\d?[-/.] ?\d{4}": {"day": r"%d\1%m\1%Y", "month": r"%m\1%d\1%Y"},
    r"\d\d?([/.])\d\d?[/.]\d\d": {"day": r"%d\1%m\1%y", "month": r"%m\1%d\1%y"},
    r"\d\d?-\d\d?-\d\d": {"day": "%d-%m-%y", "month": "%m-%d-%y", "year": "%y-%m-%d"},
    rf"\d\d?(\.?[-/ ]?){MONTH}([-/ ]?)\d{{4}}": {_CERTAIN: r"%d\1%b\2%Y"},
    rf"\d\d?([-/ ]?){MONTH}[-/ ]?\d\d": {_CERTAIN: r"%d\1%b\1%y"},
    rf"\d\d?(\.? |-){MONTH}[a-z]{{1,6}}([ -])\d{{4}}": {_CERTAIN: r"%d\1%B\2%Y"},
    rf"{MONTH}([-/ ])\d\d?(,? |[-/,])\d{{4}}": {_CERTAIN: r"%b\1%d\2%Y"},
    rf"{MONTH}[a-z]{{1,6}} \d\d?(,? )\d{{4}}": {_CERTAIN: r"%B %d\1%Y"},
    rf"\d{{4}}([-/ ]){MONTH}[-/ ]\d\d?": {_CERTAIN: r"%Y\1%b\1%d"},
}
_SPELLINGS = {re.compile(f"(?ia)(?:{date})(?:{_TIME})?"): formats for date, formats in _DATES.items()}
DATE_LIKE = f"(?i)^(?:{'|'.join(_DATES)})(?:{_TIME})?$"
# The zones whose abbreviation has one meaning. BST, CST and IST each have several.
_ZONES = {
    "WET": "+0000",
    "CET|WEST|MEZ": "+0100",
    "CEST|EET|MESZ|SAST": "+0200",
    "EEST|MSK": "+0300",
    "HKT|SGT|AWST": "+0800",
    "JST|KST": "+0900",
    "AEST": "+1000",
    "AEDT": "+1100",
    "NZST": "+1200",
    "NZDT": "+1300",
    "EDT": "-0400",
    "EST": "-0500",
    "MDT": "-0600",
    "MST|PDT": "-0700",
    "PST": "-0800",
}
# From how people, databases and mail programs write a date to one of the spellings above.
_REWRITES = [
    (r"[\s\p{Zs}]+", " "),
    (rf"(?i)^{WEEKDAY}\.?,? ", ""),
    (r"(?i)(\d)(?:st|nd|rd|th)( of)?\b", r"\1"),
    (r"(?i)(sep)t\b", r"\1"),
    (rf"(?i)({MONTH})\.", r"\1"),
    (rf"(?i)({MONTH}[a-z]*),( \d{{4}})", r"\1\2"),
    (r"(?i) at ", " "),
    (r"(?i)\b([ap])\.m\.?", r"\1m"),
    (r"(?i)( \d\d?)( ?[ap]m)", r"\1:00\2"),
    (r" \([A-Za-z ]+\)$", ""),  # a zone's name after its offset
    (r"(?:GMT|UTC)([+-]\d)", r"\1"),
    (r"([+-]\d\d:?\d\d) (?:UTC|GMT)$", r"\1"),
    (rf"(?i)^({MONTH} \d\d?) (\d\d:\d\d:\d\d(?: \S+)?) (\d{{4}})$", r"\1 \3 \2"),  # Unix
    (rf"(?i)^({MONTH} \d\d?) (\d\d:\d\d:\d\d) (\d{{4}}) ", r"\1 \3 \2 "),  # Git
    (rf"(?i)({MONTH}[-/]?\d{{2,4}}):(\d\d?:\d\d)", r"\1 \2"),  # SAS, and the logs of web servers
    (r"^(\d{8})T(\d\d)(\d\d)(\d\d)", r"\1T\2:\3:\4"),  # ISO 8601 without separators
    (r"^(\d{4}-\d\d-\d\d)(?:Z|[+-](?:0\d|1[0-4]):(?:00|30|45))$", r"\1"),  # a day of XML Schema, with its zone
    (r"^(\d{4}-\d\d-\d\d)-(\d\d\.)", r"\1 \2"),  # Db2
    (r"( \d\d?)\.(\d\d)\.(\d\d)\b", r"\1:\2:\3"),  # Oracle
    (r"(:\d\d:\d\d):(\d{3})", r"\1.\2"),  # SQL Server
    (r"(:\d\d[.,]\d{6})\d+", r"\1"),
    (r"(:\d\d(?:\.\d+)?[+-]\d\d)$", r"\1:00"),  # PostgreSQL
]
# Eight digits are a date only in these centuries.
_COMPACT_START = "^(?:19|20)"
# The share of the cells that tell two orders apart which must speak for one of them.
_MAJORITY = 0.9
_TO_SHAPE = np.frombuffer(bytes.maketrans(b"123456789", b"000000000"), np.uint8)


class FieldOrder(NamedTuple):
    """Which field of a column's dates comes first, and the other orders that its cells do not rule out."""

    order: str
    rivals: tuple[str, ...] = ()


def field_order(votes: Votes) -> FieldOrder:
    """Each vote is a cell's: the set of orders under which it is a date."""

    def support(order: str, without: str | None = None) -> int:
        return sum(count for orders, count in votes.items() if order in orders and without not in orders)

    best = max(_ORDERS, key=support)
    rivals = []
    for order in _ORDERS:
        if order != best and support(order):
            proof = support(best, without=order)
            if not proof or proof < _MAJORITY * (proof + support(order, without=best)):
                rivals.append(order)
    return FieldOrder(best, tuple(rivals))


def formats_of(cell: str) -> dict[str, str]:
    """The strftime formats that a cell could be in, by the order of their fields. "" is an order beyond doubt."""
    if re.match(r"\d{8}", cell) and not re.match(r"(19|20)\d\d[01]\d[0-3]", cell):
        return {}
    return _formats_of_shape(cell)


def has_unknown_zone(cell: str) -> bool:
    """Whether a time is followed by an abbreviation that gives no certain offset."""
    zone = re.search(r"\d:\d\d(?: ?[AP]M)? ([A-Z]{2,4}T)\b", cell)
    return zone is not None and not re.fullmatch("|".join(["GMT", *_ZONES]), zone[1])


@lru_cache(maxsize=1024)
def _formats_of_shape(shape: str) -> dict[str, str]:
    for spelling, formats in _SPELLINGS.items():
        if found := spelling.fullmatch(shape):
            return {order: found.expand(date) + _time_format(found) for order, date in formats.items()}
    return {}


def _time_format(found: re.Match[str]) -> str:
    if not found["gap"]:
        return ""
    spelling = found["gap"] + ("%I:%M" if found["half"] else "%H:%M")
    if found["seconds"]:
        spelling += ":%S"
    if found["fraction"]:
        spelling += found["fraction"][0] + "%f"
    if found["half"]:
        spelling += re.sub("(?i)[ap]m", "%p", found["half"])
    return spelling + re.sub("Z|[+-].*", "%z", found["zone"] or "")


@dataclass
class _Reading:
    """The cells under one order of their fields."""

    values: NDArray[np.datetime64]
    ok: Mask
    formats: set[str] = field(default_factory=set)

    @classmethod
    def of_none(cls, size: int) -> "_Reading":
        return cls(np.zeros(size, "M8[us]"), np.zeros(size, bool))


def dates_in_format(text: pa.ChunkedArray, spelling: str) -> Converted:
    times = parse_times(text, spelling)
    return Converted(times.values, times.ok)


def parse_dates(text: pa.ChunkedArray, weights: Rows | None, settle: Callable[[Votes], FieldOrder]) -> Converted:
    """For cells in any known spelling.

    `settle` gets the cells' votes once, if the order matters to any of them. Each cell has as many as its weight.
    """
    readings = _read(text)
    dates = readings.pop(_CERTAIN, None) or _Reading.of_none(len(text))
    doubtful = np.zeros(len(text), bool)
    if votes := _votes(readings, weights):
        answer = settle(votes)
        chosen = readings.get(answer.order) or _Reading.of_none(len(text))
        dates.values[chosen.ok] = chosen.values[chosen.ok]
        dates.ok |= chosen.ok
        dates.formats |= chosen.formats
        for rival in (readings[order] for order in answer.rivals if order in readings):
            doubtful |= chosen.ok & rival.ok & (chosen.values != rival.values)
    unusual = (spelling for spelling in dates.formats if not spelling.startswith("%Y-%m-%d"))
    notes = frozenset(f"dates written like {example_of(spelling)}" for spelling in unusual)
    return Converted(dates.values, dates.ok, notes, doubtful if doubtful.any() else None)


def could_be_dates(text: pa.ChunkedArray) -> Mask:
    """The cells that are dates under some order."""
    dated = np.zeros(len(text), bool)
    for reading in _read(text).values():
        dated |= reading.ok
    return dated


def parse_clock_times(text: pa.ChunkedArray) -> Converted:
    """Times of day, as moments of the first day of 1970."""
    reading = _read(_on_first_day(text)).get(_CERTAIN) or _Reading.of_none(len(text))
    return Converted(reading.values, reading.ok & matching(text, r"\S"))


def clock_times_in_format(text: pa.ChunkedArray, spelling: str) -> Converted:
    return dates_in_format(_on_first_day(text), f"%Y-%m-%d {spelling}")


def _on_first_day(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(pa.scalar("1970-01-01", text.type), text, pa.scalar(" ", text.type))


def _votes(readings: dict[str, _Reading], weights: Rows | None) -> Votes:
    if not readings:
        return Counter()
    kinds = sum(reading.ok * (1 << bit) for bit, reading in enumerate(readings.values()))
    votes: Votes = Counter()
    for kind, count in enumerate(np.bincount(kinds, weights).astype(int).tolist()):
        if kind and count:
            votes[frozenset(order for bit, order in enumerate(readings) if kind >> bit & 1)] = count
    return votes


def _read(text: pa.ChunkedArray) -> dict[str, _Reading]:
    """What a cell reads as depends on that cell alone."""
    readings: dict[str, _Reading] = defaultdict(lambda: _Reading.of_none(len(text)))
    _read_rows(text, np.arange(len(text)), readings)
    unread = np.ones(len(text), bool)
    for reading in readings.values():
        unread &= ~reading.ok
    if unread.any():
        unread[unread] = matching(text.filter(unread), r"^\PN{0,40}\d.{2,80}$")
    if unread.any():
        _read_rows(_rewritten(text.filter(unread)), np.flatnonzero(unread), readings)
    return dict(readings)


def _read_rows(text: pa.ChunkedArray, rows: Rows, readings: dict[str, _Reading]) -> None:
    for formats, members in _by_spelling(text):
        cells = text if members.all() else text.filter(members)
        places = rows[members]
        for order, spelling in formats.items():
            times = parse_times(cells, spelling)
            ok = times.ok & matching(cells, _COMPACT_START) if spelling.startswith("%Y%m%d") else times.ok
            if ok.any():
                readings[order].values[places[ok]] = times.values[ok]
                readings[order].ok[places[ok]] = True
                readings[order].formats.add(spelling)


def _by_spelling(text: pa.ChunkedArray) -> Iterator[tuple[dict[str, str], Mask]]:
    """The formats of each spelling that occurs, with its cells. Cells that differ only in digits share one."""
    if not len(text):
        return
    shapes = pa.chunked_array([_shapes(chunk) for chunk in text.chunks if len(chunk)])
    coded = pc.dictionary_encode(shapes).combine_chunks()
    entries = defaultdict(list)
    for entry in np.flatnonzero(matching(coded.dictionary, DATE_LIKE)).tolist():
        entries[tuple(_formats_of_shape(coded.dictionary[entry].as_py()).items())].append(entry)
    for formats, own in entries.items():
        is_member = np.zeros(len(coded.dictionary), bool)
        is_member[own] = True
        yield dict(formats), is_member.take(coded.indices.to_numpy())


def _shapes(chunk: pa.Array) -> pa.Array:
    """The cells with 0 for each digit."""
    offsets, data = buffers(chunk)
    shapes = _TO_SHAPE.take(data[offsets[0] : offsets[-1]])
    parts = [None, pa.py_buffer(offsets - offsets[0]), pa.py_buffer(shapes)]
    return pa.Array.from_buffers(chunk.type, len(chunk), parts)


def _rewritten(text: pa.ChunkedArray) -> pa.ChunkedArray:
    text = pc.utf8_trim_whitespace(text)
    for pattern, replacement in _REWRITES:
        text = pc.replace_substring_regex(text, pattern, replacement)
    if matching(text, " [A-Z]{3,4}$").any():
        for names, offset in _ZONES.items():
            text = pc.replace_substring_regex(text, f" (?:{names})$", f" {offset}")
    return text
