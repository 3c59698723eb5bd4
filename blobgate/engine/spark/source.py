"""A location, opened with Spark: its rows or its lines, and the parser that makes tables of them."""

import codecs
import io
from functools import partial
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from blobgate.engine.spark.parsers import Parser, parse_csv, parse_jsonl, parse_parquet
from blobgate.reading import Unreadable, Wants
from blobgate.reading.blocks import blocks, line_ends
from blobgate.reading.delimited import head_lines
from blobgate.reading.dialect import Dialect, find_dialect
from blobgate.reading.formats import USUAL_SEPARATORS, confirm_format, format_of

_HEAD_LINES = 1000
# How the name of a file's first split ends.
AT_START = "0" * 20


class Source(NamedTuple):
    """The first column of `frame` is `split`: text that sorts the splits of a file, and the files of a folder."""

    frame: Any
    parser: Parser
    read: dict[str, Any]
    dialect: Dialect | None = None


def open_source(session: Any, location: str, name: str, wants: Wants) -> Source:
    """Raises Unreadable, also for a file that only Spark cannot read."""
    packed = location.endswith(".gz")
    name = name.removesuffix(".gz") if packed else name
    kind, extension = wants.options.format or format_of(name), PurePosixPath(name).suffix.lower()
    if kind not in ("csv", "jsonl", None if packed else "parquet") or not kind or extension in (".zip", ".gzip", ".gz"):
        raise _refusal("reads only Parquet, and CSV or JSON Lines that is plain or .gz. The route may give `format`")
    if location.rstrip("/").rpartition("/")[2].startswith(("_", ".")):
        raise _refusal("skips a file whose name starts with _ or a dot. Rename it")
    # Brackets and stars in a name are no pattern.
    reader = session.read.option("__globPaths__", "false")
    split = F.format_string("%s %020d", "_metadata.file_path", "_metadata.file_block_start").alias("split")
    read: dict[str, Any] = {"format": kind} | ({"compression": "gzip"} if packed else {})
    if kind == "parquet":
        return Source(*_parquet(reader, location, split, wants), read)

    if wants.options.total_row == "skip":
        raise _refusal("cannot leave out a `total_row`")
    if "a\n".encode(wants.options.encoding).removeprefix(codecs.BOM_UTF8) != b"a\n":
        raise _refusal(f"cannot find the lines of a file whose `encoding` is {wants.options.encoding}")
    frame = reader.text(location, lineSep="\n")
    if len(frame.inputFiles()) > 1:
        raise _refusal("takes a folder only if it holds Parquet files. Name one file")
    frame = frame.select(split, F.col("value").cast("binary"))
    raw = b"".join(row.value + b"\n" for row in frame.limit(_HEAD_LINES).collect())
    confirm_format(io.BytesIO(raw), kind)
    head = b"".join(blocks(io.BytesIO(raw), wants))
    if kind == "jsonl":
        if head.lstrip().startswith(b"["):
            raise _refusal("reads JSON only with one record a line, and this file holds an array")
        return Source(frame, partial(parse_jsonl, wants), read)
    dialect = find_dialect(head_lines(head, line_ends(head), wants), wants, USUAL_SEPARATORS.get(extension, ","))
    return Source(frame, partial(parse_csv, dialect, wants), read | {"sep": dialect.sep}, dialect)


def _refusal(why: str) -> Unreadable:
    return Unreadable("config", f"The Spark engine {why}.")


def _parquet(reader: Any, location: str, split: Any, wants: Wants) -> tuple[Any, Parser]:
    try:
        frame = reader.option("mergeSchema", "true").parquet(location)
    except Exception as error:
        if "is not a Parquet file" not in str(error):
            raise
        raise Unreadable("format", "The file is not Parquet, or is cut off. Write it and send it again.") from None
    names = frame.columns
    # The other columns stay in the header, but are never fetched.
    needed = [wants.needs(field.name) or field.dataType.typeName() == "struct" for field in frame.schema]
    columns = [F.col(f"`{name.replace('`', '``')}`") for name in names]
    fetched = [column if fetch else F.lit(None).cast("boolean") for column, fetch in zip(columns, needed, strict=True)]
    frame = frame.select(split, *(column.alias(f"c{at}") for at, column in enumerate(fetched)))
    schema = pa.schema(zip(names, to_arrow_schema(frame.schema).types[1:], strict=True))
    return frame, partial(parse_parquet, schema, wants)
