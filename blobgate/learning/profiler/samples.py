"""Sample files as summaries, read just as the gate would, one at a time."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from blobgate.errors import BlobgateError
from blobgate.learning.define import require_columns
from blobgate.learning.profiler.headings import starts_with_data
from blobgate.learning.statistics.summarizing import summarize
from blobgate.learning.statistics.summary import Summary
from blobgate.reading import Column, Context, ReadRequest, Unreadable
from blobgate.reading.formats.registry import open_file
from blobgate.reading.header import bind
from blobgate.reading.table import Table, read_table
from blobgate.reading.titles import SEARCHED_ROWS
from blobgate.result import Problem
from blobgate.rules import ReadOptions
from blobgate.runners.local import LocalSource

_BROKEN_ROWS_TRIED = 5
_STARTS_WITH_A_LETTER = re.compile(r"\W*[^\W\d]")


def read_samples(paths: Iterable[Path], exclude: Collection[str], options: ReadOptions) -> list[Summary]:
    """A column goes by the name that the first sample gives it, where others differ in case or outer spaces."""
    samples: list[Summary] = []
    for path in paths:
        known = samples[0].header if samples else []
        samples.append(_summary(Path(path), known, exclude, options))
    if not samples:
        raise BlobgateError("There is no file to learn from.")
    require_columns(exclude, dict.fromkeys(name for sample in samples for name in sample.header))
    return samples


def _summary(path: Path, known: list[str], exclude: Collection[str], options: ReadOptions) -> Summary:
    request = ReadRequest(tuple(filter(str.strip, known)), options=options)
    table = _table(path, request)
    if not known and (below := _below_titles(table)):
        request = ReadRequest(tuple(below), options=options)
        table = _table(path, request)
    _require_sound(path, table, options)
    called = {place: name for name, place in bind(table.header, request).places.items()}
    names = [called.get(place, heading) for place, heading in enumerate(table.header)]

    def column_of(name: str) -> Column:
        return Column(name, table.rows.column(name), Context(table.layout, options))

    summary = summarize(table, column_of, [name for name in names if name.strip() and name not in exclude])
    if table.layout.header_line and not options.columns and starts_with_data(summary):
        raise BlobgateError(
            f"Cannot learn from {path}: its first row looks like data, and not like a header. "
            "Name the columns with --read 'columns=[first, second]'."
        )
    return summary


def _require_sound(path: Path, table: Table, options: ReadOptions) -> None:
    for fault, rows in table.rows.account.broken.items():
        raise _unfit(path, Problem(code=fault.code, message=fault.message, lines=rows.lines[:1]))
    if not len(table.rows) and not options.allow_empty:
        raise BlobgateError(f"Cannot learn from {path}: it has no data rows.")
    if any(count > 1 and name.strip() for name, count in Counter(table.header).items()):
        raise BlobgateError(f"Cannot learn from {path}: its header has a name more than once.")


def _below_titles(table: Table) -> list[str]:
    """The real header, where what was taken for one is a title. The reader can only find it by its names."""
    filled_rows = [[cell for cell in row if cell.strip()] for row in _possible_headers(table)]
    names = max(filled_rows, key=len, default=[])
    headings = [heading for heading in table.header if heading.strip()]
    is_title = len(headings) <= len(names) / 2
    # A row of data must never be taken for the header.
    are_words = all(_STARTS_WITH_A_LETTER.match(name) for name in names)
    if is_title and are_words and len(set(names)) == len(names):
        return names
    return []


def _possible_headers(table: Table) -> list[list[str]]:
    """Below a title, rows are too long for it, unless the title is padded with empty cells."""
    broken = [text for rows in table.rows.account.broken.values() for text in rows.texts[:_BROKEN_ROWS_TRIED]]
    if broken:
        return [re.split(r"[,;\t|]", text.replace('"', "")) for text in broken]
    if not all(heading.strip() for heading in table.header):
        return table.layout.sample[:SEARCHED_ROWS]
    return []


def _table(path: Path, request: ReadRequest) -> Table:
    try:
        with path.open("rb") as stream:
            return read_table(LocalSource(open_file(stream, path.name, request)), request)
    except OSError as error:
        raise BlobgateError(f"Cannot read {path}: {error.strerror}.") from None
    except Unreadable as error:
        raise _unfit(path, error.problem) from None


def _unfit(path: Path, problem: Problem) -> BlobgateError:
    where = f", line {problem.lines[0]}" if problem.lines else ""
    return BlobgateError(f"Cannot learn from {path}{where}. {problem.message}")
