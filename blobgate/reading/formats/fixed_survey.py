"""What the lines of a fixed-width file show of its layout: where its fields part, and how long a line must be."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from blobgate.reading.arrays import Mask, matching
from blobgate.reading.request import ReadRequest, fold

_SIGNS_AT_A_TIME = 1 << 22
# The share of a field's numbers that must reach its right edge to show, by that alone, that all of them do.
_HABIT = 0.9
_NUMBER = r"[-+]?\d[\d.,]*"


class Span(NamedTuple):
    start: int
    stop: int


def headings_in(line: str, request: ReadRequest, data: bool = False) -> list[Span]:
    """Where the headings are. Words with one space between them are one heading if wider gaps part the others.

    With `data`, the line is a row of a file that has no header.
    """
    words = [Span(*found.span()) for found in re.finditer(r"\S+", line)]
    phrases = [Span(*found.span()) for found in re.finditer(r"\S+( \S+)*", line)]
    if data:
        return words if len(words) == len(request.options.columns or ()) else phrases
    whole = {fold(line[start:stop]) for start, stop in phrases}
    # The rules' columns that are no phrase of their own may be part of one.
    sought = [name for folded, name in request.folded.items() if folded not in whole]
    spans = []
    for phrase in phrases:
        if fold(line[phrase.start : phrase.stop]) in request.folded:
            spans.append(phrase)
        else:
            spans += _split(line, phrase, sought, joined=len(phrases) > 1)
    return spans


def _split(line: str, phrase: Span, names: list[str], joined: bool) -> list[Span]:
    known = "|".join(rf"(?<!\S){re.escape(name)}(?!\S)" for name in sorted(names, key=len, reverse=True)) or "(?!)"
    other = rf"\S+(?: (?!{known})\S+)*" if joined else r"\S+"
    pattern = re.compile(f"{known}|{other}", re.IGNORECASE)
    return [Span(*found.span()) for found in pattern.finditer(line, phrase.start, phrase.stop)]


def has_row_labels(lines: list[str], first_heading: Span) -> bool:
    """Whether a field with no heading stands left of the first that has one, as pandas and R print their index."""
    starts = [re.match(r"(\S+)( +)\S", line) for line in lines if line.strip()]
    labelled = [found for found in starts if found and found.end(1) < first_heading.start]
    labelled = [found for found in labelled if found.end() <= first_heading.stop]
    if not labelled or 2 * len(labelled) <= len(starts):
        return False
    labels = [found[1] for found in labelled]
    is_numbered = any(labels == [str(first + at) for at in range(len(labels))] for first in (0, 1))
    return is_numbered or all(len(found[2]) > 1 for found in labelled)


class Survey:
    """Counts over all the lines. `spans` are the fields or, `with_gaps` between them, their headings."""

    def __init__(self, spans: list[Span], with_gaps: bool) -> None:
        self._spans = spans
        self._with_gaps = with_gaps
        self._ink = np.zeros(spans[-1].stop + 1, int)
        self._sizes: Counter[int] = Counter()
        self._padded = False
        # For each field, how many of its numbers end at its right edge, are padded on the left, or on the right.
        self._numbers = [Counter[str]() for _ in spans]

    def add(self, lines: pa.Array) -> None:
        self._sizes.update(dict(zip(*np.unique(pc.utf8_length(lines), return_counts=True), strict=True)))
        self._padded |= bool(matching(lines, " $").any())
        for span, numbers in zip(self._spans, self._numbers, strict=True):
            cells = pc.utf8_slice_codeunits(lines, *span)
            full = pc.utf8_length(cells).to_numpy() == span.stop - span.start
            flush = full & matching(cells, f"^ *{_NUMBER}$")
            numbers["all"] += int(matching(cells, f"^ *{_NUMBER} *$").sum())
            numbers["flush"] += int(flush.sum())
            numbers["padded left"] += int((flush & matching(cells, r"^( |[-+]?0\d)")).sum())
            numbers["padded right"] += int(matching(cells, f"^ *{_NUMBER} +$").sum())
            signed = full & matching(cells, r"^( |0\d) *[\d.,]+[-+]$")
            numbers["sign last"] += int(signed.sum())
            if signed.any():
                numbers["plus last"] += int(matching(cells.filter(signed), r"\+$").sum())
        if self._with_gaps:
            self._add_ink(lines)

    def _add_ink(self, lines: pa.Array) -> None:
        width = len(self._ink)
        step = 1 + _SIGNS_AT_A_TIME // width
        for start in range(0, len(lines), step):
            grid = "".join(line[:width].ljust(width) for line in lines[start : start + step].to_pylist())
            signs = np.frombuffer(grid.encode("utf-32-le"), np.uint32).reshape(-1, width)
            self._ink += np.count_nonzero(signs != ord(" "), axis=0)

    def cuts(self) -> list[int]:
        """Between each two headings, the place where the fewest lines have text."""
        return [self._cut(left.stop, right.start) for left, right in pairwise(self._spans)]

    def _cut(self, start: int, stop: int) -> int:
        ink = self._ink[start:stop]
        emptiest = np.flatnonzero(ink == ink.min()) + start
        gaps = np.split(emptiest, np.flatnonzero(np.diff(emptiest) > 1) + 1)
        # Of equal gaps, one lies inside a value such as "2027-01-31 18:45". The true one touches a heading.
        widest = max(gaps, key=lambda gap: (len(gap), gap[-1] == stop - 1, gap[0] == start))
        return int(widest[-1]) + 1

    def cut_off(self, lines: pa.Array, starts: list[int], unfinished: bool) -> Mask:
        """The lines that end too soon. Editors trim spaces, so a short line is not always one of them.

        `starts` are those of the fields. The last line is `unfinished` if it had no line end.
        """
        sizes = pc.utf8_length(lines).to_numpy()
        cut: Mask = np.zeros(len(lines), bool)
        if self._is_one_size():
            cut |= sizes <= min(starts[-1], max(self._sizes) - 1)
            if len(starts) > 1 and self._may_trim_last_field():
                trimmed = sizes > starts[-2]
                trimmed[-1:] &= not unfinished
                cut &= ~trimmed
        for span, numbers in zip(self._spans, self._numbers, strict=True):
            inside = (sizes > span.start) & (sizes < _end_of_numbers(span, numbers))
            if inside.any():
                cut |= inside & matching(lines, r"[\d., ]$")
        return cut

    def _may_trim_last_field(self) -> bool:
        """Whether a line may end where an empty last field of text would start."""
        return not self._padded and not _end_of_numbers(self._spans[-1], self._numbers[-1])

    def _is_one_size(self) -> bool:
        """Whether the writer makes all lines as long, by all but one, or by most if it pads them with spaces."""
        total = self._sizes.total()
        longest = self._sizes[max(self._sizes, default=0)]
        return (total > 2 and longest >= total - 1) or (self._padded and longest >= _HABIT * total)


def _end_of_numbers(span: Span, numbers: Counter[str]) -> int:
    """How far every number of a field reaches. 0 where they are not aligned to the right."""
    if numbers["plus last"] or _is_flush_right(numbers):
        return span.stop
    if numbers["sign last"]:
        # The place of a minus is blank in the other rows.
        return span.stop - 1
    return 0


def _is_flush_right(numbers: Counter[str]) -> bool:
    if numbers["padded right"] or not numbers["flush"]:
        return False
    return bool(numbers["padded left"]) or numbers["flush"] >= _HABIT * numbers["all"]
