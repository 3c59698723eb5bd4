"""Sample files as summaries, read just as the gate would, one at a time."""

from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from blobgate.errors import BlobgateError
from blobgate.learning.define import require_columns
from blobgate.learning.summary import Summary, summarize
from blobgate.reading import Column, Table, Unreadable, Wants, read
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
    return summarize(table, columns, options.date_format)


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
