"""Work on each of the splits that Spark cuts a file into, with the answers in the order of the file."""

import pickle
from collections.abc import Callable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc
from pyspark import StorageLevel
from pyspark.sql import functions as F

from blobgate.reading import Unreadable

T = TypeVar("T")


def split_column() -> Any:
    """Text that sorts the splits of a file, and the files of a folder."""
    return F.format_string("%s %020d", "_metadata.file_path", "_metadata.file_block_start").alias("split")


def as_one_split(frame: Any) -> Any:
    """For one task to read from start to end."""
    numbered = frame.withColumn("at", F.monotonically_increasing_id()).repartition(1)
    return numbered.sortWithinPartitions("split", "at").drop("at").withColumn("split", F.lit(""))


def each_split(frame: Any, work: Callable[[str, Iterator[pa.RecordBatch]], Iterator[T]]) -> Iterator[T]:
    """`work` gets a split's name and its batches. The frame's first column is `split`, which the batches lack.

    The answers wait on the cluster's disks, so the driver holds only a few at a time. Raises Unreadable.
    """

    def task(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for split, own in groupby(_by_split(batches), itemgetter(0)):
            for number, answer in enumerate(_or_refusal(work(split, map(itemgetter(1), own)))):
                yield pa.record_batch({"split": [split], "number": [number], "answer": [pickle.dumps(answer)]})

    answers = frame.mapInArrow(task, "split string, number long, answer binary").persist(StorageLevel.DISK_ONLY)
    try:
        for row in answers.orderBy("split", "number").toLocalIterator():
            answer = pickle.loads(row.answer)
            if isinstance(answer, Unreadable):
                raise answer
            yield answer
    finally:
        answers.unpersist()


def _or_refusal(answers: Iterator[T]) -> Iterator[T | Unreadable]:
    try:
        yield from answers
    except Unreadable as refusal:
        yield refusal


def _by_split(batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[str, pa.RecordBatch]]:
    for batch in batches:
        runs = pc.run_end_encode(batch.column(0))
        start = 0
        for split, stop in zip(runs.values.to_pylist(), runs.run_ends.to_pylist(), strict=True):
            yield split, batch.slice(start, stop - start).remove_column(0)
            start = stop
