"""Every fact about the formats, and the way from a file's name and first bytes to its reader."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import BinaryIO, NamedTuple

from blobgate.reading.formats import archives
from blobgate.reading.formats.avro import open_avro
from blobgate.reading.formats.columnar import open_columnar, open_feather, open_orc
from blobgate.reading.formats.delimited import open_delimited
from blobgate.reading.formats.fixed import open_fixed
from blobgate.reading.formats.json_document import open_json
from blobgate.reading.formats.parquet import open_parquet
from blobgate.reading.formats.sheets import open_sheet
from blobgate.reading.formats.xml_document import open_xml
from blobgate.reading.request import ReadRequest, Unreadable
from blobgate.reading.source import Reader
from blobgate.rules import ReadOptions


class Format(NamedTuple):
    """`start` is how every such file begins, where that is fixed. Only a file of text may begin with anything."""

    label: str
    extensions: str
    open: Callable[..., Reader] | None = None
    start: bytes | None = None
    is_text: bool = False


FORMATS = {
    "csv": Format("CSV", "csv tsv tab psv txt dat", open_delimited, is_text=True),
    "fwf": Format("fixed width", "fwf prn", open_fixed, is_text=True),
    "json": Format("JSON", "json", partial(open_json, lines_expected=False), is_text=True),
    "jsonl": Format("JSON Lines", "jsonl ndjson", partial(open_json, lines_expected=True), is_text=True),
    "xml": Format("XML", "xml", open_xml, is_text=True),
    "parquet": Format("Parquet", "parquet pq parq", partial(open_columnar, "Parquet", open_parquet), b"PAR1"),
    "feather": Format("Feather", "feather arrow ipc", partial(open_columnar, "Feather", open_feather), b"ARROW1"),
    "orc": Format("ORC", "orc", partial(open_columnar, "ORC", open_orc), b"ORC"),
    "avro": Format("Avro", "avro", open_avro, b"Obj\x01"),
    "excel": Format("Excel", "xlsx xlsm xlsb xls", open_sheet),
    "ods": Format("ODS", "ods", open_sheet, b"PK"),
}
PACKINGS = {"gzip": Format("gzip", "gz gzip", start=b"\x1f\x8b"), "zip": Format("zip", "zip", start=b"PK")}
_SEPARATORS = {".tsv": "\t", ".tab": "\t", ".psv": "|"}
_PICKLE = "Pickle files are not accepted, because opening one runs its code. Send Parquet or CSV."
_ENCRYPTED = "The file is encrypted, so it cannot be checked. Decrypt it before it is delivered here."
_REFUSED_EXTENSIONS = dict.fromkeys([".pkl", ".pickle"], _PICKLE) | dict.fromkeys([".pgp", ".gpg", ".age"], _ENCRYPTED)
_ENCRYPTED_STARTS = [
    rb"(\xef\xbb\xbf)?\s*-----BEGIN (PGP MESSAGE|PKCS7|CMS|AGE ENCRYPTED)",
    rb"age-encryption\.org/",
    # OpenSSL, plain and in Base64.
    rb"Salted__|U2FsdGVkX1",
    # Parquet with an encrypted footer. A page or its size follows, which no heading such as PARENT resembles.
    rb"PARE(\x15|.{0,3}\x00)",
    # OpenPGP's packet of a session key, for a public key or a password, perhaps after a marker packet.
    rb"([\xa8\xca]\x03PGP)?((\x84.|\x85..|\xc1[\x00-\xbf]|\xc1[\xc0-\xdf].)\x03|[\x8c\xc3][\x04-\x3f]\x04[\x01-\x0d])",
    # S/MIME: the headers of a mail, and an envelope in DER.
    rb"(?i:([\w-]+:[^\n]*\n)*content-type: *application/(x-)?pkcs7-mime;.{0,80}enveloped-data)",
    rb"\x30[\x80-\x84].{0,4}\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x03",
]
_ENCRYPTED_START = re.compile(b"|".join(_ENCRYPTED_STARTS), re.DOTALL)
_SNIFFED_BYTES = 512


class _Signature(NamedTuple):
    """What a file's first bytes prove it to be, and the formats that may start so."""

    pattern: bytes
    what: str
    formats: tuple[str, ...] = ()


_SIGNATURES = [
    _Signature(rb"PAR1\x15", "a Parquet file", ("parquet",)),
    _Signature(rb"ARROW1\0", "a Feather file", ("feather",)),
    _Signature(rb"ORC[\0-\x08\x0b\x0c\x0e-\x1f\x80-\xbf]", "an ORC file", ("orc",)),
    _Signature(rb"Obj\x01", "an Avro file", ("avro",)),
    _Signature(rb"PK(\x03\x04|\x05\x06)", "a zip archive or a workbook", ("excel", "ods", "zip")),
    _Signature(rb"\xd0\xcf\x11\xe0", "an Excel workbook", ("excel",)),
    _Signature(rb"\x1f\x8b", "a gzip archive", ("gzip",)),
    _Signature(rb"7z\xbc\xaf|Rar!\x1a|BZh\d1AY&SY|\xfd7zXZ|\x28\xb5\x2f\xfd", "an archive other than gzip or zip"),
    _Signature(rb"\x80[\x02-\x05]", "a pickle, which is never accepted"),
    _Signature(rb"%PDF-", "a PDF document"),
    _Signature(rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html)\b", "a web page"),
    _Signature(rb"(\xef\xbb\xbf)?\s*<\?xml ", "XML", ("xml",)),
    _Signature(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"\n]*"\s*:', "JSON", ("json", "jsonl")),
]


def _extension(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _by_extension(name: str, formats: dict[str, Format]) -> str | None:
    return next((kind for kind, known in formats.items() if _extension(name)[1:] in known.extensions.split()), None)


def format_of(name: str, options: ReadOptions | None = None) -> str | None:
    """By the route's options, or else by the extension."""
    if options and options.format:
        return options.format
    kind = _by_extension(name, FORMATS)
    return "fwf" if kind == "csv" and options and options.widths else kind


def packing_of(name: str) -> str | None:
    return _by_extension(name, PACKINGS)


def usual_separator(name: str) -> str:
    return _SEPARATORS.get(_extension(name), ",")


def open_file(stream: BinaryIO, name: str, request: ReadRequest) -> Reader:
    """Raises Unreadable where there is no table to check."""
    packed = {}
    if packing := packing_of(name):
        confirm_format(stream, packing)
        packed["compression"] = packing
        stem = PurePosixPath(name).stem
        stream, name = archives.unpack(stream, packing, stem, request)
        if not format_of(name) and format_of(stem):
            name = stem
    if refusal := _REFUSED_EXTENSIONS.get(_extension(name)):
        raise Unreadable("format", refusal)
    kind = format_of(name, request.options)
    if kind is None:
        _refuse_encrypted(_head(stream))
        known = ".csv, .json, .parquet or .xlsx"
        message = f"The file's name must end in a known extension, such as {known}, or the route must give `format`."
        raise Unreadable("format", message)
    confirm_format(stream, kind)
    if packing and not FORMATS[kind].is_text:
        stream = archives.whole(stream, request)
    opener = FORMATS[kind].open
    assert opener
    reader = opener(stream, request, usual_separator(name)) if kind == "csv" else opener(stream, request)
    return replace(reader, layout=replace(reader.layout, read={"format": kind} | reader.layout.read | packed))


def _head(stream: BinaryIO) -> bytes:
    stream.seek(0)
    head = stream.read(_SNIFFED_BYTES)
    stream.seek(0)
    return head


def _refuse_encrypted(head: bytes) -> None:
    if _ENCRYPTED_START.match(head):
        raise Unreadable("format", _ENCRYPTED)


def confirm_format(stream: BinaryIO, kind: str) -> None:
    """Refuse a file that is empty, or is not what its name says."""
    head = _head(stream)
    expected = (FORMATS | PACKINGS)[kind]
    if not head:
        raise Unreadable("empty", "The file is empty.")
    _refuse_encrypted(head)
    if expected.start and head.startswith(expected.start):
        return
    found = next((signature for signature in _SIGNATURES if re.match(signature.pattern, head)), None)
    if (found and kind in found.formats) or (not found and expected.is_text):
        return
    what = found.what if found else "something else" if b"\0" in head else "plain text"
    label = expected.label
    raise Unreadable("format", f"The file is not {label}, as its name or route says, but {what}. Send it as {label}.")
