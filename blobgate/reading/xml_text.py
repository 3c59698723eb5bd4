"""XML in which each record is an element, and each of its attributes and children a field."""

from collections import Counter
from typing import Any, BinaryIO
from xml.parsers import expat

import numpy as np

from blobgate.reading.records import Record, choose, columns_of, fill, too_deep
from blobgate.reading.table import Table, Unreadable, Wants

_XSI = "http://www.w3.org/2001/XMLSchema-instance "


class _Children(list[Any]):
    """Elements of one name under one parent."""


def read_xml(stream: BinaryIO, wants: Wants) -> Table:
    root = _parse(stream, wants)
    candidates = _groups(root, "") if isinstance(root, dict) else {}
    records = candidates[choose(candidates, wants)] if candidates else []
    table = Table([], {}, [], "record", keeps_all_broken=wants.cells is None)
    sound = []
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict) and record.strip():
            table.reject("format", "Each record must hold its fields as elements or attributes.", number, record)
        elif isinstance(record, dict) and any(isinstance(value, _Children) for value in record.values()):
            table.reject("format", "A record has the same field twice. Give each a name of its own.", number, "")
        else:
            sound.append(number)
    table.spans = [np.array(sound, np.int64)]
    kept = [record if isinstance(record := records[number - 1], dict) else {} for number in sound]
    return fill(table, [columns_of(kept, wants)], wants)


def _groups(element: Record, path: str) -> dict[str, list[Any]]:
    """Each run of like elements that could be the records. A lone element could also be their wrapper."""
    groups: dict[str, list[Any]] = {}
    for name, value in element.items():
        if isinstance(value, _Children):
            groups[f"{path}/{name}"] = value
        elif isinstance(value, dict):
            inner = _groups(value, f"{path}/{name}")
            wrapper = any(len(group) > 1 for group in inner.values()) or (inner and len(value) == 1)
            groups |= inner if wrapper else {f"{path}/{name}": [value]}
    # Without columns to go by, a run of elements is likelier the records than a lone one beside it.
    runs = Counter(len(group) > 1 for group in groups.values())
    return {key: group for key, group in groups.items() if len(group) > 1 or not runs[True]}


def _parse(stream: BinaryIO, wants: Wants) -> Record | str:
    fields: list[Record] = [{}]
    texts: list[list[str]] = [[]]

    def add(record: Record, name: str, value: Any) -> None:
        name = name.rpartition(" ")[2]
        if name not in record:
            record[name] = value
        elif isinstance(record[name], _Children):
            record[name].append(value)
        else:
            record[name] = _Children([record[name], value])

    def start(_: str, attributes: dict[str, str]) -> None:
        if len(fields) > wants.limits.max_depth:
            raise too_deep(wants)
        fields.append({})
        texts.append([])
        for name, value in attributes.items():
            if not name.startswith(_XSI):
                add(fields[-1], name, value)

    def end(name: str) -> None:
        record, text = fields.pop(), "".join(texts.pop())
        # In <price currency="EUR">5</price> the text is the field, and the attribute a dotted field beside it.
        if record and text.strip():
            for key, value in record.items():
                add(fields[-1], f"{name}.{key}", value)
            record = {}
        add(fields[-1], name, record or text)

    def refuse(*_: object) -> None:
        raise Unreadable("format", "The XML declares entities, which are not accepted. Write the text out in full.")

    declared = wants.options.encoding if "encoding" in wants.options.model_fields_set else None
    parser = expat.ParserCreate(declared, namespace_separator=" ")
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler, parser.EntityDeclHandler = start, end, refuse
    parser.CharacterDataHandler = lambda text: texts[-1].append(text)
    try:
        parser.Parse(stream.read(), True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        message = "The file is not well-formed XML. It may be cut off, or in another `encoding` than it declares."
        raise Unreadable("format", message, getattr(error, "lineno", None), error) from None
    root: Record | str = fields[0].popitem()[1]
    return root
