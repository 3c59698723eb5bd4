"""The records that the route places inside the items of a list, or inside the lines of JSON Lines."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from blobgate.reading.cells import json_text
from blobgate.reading.formats import json_values
from blobgate.reading.formats.json_columns import refuse_only_columns
from blobgate.reading.formats.json_outline import JsonOutline, is_list_of_objects
from blobgate.reading.formats.json_records import Block
from blobgate.reading.formats.stated import Path, StatedPlace, json_places, last_names
from blobgate.reading.request import ReadRequest, Unreadable


class InnerRecords:
    """One walk through the values that hold records. `found` gains the records' paths, and `outline` all else."""

    def __init__(self, places: list[StatedPlace], outline: JsonOutline, request: ReadRequest) -> None:
        self.found: set[Path] = set()
        self._places = places
        self._outline = outline
        self._request = request
        self._names = last_names(json_places(request))

    def block(self, holders: Iterable[Any], path: Path, first: int) -> Block | None:
        """The records in these values, numbered from `first`."""
        records = [record for holder in holders for record in self._records(holder, path)]
        if not records:
            return None
        return block_of(records, first)

    def _records(self, value: Any, path: Path) -> Iterator[Any]:
        if isinstance(value, dict | list) and any(place.matches(path) for place in self._places):
            yield from self._taken(value, path)
        elif is_list_of_objects(value):
            self._outline.place(path).listed = True
            for item in value:
                yield from self._records(item, path)
        elif isinstance(value, dict):
            _refuse_repeated_key(value)
            for key, inner in value.items():
                yield from self._records(inner, (*path, key))
        elif path:
            self._outline.add_field(path[:-1], path[-1])

    def _taken(self, value: list[Any] | dict[str, Any], path: Path) -> list[Any]:
        records = value if isinstance(value, list) else [value]
        self.found.add(path)
        self._outline.add_inner_lists(records, path, self._names)
        if records:
            refuse_only_columns(records[0], path, self._request)
        for record in records:
            _refuse_repeated_key(record)
        return records


def block_of(records: list[Any], first: int) -> Block:
    """Parsed records as text again, so that they are read as all others are."""
    texts = [json_text(record).encode(errors="backslashreplace") for record in records]
    return Block(b"".join(texts), np.cumsum(list(map(len, texts))), first, line=1)


def _refuse_repeated_key(value: Any) -> None:
    """Only one of its values is left once it is parsed."""
    if isinstance(value, json_values.WithRepeatedKey):
        raise Unreadable(*json_values.REPEATED_KEY)
