"""Fixed-width text. Without `widths`, the fields are found from the header and the gaps below it."""

import re
from itertools import accumulate, pairwise
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from blobgate.reading.arrays import mask_of, matching
from blobgate.reading.blocks import whole_file
from blobgate.reading.cells import Cells
from blobgate.reading.header import SEARCHED_ROWS, locate
from blobgate.reading.table import Table, Unreadable, Wants

_CELLS_AT_A_TIME = 1 << 22
_OVERFLOW = "A value runs into the next field. Keep each under its heading, or have `widths` set on the route."


def read_fixed(stream: BinaryIO, wants: Wants) -> Table:
    options = wants.options
    texts = pa.array(re.split(r"\r\n?|\n", whole_file(stream, wants).decode().rstrip("\r\n")), pa.large_string())
    lines = np.flatnonzero(matching(texts, r"\S"))
    if not len(lines):
        raise Unreadable("empty", "The file is empty.")
    blanks, texts = len(texts) - len(lines), texts.take(lines)
    head: list[str] = texts[:SEARCHED_ROWS].to_pylist()

    known = "".join(rf"(?<!\S){re.escape(name)}(?!\S)|" for name in sorted(wants.names, key=len, reverse=True))
    heading = re.compile(known + r"\S+( \S+)*" * ("  " in head[0].strip() and not known) + r"|\S+", re.IGNORECASE)
    cuts = [0, *accumulate(options.widths or [])]

    def names_in(line: str) -> list[str]:
        if options.widths:
            return [line[start:stop].strip() for start, stop in pairwise(cuts)]
        return [found[0] for found in heading.finditer(line) if found[0]]

    place = -1 if options.columns else locate([names_in(line) for line in head], wants)[0]
    header = options.columns or names_in(head[place])
    wants.limit_columns(len(header))
    if not options.widths:
        spans = [found.span() for found in heading.finditer(head[max(place, 0)]) if found[0]]
        cuts = [0, *_cuts(spans, texts[place + 1 :]), 2**31 - 1]
    if len(cuts) - 1 != len(header):
        raise Unreadable("ambiguous", "The fields do not line up with `columns`. Have `widths` set on the route.")

    table = Table(list(header), {}, [], header_line=int(lines[place]) + 1 if place >= 0 else None)
    table.note_skipped(max(place, 0), blanks)
    table.keeps_all_broken = wants.cells is None
    texts, lines = texts[place + 1 :], lines[place + 1 :] + 1
    sizes = pc.utf8_length(texts).to_numpy()
    overflowing = mask_of(pc.greater(pc.utf8_length(pc.utf8_rtrim_whitespace(texts)), cuts[-1]))
    for cut in () if options.widths else cuts[1:-1]:
        overflowing = overflowing | matching(pc.utf8_slice_codeunits(texts, cut - 1, cut + 1), r"^\S\S")
    # Editors trim the spaces at the end of a line, so a short one is only suspect where all others are padded.
    short = sizes < sizes.max(initial=0) if len(sizes) > 2 and np.ptp(sizes[:-1]) == 0 else np.zeros(len(sizes), bool)
    short &= sizes <= cuts[-2]
    for row in np.flatnonzero(overflowing | short):
        message = _OVERFLOW if overflowing[row] else "The row is shorter than all others. Is it cut off?"
        table.reject("row_length", message, int(lines[row]), texts[row].as_py())
    sound = ~(overflowing | short)
    texts, table.spans = texts.filter(sound), [lines[sound]]
    for at, (start, stop) in enumerate(pairwise(cuts)):
        if wants.needs(header[at]) or not at:
            cells = pc.utf8_trim_whitespace(pc.utf8_slice_codeunits(texts, start, stop))
            table.cells[at] = Cells(pa.chunked_array([cells]))
    return table


def _cuts(headings: list[tuple[int, int]], rows: pa.Array) -> list[int]:
    """Between each two headings, the place where the fewest rows have text."""
    width = headings[-1][1] + 1
    ink = np.zeros(width, int)
    step = 1 + _CELLS_AT_A_TIME // width
    for start in range(0, len(rows), step):
        grid = "".join(row[:width].ljust(width) for row in rows[start : start + step].to_pylist())
        ink += np.count_nonzero(np.frombuffer(grid.encode("utf-32-le"), np.uint32).reshape(-1, width) != 32, axis=0)
    cuts = []
    for (_, end), (start, _) in pairwise(headings):
        emptiest = np.flatnonzero(ink[end:start] == ink[end:start].min()) + end
        gaps = np.split(emptiest, np.flatnonzero(np.diff(emptiest) > 1) + 1)
        # Of equal gaps, one lies inside a value such as "2027-01-31 18:45". The true one touches a heading.
        cuts.append(int(max(gaps, key=lambda gap: (len(gap), gap[-1] == start - 1, gap[0] == end))[-1]) + 1)
    return cuts
