"""A column as the checks see it: as text, numbers, dates or booleans."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from threading import RLock
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from blobgate.reading.arrays import Mask, Rows, among, mask_of, matching, repetitive, starts_with_space
from blobgate.reading.cells import EXACT_FLOATS, Cells, Tag, take
from blobgate.reading.dates import parse_dates
from blobgate.reading.numbers import Parsed, parse_numbers
from blobgate.reading.table import Table
from blobgate.rules import ReadOptions

Lens = Literal["text", "number", "date", "boolean"]

MISSING_WORDS = frozenset({"NULL", "null", "N/A", "n/a", "#N/A", "NaN", "nan"})
# Namibia, sodium and an answer on a form, except in a column of numbers or dates.
_MAYBE_MISSING = frozenset({"NA", "None"})
_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
_TAGS = {"number": Tag.NUMBER, "date": Tag.DATE, "boolean": Tag.BOOLEAN}
_FILLERS: dict[str, Any] = {"number": np.int64, "date": "M8[us]", "boolean": bool}


@dataclass(frozen=True)
class View:
    """One value for each entry. With `codes`, entries are distinct cells and `codes` gives each row's entry.

    An entry is `usable` unless it is missing or `bad`, which means that it did not convert.
    """

    values: Any  # Text is an Arrow array, all else a NumPy one.
    usable: Mask
    codes: Rows | None = None
    bad: Mask | None = None
    doubtful: Mask | None = None
    note: str | None = None

    def by_row(self, flags: Mask) -> Mask:
        return flags if self.codes is None else flags[self.codes]

    @cached_property
    def complete(self) -> bool:
        return bool(self.usable.all())

    @cached_property
    def filled(self) -> int:
        """How many rows are usable."""
        rows = len(self.usable if self.codes is None else self.codes)
        return rows if self.complete else int(np.count_nonzero(self.by_row(self.usable)))

    @cached_property
    def entries(self) -> pd.Series:
        """The usable entries."""
        if isinstance(self.values, np.ndarray):
            return _series(self.values if self.complete else self.values[self.usable])
        return _series(self.values if self.complete else self.values.filter(self.usable))

    def at(self, rows: Rows) -> "View":
        """Only these rows, which must be in order."""
        if self.codes is not None:
            used, codes = np.unique(self.codes[rows], return_inverse=True)
            return replace(replace(self, codes=None).at(used), codes=codes)
        values = self.values[rows] if isinstance(self.values, np.ndarray) else take(self.values, rows)
        return View(values, self.usable[rows], None, None if self.bad is None else self.bad[rows])

    def rows(self) -> pd.Series:
        """The usable rows."""
        if self.codes is None:
            return self.entries
        return _series(self.values.take(self.codes if self.complete else self.codes[self.by_row(self.usable)]))

    def padded(self, nullable: bool = False) -> pd.Series:
        """Every row, with nulls where it is not usable. Integers stay exact, and with `nullable` stay integers."""
        if self.complete:
            return self.rows()
        series = _series(self.values if self.codes is None else self.values.take(self.codes))
        if series.dtype == np.int64 and (nullable or series.abs().max() >= EXACT_FLOATS):
            series = series.astype("Int64" if nullable else object)
        return series.where(self.by_row(self.usable))


def _series(values: pa.ChunkedArray | NDArray[Any]) -> pd.Series:
    if isinstance(values, np.ndarray):
        return pd.Series(values, dtype=values.dtype, copy=False)
    return pd.Series(pd.arrays.ArrowStringArray(Cells(values).text().cast(pa.large_string()), dtype=_TEXT), copy=False)


class Column:
    """Makes each view once, from whichever thread asks first.

    `stated` is what the rules make of the column, `listed` the texts in its value sets, and
    `date_format` the format that a check demands of it.
    """

    def __init__(
        self,
        cells: Cells,
        table: Table,
        options: ReadOptions,
        stated: Lens | None = None,
        listed: frozenset[str] = frozenset(),
        date_format: str | None = None,
    ) -> None:
        self.stated = stated
        self._cells, self._options, self._listed, self._date_format = cells, options, listed, date_format
        self._typed, self._semicolons = table.typed, table.read.get("sep") == ";"
        self._made: dict[str, Any] = {}
        self._lock = RLock()

    def _once(self, key: str, make: Callable[[], Any]) -> Any:
        with self._lock:
            if key not in self._made:
                self._made[key] = make()
            return self._made[key]

    def release(self) -> None:
        """Free the views. They are made again if they are asked for."""
        self._made = {}

    def sent(self, rows: Rows) -> list[str]:
        """The cells of these rows, which must be in order, as the file has them."""
        return [text or "" for text in self._cells.take(rows).text().to_pylist()]

    @property
    def _distinct(self) -> tuple[Cells, Rows | None]:
        found: tuple[Cells, Rows | None] = self._once("distinct", self._find_distinct)
        return found

    def _find_distinct(self) -> tuple[Cells, Rows | None]:
        array, tags, codes = self._cells.array, self._cells.tags, None
        text = array.type in (pa.string(), pa.large_string())
        if text and tags is None and repetitive(array):
            array = pc.dictionary_encode(array, null_encoding="encode")
        if pa.types.is_dictionary(array.type):
            joined = array.combine_chunks()
            array, codes, text = pa.chunked_array([joined.dictionary]), joined.indices.to_numpy(), True
        return Cells(pc.utf8_trim_whitespace(array) if text and self._options.trim else array, tags), codes

    def tagged(self, tag: Tag) -> Mask:
        """The entries that their format calls so."""
        cells, _ = self._distinct
        return np.full(len(cells.array), cells.tag == tag) if cells.tags is None else cells.tags == tag

    def presence(self, lens: Lens | None = None) -> View:
        """A view that only tells which entries are filled."""
        converted = (lens or self.stated) in ("number", "date")
        view: View = self._once(f"presence {converted}", lambda: self._presence(converted))
        return view

    def _presence(self, converted: bool) -> View:
        cells, codes = self._distinct
        array, options = cells.array, self._options
        nullable = array.null_count or pa.types.is_floating(array.type)
        missing = mask_of(array.is_null(nan_is_null=True)) if nullable else np.zeros(len(array), bool)
        note = None
        if options.null_values is not None and cells.tag in (Tag.TEXT, Tag.NUMBER):
            missing = missing | among(cells.text(), frozenset(options.null_values) | {""})
        elif not self._typed and cells.tag == Tag.TEXT:
            words = among(text := cells.text(), (MISSING_WORDS | _MAYBE_MISSING | {""}) - self._listed)
            if words.any() and (unsure := words & among(text, _MAYBE_MISSING)).any():
                note = f"NA or None, taken as {'missing' if converted else 'text'}"
                words = words if converted else words & ~unsure
            missing = missing | words
            if converted and starts_with_space(text):
                trimmed = pc.utf8_trim_whitespace(text)
                missing = missing | among(trimmed, (MISSING_WORDS | _MAYBE_MISSING | {""}) - self._listed)
        return View(array, ~missing, codes, note=note)

    def view(self, lens: Lens) -> View:
        view: View = self._once(lens, lambda: self._text() if lens == "text" else self._convert(lens))
        return view

    def _text(self) -> View:
        return replace(self.presence(), values=self._distinct[0].text())

    def _convert(self, lens: Lens) -> View:
        (cells, codes), present = self._distinct, self.presence(lens)
        if cells.tags is None and (values := _native(cells, lens)) is not None:
            return View(_narrow(values), present.usable, codes)
        text, own = cells.text(), self.tagged(_TAGS[lens]) & present.usable
        # A typed format has its own numbers and booleans. Dates often have to travel in it as text.
        loose = present.usable & ~own & (self.tagged(Tag.TEXT) if self._typed else True)
        if self._typed and lens != "date":
            loose = present.usable & self.tagged(Tag.NUMBER) & (lens == "boolean")
        size = len(text)
        values, ok, doubtful, note = np.zeros(size, _FILLERS[lens]), np.zeros(size, bool), None, None
        for part, spelled in ((own, False), (loose, True)):
            if not part.any():
                continue
            if part.all():
                values, ok, note, doubtful = self._parse(text, lens, spelled)
                continue
            parsed = self._parse(text.filter(part), lens, spelled)
            values = values.astype(np.result_type(values, parsed.values), copy=False)
            values[part], ok[part], note = parsed.values, parsed.ok, parsed.note
            if parsed.doubtful is not None:
                doubtful = np.zeros(size, bool)
                doubtful[part] = parsed.doubtful
        bad = present.usable & ~ok
        return View(_narrow(values), ok, codes, bad if bad.any() else None, doubtful, note)

    def _parse(self, text: pa.ChunkedArray, lens: Lens, spelled: bool) -> Parsed:
        """Cells that are not `spelled` by a person come from their format's own types, in the plain spelling."""
        if lens == "number":
            options = self._options if spelled else ReadOptions(decimal=".", thousands="")
            return parse_numbers(text, options, self._semicolons)
        if lens == "date":
            return parse_dates(text, self._options.date_format, self._date_format) if spelled else parse_dates(text)
        true = matching(text, r"(?i)^\s*(true|1)\s*$")
        return Parsed(true, true | matching(text, r"(?i)^\s*(false|0)\s*$"))

    def mixed(self, lens: Lens) -> View:
        """Converted where that works beyond doubt, and otherwise as written."""
        view = self.view(lens)
        if view.doubtful is not None:
            return self.view("text")
        if view.bad is None:
            return view
        values = np.array(_series(view.values).astype(object))
        values[view.bad] = self.view("text").values.filter(view.bad).to_pylist()
        return View(values, view.usable | view.bad, view.codes, note=view.note)

    def ordered(self) -> Lens | None:
        """How the cells are put in order: as what most of them are. None where there are none."""
        if self.stated in ("number", "date"):
            return self.stated
        if not (filled := self.presence("number").filled):
            return None
        lenses: tuple[Lens, ...] = ("date", "number") if self._options.date_format else ("number", "date")
        return next((lens for lens in lenses if 2 * self.view(lens).filled >= filled), "text")

    def own(self) -> Lens | None:
        """What the column is by its format's own account, unless that is text."""
        lenses: tuple[Lens, ...] = ("number", "date", "boolean")
        present = self.presence().usable
        return next((lens for lens in lenses if present.any() and self.tagged(_TAGS[lens])[present].all()), None)

    def natural(self) -> Lens:
        """What the column is where no check says: numbers only if all cells are, and none is a code like 007."""
        if known := self.stated or self.own() or (self._typed and "text"):
            return known
        cells, _ = self._distinct
        sample = cells.text().filter(self.presence("number").usable)[:100]
        if parse_numbers(sample, self._options).ok.all():
            numbers = self.view("number")
            if numbers.bad is None and numbers.filled and not matching(cells.text(), r"^\s*(0\d|\+)").any():
                return "number"
        return "text"


def _native(cells: Cells, lens: Lens) -> NDArray[Any] | None:
    """The values of an array whose own type is what the lens asks for."""
    array, kind = cells.array, cells.array.type
    if (cells.tag, lens) == (Tag.BOOLEAN, "number"):
        return _native(Cells(array.cast(pa.int64())), lens)  # Their mean is the share that is true.
    if cells.tag != _TAGS[lens] or pa.types.is_decimal(kind) or kind == pa.uint64():
        return None
    unit = "ns" if getattr(kind, "unit", None) == "ns" else "us"
    if lens == "date":
        array = array.cast(pa.timestamp(unit, getattr(kind, "tz", None)), safe=False).cast(pa.int64())
    elif pa.types.is_integer(kind):
        array = array.cast(pa.int64())
    values: NDArray[Any] = (
        array.fill_null(False if lens == "boolean" else 0) if array.null_count else array
    ).to_numpy()
    return values.view(f"M8[{unit}]") if lens == "date" else values


def _narrow(values: NDArray[Any]) -> NDArray[Any]:
    """GX compares times in bulk only in nanoseconds, which reach from 1678 to 2261."""
    if values.dtype == "M8[us]" and np.abs(values.view(np.int64)).max(initial=0) < 2**63 // 1000:
        return values.astype("M8[ns]")
    return values
