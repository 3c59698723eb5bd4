"""Fixed-width text. Without `widths`, the fields are found from the header and the gaps below it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from blobgate.reading import titles
from blobgate.reading.account import Account, RowFault
from blobgate.reading.arrays import Mask, mask_of, matching
from blobgate.reading.cells import Cells
from blobgate.reading.formats.fixed_survey import Span, Survey, has_row_labels, headings_in
from blobgate.reading.formats.written import as_csv, csv_format
from blobgate.reading.furniture import ROW_COUNT, Furniture, underlines
from blobgate.reading.header import column_places, with_unnamed
from blobgate.reading.part import Part
from blobgate.reading.request import Projection, ReadRequest, Unreadable
from blobgate.reading.source import Layout, Reader
from blobgate.reading.text import Text, after_lines, as_records, check_utf8, line_ends
from blobgate.reading.titles import HeadRow

_NO_END = 2**31 - 1
_OVERFLOW = RowFault(
    "row_length", "A value runs into the next field. Keep each under its heading, or have `widths` set on the route."
)
_CUT_OFF = RowFault("row_length", "The row is shorter than the others. Is it cut off?")


class _Lines(NamedTuple):
    """Lines without their ends, from the line `first` on. They are `unfinished` where the last had no end."""

    texts: pa.Array
    first: int
    unfinished: bool


def open_fixed(stream: BinaryIO, request: ReadRequest) -> Reader:
    text = Text(stream, request)
    options = request.options
    lines = [line.rstrip("\r\n") for line in text.head(titles.rows_wanted(request))]
    rows = [HeadRow(number, _cells_in(line, request)) for number, line in enumerate(lines, 1) if line.strip()]
    if not rows:
        raise Unreadable("empty", "The file is empty.")
    heading = titles.find_heading(rows, request)
    notes = text.notes + heading.notes
    header_line = None if options.columns else rows[heading.place].line
    data_start = header_line or 0
    spans = headings_in(lines[rows[max(heading.place, 0)].line - 1], request, data=bool(options.columns))
    header = list(options.columns or rows[heading.place].cells)
    under = "".join(lines[data_start : data_start + 1])
    if header_line and underlines(under.split(), header):
        notes.append("Skipped the ruled line under the header.")
        data_start += 1
        dashes = [Span(*found.span()) for found in re.finditer(r"[-=_]+", under)]
        if len(dashes) > 1 and not options.widths:
            spans = dashes
            header = [lines[header_line - 1][start:stop].strip() for start, stop in dashes]
    if header_line and not options.widths and has_row_labels(lines[data_start:], spans[0]):
        spans = [Span(0, 1), *spans]
        header = with_unnamed(["", *header], request)
    request.limit_columns(len(header))

    def pieces(_: Projection | None = None) -> Iterator[_Lines]:
        first = data_start + 1
        for block in after_lines(text.blocks(), data_start):
            check_utf8(block, first)
            texts = pc.ascii_rtrim(as_records(block, line_ends(block)), "\r\n")
            yield _Lines(texts, first, unfinished=not block.endswith((b"\n", b"\r")))
            first += len(texts)

    if options.widths:
        spans = [Span(*edges) for edges in pairwise([0, *accumulate(options.widths)])]
    if len(spans) != len(header):
        raise Unreadable("ambiguous", "The fields do not line up with `columns`. Have `widths` set on the route.")
    furniture = Furniture(header, heading.titles)
    survey = Survey(spans, with_gaps=not options.widths)
    for piece in pieces():
        is_row = matching(piece.texts, r"[\pL\pN]") & ~matching(piece.texts, rf"^\s*(?:{ROW_COUNT})\s*$")
        survey.add(piece.texts.filter(is_row))
    cuts = [0, *accumulate(options.widths)] if options.widths else [0, *survey.cuts(), _NO_END]
    parser = _Parser(cuts, column_places(header, request), furniture, survey, bool(options.widths))
    layout = Layout(
        header=header,
        split_format=csv_format(header),
        header_line=header_line,
        sample=[parser.fields(line) for line in lines[data_start:] if line.strip()],
        blank_rows=header_line - heading.place - 1 if header_line else 0,
        notes=notes,
        stated_notes=heading.stated_notes,
    )
    return Reader(layout, pieces, parser.parse)


def _cells_in(line: str, request: ReadRequest) -> list[str]:
    if widths := request.options.widths:
        return [line[start:stop].strip() for start, stop in pairwise([0, *accumulate(widths)])]
    return [line[start:stop] for start, stop in headings_in(line, request)]


@dataclass(frozen=True)
class _Parser:
    """`cuts` are the edges of the fields."""

    cuts: list[int]
    places: dict[str, int]
    furniture: Furniture
    survey: Survey
    widths_stated: bool

    def fields(self, line: str) -> list[str]:
        return [line[start:stop].strip() for start, stop in pairwise(self.cuts)]

    def parse(self, piece: _Lines, projection: Projection) -> Part:
        texts = piece.texts
        account = Account()
        overflowing = self._overflowing(texts)
        unsound = overflowing | self.survey.cut_off(texts, self.cuts[:-1], piece.unfinished)
        keep = np.ones(len(texts), bool)
        for row in np.union1d(self.furniture.among(texts), np.flatnonzero(unsound)).tolist():
            line = texts[row].as_py()
            cells = [*self.fields(line), line[self.cuts[-1] :]]
            if self.furniture.sets_aside(cells, piece.first + row, line, account):
                keep[row] = False
            elif unsound[row]:
                account.reject(_OVERFLOW if overflowing[row] else _CUT_OFF, piece.first + row, line)
                keep[row] = False
        texts = texts.filter(keep)
        account.rows = len(texts)
        if len(texts):
            account.last_row = self.fields(texts[-1].as_py())
        cells_by_name = {name: self._column(texts, at) for name, at in self.places.items() if projection.needs(name)}
        sent = as_csv(map(self.fields, texts.to_pylist())) if projection.as_sent else None
        return Part(np.flatnonzero(keep) + piece.first, cells_by_name, account, sent)

    def _column(self, texts: pa.Array, place: int) -> Cells:
        cells = pc.utf8_slice_codeunits(texts, self.cuts[place], self.cuts[place + 1])
        return Cells(pa.chunked_array([pc.utf8_trim_whitespace(cells)]))

    def _overflowing(self, texts: pa.Array) -> Mask:
        overflowing = mask_of(pc.greater(pc.utf8_length(pc.utf8_rtrim_whitespace(texts)), self.cuts[-1]))
        if not self.widths_stated:
            for cut in self.cuts[1:-1]:
                overflowing = overflowing | matching(pc.utf8_slice_codeunits(texts, cut - 1, cut + 1), r"^\S\S")
        return overflowing
