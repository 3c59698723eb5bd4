"""What an XML document says before its root: its encoding, and any entities."""

from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO, NamedTuple
from xml.parsers import expat

import webencodings

from blobgate.reading.request import ReadRequest, Unreadable
from blobgate.reading.text import HEAD_BYTES, Text

_DECLARATION_BYTES = 200
# By their names on the web, each with the widest codec that files so labelled use. Expat knows UTF-8 by no other name.
_MULTI_BYTE = {
    "utf-8": "utf-8",
    "shift_jis": "cp932",
    "euc-jp": "euc_jp",
    "iso-2022-jp": "iso2022_jp",
    "gbk": "gb18030",
    "gb18030": "gb18030",
    "big5": "big5hkscs",
    "euc-kr": "cp949",
}


class XmlText(NamedTuple):
    """`encoding` is that of the text's chunks, or None where the parser is to follow the declaration."""

    text: Text
    encoding: str | None


def open_text(stream: BinaryIO, request: ReadRequest) -> XmlText:
    """Unless a byte order mark or the route gives the encoding, the document's own declaration does."""
    stream.seek(0)
    head = stream.read(_DECLARATION_BYTES)
    if "encoding" in request.options.model_fields_set or head[:1] in b"\xef\xfe\xff":
        opened = XmlText(Text(stream, request), "utf-8")
    elif declared := _declared_beyond_expat(head):
        options = request.options.model_copy(update={"encoding": declared})
        opened = XmlText(Text(stream, replace(request, options=options)), "utf-8")
    else:
        opened = XmlText(Text(stream, request), None)
    _refuse_entities(opened)
    return opened


def _declared_beyond_expat(head: bytes) -> str | None:
    """The codec of a declared encoding that Expat cannot read itself."""
    labels = []
    parser = expat.ParserCreate()
    parser.XmlDeclHandler = lambda _version, label, _standalone: labels.append(label)
    with suppress(expat.ExpatError, ValueError, LookupError):
        parser.Parse(head[: head.find(b">") + 1])
    for label in filter(None, labels):
        if known := webencodings.lookup(label):
            return _MULTI_BYTE.get(known.name)
    return None


def _refuse_entities(opened: XmlText) -> None:
    def refuse(*_: object) -> None:
        raise Unreadable("format", "The XML declares entities, which are not accepted. Write the text out in full.")

    def stop(*_: object) -> None:
        raise StopIteration

    parser = expat.ParserCreate(opened.encoding)
    parser.EntityDeclHandler = refuse
    parser.StartElementHandler = stop
    # Any other fault is for the real parser to name.
    with suppress(StopIteration, expat.ExpatError, ValueError, LookupError):
        for chunk in opened.text.chunks(HEAD_BYTES):
            parser.Parse(chunk)
