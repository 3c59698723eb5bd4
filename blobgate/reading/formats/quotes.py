"""Two stray quotes make one valid cell of all the rows between them. This tells that from a cell of several lines."""

import json
import re
from collections.abc import Sequence

from blobgate.reading.account import RowFault

BROKEN_QUOTE = RowFault(
    "quote", 'A quote is not closed, or text follows its closing quote. Inside a quoted cell, write " as "".'
)
SWALLOWED_ROWS = RowFault(
    "quote",
    "A quoted cell runs over lines that look like rows of their own. Look for a stray quote, "
    "or have `multiline: true` set on the route.",
)
SPANS_LINES = RowFault("quote", "A quoted cell runs over several lines. Keep each row on one line.")
# A line of a letter, such as "Kind regards,".
_GREETING = re.compile(r"[^\d,]+,")
_LINE_END = re.compile(r"[\r\n]+")


def swallows_rows(cells: Sequence[str], width: int, sep: str, spaced: bool) -> bool:
    """Whether the lines of some cell would make rows of this width, were its quotes not there."""
    # In prose, a space follows a comma.
    prose_only = not spaced and not any(cell.startswith(" ") for cell in cells)
    separator = re.compile(re.escape(sep) + ("(?! )" if prose_only else ""))
    for place, cell in enumerate(cells):
        lines = _LINE_END.split(cell)
        if len(lines) > 1:
            inner = [line for line in lines[1:-1] if not _is_greeting(line, sep, width)]
            hidden = [separator.split(line) for line in inner]
            hidden += [line.split(sep) for line in inner if separator.search(line)]
            hidden.append(_across_the_seam(separator.split(lines[0]), separator.split(lines[-1]), place, width))
            if any(len(row) == width and _is_alike(row, cells, place) for row in hidden) and not _is_json(cell):
                return True
    return False


def _is_greeting(line: str, sep: str, width: int) -> bool:
    return sep == "," and width > 1 and bool(_GREETING.fullmatch(line))


def _is_json(cell: str) -> bool:
    """Whether a cell is an object, or a list that holds one. A list of numbers could be rows."""
    try:
        return "{" in cell and bool(json.loads(cell))
    except (ValueError, RecursionError):
        return False


def _across_the_seam(first: list[str], last: list[str], place: int, width: int) -> list[str]:
    """The fields that the first line has after the quoted cell, and those that the last has before it."""
    if len(first) != width - place or len(last) != place + 1:
        return []
    return last + first[1:]


def _is_alike(hidden: list[str], cells: Sequence[str], place: int) -> bool:
    """Not if most fields are runs of words, where the row around them has single ones."""
    pairs = [pair for at, pair in enumerate(zip(hidden, cells, strict=False)) if at != place]
    wordy = sum(" " in inner.strip() and " " not in outer.strip() for inner, outer in pairs)
    return 2 * wordy <= len(pairs)
