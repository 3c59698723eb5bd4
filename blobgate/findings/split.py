"""A file's rows as two files: those that break no critical check, and the rest. Each row stays as it was sent."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from blobgate.checks import Run
from blobgate.checks.states.rows import LineSet
from blobgate.findings.problems import rejected_lines
from blobgate.reading import Part, Projection, Source
from blobgate.reading.arrays import joined
from blobgate.reading.source import SplitFormat
from blobgate.sinks import Sink


class _Halves(NamedTuple):
    """Text as bytes, or an Arrow table."""

    good: Any
    bad: Any


def split_rows(run: Run, source: Source, sink: Sink) -> None:
    """`source` has all the file's rows, totals too. Nothing is written unless every critical check saw every row."""
    unchecked = any(outcome.not_run and outcome.compiled.check.severity == "critical" for outcome in run.outcomes)
    if unchecked or run.repeated_headings:
        return
    refused_totals = sorted(set(run.totals.lines) - set(run.totals.skipped))
    halve = partial(_halve, rejected_lines(run), refused_totals, run.totals.skipped)
    form = source.layout.split_format
    writer = _ParquetWriter if form.extension == "parquet" else _TextWriter
    good = writer(partial(sink.write, f"good.{form.extension}"), form)
    bad = writer(partial(sink.write, f"bad.{form.extension}"), form)
    for halves in source.map(halve, Projection(frozenset(), as_sent=True)):
        good.write(halves.good)
        bad.write(halves.bad)
    good.close()
    bad.close()


def _halve(rejected: LineSet, refused_totals: list[int], skipped_totals: list[int], part: Part) -> _Halves:
    part = part.without(skipped_totals)
    lines = part.all_lines()
    is_bad = rejected.has(lines) | np.isin(lines, refused_totals)
    assert part.sent is not None
    good = part.sent.filter(~is_bad) if is_bad.any() else part.sent
    bad = part.sent.filter(is_bad)
    if isinstance(part.sent, pa.Table):
        return _Halves(good, bad)
    broken = part.account.broken.values()
    if broken:
        places = np.concatenate([lines[is_bad], *(rows.lines for rows in broken)])
        texts = pa.array([f"{text}\n" for rows in broken for text in rows.texts], bad.type)
        bad = pa.concat_arrays([bad, texts]).take(np.argsort(places))
    return _Halves(joined(good), joined(bad))


class _TextWriter:
    def __init__(self, write: Callable[[bytes], None], form: SplitFormat) -> None:
        self._write = write
        self._closing = form.closing
        write(form.opening.encode())

    def write(self, rows: bytes) -> None:
        if rows:
            self._write(rows)

    def close(self) -> None:
        self._write(self._closing.encode())


class _ParquetWriter:
    def __init__(self, write: Callable[[bytes], None], form: SplitFormat) -> None:
        self._write = write
        self._buffer = _Drain()
        self._writer: Any = None

    def write(self, rows: pa.Table) -> None:
        from pyarrow import parquet

        self._writer = self._writer or parquet.ParquetWriter(self._buffer, rows.schema)
        if len(rows):
            self._writer.write_table(rows)
            self._write(self._buffer.drain())

    def close(self) -> None:
        if self._writer:
            self._writer.close()
            self._write(self._buffer.drain())


class _Drain(io.RawIOBase):
    """A file that keeps only what was written since it was last drained."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._pieces.append(bytes(data))
        return len(self._pieces[-1])

    def drain(self) -> bytes:
        data = b"".join(self._pieces)
        self._pieces = []
        return data
