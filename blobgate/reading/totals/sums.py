"""A part's rows that may be totals, each with the sums of the rows before it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from blobgate.reading.arrays import Mask, Rows, mask_of, matching
from blobgate.reading.cells import Cells, Tag
from blobgate.reading.convert.numbers import MARKS, numbers_under
from blobgate.reading.part import Part
from blobgate.reading.totals import labels

Floats: TypeAlias = NDArray[np.float64]
# A tally has these in turn. Numbers count under each decimal mark, as either may be the file's.
_FILLED = 0
_NUMBERS = slice(1, 3)
_SUMS = slice(3, 5)
_NO_TALLY = np.zeros(5)


@dataclass(frozen=True)
class Sums:
    """Some rows, with a tally for each column."""

    rows: int = 0
    tallies: dict[str, Floats] = field(default_factory=dict)

    def __add__(self, other: "Sums") -> "Sums":
        names = self.tallies | other.tallies
        return Sums(self.rows + other.rows, {name: self._tally(name) + other._tally(name) for name in names})

    def __sub__(self, other: "Sums") -> "Sums":
        return self + Sums(-other.rows, {name: -tally for name, tally in other.tallies.items()})

    def _tally(self, name: str) -> Floats:
        return self.tallies.get(name, _NO_TALLY)

    def filled(self, name: str) -> int:
        return int(self._tally(name)[_FILLED])

    def numbers(self, name: str) -> Floats:
        return self._tally(name)[_NUMBERS]

    def sum(self, name: str) -> Floats:
        return self._tally(name)[_SUMS]

    def mean(self, name: str) -> Floats:
        """NaN under a mark that gives no numbers."""
        numbers = self.numbers(name)
        return self.sum(name) / np.where(numbers, numbers, np.nan)


class Candidate(NamedTuple):
    """`first_column` is None where records name their own fields, in any order."""

    line: int
    texts: dict[str, str]
    own: Sums
    first_column: str | None


class _Column(NamedTuple):
    """With an entry for each candidate."""

    texts: pa.ChunkedArray
    own: Floats
    before: Floats


class Candidates(NamedTuple):
    """`places` are among the part's rows. Only the last may not be `marked`, by a label or an empty first cell."""

    places: Rows
    lines: Rows
    marked: Mask
    sure: Mask
    columns: dict[str, _Column]
    whole: Sums
    first_column: str | None

    def candidate(self, at: int) -> Candidate:
        texts = {name: column.texts[at].as_py() for name, column in self.columns.items()}
        own = Sums(1, {name: column.own[at] for name, column in self.columns.items()})
        return Candidate(int(self.lines[at]), texts, own, self.first_column)

    def before(self, at: int) -> Sums:
        return Sums(int(self.places[at]), {name: column.before[at] for name, column in self.columns.items()})


def candidates_in(has_header: bool, part: Part) -> Candidates:
    """The rows that have a label or start with an empty cell, and the last."""
    first_column = next(iter(part.cells), None) if has_header else None
    marked, sure = _with_labels(part.cells.values(), len(part))
    if first_column is not None:
        marked |= ~_filled(_trimmed(part.cells[first_column]))
    last = np.arange(len(part))[-1:]
    places = np.union1d(np.flatnonzero(marked), last)
    columns = {}
    whole = {}
    for name, cells in part.cells.items():
        texts = _trimmed(cells)
        tallies = _tallies(texts, cells.tag)
        running = np.cumsum(tallies, axis=0)
        columns[name] = _Column(texts.take(places), tallies[places], running[places] - tallies[places])
        whole[name] = running[-1].copy() if len(part) else _NO_TALLY
    lines = part.lines_at(places)
    return Candidates(places, lines, marked[places], sure[places], columns, Sums(len(part), whole), first_column)


def _with_labels(columns: Iterable[Cells], rows: int) -> tuple[Mask, Mask]:
    """The rows that have a label, and those whose label may be a sure one."""
    labelled = np.zeros(rows, bool)
    sure = np.zeros(rows, bool)
    for cells in columns:
        if cells.tag == Tag.TEXT:
            texts = _trimmed(cells)
            found = labels.labelled(texts)
            labelled |= found
            sure[found] |= labels.surely_labelled(texts.filter(found))
    return labelled, sure


def _trimmed(cells: Cells) -> pa.ChunkedArray:
    return pc.utf8_trim_whitespace(cells.text().fill_null(""))


def _filled(texts: pa.ChunkedArray) -> Mask:
    return ~mask_of(pc.is_in(texts, pa.array(labels.NO_VALUE, texts.type)))


def _tallies(texts: pa.ChunkedArray, tag: Tag) -> Floats:
    """One for each row."""
    figures = figures_of(texts, ".." if tag == Tag.NUMBER else MARKS)
    return np.column_stack([_filled(texts), *~np.isnan(figures), *np.nan_to_num(figures)])


def figures_of(texts: pa.ChunkedArray, marks: Sequence[str] = MARKS) -> Floats:
    """A row for each decimal mark, with NaN for what is no number. Currency signs and brackets do not count."""
    figures = np.full((len(marks), len(texts)), np.nan)
    likely = matching(texts, r"^[^\pL]*\d([^\pL]|[eE][-+]?\d)*$")
    if not likely.any():
        return figures
    bare = texts.filter(likely)
    if matching(bare, r"[\p{Sc}%(]").any():
        bare = pc.replace_substring_regex(bare, r"\s*[\p{Sc}%]\s*", "")
        bare = pc.replace_substring_regex(bare, r"^\((.*)\)$", r"-\1")
    for under_mark, mark in zip(figures, marks, strict=True):
        reading = numbers_under(bare, mark)
        under_mark[likely] = np.where(reading.ok, reading.values.astype(float), np.nan)
    return figures
