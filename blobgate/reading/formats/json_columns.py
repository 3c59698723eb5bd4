"""A table that is written column by column. Taken for one record, it would pass most checks unseen."""

from typing import Any

from blobgate.reading.formats.stated import Path, json_places
from blobgate.reading.request import ReadRequest, Unreadable

_BY_COLUMNS = (
    "The file holds its data column by column. Write one object for each row, as pandas does with "
    'orient="records". If these are records, have `records` set on the route to their path from the top, such as `/`.'
)


def refuse_columns(only_record: dict[str, Any], request: ReadRequest) -> None:
    """For an object that only a guess makes the file's one record."""
    checked = [value for key, value in only_record.items() if request.name_for(key) in request.checked]
    columns = [value for value in checked or only_record.values() if isinstance(value, list | dict)]
    if not columns or not (checked or len(columns) == len(only_record) > 1):
        return
    shapes = [_shape(value) for value in only_record.values()]
    has_twin = any(_shape(value) and shapes.count(_shape(value)) > 1 for value in columns)
    if has_twin or (len(columns) == len(checked) and all(map(_is_numbered, columns))):
        raise Unreadable("ambiguous", _BY_COLUMNS)


def refuse_only_columns(record: Any, path: Path, request: ReadRequest) -> None:
    """For the first record of a list or of a stated place, which is doubted only if it has nothing but columns."""
    if any(place.anchored and place.matches(path) for place in json_places(request)):
        return
    if not isinstance(record, dict) or len(record) < 2:
        return
    first = _shape(next(iter(record.values())))
    if first and all(_shape(value) == first and _is_numbered(value) for value in record.values()):
        raise Unreadable("ambiguous", _BY_COLUMNS)


def _shape(value: Any) -> object:
    """What all the columns of one table have in common."""
    if isinstance(value, dict):
        return list(value)
    if isinstance(value, list) and not any(isinstance(item, dict) for item in value):
        return len(value)
    return None


def _is_numbered(value: list[Any] | dict[str, Any]) -> bool:
    return isinstance(value, list) or all(key.isdigit() for key in value)
