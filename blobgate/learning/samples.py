"""Sample files as summaries, read just as the gate would, one at a time."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np

from blobgate.errors import BlobgateError
from blobgate.learning.define import require_columns
from blobgate.learning.headings import starts_with_data
from blobgate.learning.summary import Summary, summarize
from blobgate.reading import Column, Table, Unreadable, Wants, read
from blobgate.reading.header import SEARCHED_ROWS
from blobgate.reading.table import fold
from blobgate.result import Problem
from blobgate.rules import ReadOptions


def read_samples(paths: Iterable[Path], exclude: Collection[str], options: ReadOptions) -> list[Summary]:
    """A column goes by the name that the first sample gives it, where others differ in case or outer spaces."""
    samples: list[Summary] = []
    for path in paths:
        samples.append(_summary(Path(path), samples[0].header if samples else [], exclude, options))
    if not samples:
        raise BlobgateError("There is no file to learn from.")
    require_columns(exclude, dict.fromkeys(name for sample in samples for name in sample.header))
    return samples


def _summary(path: Path, known: list[str], exclude: Collection[str], options: ReadOptions) -> Summary:
    table = _table(path, Wants(tuple(filter(str.strip, known)), options=options))
    if not known and (names := _below_titles(table)):
        table = _table(path, Wants(tuple(names), options=options))
    for broken in table.broken.values():
        raise _unfit(path, broken.problem())
    if not table.rows and not options.allow_empty:
        raise BlobgateError(f"Cannot learn from {path}: it has no data rows.")
    if any(count > 1 and name.strip() for name, count in Counter(table.header).items()):
        raise BlobgateError(f"Cannot learn from {path}: its header has a name more than once.")
    spellings = {fold(name): name for name in known if name not in table.header}
    names = [name if name in known else spellings.pop(fold(name), name) for name in table.header]
    columns = {
        name: Column(table.cells[place], table, options)
        for place, name in enumerate(names)
        if name.strip() and name not in exclude
    }
    summary = summarize(table, columns, options.date_format)
    if table.header_line and not options.columns and starts_with_data(summary):
        raise BlobgateError(
            f"Cannot learn from {path}: its first row looks like data, and not like a header. "
            "Name the columns with --read 'columns=[first, second]'."
        )
    return summary


def _below_titles(table: Table) -> list[str]:
    """The real header, where what was taken for one is a title. The reader can only find it by its names."""
    rows = [
        re.split(r"[,;\t|]", text.replace('"', "")) for broken in table.broken.values() for text in broken.texts[:5]
    ]
    if not rows and not all(map(str.strip, table.header)):
        first = np.arange(min(table.rows, SEARCHED_ROWS))
        columns = [cells.take(first).text().to_pylist() for cells in table.cells.values()]
        rows = [[cell or "" for cell in row] for row in zip(*columns, strict=True)]
    names = max(([cell for cell in row if cell.strip()] for row in rows), key=len, default=[])
    titled = 2 * sum(map(bool, map(str.strip, table.header))) <= len(names)
    # A row of data must never be taken for the header.
    worded = all(re.match(r"\W*[^\W\d]", name) for name in names) and len(set(names)) == len(names)
    return names if titled and worded else []


def _table(path: Path, wants: Wants) -> Table:
    try:
        with path.open("rb") as stream:
            return read(stream, path.name, wants)
    except OSError as error:
        raise BlobgateError(f"Cannot read {path}: {error.strerror}.") from None
    except Unreadable as error:
        raise _unfit(path, error.problem) from None


def _unfit(path: Path, problem: Problem) -> BlobgateError:
    where = f", line {problem.lines[0]}" if problem.lines else ""
    return BlobgateError(f"Cannot learn from {path}{where}. {problem.message}")
