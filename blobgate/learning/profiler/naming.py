"""A feed's name and glob, from the names of its sample files."""

import glob
import re
from collections.abc import Sequence

_MONTHS = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?"
)
_EXTENSION = re.compile(r"(\.[a-z][a-z0-9]{0,6})?(\.gz|\.gzip|\.zip)?$")
# A lone digit belongs to a lone letter before it, as in s3 or v2.
_TOKEN = re.compile(r"(?<![^\W_])[a-z]\d(?!\d)|\d+|[^\W\d_]+|.", re.DOTALL)


def _fixed(names: Sequence[str]) -> tuple[str, str, str]:
    """What all the names start and end with, but for dates and counters, and their extension."""
    stems, extensions = [], set()
    for name in map(str.lower, names):
        extension = _EXTENSION.search(name)
        assert extension
        stems.append(_TOKEN.findall(name[: extension.start()]))
        extensions.add(extension[0])
    head = _shared(stems)
    tail = _shared([tokens[len(head) :][::-1] for tokens in stems])[::-1]
    return "".join(head), "".join(tail), extensions.pop() if len(extensions) == 1 else ""


def _shared(stems: list[list[str]]) -> list[str]:
    shared: list[str] = []
    for tokens in zip(*stems, strict=False):
        if len(set(tokens)) > 1 or tokens[0].isdigit() or re.fullmatch(_MONTHS, tokens[0]):
            break
        shared.append(tokens[0])
    return shared


def feed_name(names: Sequence[str]) -> str | None:
    """None where the names share no word."""
    head, tail, _ = _fixed(names)
    return re.sub(r"[\W_]+", "_", head if re.search(r"[^\W_]", head) else tail).strip("_") or None


def feed_glob(names: Sequence[str]) -> str | None:
    """None where it would match every file of the format."""
    head, tail, extension = _fixed(names)
    if not feed_name(names):
        return None
    if head:
        # The end of a name that already starts with the feed's is more often chance, such as the Z of a time.
        tail = tail if re.search(r"[^\W\d_]{2}", tail) else ""
    return f"{glob.escape(head)}*{glob.escape(tail)}{extension or '*' * bool(tail)}"
