"""A location, opened with Spark."""

import codecs
import io
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

from pyspark.sql import functions as F

from blobgate.reading import ReadRequest, Source, Unreadable
from blobgate.reading.formats.delimited import DelimitedParser, read_dialect
from blobgate.reading.formats.json_lines import cut_lines, open_lines
from blobgate.reading.formats.registry import confirm_format, format_of, packing_of, usual_separator
from blobgate.reading.text import Text
from blobgate.runners.spark.parquet import ParquetSource
from blobgate.runners.spark.splits import split_column
from blobgate.runners.spark.text import LineReader, TextSource

# More than the search for the header looks at, unless the route puts it further down.
_HEAD_LINES = 1000
_PARQUET_END = b"PAR1"


def open_source(session: Any, location: str, name: str, request: ReadRequest) -> Source:
    """Raises Unreadable, also for a file that only Spark cannot read."""
    packed = location.endswith(".gz")
    if packed:
        name = name.removesuffix(".gz")
    kind = format_of(name, request.options)
    if packing_of(name) or not (kind in ("csv", "jsonl") or (kind == "parquet" and not packed)):
        raise _refusal("reads only Parquet, and CSV or JSON Lines that is plain or .gz. The route may give `format`")
    if location.rstrip("/").rpartition("/")[2].startswith(("_", ".")):
        raise _refusal("skips a file whose name starts with _ or a dot. Rename it")
    # Brackets and stars in a name are no pattern.
    reader = session.read.option("__globPaths__", "false")
    if kind == "parquet":
        return ParquetSource(_parquet(session, reader, location), request)
    frame = reader.text(location, lineSep="\n")
    if len(frame.inputFiles()) > 1:
        raise _refusal("takes a folder only if it holds Parquet files. Name one file")
    if "encoding" in request.options.model_fields_set and _has_utf8_mark(session, location):
        request = replace(request, options=request.options.model_copy(update={"encoding": "utf-8"}))
    read = {"format": kind, "engine": "spark"} | ({"compression": "gzip"} if packed else {})
    return _text_source(frame.select(split_column(), F.col("value").cast("binary")), name, request, read)


def _refusal(why: str) -> Unreadable:
    return Unreadable("config", f"The Spark engine {why}.")


def _parquet(session: Any, reader: Any, location: str) -> Any:
    try:
        return reader.option("mergeSchema", "true").parquet(location)
    except Exception:
        if all(end == _PARQUET_END for end in _ends_of_files(session, location)):
            raise
        raise Unreadable("format", "The file is not Parquet, or is cut off. Write it and send it again.") from None


def _ends_of_files(session: Any, location: str) -> Iterator[bytes]:
    """The last bytes of the file, or of each that Spark reads in the folder."""
    path = session._jvm.org.apache.hadoop.fs.Path(location)
    system = path.getFileSystem(session._jsc.hadoopConfiguration())
    listing = system.listFiles(path, True)
    while listing.hasNext():
        file = listing.next()
        if not file.getPath().getName().startswith(("_", ".")):
            with closing(system.open(file.getPath())) as stream:
                size = min(file.getLen(), len(_PARQUET_END))
                stream.seek(file.getLen() - size)
                yield bytes(stream.read() for _ in range(size))


def _has_utf8_mark(session: Any, location: str) -> bool:
    """Spark's reader of lines drops it, so it is looked for through Hadoop."""
    hadoop = session._jvm.org.apache.hadoop
    settings = session._jsc.hadoopConfiguration()
    path = hadoop.fs.Path(location)
    stream = path.getFileSystem(settings).open(path)
    try:
        if codec := hadoop.io.compress.CompressionCodecFactory(settings).getCodec(path):
            stream = codec.createInputStream(stream)
        return [stream.read() for _ in codecs.BOM_UTF8] == list(codecs.BOM_UTF8)
    finally:
        stream.close()


def _text_source(frame: Any, name: str, request: ReadRequest, read: dict[str, str]) -> Source:
    first_lines = frame.limit(_HEAD_LINES + (request.options.header_row or 0)).collect()
    head = io.BytesIO(b"".join(row.value + b"\n" for row in first_lines))
    confirm_format(head, read["format"])
    text = Text(head, request)
    if "a\n".encode(text.encoding) != b"a\n":
        raise _refusal(f"cannot find the lines of a file whose `encoding` is {text.encoding}")
    if read["format"] == "csv":
        parser = DelimitedParser(read_dialect(text, request, usual_separator(name)), request)
        layout = parser.layout(text.notes)
        lines = LineReader.delimited(parser, request)
    elif head.getvalue().lstrip().startswith(b"["):
        raise _refusal("reads JSON only with one record a line, and this file holds an array")
    else:
        reader = open_lines(text, request)
        layout = reader.layout
        lines = LineReader(request, 0, cut_lines, reader.parse)
    return TextSource(replace(layout, read=read | layout.read), frame, lines)
