"""A file read whole, for the profiler."""

from typing import NamedTuple

from blobgate.reading.header import final_header
from blobgate.reading.part import Part
from blobgate.reading.request import Projection, ReadRequest
from blobgate.reading.source import Layout, Source
from blobgate.reading.totals import find_totals


class Table(NamedTuple):
    """`rows` has all the file's sound rows, and the account of the others."""

    layout: Layout
    header: list[str]
    rows: Part


def read_table(source: Source, request: ReadRequest) -> Table:
    """Raises Unreadable."""
    rows = Part.join(list(source.map(lambda part: part, Projection())))
    totals = find_totals(source, rows.account, request.options)
    rows = rows.without(totals.lines)
    rows.account.merge(totals.account)
    return Table(source.layout, final_header(source.layout, rows.account, request), rows)
