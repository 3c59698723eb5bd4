"""Rows that fail: how many, which ones, and the cells of the first."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from blobgate.reading import Part
from blobgate.reading.arrays import Mask, Rows
from blobgate.reading.cells import Cells, Tag
from blobgate.result import LINES_SHOWN, LONGEST_VALUE, MAX_BAD_CELLS, cut_value


class PackedLines(NamedTuple):
    """Line numbers as compressed bits, from the byte `start` on. Few lines and many both take little room."""

    start: int
    bits: bytes

    @classmethod
    def of(cls, lines: Rows) -> "PackedLines":
        start = int(lines[0]) // 8
        flags = np.zeros(int(lines[-1]) + 1 - 8 * start, bool)
        flags[lines - 8 * start] = True
        return cls(start, zlib.compress(np.packbits(flags, bitorder="little").tobytes(), 1))


class LineSet:
    """Any number of a file's lines, as a bit for each."""

    def __init__(self, bits: int = 0) -> None:
        self._bits = bits
        self._octets: np.ndarray | None = None

    @classmethod
    def unpack(cls, packed: Iterable[PackedLines]) -> "LineSet":
        pieces = [(start, np.frombuffer(zlib.decompress(bits), np.uint8)) for start, bits in packed]
        octets = np.zeros(max((start + len(piece) for start, piece in pieces), default=0), np.uint8)
        for start, piece in pieces:
            octets[start : start + len(piece)] |= piece
        return cls(int.from_bytes(octets.tobytes(), "little"))

    def __or__(self, other: "LineSet") -> "LineSet":
        return LineSet(self._bits | other._bits)

    def __sub__(self, other: "LineSet") -> "LineSet":
        return LineSet(self._bits & ~other._bits)

    def __len__(self) -> int:
        return self._bits.bit_count()

    def has(self, lines: Rows) -> Mask:
        if self._octets is None:
            # The last byte is empty, and stands for all later lines.
            self._octets = np.frombuffer(self._bits.to_bytes(self._bits.bit_length() // 8 + 2, "little"), np.uint8)
        found: Mask = self._octets.take(lines >> 3, mode="clip") >> (lines & 7) & 1 == 1
        return found


class Found(NamedTuple):
    """The failing rows of one part. The first have their `lines` and `cells`, and fewer their `rows` and `values`."""

    total: int
    packed: PackedLines
    lines: Rows
    cells: list[Cells]
    rows: Rows
    values: list[Any]

    @classmethod
    def of(cls, part: Part, columns: Sequence[Cells], rows: Rows, values: list[Any]) -> "Found":
        lines = part.lines_at(rows)
        cells = [_kept(column.take(rows[:MAX_BAD_CELLS])) for column in columns]
        values = [cut_value(value) if isinstance(value, str) else value for value in values]
        return cls(len(rows), PackedLines.of(lines), lines[:MAX_BAD_CELLS], cells, rows[:LINES_SHOWN], values)


def _kept(cells: Cells) -> Cells:
    """Without anything large that they refer to."""
    cells = cells.decoded()
    if cells.tag in (Tag.BINARY, Tag.NESTED) or cells.longest() > LONGEST_VALUE:
        texts = [text and cut_value(text) for text in cells.text().to_pylist()]
        return Cells(pa.chunked_array([pa.array(texts, pa.string())]))
    return cells


class Listed(NamedTuple):
    """The first of some rows, each with its cells as they were sent."""

    lines: list[int]
    values: list[str]


@dataclass
class FailingRows:
    """The failing rows of all parts. It keeps the cells of up to `room` of them from each pass."""

    room: int = MAX_BAD_CELLS
    count: int = 0
    _packed: list[PackedLines] = field(default_factory=list)
    _kept: list[tuple[Rows, list[Cells]]] = field(default_factory=list)
    # The first by their position among the file's sound rows, each as the check saw it.
    _first: dict[int, Any] = field(default_factory=dict)

    def add(self, found: Found | None, offset: int) -> None:
        """`offset` is the number of sound rows before the part."""
        if found is None:
            return
        self.count += found.total
        self._packed.append(found.packed)
        if len(self._first) < LINES_SHOWN:
            self._first |= zip((found.rows + offset).tolist(), found.values, strict=False)
        if self.room > 0:
            first = np.arange(min(self.room, len(found.lines)))
            whole = len(first) == len(found.lines)
            self._kept.append((found.lines[first], found.cells if whole else [c.take(first) for c in found.cells]))
            self.room -= len(first)

    def extend(self, other: "FailingRows") -> None:
        """Add those of another pass, which must be other rows for `count` to hold."""
        self.count += other.count
        self._packed += other._packed
        self._kept += other._kept
        self._first |= other._first

    def first_seen(self) -> dict[int, Any]:
        """The values that GX lists, by their position."""
        return dict(sorted(self._first.items())[:LINES_SHOWN])

    def line_set(self) -> LineSet:
        return LineSet.unpack(self._packed)

    def listed(self, most: int, among: LineSet) -> Listed:
        """The first of the rows that are `among` some lines."""
        if not self._kept:
            return Listed([], [])
        lines, places = np.unique(np.concatenate([lines for lines, _ in self._kept]), return_index=True)
        places = places[among.has(lines)][:most]
        columns = zip(*(cells for _, cells in self._kept), strict=True)
        texts = [Cells.join(parts).take(places).text().fill_null("").to_pylist() for parts in columns]
        values = list(map(", ".join, zip(*texts, strict=True))) if texts else [""] * len(places)
        return Listed(lines[among.has(lines)][:most].tolist(), values)
