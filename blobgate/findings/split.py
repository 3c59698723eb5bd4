"""A file's rows as two files: those that no critical problem names, and the rest."""

import csv
import io
import json
from collections.abc import Iterator
from itertools import repeat

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from blobgate.reading import Table
from blobgate.reading.arrays import Mask
from blobgate.reading.cells import Cells, Tag
from blobgate.result import Split

_ROWS_AT_A_TIME = 50_000


def split_rows(table: Table, rejected: Mask) -> Split:
    """JSON Lines for JSON, Parquet for the other typed formats, and otherwise CSV. Cells stay as they were sent."""
    broken = sorted(row for rows in table.broken.values() for row in zip(rows.lines, rows.texts, strict=True))
    as_they_were = "".join(f"{text}\r\n" for _, text in broken).encode()
    if table.read["format"] in ("json", "jsonl"):
        return Split("jsonl", _json_lines(table, ~rejected), _json_lines(table, rejected) + as_they_were)
    if table.typed:
        return Split("parquet", _parquet(table, ~rejected), _parquet(table, rejected))
    return Split("csv", _csv(table, ~rejected), _csv(table, rejected) + as_they_were)


def _batches(table: Table, keep: Mask) -> Iterator[list[Cells]]:
    rows = np.flatnonzero(keep)
    for start in range(0, len(rows), _ROWS_AT_A_TIME):
        yield [table.cells[at].take(rows[start : start + _ROWS_AT_A_TIME]) for at in range(len(table.header))]


def _parquet(table: Table, keep: Mask) -> bytes:
    arrays = [table.cells[at].array.filter(keep) for at in range(len(table.header))]
    parquet.write_table(pa.Table.from_arrays(arrays, table.header), sink := io.BytesIO())
    return sink.getvalue()


def _csv(table: Table, keep: Mask) -> bytes:
    writer = csv.writer(sink := io.StringIO(), delimiter=table.read.get("sep", ","))
    writer.writerow(table.header)
    for batch in _batches(table, keep):
        writer.writerows(zip(*(cells.text().to_pylist() for cells in batch), strict=True))
    return sink.getvalue().encode()


def _json_lines(table: Table, keep: Mask) -> bytes:
    keys = [json.dumps(name, ensure_ascii=False) for name in table.header]
    lines = (
        "{" + ", ".join(f"{key}: {value}" for key, value in zip(keys, row, strict=True)) + "}\n"
        for batch in _batches(table, keep)
        for row in zip(*map(_literals, batch), strict=True)
    )
    return "".join(lines).encode()


def _literals(cells: Cells) -> Iterator[str]:
    tags = repeat(cells.tag) if cells.tags is None else cells.tags
    for text, tag in zip(cells.text().to_pylist(), tags, strict=False):
        if text is None or tag == Tag.TEXT:
            yield json.dumps(text, ensure_ascii=False)
        else:
            yield text
