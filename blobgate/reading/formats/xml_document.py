"""XML in which each record is an element, and each of its attributes and children a field."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any, BinaryIO, NamedTuple
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser, tostring

from blobgate.reading import part
from blobgate.reading.account import RowFault
from blobgate.reading.formats.outline import Outline, Place
from blobgate.reading.formats.records import Fields, RecordRows, Repeated
from blobgate.reading.formats.stated import Path, StatedPlace, last_names, not_found, xml_places
from blobgate.reading.formats.xml_prolog import open_text
from blobgate.reading.request import Projection, ReadRequest, Unreadable
from blobgate.reading.source import Layout, Reader, SplitFormat
from blobgate.reading.text import END_OF_FILE, HEAD_BYTES

_XSI = "{http://www.w3.org/2001/XMLSchema-instance}"
_NO_FIELDS = RowFault("format", "Each record must hold its fields as elements or attributes.")
_SPLIT = SplitFormat("xml", '<?xml version="1.0" encoding="utf-8"?>\n<records>\n', "</records>\n")
# As Python objects, records take about this many times their size.
_GROWTH = 4
# A tree this small is gone before the garbage collector looks at it, which would take longer than the parsing.
_CHUNK_BYTES = 8 << 10


class _Harvest(NamedTuple):
    """The records that so many more bytes have finished."""

    elements: list[Element]
    size: int


def open_xml(stream: BinaryIO, request: ReadRequest) -> Reader:
    document = _Document(stream, request)
    chosen = None if request.options.records else document.choose()
    layout = Layout(None, _SPLIT, place="record", notes=document.text.notes)
    return Reader(layout, partial(document.pieces, chosen), lambda rows, _: rows.part())


class _Document:
    """A document that is parsed a chunk at a time, and whose finished elements are then taken off the tree."""

    def __init__(self, stream: BinaryIO, request: ReadRequest) -> None:
        self.text, self._encoding = open_text(stream, request)
        self._request = request
        self._stated = xml_places(request)

    def choose(self) -> Place | None:
        """The place of the records, by as much of the document as it takes to find most of the rules' columns."""
        walk = _Walk(self._request, [])
        outline = walk.outline
        for _ in self._read(walk, HEAD_BYTES):
            lists = [place for place in outline.places.values() if place.listed and place.dotted]
            if any(2 * outline.fit(place) > len(self._request.folded) or not self._request.names for place in lists):
                break
        candidates = [place for place in outline.places.values() if place.path and _is_candidate(place, outline)]
        if not walk.has_children and not any(map(outline.fit, candidates)):
            return None
        chosen = outline.choose(candidates)
        outline.refuse_rivals(chosen)
        return chosen

    def pieces(self, chosen: Place | None, projection: Projection) -> Iterator[RecordRows]:
        walk = _Walk(self._request, [StatedPlace(chosen.path, anchored=True)] if chosen else self._stated)
        part_bytes = max(1, part.PART_BYTES // _GROWTH)
        rows = RecordRows(self._request, projection)
        number = 0
        size = 0
        for harvest in self._read(walk, min(part_bytes, _CHUNK_BYTES)):
            for element in harvest.elements:
                number += 1
                _add_record(rows, number, element, self._request)
            size += harvest.size
            if size >= part_bytes and rows:
                yield rows
                rows = RecordRows(self._request, projection)
                size = 0
        if rows:
            yield rows
        if chosen:
            walk.outline.refuse_rivals(chosen)
            return
        walk.outline.refuse_missed(self._stated, walk.found)
        if not number and walk.has_children and not self._request.options.allow_empty:
            raise not_found()

    def _read(self, walk: "_Walk", size: int) -> Iterator[_Harvest]:
        builder = TreeBuilder()
        # The builder gives out the root only at the end, so the tree grows inside an element of ours.
        holder = builder.start("document", {})
        parser = XMLParser(target=builder, encoding=self._encoding)
        try:
            for chunk in self.text.chunks(size):
                parser.feed(chunk.rstrip(END_OF_FILE))
                yield _Harvest(list(walk.harvest(holder, (), finished=False)), len(chunk))
            parser.close()
        except (ParseError, ValueError, LookupError) as error:
            self.text.refuse_nulls()
            message = "The file is not well-formed XML. It may be cut off, or in another `encoding` than it declares."
            raise Unreadable("format", message, getattr(error, "position", [None])[0], error) from None
        yield _Harvest(list(walk.harvest(holder, (), finished=True)), 0)


def _is_candidate(place: Place, outline: Outline) -> bool:
    """A lone element inside a repeated one is one of that one's fields."""
    return place.listed or not any(outer.listed for outer in outline.around(place))


class _Walk:
    """Takes the records off a growing tree, and outlines all else."""

    def __init__(self, request: ReadRequest, places: list[StatedPlace]) -> None:
        self.outline = Outline(request)
        self.found: set[Path] = set()
        self.has_children = False
        self._request = request
        self._is_record = lru_cache(maxsize=4096)(lambda path: any(place.matches(path) for place in places))
        self._names = last_names(places)
        # The parent of the last element seen at each path. A second one with the same parent shows a list.
        self._parents: dict[Path, Element] = {}

    def harvest(self, parent: Element, path: Path, finished: bool) -> Iterator[Element]:
        """The last child of an element that is not `finished` may still grow, and stays."""
        self._request.limit_depth(len(path))
        children = list(parent)
        done = len(children) if finished else len(children) - 1
        self.has_children |= bool(path and children)
        for at, child in enumerate(children):
            inner = (*path, _local(child.tag))
            if self._is_record(inner):
                if at < done:
                    self.found.add(inner)
                    self._see_inside(child, inner)
                    yield child
            elif len(child) or inner in self.outline.places or child.attrib or not path:
                self._see_object(child, inner, parent, finished=at < done)
                yield from self.harvest(child, inner, finished=at < done)
            elif at < done:
                self.outline.add_field(path, inner[-1])
        del parent[: max(done, 0)]

    def _see_inside(self, element: Element, path: Path) -> None:
        """Outline the elements in a record that are named like records, since they may be records too."""
        for child in element:
            if len(child) or child.keys():
                inner = (*path, _local(child.tag))
                self._request.limit_depth(len(inner) - 1)
                if inner[-1] in self._names:
                    self.outline.place(inner).inner_records = True
                    for name in _fields(child, self._request, depth=2):
                        self.outline.add_field(inner, name)
                self._see_inside(child, inner)

    def _see_object(self, element: Element, path: Path, parent: Element, finished: bool) -> None:
        place = self.outline.place(path)
        place.listed |= len(path) > 1 and _is_plural(path[-2], path[-1])
        for name in element.attrib:
            if not name.startswith(_XSI):
                self.outline.add_field(path, _local(name))
        if finished:
            place.listed |= self._parents.get(path) is parent
            self._parents[path] = parent
            if not len(element) and (element.text or "").strip():
                self.outline.add_field(path, path[-1])
                self.outline.add_field(path[:-1], path[-1])


def _is_plural(parent: str, child: str) -> bool:
    """Whether the parent is named as a list of the child, which may then have one item just as well as ten."""
    child = child.lower()
    plurals = (f"{child}s", f"{child}es", f"{child[:-1]}ies", f"{child}list", f"{child}_list", f"arrayof{child}")
    return parent.lower() in plurals


@lru_cache(maxsize=4096)
def _local(name: str) -> str:
    """Without its namespace."""
    return name.rpartition("}")[2]


def _add_record(rows: RecordRows, number: int, element: Element, request: ReadRequest) -> None:
    fields = _fields(element, request, depth=2)
    has_text = element.text and not element.text.isspace()
    if has_text and not fields:
        rows.account.reject(_NO_FIELDS, number, _as_sent(element))
        return
    if has_text:
        _add(fields, _local(element.tag), element.text)
    rows.add(number, fields, partial(_as_sent, element))


def _fields(element: Element, request: ReadRequest, depth: int) -> Fields:
    request.limit_depth(depth)
    fields: Fields = {}
    for name, value in element.items():
        if not name.startswith(_XSI):
            _add(fields, _local(name), value)
    for child in element:
        name = _local(child.tag)
        if not len(child) and not child.keys():
            _add(fields, name, child.text)
            continue
        inner = _fields(child, request, depth + 1)
        text = "".join([child.text or "", *(grandchild.tail or "" for grandchild in child)])
        if len(child) and not text.strip():
            _add(fields, name, inner)
            continue
        # In <price currency="EUR">5</price> the text is the field, and the attribute a dotted field beside it.
        _add(fields, name, text if text.strip() else None)
        for key, value in inner.items():
            _add(fields, f"{name}.{key}", value)
    return fields


def _add(fields: Fields, name: str, value: Any) -> None:
    if name not in fields:
        fields[name] = value
    elif type(fields[name]) is Repeated:
        fields[name].append(value)
    else:
        fields[name] = Repeated([fields[name], value])


def _as_sent(element: Element) -> str:
    element.tail = "\n"
    return tostring(element, encoding="unicode")
