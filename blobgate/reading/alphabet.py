"""Which cells of text the alphabet would put in the wrong place. Each answer is the whole file's."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from blobgate.reading.arrays import Rows, matching
from blobgate.reading.column import Column
from blobgate.reading.convert.dates import MONTH, WEEKDAY
from blobgate.reading.view import View
from blobgate.reading.votes import Question, Votes

_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY|SEK|NOK|DKK|PLN|BRL|MXN|ZAR|kr\.?|Rs\.?))"
_FIGURE = r"[-+\x{2212}]?[.,]?\d[\d.,' \x{a0}]*"
_YEAR = r"(?:19|20)\d\d"
# Amounts, dates and times that a cell shows to be such, whatever the others are.
_QUANTITY = "|".join(
    [
        rf"^\s*[-+(<>~]?\s*{_CURRENCY}?\s*{_FIGURE}\s*(%|\p{{Sc}}|°?\pL{{1,8}})?[)-]?\s*$",
        r"(^|\s)[-\x{2212}]\d|^[-\x{2212}]\D{1,4}\d",
        rf"\d:\d|^\PL*\d/\d|\b\d\d?/(\d\d?|{_YEAR})\b|^\d\d?[-.]\d|\d{{4}}-\d\d-\d\d.",
        rf"(?i:\b{MONTH}[a-z]*\.?[-/ ,']+\d|\d\.?[-/ ]\pL{{3,10}}\.?[-/ ]\d|^[QH][1-4][-/ ]\d)",
    ]
)
_CALENDAR_NAME = rf"(?i)^\s*({WEEKDAY}|{MONTH}(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?)\s*$"
# Words before a year, as in a date of any language.
_BEFORE_YEAR = rf"^(?P<words>.*(?:\p{{Ll}}{{2}}\.?[-/']|\pL{{2}}\.?,?\s)){_YEAR}(?:[\s,]|$)"
# The digits of a hash or a UUID are no numbers.
_HEXADECIMAL = r"(?i)^\{?[0-9a-f]{8}[0-9a-f-]{8,}\}?$"
# Cells that differ within so many first letters are in order whatever their digits.
_LEAD_LETTERS = 2
# The digits further on in a cell are not looked at, which bounds the number of votes.
_LONGEST_OUTLINE = 24


class _Outline(NamedTuple):
    """A cell's first letters, and the length of each run of digits in it."""

    lead: str
    runs: tuple[int, ...]


class _BeforeYear(NamedTuple):
    words: str


def alphabetical(column: Column, peers: Sequence[Column], rows: Rows | None, scope: Hashable) -> View:
    """The column as text, in which a cell is bad if the alphabet could put it in the wrong place.

    `peers` are all the columns that are compared. With `rows`, only those count, and `scope` names that choice.
    """
    view = column.view("text")
    question = Question(_misplaced, (tuple(peer.name for peer in peers), scope))
    ballot = column.context.ballot
    if question not in ballot.votes:
        for peer in peers:
            ballot.cast(question, _votes(peer.view("text"), rows))
    misplaced = matching(view.values, _QUANTITY)
    for pattern in ballot.answer(question):
        misplaced = misplaced | matching(view.values, pattern)
    misplaced = misplaced & view.usable
    if not misplaced.any():
        return view
    bad = misplaced if view.bad is None else misplaced | view.bad
    return replace(view, usable=view.usable & ~misplaced, bad=bad)


def _votes(view: View, rows: Rows | None) -> Votes:
    if rows is not None:
        view = view.at(rows)
    named = view.count(view.usable & matching(view.values, _CALENDAR_NAME))
    votes: Votes = Counter(calendar=named, other=view.filled - named)
    numbered = view.values.filter(view.usable & matching(view.values, r"\d"))
    numbered = numbered.filter(~matching(numbered, _HEXADECIMAL)).cast(pa.string())
    if len(numbered):
        votes.update(_outlines(numbered))
        # The least and the greatest are enough to tell whether all are the same.
        words = pc.struct_field(pc.extract_regex(numbered, _BEFORE_YEAR), "words")
        votes.update(_BeforeYear(end) for end in pc.min_max(words).as_py().values() if end)
    return votes


def _outlines(cells: pa.ChunkedArray) -> list[_Outline]:
    leads = pc.replace_substring_regex(pc.utf8_slice_codeunits(cells, 0, _LEAD_LETTERS), r"(?s)\d.*", "")
    digits = pc.replace_substring_regex(pc.replace_substring_regex(cells, r"\D+", " "), r"\d", "9")
    digits = pc.utf8_slice_codeunits(digits, 0, _LONGEST_OUTLINE)
    distinct = pa.table({"lead": leads, "digits": digits}).group_by(["lead", "digits"], use_threads=False).aggregate([])
    return [_Outline(row["lead"], _run_lengths(row["digits"])) for row in distinct.to_pylist()]


def _run_lengths(digits: str) -> tuple[int, ...]:
    return tuple(map(len, digits.split()))


def _misplaced(votes: Votes) -> tuple[str, ...]:
    """Patterns for the cells that have no order among these."""
    patterns = []
    if votes["calendar"] > votes["other"]:
        patterns.append(_CALENDAR_NAME)
    if sum(isinstance(vote, _BeforeYear) for vote in votes) > 1:
        patterns.append(_BEFORE_YEAR)
    if _runs_differ([vote for vote in votes if isinstance(vote, _Outline)]):
        patterns.append(r"\d")
    return tuple(patterns)


def _runs_differ(outlines: list[_Outline]) -> bool:
    """The alphabet puts 10 before 9. It orders numbers rightly only where they have as many digits."""
    lengths = defaultdict(set)
    for outline in outlines:
        for place, length in enumerate(outline.runs):
            lengths[outline.lead, place].add(length)
    return any(len(found) > 1 for found in lengths.values())
