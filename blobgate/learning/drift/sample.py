"""The rows of a file that drift's figures are taken from: all of them, or of a large file an even share.

Whether a row is taken depends on its line alone. So the sample is the same wherever the file is cut.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from blobgate.checks.states.fingerprints import Prints, mixed, value_prints
from blobgate.reading import Part, Projection
from blobgate.reading.account import Account
from blobgate.reading.arrays import Mask, Rows, is_text, mask_of
from blobgate.reading.cells import Cells, Tag
from blobgate.runners.local import with_trims

SAMPLE_BYTES = 64 << 20
_CELL_BYTES = 8
# A column with up to this many values has each of them in the sample, however rare. It is more than any set of
# categories has, as one category can have several spellings.
_FEW_VALUES = 200
# The first so many cells show most columns to have more values than that.
_TRIAL_CELLS = 1000
_COLUMNS_BETWEEN_TRIMS = 250
# Fewer rounds leave neighbouring lines with like prints.
_MIXING_ROUNDS = 3
_PRINT_BITS = 64

# One cell for each value of a column, by its text. None where there are too many.
_FewValues = dict[str, Cells] | None


class _Kept(NamedTuple):
    """Some rows, and how many bytes of text each has."""

    rows: Part
    text_bytes: Rows

    def thinned(self, level: int) -> "_Kept":
        rows = np.flatnonzero(_is_taken(self.rows.all_lines(), level))
        if len(rows) == len(self.rows):
            return self
        taken = self.rows.take(rows)
        return _Kept(Part(taken.lines, dict(taken.cells), Account()), self.text_bytes[rows])


class _Scanned(NamedTuple):
    kept: _Kept
    level: int
    content: int
    # For each column, the values that were not seen before.
    values: dict[str, _FewValues]


@dataclass
class Sample:
    """One row in 2 ** `level` is kept. `content` is a sum over all cells, which tells a file that is sent twice."""

    projection: Projection = field(default_factory=Projection)
    level: int = 0
    content: int = 0
    _kept: list[_Kept] = field(default_factory=list)
    _values: dict[str, _FewValues] = field(default_factory=dict)

    def scan(self, part: Part) -> _Scanned:
        lines = part.all_lines()
        level = self.level
        while not _fits(int(np.count_nonzero(_is_taken(lines, level))), len(part.cells), 0):
            level += 1
        rows = np.flatnonzero(_is_taken(lines, level))
        line_prints = _line_prints(lines)
        kept = {}
        values = {}
        content = 0
        text_bytes = np.zeros(len(rows), np.int64)
        for name, cells in with_trims(part.cells.items(), _COLUMNS_BETWEEN_TRIMS):
            taken = cells if len(rows) == len(part) else cells.take(rows)
            kept[name] = taken.decoded()
            if is_text(kept[name].array.type):
                text_bytes += pc.binary_length(kept[name].array).fill_null(0).to_numpy()
            content += _content(cells, line_prints)
            values[name] = _new_values(cells, self._values.get(name, {}))
        return _Scanned(_Kept(Part(lines[rows], kept, Account()), text_bytes), level, content, values)

    def merge(self, scanned: _Scanned) -> None:
        self.content = (self.content + scanned.content) % 2**_PRINT_BITS
        for name, more in scanned.values.items():
            self._values[name] = _united(self._values.get(name, {}), more)
        self._kept.append(scanned.kept.thinned(self.level))
        if scanned.level > self.level:
            self._thin_to(scanned.level)
        while not self._is_small_enough():
            self._thin_to(self.level + 1)

    def _thin_to(self, level: int) -> None:
        self.level = level
        self._kept = [kept.thinned(level) for kept in self._kept]

    def _is_small_enough(self) -> bool:
        rows = sum(len(kept.rows) for kept in self._kept)
        return _fits(rows, len(self._values), sum(int(kept.text_bytes.sum()) for kept in self._kept))

    @property
    def is_whole(self) -> bool:
        return self.level == 0

    def rows(self) -> Part:
        return Part.join([kept.rows for kept in self._kept])

    def with_rare_values(self, name: str, cells: Cells) -> Cells:
        """The sample's cells of a column, and one more for each of its few values that no row of the sample has."""
        values = self._values.get(name)
        if self.is_whole or not values:
            return cells
        rare = sorted(values.keys() - set(pc.unique(cells.text()).to_pylist()))
        return Cells.join([cells, *(values[text] for text in rare)])


def _fits(rows: int, columns: int, text_bytes: int) -> bool:
    return rows * columns * _CELL_BYTES + text_bytes <= SAMPLE_BYTES


def _line_prints(lines: Rows) -> Prints:
    prints = lines.astype(np.uint64)
    for _ in range(_MIXING_ROUNDS):
        prints = mixed(prints, np.zeros(1, np.uint64))
    return prints


def _is_taken(lines: Rows, level: int) -> Mask:
    if not level:
        return np.ones(len(lines), bool)
    taken: Mask = _line_prints(lines) >> np.uint64(_PRINT_BITS - level) == 0
    return taken


def _content(cells: Cells, line_prints: Prints) -> int:
    filled = mask_of(cells.array.is_valid())
    if cells.array.null_count:
        cells = cells.take(np.flatnonzero(filled))
    is_number = cells.tags is None and cells.tag == Tag.NUMBER
    prints = value_prints(cells.array.to_numpy() if is_number else cells.text())
    return int((mixed(prints, line_prints[filled]) * line_prints[filled]).sum())


def _united(known: _FewValues, more: _FewValues) -> _FewValues:
    if known is None or more is None:
        return None
    both = more | known
    return both if len(both) <= _FEW_VALUES else None


def _new_values(cells: Cells, known: _FewValues) -> _FewValues:
    if known is None:
        return None
    cells = cells.decoded()
    array = cells.text() if cells.tag == Tag.NESTED else cells.array
    if len(pc.unique(array[:_TRIAL_CELLS])) > _FEW_VALUES + 1:
        return None
    distinct = pc.unique(array).drop_null()
    if len(distinct) > _FEW_VALUES:
        return None
    texts = Cells(pa.chunked_array([distinct])).text().to_pylist()
    new = [place for place, text in enumerate(texts) if text is not None and text not in known]
    if not new:
        return {}
    firsts = pc.index_in(distinct.take(new), value_set=array.combine_chunks()).to_numpy()
    return {texts[place]: cells.take(firsts[at : at + 1]) for at, place in enumerate(new)}
