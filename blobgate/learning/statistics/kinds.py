"""What a column holds: numbers, codes of digits, booleans, dates or text."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from blobgate.learning.statistics.measuring import with_text_figures, with_value_figures
from blobgate.learning.statistics.shapes import date_formats, patterns
from blobgate.learning.statistics.summary import ColumnStats
from blobgate.reading import Column, View
from blobgate.reading.arrays import Mask, matching
from blobgate.reading.cells import Tag
from blobgate.reading.convert.dates import formats_of

# About this many cells, evenly spaced, suggest what to try on the whole column.
_SAMPLE_CELLS = 40
# The share of its filled cells that must convert, for a column to hold numbers.
_NUMBER_SHARE = 0.9
_NUMERAL = re.compile(r"\s*[-+\u2212]?[.,]?\d[\d.,'\u2019\s]*([eE][-+]?\d+)?\s*")
_UNIT = r"(?:[$%\u00a2-\u00a5\u20a0-\u20bf]|\b(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|kr)\b)"
_DIGITS = r"[-+\u2212]?\d[\d.,'\u2019\s]*"
_AMOUNT = re.compile(rf"\s*[-+(]?(?:[A-Z]{{0,2}}{_UNIT}\s*{_DIGITS}|{_DIGITS}{_UNIT})\)?\s*")


class Described(NamedTuple):
    """A column's figures, and the view that they were taken from."""

    stats: ColumnStats
    view: View


class _Written(NamedTuple):
    """A column as text. `cells` are its `present` entries, which leave out words such as NA, and fill `filled` rows."""

    name: str
    text: View
    present: Mask
    filled: int
    cells: pa.ChunkedArray
    sample: list[str]

    def is_mostly(self, pattern: re.Pattern[str]) -> bool:
        return sum(bool(pattern.fullmatch(cell)) for cell in self.sample) > len(self.sample) / 2

    def described_as(self, stats: ColumnStats) -> Described:
        return Described(with_text_figures(stats, self.name, self.text, self.present), self.text)


def describe(name: str, column: Column, typed: bool) -> Described:
    """Find a column's kind and its figures. In a `typed` format, cells have types of their own."""
    filled = column.presence("number").filled
    if not filled:
        return Described(ColumnStats("empty"), View(np.empty(0), np.empty(0, bool)))
    own = column.own()
    if own and own != "time":
        view = column.view(own)
        stats = with_value_figures(ColumnStats(own, filled), name, view)
        if stats.kind == "number" and not typed:
            # A sheet holds every number as a float.
            stats.whole = bool((view.entries % 1 == 0).all())
        return Described(stats, view)
    text = column.view("text")
    if typed and not column.tagged(Tag.TEXT)[text.usable].all():
        return Described(ColumnStats("other", text.filled), text)
    return _by_spelling(name, column, typed)


def _by_spelling(name: str, column: Column, typed: bool) -> Described:
    written = _written(name, column)
    if not typed and (booleans := _as_booleans(written, column)):
        return booleans
    given_format = column.context.options.date_format
    formats = date_formats(written.cells, written.sample[0], given_format)
    is_declared = typed or column.stated == "text" or bool(formats and given_format)
    if not is_declared and (numbers := _as_numbers(written, column)):
        return numbers
    if formats or all(map(formats_of, written.sample)):
        return written.described_as(ColumnStats("date", written.filled, shapes=formats))
    return _as_text(written)


def _written(name: str, column: Column) -> _Written:
    text = column.view("text")
    presence = column.presence("number")
    cells = text.values if presence.usable.all() else text.values.filter(presence.usable)
    stride = max(1, len(cells) // _SAMPLE_CELLS)
    sample = cells.take(np.arange(0, len(cells), stride)).to_pylist()
    return _Written(name, text, presence.usable, presence.filled, cells, sample)


def _as_booleans(written: _Written, column: Column) -> Described | None:
    if not all(cell.lower() in ("true", "false") for cell in written.sample):
        return None
    view = column.view("boolean")
    if view.filled != written.filled or not matching(written.cells, "(?i)^(true|false)$").all():
        return None
    stats = ColumnStats("boolean", written.filled, stray=written.text.filled - written.filled)
    return Described(with_value_figures(stats, written.name, view), view)


def _as_numbers(written: _Written, column: Column) -> Described | None:
    if not written.is_mostly(_NUMERAL):
        return None
    view = column.view("number")
    if view.filled < _NUMBER_SHARE * written.filled:
        return None
    stray = written.filled - view.filled
    if view.doubtful is not None:
        stray += view.count(view.doubtful)
    are_codes = view.values.dtype.kind != "f" and matching(written.cells, r"^(0\d|\+)").any()
    if are_codes:
        digits_alone = bool(matching(written.cells, "^[0-9]+$").all())
        return written.described_as(ColumnStats("digits", written.filled, stray=stray, whole=digits_alone))
    stats = ColumnStats("number", written.filled, stray=stray)
    return Described(with_value_figures(stats, written.name, view), view)


def _as_text(written: _Written) -> Described:
    """In text, a word such as NA is a value like any other."""
    text = written.text
    unsure = text.filled - written.filled
    shapes = patterns(written.cells, written.sample)
    if unsure:
        shapes = [shape for shape in shapes if matching(text.values.filter(text.usable), shape).all()]
    stats = ColumnStats("text", text.filled, unsure=unsure, shapes=shapes, amounts=written.is_mostly(_AMOUNT))
    return Described(with_text_figures(stats, written.name, text, text.usable), text)
