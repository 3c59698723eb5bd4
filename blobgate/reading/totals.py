"""Rows that add up other rows, as spreadsheets and reports have.

Checked as data, such a row doubles every sum. Dropped unasked, it reaches downstream unseen. One that does not add up
shows that the file has lost rows. Looking for them takes a pass over all columns, so it is done only on a suspicion.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from blobgate.reading.account import Account, RowFault
from blobgate.reading.arrays import Mask, matching
from blobgate.reading.cells import Cells, Tag
from blobgate.reading.convert.numbers import MARKS, numbers_under
from blobgate.reading.part import Part
from blobgate.reading.request import Projection
from blobgate.reading.source import Layout, Source
from blobgate.rules import ReadOptions

_WORDS = ["total", "totaal", "totaux", "sum", "somme", "gesamt", "razem", "итого", "合计", "合計"]
LABEL_WORDS = [*_WORDS, "sub", "grand", "zwischensumme"]
_WORD = "total[esti]?|totaal|totaux|sum(?:me|m?a)?|somme|gesamt(?:summe|betrag)?|razem|итого|合计|合計"
_COMPOUND = "(?:grand|sub)[- ]?totals?|zwischensumme"
_LABEL = rf"(?i)^[\s*=-]*(?:{_COMPOUND}|{_WORD})(?:[\s:(*=-].*)?$|\s(?:{_COMPOUND}|totals?):?\s*$"
_BARE_LABEL = re.compile(rf"[\s*=-]*(?:{_WORD})[\s*=-]*", re.IGNORECASE)
# No firm or category is called so.
_SURE_LABEL = re.compile(rf".*(?:{_COMPOUND}).*|totals|.*:|.*\(\d+ .*\)|[*=].*", re.IGNORECASE)
_FIGURE = re.compile(r"[-+(]?\s*[^\w\s]?\s*-?[\d.,'\u2019\s]*\d[.,]?([eE][-+]?\d+)?\s*[^\w\s]?\)?")
# A label that is more frequent than this is a category, except perhaps in the last row.
_MOST_LABELS = 200
# What adding up floats can cost, as a share of the sum.
_FLOAT_ERROR = 1e-13

_IS_TOTAL = RowFault("ambiguous", "The row is a total of others. Leave it out, or have `total_row` set on the route.")
_WRONG_TOTAL = RowFault(
    "ambiguous",
    "The row is a total, but the rows above do not add up to it. Were some lost? "
    "If it is a row of data, have `total_row: keep` set on the route.",
)


class Totals(NamedTuple):
    """The lines that no check may see. Those that are not `skipped` are broken rows in the `account`."""

    lines: list[int]
    skipped: list[int]
    account: Account


@dataclass
class _ColumnSums:
    """Some rows of one column. The figures are given under each decimal mark, as either may be the file's."""

    filled: int = 0
    numbers: int = 0
    sums: NDArray[np.float64] = field(default_factory=lambda: np.zeros(len(MARKS)))
    lowest: NDArray[np.float64] = field(default_factory=lambda: np.full(len(MARKS), np.inf))
    highest: NDArray[np.float64] = field(default_factory=lambda: np.full(len(MARKS), -np.inf))

    def add(self, other: "_ColumnSums") -> None:
        self.filled += other.filled
        self.numbers += other.numbers
        self.sums = self.sums + other.sums
        self.lowest = np.minimum(self.lowest, other.lowest)
        self.highest = np.maximum(self.highest, other.highest)


@dataclass
class _Section:
    """Rows that follow each other."""

    rows: int = 0
    columns: defaultdict[str, _ColumnSums] = field(default_factory=lambda: defaultdict(_ColumnSums))

    def add(self, other: "_Section") -> None:
        self.rows += other.rows
        for name, sums in other.columns.items():
            self.columns[name].add(sums)


@dataclass
class _Candidate:
    """A row that has a label or ends a part, with the rows between it and the candidate before."""

    line: int
    above: _Section = field(default_factory=_Section)
    own: _Section = field(default_factory=lambda: _Section(rows=1))
    texts: dict[str, str] = field(default_factory=dict)


def has_label(cells: Iterable[str]) -> bool:
    return bool(re.search(_LABEL, _first_words(cells)))


def _first_words(cells: Iterable[str]) -> str:
    """The first cell that is neither empty nor a figure."""
    texts = (cell.strip() for cell in cells)
    return next((text for text in texts if text and not _FIGURE.fullmatch(text)), "")


def find_totals(source: Source, account: Account, options: ReadOptions) -> Totals:
    """`account` is that of a whole pass over the file."""
    totals = Totals([], [], Account())
    if options.total_row == "keep" or not (options.total_row or _suspected(source.layout, account)):
        return totals
    candidates: list[_Candidate] = []
    labels = 0
    for count, more in source.map(_candidates_in, Projection()):
        labels += count
        candidates += more

    whole = _Section()
    section = _Section()
    for candidate in candidates:
        whole.add(candidate.above)
        section.add(candidate.above)
        row = _Row(candidate, section, whole)
        if candidate is candidates[-1]:
            is_total = row.is_last_total(expected=bool(options.total_row))
        else:
            is_total = labels <= _MOST_LABELS and row.is_subtotal()
        if is_total:
            _enter(row, totals, options)
            section = _Section()
        else:
            whole.add(candidate.own)
            section.add(candidate.own)
    return totals


def _suspected(layout: Layout, account: Account) -> bool:
    last = account.last_row
    if account.has_total_label or has_label(last):
        return True
    if _first_words(last):
        return False
    # A row of figures alone, with a gap where the first rows have none.
    first_rows = layout.sample[: account.rows - 1]
    gaps = [place for place, cell in enumerate(last) if not cell.strip()]
    return any(all(place < len(row) and row[place].strip() for row in first_rows) for place in gaps)


def _enter(row: "_Row", totals: Totals, options: ReadOptions) -> None:
    totals.lines.append(row.line)
    if not row.is_right():
        totals.account.reject(_WRONG_TOTAL, row.line, row.text)
    elif options.total_row:
        totals.skipped.append(row.line)
    else:
        totals.account.reject(_IS_TOTAL, row.line, row.text)


class _Row:
    """A candidate beside the rows above it: those since the last total, and all of them."""

    def __init__(self, candidate: _Candidate, section: _Section, whole: _Section) -> None:
        self.line = candidate.line
        self.text = ", ".join(candidate.texts.values())
        self._candidate = candidate
        self._section = section
        self._whole = whole
        self._label = _first_words(candidate.texts.values())
        self._labelled = has_label([self._label])
        names = [name for name, text in candidate.texts.items() if text]
        # A figure in front of the label is the row's number.
        start = [candidate.texts[name] for name in names].index(self._label) if self._label else 0
        self._label_leads = start == 0
        self._figures = [name for name in names[start:] if self._is_figure(name)]
        self._other_words = len(names[start:]) - len(self._figures) - bool(self._label)

    def _is_figure(self, name: str) -> bool:
        column = self._whole.columns[name]
        return bool(self._candidate.own.columns[name].numbers) and 2 * column.numbers > column.filled

    def is_subtotal(self) -> bool:
        if not self._labelled or not self._figures:
            return False
        return bool(_SURE_LABEL.fullmatch(self._label)) or (self._section.rows > 1 and self._adds_up())

    def is_last_total(self, expected: bool) -> bool:
        if not self._whole.rows:
            return False
        if not self._label:
            return self._is_unlabelled_total(expected)
        if not self._labelled:
            return False
        bare = bool(_BARE_LABEL.fullmatch(self._label))
        if _SURE_LABEL.fullmatch(self._label) or self._adds_up() or (bare and (expected or self._has_gap())):
            return True
        # A firm may be called Total. It is unlikely to outweigh all the others together.
        return self._label_leads and (bare or self._whole.rows > 1) and self._exceeds()

    def _is_unlabelled_total(self, expected: bool) -> bool:
        if not self._has_gap():
            return expected and bool(self._figures) and all(map(self._is_sum, self._figures))
        if self._adds_up():
            return expected or self._whole.rows > 1
        return self._whole.rows > 2 and self._exceeds()

    def is_right(self) -> bool:
        """Each figure is a sum, a count or some average of the rows above, and one at least is no average."""
        if not self._figures:
            return not self._other_words
        exact = [name for name in self._figures if self._is_sum(name) or self._is_count(name)]
        return bool(exact) and all(name in exact or self._is_average(name) for name in self._figures)

    def _has_gap(self) -> bool:
        """Whether it leaves a column empty that every other row fills."""
        full = (name for name, column in self._whole.columns.items() if column.filled == self._whole.rows)
        return any(not self._candidate.texts.get(name) for name in full)

    def _adds_up(self) -> bool:
        return any(self._is_sum(name) and self._value(name).any() for name in self._figures)

    def _exceeds(self) -> bool:
        for name in self._figures:
            sums = np.abs(self._whole.columns[name].sums)
            value = np.abs(self._value(name))
            if sums.any() and ((value > sums) | np.isnan(value)).all():
                return True
        return False

    def _value(self, name: str) -> NDArray[np.float64]:
        """Under each mark, and NaN where the cell is no number under it."""
        own = self._candidate.own.columns[name]
        return np.where(np.isfinite(own.lowest), own.sums, np.nan)

    def _is_sum(self, name: str) -> bool:
        # A spreadsheet writes a total with the digits that it shows.
        text = self._candidate.texts[name]
        shown = np.array([len(re.sub(r"\D", "", text.partition(mark)[2])) for mark in MARKS])
        value = self._value(name)
        slack = 0.5 * 10.0**-shown + _FLOAT_ERROR * np.abs(value)
        return any((np.abs(rows.columns[name].sums - value) <= slack).any() for rows in (self._section, self._whole))

    def _is_count(self, name: str) -> bool:
        return bool(np.isin(self._value(name), [self._section.rows, self._whole.rows]).any())

    def _is_average(self, name: str) -> bool:
        column = self._whole.columns[name]
        value = self._value(name)
        return bool(((column.lowest <= value) & (value <= column.highest)).any())


def _candidates_in(part: Part) -> tuple[int, list[_Candidate]]:
    """How many of the part's rows have a label, and its candidates."""
    if not len(part):
        return 0, []
    labelled = np.zeros(len(part), bool)
    for cells in part.cells.values():
        if cells.tag == Tag.TEXT:
            labelled |= matching(cells.text(), _LABEL)
    rows = np.flatnonzero(labelled)
    places = np.union1d(rows[:_MOST_LABELS], [len(part) - 1])
    candidates = [_Candidate(line) for line in part.lines_at(places).tolist()]
    starts = [0, *(places[:-1] + 1)]
    for name, cells in part.cells.items():
        text = pc.utf8_trim_whitespace(cells.text().fill_null(""))
        filled = matching(text, ".")
        figures = _figures(text, cells)
        for candidate, start, place in zip(candidates, starts, places, strict=True):
            candidate.above.rows = int(place - start)
            candidate.above.columns[name] = _sums(filled[start:place], figures[:, start:place])
            candidate.own.columns[name] = _sums(filled[place : place + 1], figures[:, place : place + 1])
            candidate.texts[name] = text[int(place)].as_py()
    return len(rows), candidates


def _figures(text: pa.ChunkedArray, cells: Cells) -> NDArray[np.float64]:
    """A row for each decimal mark, with NaN for what is no number. Currency signs and brackets do not count."""
    bare = pc.replace_substring_regex(text, r"\s*[\p{Sc}%]\s*", "")
    bare = pc.replace_substring_regex(bare, r"^\((.*)\)$", r"-\1")
    marks: Sequence[str] = ".." if cells.tag == Tag.NUMBER else MARKS
    readings = [numbers_under(bare, mark) for mark in marks]
    return np.array([np.where(reading.ok, reading.values.astype(float), np.nan) for reading in readings])


def _sums(filled: Mask, figures: NDArray[np.float64]) -> _ColumnSums:
    return _ColumnSums(
        filled=int(np.count_nonzero(filled)),
        numbers=int(np.count_nonzero(~np.isnan(figures).all(axis=0))),
        sums=np.nansum(figures, axis=1),
        lowest=np.fmin.reduce(figures, axis=1, initial=np.inf),
        highest=np.fmax.reduce(figures, axis=1, initial=-np.inf),
    )
