"""What GX users mean by the names they write in type checks."""

import re
from typing import Literal

Holding = Literal["integer", "number", "boolean", "date", "text", "binary", "nested"]

HOLDINGS: dict[Holding, str] = {
    "integer": "whole numbers",
    "number": "numbers",
    "boolean": "true or false",
    "date": "dates",
    "text": "text",
    "binary": "binary data",
    "nested": "lists or objects",
}

# Python, NumPy, pandas, Arrow, Spark and SQL names, in lower case and without sizes in brackets or "type".
_NAMES: dict[Holding, str] = {
    "integer": r"u?int(\d+|c|p|_)?|integer|(big|small|tiny|byte|medium)_?int(eger)?|u?(long|short|byte|longlong)",
    "number": r"float(\d+|_)?|(long)?double([ _]precision)?|real|(big)?numeric|number|decimal\d*|half|single",
    "boolean": r"bool(ean|_|8)?|bit",
    "date": r"date\d*|datetime(\d+|tz)?|timestamp(_?[nl]?tz)?",
    "text": r"str(_|ing_?)?|large_string|utf8|unicode_?|object_?|o|n?text|n?(var)?char|character.*|categor(y|ical)",
    "binary": r"bytes_?|(var)?binary|blob",
    "nested": r"list|array|ndarray|dict|map|struct",
}


def holding(name: str) -> Holding | None:
    """None for a name that is no type we know."""
    bare = re.sub(r"^(np|numpy|pd|pandas|datetime|decimal)\.|[\[(].*|d?type(\(\))?$", "", name.strip().lower())
    return next((kind for kind, names in _NAMES.items() if re.fullmatch(names, bare)), None)


def type_phrases(names: list[object]) -> list[str]:
    """What a column of any of these types holds, in words."""
    held = {holding(str(name)) for name in names}
    if "number" in held:
        held.discard("integer")
    return [words for kind, words in HOLDINGS.items() if kind in held]
