"""The outline of a JSON document, from its parsed values."""

from collections.abc import Iterator
from typing import Any

from blobgate.reading.formats.outline import Outline
from blobgate.reading.formats.stated import Path


class JsonOutline(Outline):
    def add_object(self, fields: dict[str, Any], path: Path) -> None:
        self.place(path)
        for key, value in fields.items():
            if isinstance(value, dict):
                self.add_object(value, (*path, key))
            elif is_list_of_objects(value):
                self.add_items(value, (*path, key))
            else:
                self.add_field(path, key)

    def add_items(self, items: list[Any], path: Path) -> None:
        self.place(path).listed = True
        for item in objects_in(items):
            self.add_object(item, path)

    def add_inner_lists(self, records: list[Any], path: Path, stated_names: set[str]) -> None:
        """Of all that lies inside records, only the lists that are named like a place of records.

        The records' own key counts only directly in them, since many an API calls all its lists `data`.
        """
        own_name = set(path[-1:])
        self._add_lists(records, path, stated_names | own_name, stated_names - own_name)

    def _add_lists(self, holder: Any, path: Path, names: set[str], deeper_names: set[str]) -> None:
        for fields in objects_in(holder):
            for key, value in fields.items():
                if key in names and is_list_of_objects(value):
                    self.add_items(value, (*path, key))
                    self.place((*path, key)).inner_records = True
                elif deeper_names and isinstance(value, dict | list):
                    self._add_lists(value, (*path, key), deeper_names, deeper_names)


def objects_in(value: Any) -> Iterator[dict[str, Any]]:
    """The value itself, or the objects in a list and in its lists."""
    if isinstance(value, dict):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from objects_in(item)


def is_list_of_objects(value: Any) -> bool:
    """An empty list may be one."""
    return isinstance(value, list) and (not value or next(objects_in(value), None) is not None)
