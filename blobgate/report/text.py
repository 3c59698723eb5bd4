"""Users' text made safe to show, and figures as people write them."""

import re
from datetime import UTC, datetime

from blobgate.wording import counted

_VALUE_LENGTH = 120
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
    spelled = "".join(c if c.isprintable() else _sign(c) for c in shorten(value, _VALUE_LENGTH))
    return re.sub(r"^ +| +$| {2,}", lambda found: "␣" * len(found[0]), spelled) or "(empty)"


def opening(sentence: str) -> str:
    """A check's sentence with a capital, unless it starts with the name of a column."""
    return sentence[0].upper() + sentence[1:] if sentence.startswith(("the ", "no two ")) else sentence


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def figure(number: float) -> str:
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e15 else f"{number:.4g}"


def moment(when: datetime) -> str:
    when = when.astimezone(UTC)
    return f"{when.day} {when:%b %Y, %H:%M} UTC"


def size(count: int) -> str:
    for unit, factor in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= factor:
            return f"{count / factor:,.1f} {unit}"
    return counted(count, "byte")
