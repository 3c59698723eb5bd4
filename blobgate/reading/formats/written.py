"""Rows as CSV, for the formats whose rows cannot be written as they came."""

import csv
import io
from collections.abc import Iterable, Sequence

import pyarrow as pa

from blobgate.reading.source import SplitFormat


def csv_line(cells: Sequence[str | None]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()


def as_csv(rows: Iterable[Sequence[str | None]]) -> pa.Array:
    return pa.array(map(csv_line, rows), pa.large_string())


def csv_format(header: Sequence[str]) -> SplitFormat:
    return SplitFormat("csv", csv_line(header))
