"""A JSON document of any size, taken apart by its brackets and commas without being parsed.

Its outermost lists come as runs of whole items. All that lies outside them is its frame, which is small.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from blobgate.reading.arrays import Bytes, Rows
from blobgate.reading.formats.json_values import invalid_json
from blobgate.reading.request import ReadRequest

_IS_MARK = bytes(octet in b'"[]{},' for octet in range(256))
_STEP = np.zeros(256, np.int8)
_STEP[list(b"[{")] = 1
_STEP[list(b"]}")] = -1
_LIST_STEP = np.zeros(256, np.int8)
_LIST_STEP[[ord("["), ord("]")]] = [1, -1]


class Run(NamedTuple):
    """Items of the list `number`, which start on `line`. Each stops at one of `ends`, with its comma."""

    number: int
    data: bytes
    ends: Rows
    line: int


class _Marks(NamedTuple):
    """The brackets and commas outside strings, with how deep the text is nested after each."""

    places: Rows
    signs: Bytes
    depths: Rows


class _Scanner:
    def __init__(self) -> None:
        self.depth = 0
        self._in_string = False
        self._escaping = False

    def marks(self, chunk: bytes) -> _Marks:
        if self._escaping:
            chunk = b"_" + chunk[1:]
        if b"\\" in chunk:
            chunk = chunk.replace(b"\\\\", b"__").replace(b'\\"', b"__")
        self._escaping = chunk.endswith(b"\\")
        octets = np.frombuffer(chunk, np.uint8)
        places = np.flatnonzero(np.frombuffer(chunk.translate(_IS_MARK), bool))
        signs = octets.take(places)
        quotes = signs == ord('"')
        in_string = np.logical_xor.accumulate(quotes) ^ self._in_string
        outside = ~(in_string | quotes)
        signs = signs[outside]
        depths = np.cumsum(_STEP.take(signs), dtype=np.int32) + self.depth
        if len(places):
            self._in_string = bool(in_string[-1])
        if len(signs):
            self.depth = int(depths[-1])
        return _Marks(places[outside], signs, depths)


def depth_of(text: bytes) -> int:
    return int(_Scanner().marks(text).depths.max(initial=0))


class Document:
    """One walk through a document. Afterwards `frame` has its text, with only its number in each outermost list."""

    def __init__(self, request: ReadRequest) -> None:
        self.frame = bytearray()
        self.lists = 0
        self._request = request
        self._scanner = _Scanner()
        self._list_depth = 0
        # Inside an outermost list: how deep its items' commas are, and the text since the last of them.
        self._item_depth: int | None = None
        self._pending = b""
        self._started = False
        self._line = 1
        # Where in the frame each list stood, and how many line ends it had.
        self._lines_left_out: list[tuple[int, int]] = []

    def runs(self, chunks: Iterable[bytes]) -> Iterator[Run]:
        for chunk in filter(None, chunks):
            marks = self._scanner.marks(chunk)
            self._request.limit_depth(int(marks.depths.max(initial=0)))
            start = 0
            for edge in self._edges(marks).tolist():
                stop = int(marks.places[edge])
                if self._item_depth is None:
                    self._add_to_frame(chunk[start:stop] + b"[%d" % self.lists)
                    self._item_depth = int(marks.depths[edge])
                    self._started = False
                    start = stop + 1
                else:
                    yield from self._items(chunk, marks, start, stop, closing=True)
                    self._item_depth = None
                    self.lists += 1
                    start = stop
            if self._item_depth is None:
                self._add_to_frame(chunk[start:])
            else:
                yield from self._items(chunk, marks, start, len(chunk), closing=False)
        if self._item_depth is not None:
            raise invalid_json(self._line + self._pending.rstrip().count(b"\n"))

    def line_at(self, position: int) -> int:
        """The line of the file for a position in the frame."""
        left_out = sum(count for place, count in self._lines_left_out if place <= position)
        return self.frame.count(b"\n", 0, position) + left_out + 1

    def _edges(self, marks: _Marks) -> Rows:
        """Which of the marks open or close an outermost list."""
        brackets = np.flatnonzero(_LIST_STEP.take(marks.signs))
        steps = _LIST_STEP.take(marks.signs[brackets])
        depths = np.cumsum(steps, dtype=np.int32) + self._list_depth
        if len(depths):
            self._list_depth = int(depths[-1])
        edges: Rows = brackets[np.where(steps > 0, depths == 1, depths == 0)]
        return edges

    def _add_to_frame(self, text: bytes) -> None:
        self.frame += text
        self._line += text.count(b"\n")
        self._request.limit_row(len(self.frame))

    def _items(self, chunk: bytes, marks: _Marks, start: int, stop: int, closing: bool) -> Iterator[Run]:
        inside = slice(*np.searchsorted(marks.places, [start, stop]))
        is_comma = (marks.signs[inside] == ord(",")) & (marks.depths[inside] == self._item_depth)
        ends = marks.places[inside][is_comma] + (1 - start + len(self._pending))
        data = self._pending + chunk[start:stop]
        if closing and (self._started or data.strip()):
            data += b","
            ends = np.append(ends, len(data))
        cut = int(ends[-1]) if len(ends) else 0
        self._pending = b"" if closing else data[cut:]
        self._request.limit_row(len(self._pending))
        if cut:
            self._started = True
            yield Run(self.lists, data[:cut], ends, self._line)
        count = data.count(b"\n", 0, len(data) - len(self._pending))
        self._line += count
        self._lines_left_out.append((len(self.frame), count))
