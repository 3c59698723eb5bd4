"""Patterns that all cells of a column fit. They are made of character classes, so they copy no cell."""

import re
from collections.abc import Iterator

import pyarrow as pa

from blobgate.reading.arrays import matching
from blobgate.reading.convert.dates import formats_of
from blobgate.reading.convert.layouts import parse_times

EMAIL = r"^[^@\s]+@[^@\s]+$"
# Letters and digits as runs of their own, as in AB123, and then mixed in one run, as in 9f3c.
_RUNS = (re.compile("([A-Za-z]+|[0-9]+)"), re.compile("([A-Za-z0-9]+)"))
_CLASSES = ("A-Z", "a-z", "0-9")


def date_formats(cells: pa.ChunkedArray, first: str, given: str | None) -> list[str]:
    """Each format that fits every cell. There are two where no cell tells the day from the month."""
    candidates = [given] if given else formats_of(first).values()
    return [form for form in candidates if parse_times(cells[:1], form).ok.all() and parse_times(cells, form).ok.all()]


def patterns(cells: pa.ChunkedArray, sample: list[str]) -> list[str]:
    """Narrowest first. Files are compared by these texts, so the same shape must always be spelled the same."""
    found: list[str] = []
    for family in _candidates(sample):
        # Each pattern of a family admits all that the one before it does.
        fitting = next((at for at, pattern in enumerate(family) if matching(cells, pattern).all()), len(family))
        found += family[fitting:]
    return list(dict.fromkeys(found))


def _candidates(sample: list[str]) -> Iterator[list[str]]:
    if all(re.match(EMAIL, cell) for cell in sample):
        yield [EMAIL]
        return
    if any(len(cell) > 64 or cell.count(" ") > 1 or not (cell.isascii() and cell.isprintable()) for cell in sample):
        return
    # Words are not codes: the next name or city may well have a hyphen.
    numbered = 2 * sum(any(map(str.isdigit, cell)) for cell in sample) > len(sample)
    if not numbered and not all(len(cell) == len(sample[0]) and cell.isupper() for cell in sample):
        return
    for run in _RUNS:
        split = [run.split(cell) for cell in sample]
        if len({tuple(parts[::2]) for parts in split}) == 1:
            places = list(zip(*split, strict=True))
            yield [_pattern(places, widths) for widths in ((True, False) if numbered else (True,))]


def _pattern(places: list[tuple[str, ...]], widths: bool) -> str:
    parts = (_run(texts, widths) if at % 2 else _literal(texts[0]) for at, texts in enumerate(places))
    return f"^{''.join(parts)}$"


def _literal(marks: str) -> str:
    return re.sub(r"[\\.^$*+?()[\]{}|]", r"\\\g<0>", marks)


def _run(texts: tuple[str, ...], widths: bool) -> str:
    joined, width = "".join(texts), len(texts[0])
    letters = "".join(letters for letters in _CLASSES if re.search(f"[{letters}]", joined))
    if not widths or any(len(text) != width for text in texts):
        return f"[{letters}]+"
    if letters != "0-9":
        return f"[{letters}]{{{width}}}" if width > 1 else f"[{letters}]"
    # A counter gains digits in time, but padding never goes away.
    return f"[0-9]{{{width},}}" if width > 1 and any(text[0] == "0" for text in texts) else "[0-9]+"
