"""A feed's name and glob, from the names of its sample files."""

import glob
import re
from collections.abc import Sequence
from typing import NamedTuple

_MONTHS = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?"
)
_EXTENSION = re.compile(r"(\.[a-z][a-z0-9]{0,6})?(\.gz|\.gzip|\.zip)?$")
# A lone digit belongs to a lone letter before it, as in s3 or v2.
_TOKEN = re.compile(r"(?<![^\W_])[a-z]\d(?!\d)|\d+|[^\W\d_]+|.", re.DOTALL)
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_TWO_LETTERS = re.compile(r"[^\W\d_]{2}")


class _Fixed(NamedTuple):
    """What all the names start and end with, but for dates and counters, and their extension."""

    head: str
    tail: str
    extension: str


def _fixed(names: Sequence[str]) -> _Fixed:
    stems = []
    extensions = set()
    for name in map(str.lower, names):
        extension = _EXTENSION.search(name)
        assert extension
        stems.append(_TOKEN.findall(name[: extension.start()]))
        extensions.add(extension[0])
    head = _shared(stems)
    rests_backwards = [tokens[len(head) :][::-1] for tokens in stems]
    tail = reversed(_shared(rests_backwards))
    return _Fixed("".join(head), "".join(tail), extensions.pop() if len(extensions) == 1 else "")


def _shared(stems: list[list[str]]) -> list[str]:
    shared: list[str] = []
    for tokens in zip(*stems, strict=False):
        if len(set(tokens)) > 1 or tokens[0].isdigit() or re.fullmatch(_MONTHS, tokens[0]):
            break
        shared.append(tokens[0])
    return shared


def feed_name(names: Sequence[str]) -> str | None:
    """The words that the names share, or None."""
    fixed = _fixed(names)
    words = fixed.head if _LETTER_OR_DIGIT.search(fixed.head) else fixed.tail
    return re.sub(r"[\W_]+", "_", words).strip("_") or None


def feed_glob(names: Sequence[str]) -> str | None:
    """A glob for files that are named like these. None where it would match every file of the format."""
    if not feed_name(names):
        return None
    head, tail, extension = _fixed(names)
    # The end of a name that already starts with the feed's is more often chance, such as the Z of a time.
    if head and not _TWO_LETTERS.search(tail):
        tail = ""
    if tail and not extension:
        extension = "*"
    return f"{glob.escape(head)}*{glob.escape(tail)}{extension}"
