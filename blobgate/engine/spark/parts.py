"""A file as parts: tables that one task can hold, kept by Spark between the passes over them."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyspark import StorageLevel
from pyspark.sql import functions as F

from blobgate.engine.spark.parsers import Parsed, Parser
from blobgate.engine.spark.source import AT_START, Source
from blobgate.reading import Table, Unreadable, Wants
from blobgate.reading.cells import Cells
from blobgate.reading.records import fill
from blobgate.result import Problem


class _About(NamedTuple):
    """What the driver learns of a part. The table in `parsed` has neither its cells nor its broken rows."""

    split: str
    parsed: Parsed
    left_out: int
    fault: Problem | None = None


class Place(NamedTuple):
    """How many lines come before a part's split, and how many sound rows before the part."""

    line: int
    row: int
    rows: int
    left_out: int


@dataclass(frozen=True)
class Parts:
    """`table` is the whole file but for its cells. `places` are in order, by the key of each part that matters.

    What Spark is asked to keep, it lets go when `kept` closes.
    """

    frame: Any
    table: Table
    places: dict[str, Place]
    wants: Wants
    kept: ExitStack

    def batches(self, keys: Iterable[str], make: Callable[..., Any], schema: str, beside: Any = None) -> Any:
        """A frame of the Arrow batch that `make(key, table)` gives for each of these parts.

        `beside` is a frame with at most one row for a key, whose other cells `make` gets too.
        """
        chosen, whole, wants = set(keys), self.table, self.wants

        def task(batches: Iterator[Any]) -> Iterator[Any]:
            for batch in batches:
                for key, blob, *more in zip(*batch.columns, strict=True):
                    if key.as_py() in chosen:
                        yield make(key.as_py(), _within(pickle.loads(blob.as_py()), whole, wants), *more)

        frame = self.frame.select("key", "part")
        return (frame if beside is None else frame.join(beside, "key", "left")).mapInArrow(task, schema)

    def collect(self, keys: Iterable[str], work: Callable[..., Any], beside: Any = None) -> dict[str, Any]:
        """What `work(key, table)` returns for each of these parts, in order."""

        def make(key: str, *given: Any) -> Any:
            return pa.record_batch({"key": [key], "answer": [pickle.dumps(work(key, *given))]})

        answers = self.batches(keys, make, "key string, answer binary", beside).collect()
        return {key: pickle.loads(answer) for key, answer in sorted(answers)}


def keep(frame: Any, kept: ExitStack) -> Any:
    kept.callback(frame.persist(StorageLevel.DISK_ONLY).unpersist)
    return frame


def read_parts(source: Source, wants: Wants, kept: ExitStack) -> Parts:
    """Raises Unreadable."""
    frame = keep(_parse(source.frame, source.parser), kept)
    about = _about(frame)
    splits = sorted({part.split for part in about.values()} - {""})
    if any(part.parsed.open_quote and part.split != splits[-1] for part in about.values()):
        # Spark may have cut the file inside a quoted cell. Only one task that reads from the start can tell.
        lines = source.frame.withColumn("at", F.monotonically_increasing_id()).repartition(1)
        lines = lines.sortWithinPartitions("split", "at").select(F.lit(AT_START).alias("split"), "value")
        frame.unpersist()
        frame = keep(_parse(lines, source.parser).repartition(len(splits), "key"), kept)
        about = _about(frame)

    places, line, row = {}, 0, 0
    for _, split in groupby(about.items(), lambda item: item[1].split):
        for key, part in split:
            if fault := part.fault:
                raise Unreadable(
                    fault.code, fault.message, fault.lines[0] + line if fault.lines else None, fault.detail
                )
            places[key] = Place(line, row, part.parsed.table.rows, part.left_out)
            row += part.parsed.table.rows
        line += part.parsed.seen
    filled = {key: place for key, place in places.items() if place.rows or place.left_out}
    whole = _whole([part.parsed for part in about.values()], row, source, wants)
    return Parts(frame, whole, filled or dict([places.popitem()]), wants, kept)


def _parse(frame: Any, parser: Parser) -> Any:
    def task(batches: Iterator[Any]) -> Iterator[Any]:
        idle = True
        for split, own in groupby(_by_split(batches), itemgetter(0)):
            idle = False
            yield from _stored(split, parser(map(itemgetter(1), own), split.endswith(AT_START)))
        if idle:
            yield from _stored("", parser(iter(()), False))

    return frame.mapInArrow(task, "key string, about binary, part binary")


def _by_split(batches: Iterator[Any]) -> Iterator[tuple[str, Any]]:
    for batch in batches:
        runs, start = pc.run_end_encode(batch.column(0)), 0
        for split, stop in zip(runs.values.to_pylist(), runs.run_ends.to_pylist(), strict=True):
            yield split, batch.slice(start, stop - start).remove_column(0)
            start = stop


def _stored(split: str, tables: Iterator[Parsed]) -> Iterator[Any]:
    def row(about: _About, table: Table) -> Any:
        cells = {"key": f"{split} {number:010}", "about": pickle.dumps(about), "part": pickle.dumps(table)}
        return pa.RecordBatch.from_pylist([cells])

    number = 0
    try:
        for parsed in tables:
            bare = replace(parsed.table, cells={}, spans=[range(parsed.table.rows)], broken={})
            yield row(_About(split, parsed._replace(table=bare), parsed.table.left_out), parsed.table)
            number += 1
    except Unreadable as error:
        yield row(_About(split, Parsed(nothing := Table([], {}, []), 0), 0, error.problem), nothing)


def _about(frame: Any) -> dict[str, _About]:
    return {key: pickle.loads(about) for key, about in sorted(frame.select("key", "about").collect())}


def _whole(parts: list[Parsed], rows: int, source: Source, wants: Wants) -> Table:
    # A part whose last, unnamed fields are all empty has dropped them.
    widest = max((part.table for part in parts), key=lambda table: len(table.header))
    whole = replace(widest, spans=[range(rows)], read=source.read, notes=[])
    if source.read["format"] == "jsonl":
        headers = [dict.fromkeys(part.table.header) for part in parts if part.table.rows]
        whole.header = fill(Table([], {}, [range(1)] * len(headers)), headers, wants).header
    dialect, blanks = source.dialect, sum(part.blanks for part in parts)
    whole.notes += dialect.notes if dialect else []
    whole.note_skipped(dialect.titles if dialect else 0, blanks + (dialect.blanks if dialect else 0))
    whole.notes += widest.notes
    return whole


def _within(part: Table, whole: Table, wants: Wants) -> Table:
    """A part under the whole file's header, which in JSON has keys that only other parts use."""
    if whole.read["format"] == "jsonl":
        held = {part.header[place]: cells for place, cells in part.cells.items()}
        needed = [(place, name) for place, name in enumerate(whole.header) if wants.needs(name)]
        part.cells = {place: held.get(name) or Cells.join([part.rows]) for place, name in needed}
    return replace(part, header=whole.header, notes=whole.notes, read=whole.read)
