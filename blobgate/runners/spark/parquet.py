"""Parquet on Spark: one file, or a folder of them as one table."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

import pyarrow as pa
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from blobgate.reading import Part, Projection, ReadRequest
from blobgate.reading.formats.columnar import BatchParser, Slice
from blobgate.runners.spark.splits import each_split, split_column

T = TypeVar("T")


class ParquetSource:
    def __init__(self, frame: Any, request: ReadRequest) -> None:
        self._frame = frame
        self._schema = to_arrow_schema(frame.schema)
        self._parser = BatchParser(self._schema, request)
        self.layout = replace(self._parser.layout, read={"format": "parquet", "engine": "spark"})
        self._first_records = {}
        record = 1
        for split, count in sorted(frame.select(split_column()).groupBy("split").count().collect()):
            self._first_records[split] = record
            record += count

    def map(self, work: Callable[[Part], T], projection: Projection) -> Iterator[T]:
        parser = self._parser
        first_records = self._first_records
        fields = parser.fields(projection)
        names = [self._schema.names[place] for place in fields]

        def task(split: str, batches: Iterator[pa.RecordBatch]) -> Iterator[T]:
            first = first_records[split]
            for batch in batches:
                yield work(parser.parse(Slice(batch.rename_columns(names), fields, first), projection))
                first += len(batch)

        columns = (F.col(f"`{name.replace('`', '``')}`").alias(f"c{at}") for at, name in enumerate(names))
        return each_split(self._frame.select(split_column(), *columns), task)
