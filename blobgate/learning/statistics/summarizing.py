"""From a table to its summary, a column at a time."""

import hashlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from blobgate.learning.statistics.kinds import describe
from blobgate.learning.statistics.summary import ColumnStats, Summary
from blobgate.reading import Column, View
from blobgate.reading.arrays import buffers
from blobgate.reading.table import Table
from blobgate.runners.local import in_parallel

# Below this many rows the work is mostly Python's, and threads only take turns.
_THREADS_FROM_ROWS = 50_000
_DIGEST_LENGTH = 32


class _ColumnSummary(NamedTuple):
    stats: ColumnStats
    digest: bytes


def summarize(table: Table, column_of: Callable[[str], Column], names: list[str], digest: bool = False) -> Summary:
    """Summarize the columns with these names. Each is made when its turn comes, and then let go."""

    def summarize_column(name: str) -> _ColumnSummary:
        described = describe(name, column_of(name), table.layout.typed)
        return _ColumnSummary(described.stats, _digest(described.view) if digest else b"")

    if len(table.rows) >= _THREADS_FROM_ROWS:
        columns = list(in_parallel(summarize_column, names))
    else:
        columns = list(map(summarize_column, names))
    content = ""
    if digest:
        content = hashlib.sha256(b"".join(column.digest for column in columns)).hexdigest()[:_DIGEST_LENGTH]
    return Summary(
        rows=len(table.rows),
        header=table.header,
        ordered=table.layout.header is not None,
        columns={name: column.stats for name, column in zip(names, columns, strict=True)},
        content=content,
    )


def _digest(view: View) -> bytes:
    digest = hashlib.sha256(view.usable.tobytes())
    if view.codes is not None:
        digest.update(view.codes.astype(np.int32).tobytes())
    if isinstance(view.values, pa.ChunkedArray):
        # The sizes have a digest of their own, so that it does not matter where the chunks end.
        sizes = hashlib.sha256()
        for chunk in filter(len, view.values.chunks):
            starts, data = buffers(chunk)
            digest.update(data[starts[0] : starts[-1]].data)
            sizes.update(np.diff(starts).tobytes())
        return digest.digest() + sizes.digest()
    if view.values.dtype == object:
        digest.update(repr(view.values.tolist()).encode())
    else:
        digest.update(view.values.tobytes())
    return digest.digest()
