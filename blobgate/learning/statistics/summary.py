"""One file in a few figures a column. The profiler and drift see files through these alone."""

import hashlib
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from blobgate.learning.statistics.names import role_of
from blobgate.learning.statistics.shapes import date_formats, patterns
from blobgate.reading import Column, View
from blobgate.reading.arrays import buffers, matching
from blobgate.reading.cells import Tag
from blobgate.reading.convert.dates import formats_of
from blobgate.reading.table import Table
from blobgate.runners.local import in_parallel

# "digits" are codes such as 007: text to us, and numbers to pandas.
Kind = Literal["empty", "number", "digits", "boolean", "date", "text", "other"]

# Summaries are stored. Count this up when a stored one can no longer be read, and each feed starts its history anew.
VERSION = 1
MOST_CATEGORIES = 60
# How many standard errors from the median `Facts.near` lies.
NEAR = 3.0
_SAMPLE = 40
# Below this many rows the work is mostly Python's, and threads only take turns.
_THREADS_FROM_ROWS = 50_000
_NUMERAL = re.compile(r"\s*[-+\u2212]?[.,]?\d[\d.,'\u2019\s]*([eE][-+]?\d+)?\s*")
_UNIT = r"(?:[$%\u00a2-\u00a5\u20a0-\u20bf]|\b(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|kr)\b)"
_DIGITS = r"[-+\u2212]?\d[\d.,'\u2019\s]*"
_AMOUNT = re.compile(rf"\s*[-+(]?(?:[A-Z]{{0,2}}{_UNIT}\s*{_DIGITS}|{_DIGITS}{_UNIT})\)?\s*")
_NO_CATEGORY = re.compile(r"\d{4}|@|://|.{41}|(\S+\s+){5}|\n|^(?=.*\d.*\d)[A-Za-z0-9+/=]{12,}$")


@dataclass
class Facts:
    """One column of one file. For text, the figures from `least` on are those of the cells' lengths."""

    kind: Kind
    filled: int = 0
    # Filled cells that read NA or None, which pandas takes as missing.
    unsure: int = 0
    # Cells of a column of numbers that are not one beyond doubt.
    stray: int = 0
    distinct: int = 0
    # How many rows have the most common value.
    top: int = 0
    # Only for a column that could hold categories, and never for free text or identifiers.
    counts: dict[str, int] | None = None
    rising: bool = False
    # Whole numbers, digits alone, or dates that are such by their format's own account.
    whole: bool = False
    # Text that is mostly numbers with a currency or percent sign.
    amounts: bool = False
    # Date formats or patterns that every cell fits.
    shapes: list[str] = field(default_factory=list)
    # How many cells have a capital, and a small letter.
    upper: int = 0
    lower: int = 0
    # How many different keys fit between the lowest and the highest.
    span: float = 0
    least: float = 0
    most: float = 0
    # The range without its few furthest values.
    low: float = 0
    high: float = 0
    median: float = 0
    near: tuple[float, float] = (0, 0)
    # With the furthest values drawn in, so that one outlier moves none of them.
    mean: float = 0
    spread: float = 0
    kurtosis: float = 0
    # As GX computes them.
    plain_mean: float = 0
    plain_spread: float = 0

    def scale(self, factor: float) -> None:
        """From the counts of a sample to those of the file that it is from."""
        is_key = self.top == 1 and self.distinct > MOST_CATEGORIES
        for name in ("filled", "unsure", "stray", "upper", "lower", "distinct" if is_key else "top"):
            setattr(self, name, round(getattr(self, name) * factor))
        if self.counts:
            self.counts = {value: round(count * factor) for value, count in self.counts.items()}


@dataclass
class Summary:
    """`content` is a digest of the cells. `moved` names the figures that drift found out of the ordinary."""

    rows: int
    header: list[str]
    # False where records name each field, so that the order of the header means nothing.
    ordered: bool
    columns: dict[str, Facts]
    content: str = ""
    moved: list[str] = field(default_factory=list)
    version: int = VERSION

    def to_dict(self) -> dict[str, Any]:
        usual = vars(Facts("empty"))
        columns = {
            name: {key: value for key, value in vars(facts).items() if key == "kind" or value != usual[key]}
            for name, facts in self.columns.items()
        }
        return vars(self) | {"columns": columns}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        summary = cls(**stored)
        summary.columns = {name: Facts(**facts) for name, facts in stored["columns"].items()}
        return summary


def summarize(table: Table, column_of: Callable[[str], Column], names: list[str], digest: bool = False) -> Summary:
    """Of the columns with these names. Each is made when its turn comes, and then let go."""

    def one(name: str) -> tuple[Facts, bytes]:
        column = column_of(name)
        facts, view = _facts(name, column, table.layout.typed, column.context.options.date_format)
        return facts, _digest(view) if digest else b""

    found = list((in_parallel if len(table.rows) >= _THREADS_FROM_ROWS else map)(one, names))
    content = hashlib.sha256(b"".join(content for _, content in found)).hexdigest()[:32] if digest else ""
    facts = {name: facts for name, (facts, _) in zip(names, found, strict=True)}
    return Summary(len(table.rows), table.header, table.layout.header is not None, facts, content)


def _facts(name: str, column: Column, typed: bool, date_format: str | None) -> tuple[Facts, View]:
    """Also returns the view that they were taken from."""
    if not (filled := column.presence("number").filled):
        return Facts("empty"), View(np.empty(0), np.empty(0, bool))
    if (own := column.own()) and own != "time":
        facts = _of_numbers(Facts(own, filled), name, view := column.view(own))
        # A sheet holds every number as a float.
        if facts.kind == "number" and not typed:
            facts.whole = bool((view.entries % 1 == 0).all())
        return facts, view
    text = column.view("text")
    if typed and not column.tagged(Tag.TEXT)[text.usable].all():
        return Facts("other", text.filled), text
    present = column.presence("number").usable
    cells = text.values if present.all() else text.values.filter(present)
    sample = cells.take(np.arange(0, len(cells), max(1, len(cells) // _SAMPLE))).to_pylist()
    if not typed and all(cell.lower() in ("true", "false") for cell in sample):
        view = column.view("boolean")
        if view.filled == filled and matching(cells, "(?i)^(true|false)$").all():
            return _of_numbers(Facts("boolean", filled, stray=text.filled - filled), name, view), view
    formats = date_formats(cells, sample[0], date_format)
    numerals = 2 * sum(bool(_NUMERAL.fullmatch(cell)) for cell in sample) > len(sample)
    if numerals and not typed and column.stated != "text" and not (formats and date_format):
        view = column.view("number")
        if view.filled >= 0.9 * filled:
            facts = Facts("number", filled, stray=filled - view.filled)
            facts.stray += 0 if view.doubtful is None else int(view.by_row(view.doubtful).sum())
            if view.values.dtype.kind != "f" and matching(cells, r"^(0\d|\+)").any():
                facts.kind, facts.whole = "digits", bool(matching(cells, "^[0-9]+$").all())
                return _of_text(facts, name, text, present), text
            return _of_numbers(facts, name, view), view
    if formats or all(map(formats_of, sample)):
        return _of_text(Facts("date", filled, shapes=formats), name, text, present), text
    facts = Facts("text", text.filled, unsure=text.filled - filled, shapes=patterns(cells, sample))
    facts.amounts = 2 * sum(bool(_AMOUNT.fullmatch(cell)) for cell in sample) > len(sample)
    if facts.unsure:
        facts.shapes = [shape for shape in facts.shapes if matching(text.values.filter(text.usable), shape).all()]
    return _of_text(facts, name, text, text.usable), text


def _of_numbers(facts: Facts, name: str, view: View) -> Facts:
    """Booleans and real dates are counted the same way, but have no figures."""
    values = view.rows().to_numpy()
    facts.whole = values.dtype.kind in "iM"
    if values.dtype == object or (values.dtype.kind == "f" and not np.abs(values).max() < 1e60):
        return Facts("other", facts.filled)
    facts.rising = bool((values[1:] >= values[:-1]).all())
    ordered = values if facts.rising else np.sort(values)
    starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
    counts = starts[1:] - starts[:-1]
    facts.distinct, facts.top = len(counts), int(counts.max())
    if facts.kind == "date":
        return facts
    if facts.distinct <= MOST_CATEGORIES:
        distinct = ordered[starts[:-1]].tolist()
        # A few small ids, as of a vendor or a tariff, are an enumeration.
        if role_of(name) in (None, "code") or (role_of(name) == "identifier" and distinct[-1] < 100):
            spelled = (str(value).lower().removesuffix(".0") for value in distinct)
            facts.counts = dict(zip(spelled, counts.tolist(), strict=True))
    if facts.kind == "number":
        _measure(facts, ordered.astype(float, copy=False))
        facts.span = facts.most - facts.least + 1
    return facts


def _of_text(facts: Facts, name: str, view: View, usable: NDArray[np.bool_]) -> Facts:
    cells = view.values if usable.all() else view.values.filter(usable)
    if view.codes is None:
        weights = np.ones(len(cells), np.int64)
        facts.rising = pc.all(pc.greater(cells[1:], cells[:-1])).as_py() is True
    else:
        weights = np.bincount(view.codes, minlength=len(usable))[usable]
    if facts.rising:
        distinct, counts = cells, weights
    else:
        # Trimming can make two entries of a view the same.
        coded = pc.dictionary_encode(cells.cast(pa.large_string())).combine_chunks()
        distinct, counts = coded.dictionary, np.bincount(coded.indices.to_numpy(), weights).astype(np.int64)
    facts.distinct, facts.top = int(np.count_nonzero(counts)), int(counts.max())
    if facts.kind == "date":
        return facts
    if len(counts) <= MOST_CATEGORIES and role_of(name) in (None, "code"):
        values = distinct.to_pylist()
        if not any(map(_NO_CATEGORY.search, values)) and (facts.kind == "text" or facts.whole):
            facts.counts = {value: count for value, count in zip(values, counts.tolist(), strict=True) if count}
    if facts.top == 1 and (facts.shapes or facts.kind == "digits"):
        ends = [re.fullmatch(r"(.*?)(\d{1,18})", end.as_py()) for end in pc.min_max(cells).values()]
        if ends[0] and ends[1] and ends[0][1] == ends[1][1] and len(ends[0][2]) == len(ends[1][2]):
            facts.span = int(ends[1][2]) - int(ends[0][2]) + 1
    facts.upper, facts.lower = (int(weights[matching(cells, letter)].sum()) for letter in ("[A-Z]", "[a-z]"))
    lengths = np.repeat(pc.utf8_length(cells).to_numpy(), weights)
    _measure(facts, np.sort(lengths).astype(float))
    return facts


def _measure(facts: Facts, ordered: NDArray[np.float64]) -> None:
    size = len(ordered)
    facts.least, facts.most = float(ordered[0]), float(ordered[-1])
    rare = max(2, size // 250) if size >= 20 else 0
    facts.low, facts.high = float(ordered[rare]), float(ordered[-1 - rare])
    facts.median = float(ordered[size // 2] + ordered[(size - 1) // 2]) / 2
    # However large a file, its mix shifts a little, and a median on the edge of a step then jumps.
    edge = int(size * max(0.05, 0.5 - math.hypot(NEAR * 0.5 / math.sqrt(size), 0.06)))
    facts.near = float(ordered[edge]), float(ordered[-1 - edge])
    facts.plain_mean = float(ordered.sum() / size)
    centred = ordered - facts.plain_mean
    facts.plain_spread = math.sqrt(float(np.square(centred, out=centred).sum()) / max(1, size - 1))
    # Counted among the other values, or a column that is nearly all zeros would be left with nothing else.
    far = math.ceil(0.03 * (size - facts.top)) if size - facts.top >= 10 else 0
    drawn_in = ordered.clip(ordered[far], ordered[-1 - far], out=centred)
    facts.mean = float(drawn_in.sum() / size)
    if ordered[far] < ordered[-1 - far]:
        drawn_in -= facts.mean
        variance = float(np.square(drawn_in, out=drawn_in).sum() / size)
        facts.spread = math.sqrt(variance)
        facts.kurtosis = float(np.square(drawn_in / variance).sum() / size) if variance else 0


def _digest(view: View) -> bytes:
    digest = hashlib.sha256(view.usable.tobytes())
    digest.update(b"" if view.codes is None else view.codes.astype(np.int32).tobytes())
    if not isinstance(view.values, pa.ChunkedArray):
        digest.update(repr(view.values.tolist()).encode() if view.values.dtype == object else view.values.tobytes())
        return digest.digest()
    sizes = hashlib.sha256()
    for starts, data in (buffers(chunk) for chunk in view.values.chunks if len(chunk)):
        digest.update(data[starts[0] : starts[-1]].data)
        sizes.update(np.diff(starts).tobytes())
    return digest.digest() + sizes.digest()
