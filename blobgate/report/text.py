"""Users' text made safe to show, and figures as people write them."""

import re
from datetime import UTC, datetime

from blobgate.wording import counted, with_capital

_VALUE_LENGTH = 120
# A figure of this size is written as a whole number, and any other to four digits.
_WHOLE_FROM = 1000
_WHOLE_BELOW = 1e15
_HIDDEN_SPACES = re.compile(r"^ +| +$| {2,}")
# Whatever can move a cursor, reorder a line, or cannot be written as UTF-8 or XML.
_UNRULY = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)
_SIGNS = {"\t": "\\t", "\n": "\\n", "\r": "\\r"}


def _sign(character: str) -> str:
    return _SIGNS.get(character) or f"<U+{ord(character):04X}>"


def plain(text: str, keep: str = "") -> str:
    """The text with its control characters spelled out, but for those in `keep`."""
    if text.isprintable():
        return text
    return _UNRULY.sub(lambda found: found[0] if found[0] in keep else _sign(found[0]), text)


def plain_json(document: str) -> str:
    """One line of JSON that means the same, with an escape for each control character that JSON lets through."""
    return _UNRULY.sub(lambda found: f"\\u{ord(found[0]):04x}", document)


def visible(value: str) -> str:
    """A cell in which nothing hides: outer and doubled spaces and all that does not print get a sign."""
    if not value:
        return "(empty)"
    shortened = shorten(value, _VALUE_LENGTH)
    spelled = "".join(character if character.isprintable() else _sign(character) for character in shortened)
    return _HIDDEN_SPACES.sub(lambda spaces: "␣" * len(spaces[0]), spelled)


def opening(sentence: str) -> str:
    """A check's sentence with a capital, unless it starts with the name of a column."""
    if sentence.startswith(("the ", "no two ")):
        return with_capital(sentence)
    return sentence


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def figure(number: float) -> str:
    if _WHOLE_FROM <= abs(number) < _WHOLE_BELOW:
        return f"{number:,.0f}"
    return f"{number:.4g}"


def moment(when: datetime) -> str:
    when = when.astimezone(UTC)
    return f"{when.day} {when:%b %Y, %H:%M} UTC"


def size(count: int) -> str:
    for unit, factor in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= factor:
            return f"{count / factor:,.1f} {unit}"
    return counted(count, "byte")
