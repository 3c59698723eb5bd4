"""One column of one part, which is converted only as far as some check asks."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from blobgate.reading.arrays import Mask, Rows, is_text, matching, repetitive
from blobgate.reading.cells import Cells, Tag
from blobgate.reading.convert import dates, numbers
from blobgate.reading.convert.missing import Missing, MissingWords
from blobgate.reading.convert.numbers import Converted, DecimalMark
from blobgate.reading.source import Layout
from blobgate.reading.view import Lens, Memo, View, as_series
from blobgate.reading.votes import Ballot, Question, Votes
from blobgate.rules import ReadOptions

TAGS: dict[Lens, Tag] = {"number": Tag.NUMBER, "date": Tag.DATE, "time": Tag.TIME, "boolean": Tag.BOOLEAN}
_FILLERS: dict[Lens, Any] = {"number": np.int64, "date": "M8[us]", "time": "M8[us]", "boolean": bool}
# GX compares times in bulk only in nanoseconds, which reach from 1678 to 2261.
_MICROSECONDS_AS_NANOSECONDS = 2**63 // 1000


@dataclass(frozen=True)
class Stated:
    """What the rules say of a column: what it holds, the texts in its value sets, and the format of its dates."""

    lens: Lens | None = None
    listed: frozenset[str] = frozenset()
    date_format: str | None = None


@dataclass(frozen=True)
class Context:
    """What the columns of one part share."""

    layout: Layout
    options: ReadOptions
    ballot: Ballot = field(default_factory=Ballot)


class _Entries(NamedTuple):
    """A column's cells or, with `codes`, its distinct cells."""

    cells: Cells
    codes: Rows | None


def _has_votes(votes: Votes) -> bool:
    return votes.total() > 0


def _own_lens(votes: Votes) -> Lens | None:
    return next((lens for lens, tag in TAGS.items() if votes.keys() == {tag}), None)


_DECIMAL_COMMAS_IN_FILE = Question(_has_votes)


class Column:
    """Makes each view once. It belongs to one thread."""

    def __init__(self, name: str, cells: Cells, context: Context, stated: Stated | None = None) -> None:
        stated = stated or Stated()
        self.name = name
        self.cells = cells
        self.context = context
        self.stated = stated.lens
        self.listed = stated.listed
        self._date_format = stated.date_format
        self._options = context.options
        self._typed = context.layout.typed
        self.memo = Memo()

    def release(self) -> None:
        """Free the views. They are made again if they are asked for."""
        self.memo.clear()

    @property
    def _entries(self) -> _Entries:
        return self.memo.once("entries", self._find_entries)

    def _find_entries(self) -> _Entries:
        array = self.cells.array
        if is_text(array.type) and self.cells.tags is None and repetitive(array):
            array = pc.dictionary_encode(array, null_encoding="encode")
        entries = _of_dictionary(array) if pa.types.is_dictionary(array.type) else _Entries(self.cells, None)
        if self._options.trim and is_text(entries.cells.array.type):
            trimmed = replace(entries.cells, array=pc.utf8_trim_whitespace(entries.cells.array))
            return entries._replace(cells=trimmed)
        return entries

    def entry_texts(self) -> pa.ChunkedArray:
        return self.memo.once("texts", self._entries.cells.text)

    def tagged(self, tag: Tag) -> Mask:
        """The entries that their format calls so."""
        mask: Mask = self._entries.cells.all_tags() == tag
        return mask

    def own(self) -> Lens | None:
        """What the column is by its format's own account, unless that is text."""
        return self.memo.once("own", self._find_own)

    def _find_own(self) -> Lens | None:
        tags = self._entries.cells.all_tags()[self.presence().usable]
        if not len(tags):
            return None
        kinds = [self.cells.tag] if self.cells.tags is None else np.unique(tags).tolist()
        lens: Lens | None = self.context.ballot.settle(Question(_own_lens, self.name), Counter(kinds))
        return lens

    def missing(self, lens: Lens | None = None) -> Missing:
        converted = (lens or self.stated) in ("number", "date", "time")
        given = None if self._options.null_values is None else frozenset(self._options.null_values)
        words = MissingWords(self._typed, given, self.listed)
        return self.memo.once(("missing", converted), lambda: words.find(self._entries.cells, converted))

    def presence(self, lens: Lens | None = None) -> View:
        """A view that only tells which entries are filled."""
        missing = self.missing(lens)
        cells, codes = self._entries
        key = ("presence", id(missing))
        return self.memo.once(key, lambda: View(cells.array, ~missing.cells, codes, notes=missing.notes))

    def view(self, lens: Lens) -> View:
        if lens == "text":
            return self.memo.once(lens, self._text)
        return self.memo.once(lens, lambda: self._convert(lens))

    def _text(self) -> View:
        text = self.entry_texts()
        booleans = self.tagged(Tag.BOOLEAN)
        if booleans.any():
            spelled = pc.if_else(pc.equal(text, "true"), self._spelling_of("true"), self._spelling_of("false"))
            text = pc.if_else(pa.array(booleans), spelled, text)
        return replace(self.presence(), values=text, bad=self.missing().errors)

    def _spelling_of(self, boolean: str) -> str:
        """A real boolean has no letter case. It is spelled as the rules list it, or else as its format shows it."""
        shown = boolean if self._typed else boolean.upper()
        listed = sorted(text for text in self.listed if text.lower() == boolean)
        return listed[0] if listed else shown

    def _convert(self, lens: Lens) -> View:
        cells, codes = self._entries
        present = self.presence(lens)
        if cells.tags is None and (values := _native(cells, lens)) is not None:
            return View(_narrowed(values), present.usable, codes, notes=present.notes)
        text = self.entry_texts()
        own = self.tagged(TAGS[lens]) & present.usable
        written = self.written_as(lens)
        if written.all():
            found = self._parse_written(text, lens)
        else:
            found = Converted(np.zeros(len(text), _FILLERS[lens]), np.zeros(len(text), bool))
            if own.any():
                found = _filled_in(found, own, _parse_own(text.filter(own), lens))
            if written.any():
                found = _filled_in(found, written, self._parse_written(text.filter(written), lens))
        bad = present.usable & ~found.ok
        if (errors := self.missing(lens).errors) is not None:
            bad |= errors
        notes = found.notes | present.notes
        return View(_narrowed(found.values), found.ok, codes, bad if bad.any() else None, found.doubtful, notes)

    def written_as(self, lens: Lens) -> Mask:
        """The entries that may spell such a value. A typed format has numbers of its own, but often no dates."""
        present = self.presence(lens).usable
        if not self._typed:
            return present & ~self.tagged(TAGS[lens])
        if lens == "number":
            return np.zeros(len(present), bool)
        return present & self.tagged(Tag.NUMBER if lens == "boolean" else Tag.TEXT)

    def _parse_written(self, text: pa.ChunkedArray, lens: Lens) -> Converted:
        if lens == "number":
            return self._parse_numbers(text)
        if lens == "date":
            return self._parse_dates(text)
        if lens == "time" and self._date_format:
            return self._parse_clock_times(text, self._date_format)
        return _parse_own(text, lens)

    def _parse_clock_times(self, text: pa.ChunkedArray, spelling: str) -> Converted:
        found = dates.clock_times_in_format(text, spelling)
        others = ~found.ok
        return _filled_in(found, others, dates.parse_clock_times(text.filter(others)))

    def _parse_numbers(self, text: pa.ChunkedArray) -> Converted:
        thousands = self._options.thousands
        if mark := self._options.decimal or {".": ",", ",": "."}.get(thousands or ""):
            return numbers.numbers_under(text, mark, thousands)
        return numbers.parse_numbers(text, self._weights("number"), thousands, self._settle_mark)

    def _weights(self, lens: Lens) -> Rows | None:
        """How many rows each written entry stands for, where that is not one."""
        codes = self._entries.codes
        return None if codes is None else np.bincount(codes)[self.written_as(lens)]

    def _settle_mark(self, votes: Votes) -> DecimalMark:
        ballot = self.context.ballot
        layout = self.context.layout
        if self.stated == "number":
            ballot.cast(_DECIMAL_COMMAS_IN_FILE, Counter(commas=votes["comma"]))
        if layout.read.get("sep") == ";":
            votes["semicolons"] = 1
        elif votes["."]:
            votes["beside commas"] = int(layout.starts_with_decimal_commas or ballot.answer(_DECIMAL_COMMAS_IN_FILE))
        mark: DecimalMark = ballot.settle(Question(numbers.decimal_mark, self.name), votes)
        return mark

    def _parse_dates(self, text: pa.ChunkedArray) -> Converted:
        """Only the route's format counts where there is one. A format that a check demands is tried first."""
        weights = self._weights("date")
        spelling = self._options.date_format or self._date_format
        if not spelling:
            return dates.parse_dates(text, weights, self._settle_order)
        found = dates.dates_in_format(text, spelling)
        others = ~found.ok
        if self._options.date_format or not others.any():
            return found
        weights = None if weights is None else weights[others]
        rest = dates.parse_dates(text.filter(others), weights, self._settle_order)
        certain = rest.ok if rest.doubtful is None else rest.ok & ~rest.doubtful
        return _filled_in(found, others, Converted(rest.values, certain))

    def _settle_order(self, votes: Votes) -> dates.FieldOrder:
        order: dates.FieldOrder = self.context.ballot.settle(Question(dates.field_order, self.name), votes)
        return order

    def mixed(self, lens: Lens) -> View:
        """Converted where that works beyond doubt, and otherwise as written."""
        view = self.view(lens)
        if view.bad is None and view.doubtful is None:
            return view
        unconverted = np.zeros(len(view.usable), bool)
        for flags in (view.bad, view.doubtful):
            if flags is not None:
                unconverted |= flags
        values = np.array(as_series(view.values).astype(object))
        values[unconverted] = self.view("text").values.filter(unconverted).to_pylist()
        return View(values, view.usable | unconverted, view.codes, notes=view.notes)


def _of_dictionary(array: pa.ChunkedArray) -> _Entries:
    """Without the entries that no row has, such as those of rows that were left out."""
    joined = array.combine_chunks()
    entries = joined.dictionary
    indices = joined.indices
    if indices.null_count:
        indices = indices.cast(pa.int32()).fill_null(len(entries))
        entries = pa.concat_arrays([entries, pa.nulls(1, entries.type)])
    codes = indices.to_numpy().astype(np.intp)
    used = np.zeros(len(entries), bool)
    used[codes] = True
    if not used.all():
        codes = (np.cumsum(used) - 1).take(codes)
        entries = entries.filter(used)
    return _Entries(Cells(pa.chunked_array([entries])), codes)


def _parse_own(text: pa.ChunkedArray, lens: Lens) -> Converted:
    """For cells in the plain spelling, as a format's own types give it."""
    if lens == "number":
        return numbers.numbers_under(text, ".", "")
    if lens == "date":
        return dates.parse_dates(text, None, dates.field_order)._replace(notes=frozenset())
    if lens == "time":
        return dates.parse_clock_times(text)
    true = matching(text, r"(?i)^\s*(true|1)\s*$")
    return Converted(true, true | matching(text, r"(?i)^\s*(false|0)\s*$"))


def _filled_in(whole: Converted, among: Mask, more: Converted) -> Converted:
    """With `more` in the places `among`."""
    values = whole.values.astype(np.result_type(whole.values, more.values), copy=False)
    values[among] = more.values
    whole.ok[among] = more.ok
    doubtful = whole.doubtful
    if more.doubtful is not None:
        doubtful = np.zeros(len(values), bool)
        doubtful[among] = more.doubtful
    return Converted(values, whole.ok, whole.notes | more.notes, doubtful)


def _native(cells: Cells, lens: Lens) -> NDArray[Any] | None:
    """The values of an array whose own type is what the lens asks for."""
    array = cells.array
    kind = array.type
    if cells.tag != TAGS[lens] or lens == "time" or pa.types.is_decimal(kind) or kind == pa.uint64():
        return None
    if lens == "boolean":
        return _as_numpy(array, False)
    if lens == "number":
        return _as_numpy(array.cast(pa.int64()) if pa.types.is_integer(kind) else array, 0)
    unit = "ns" if getattr(kind, "unit", None) == "ns" else "us"
    moments = array.cast(pa.timestamp(unit, getattr(kind, "tz", None)), safe=False)
    return _as_numpy(moments.cast(pa.int64()), 0).view(f"M8[{unit}]")


def _as_numpy(array: pa.ChunkedArray, filler: Any) -> NDArray[Any]:
    values: NDArray[Any] = (array.fill_null(filler) if array.null_count else array).to_numpy()
    return values


def _narrowed(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype == "M8[us]" and np.abs(values.view(np.int64)).max(initial=0) < _MICROSECONDS_AS_NANOSECONDS:
        return values.astype("M8[ns]")
    return values
