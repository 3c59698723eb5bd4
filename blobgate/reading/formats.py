"""From a file's name and first bytes to its reader."""

import gzip
import io
import lzma
import re
import zipfile
import zlib
from pathlib import PurePosixPath
from typing import Any, BinaryIO, cast

import pyarrow as pa
import pyarrow.compute as pc

from blobgate.reading.columnar import read_columnar, read_frame
from blobgate.reading.delimited import read_delimited
from blobgate.reading.fixed import read_fixed
from blobgate.reading.json_text import read_json
from blobgate.reading.sheets import read_sheet
from blobgate.reading.table import Table, Unreadable, Wants, over_limit
from blobgate.reading.totals import without_total
from blobgate.reading.xml_text import read_xml
from blobgate.rules.sentences import listing

__all__ = ["format_of", "read", "read_frame"]

_EXTENSIONS = {
    "csv": "csv tsv tab psv txt dat",
    "fwf": "fwf prn",
    "parquet": "parquet pq parq",
    "feather": "feather arrow ipc",
    "orc": "orc",
    "json": "json",
    "jsonl": "jsonl ndjson",
    "xml": "xml",
    "excel": "xlsx xlsm xlsb xls",
    "ods": "ods",
}
_FORMATS = {f".{extension}": kind for kind, extensions in _EXTENSIONS.items() for extension in extensions.split()}
USUAL_SEPARATORS = {".tsv": "\t", ".tab": "\t", ".psv": "|"}
_TEXT = {"csv", "fwf", "json", "jsonl", "xml"}
_PICKLE = "Pickle files are not accepted, because opening one runs its code. Send Parquet or CSV."

# What a file's first bytes prove it to be, and the formats that may start so.
_SIGNATURES = [
    (rb"PAR1\x15", "a Parquet file", {"parquet"}),
    (rb"ARROW1\0", "a Feather file", {"feather"}),
    (rb"ORC[\0-\x08\x0b\x0c\x0e-\x1f\x80-\xbf]", "an ORC file", {"orc"}),
    (rb"PK(\x03\x04|\x05\x06)", "a zip archive or a workbook", {"excel", "ods", "zip"}),
    (rb"\xd0\xcf\x11\xe0", "an Excel workbook", {"excel"}),
    (rb"\x1f\x8b", "a gzip archive", {"gzip"}),
    (rb"\x80[\x02-\x05]", "a pickle, which is never accepted", set()),
    (rb"%PDF-", "a PDF document", set()),
    (rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html)\b", "a web page", set()),
    (rb"(\xef\xbb\xbf)?\s*<\?xml ", "XML", {"xml"}),
    (rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"\n]*"\s*:', "JSON", {"json", "jsonl"}),
]
_STARTS = {"parquet": b"PAR1", "feather": b"ARROW1", "orc": b"ORC", "ods": b"PK", "zip": b"PK", "gzip": b"\x1f\x8b"}


def format_of(name: str) -> str | None:
    return _FORMATS.get(PurePosixPath(name).suffix.lower())


def read(stream: BinaryIO, name: str, wants: Wants) -> Table:
    """Raises Unreadable where there is no table to check."""
    try:
        stream, name, packing = _unpack(stream, name, wants)
        table = _read(stream, name, wants)
        "".join(table.header).encode()
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, UnicodeDecodeError) as error:
        raise Unreadable("format", "The file is damaged or cut off. Send it again.", detail=error) from None
    except UnicodeEncodeError:
        raise Unreadable("encoding", "The file has half of a character, which no `encoding` can hold.") from None
    table.read |= packing
    for cells in table.cells.values() if table.read["format"] != "csv" else ():
        text = cells.array.type in (pa.string(), pa.large_string()) and cells.array.nbytes > wants.limits.max_cell_bytes
        if text and (pc.max(pc.binary_length(cells.array)).as_py() or 0) > wants.limits.max_cell_bytes:
            raise over_limit("A cell has too many bytes", "max_cell_bytes", wants.limits)
    return without_total(table, wants)


def _read(stream: BinaryIO, name: str, wants: Wants) -> Table:
    extension = PurePosixPath(name).suffix.lower()
    kind = wants.options.format or format_of(name)
    if extension in (".pkl", ".pickle"):
        raise Unreadable("format", _PICKLE)
    if kind is None:
        known = listing([".csv", ".json", ".parquet", ".xlsx"], "or")
        message = f"The file's name must end in a known extension, such as {known}, or the route must give `format`."
        raise Unreadable("format", message)
    confirm_format(stream, kind)
    match kind:
        case "csv":
            table = read_delimited(stream, wants, USUAL_SEPARATORS.get(extension, ","))
        case "fwf":
            table = read_fixed(stream, wants)
        case "json" | "jsonl":
            table = read_json(stream, wants, kind)
        case "xml":
            table = read_xml(stream, wants)
        case "excel" | "ods":
            table = read_sheet(stream, wants)
        case _:
            table = read_columnar(stream, wants, kind)
    table.read = {"format": kind} | table.read
    return table


def confirm_format(stream: BinaryIO, kind: str) -> None:
    """Refuse a file that is empty, or is not what its name says."""
    head = stream.read(512)
    stream.seek(0)
    if not head:
        raise Unreadable("empty", "The file is empty.")
    if kind in _STARTS and head.startswith(_STARTS[kind]):
        return
    other = ("something else", _TEXT) if b"\0" in head else ("plain text", _TEXT)
    what, formats = next(((what, formats) for start, what, formats in _SIGNATURES if re.match(start, head)), other)
    if kind not in formats:
        label = {"fwf": "fixed width", "jsonl": "JSON Lines", "parquet": "Parquet", "feather": "Feather"}
        label |= {"excel": "Excel", "zip": "zip", "gzip": "gzip"}
        said = label.get(kind, kind.upper())
        raise Unreadable("format", f"The file is not {said}, as its name or route says, but {what}. Send it as {said}.")


def _unpack(stream: BinaryIO, name: str, wants: Wants) -> tuple[BinaryIO, str, dict[str, str]]:
    path = PurePosixPath(name)
    inner: Any
    if path.suffix.lower() in (".gz", ".gzip"):
        confirm_format(stream, packing := "gzip")
        inner, name = gzip.GzipFile(fileobj=stream, mode="rb"), path.stem
    elif path.suffix.lower() == ".zip":
        confirm_format(stream, packing := "zip")
        inner, name = _only_member(stream)
        name = name if format_of(name) or not format_of(path.stem) else path.stem
    else:
        return stream, name, {}
    return cast(BinaryIO, _Limited(inner, wants)), name, {"compression": packing}


def _only_member(stream: BinaryIO) -> tuple[Any, str]:
    try:
        archive = zipfile.ZipFile(stream)
        members = [m for m in archive.infolist() if not m.is_dir() and not re.search("__MACOSX/|.DS_Store", m.filename)]
        if len(members) != 1:
            raise Unreadable("format", f"The zip archive must hold one file, and holds {len(members):,}.")
        return archive.open(members[0]), members[0].filename
    except (RuntimeError, ValueError) as error:
        message = "The zip archive has a password or an unusual compression. Pack it again without."
        raise Unreadable("format", message, detail=error) from None


class _Limited(io.BufferedIOBase):
    """Unpacked bytes, up to the limit. An archive's own word on its size counts for nothing."""

    def __init__(self, inner: BinaryIO, wants: Wants) -> None:
        self._inner, self._limits = inner, wants.limits

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            return b"".join(iter(lambda: self.read(1 << 22), b""))
        data = self._inner.read(size)
        if self._inner.tell() > self._limits.max_unpacked_bytes:
            raise over_limit("The file unpacks to too many bytes", "max_unpacked_bytes", self._limits)
        return data

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._inner.seek(offset, whence)
