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
_DIGITS = "0-9"
_CLASSES = ("A-Z", "a-z", _DIGITS)
_LONGEST_CODE = 64


def date_formats(cells: pa.ChunkedArray, first: str, given: str | None) -> list[str]:
    """Each format that fits every cell. There are two where no cell tells the day from the month."""
    candidates = [given] if given else formats_of(first).values()
    # The first cell alone rules out most, at little cost.
    return [form for form in candidates if _are_dates(cells[:1], form) and _are_dates(cells, form)]


def _are_dates(cells: pa.ChunkedArray, date_format: str) -> bool:
    return bool(parse_times(cells, date_format).ok.all())


def patterns(cells: pa.ChunkedArray, sample: list[str]) -> list[str]:
    """The patterns that every cell fits, narrowest first.

    Files are compared by these texts, so the same shape must always be spelled the same.
    """
    found: list[str] = []
    for family in _families(sample):
        for place, pattern in enumerate(family):
            if matching(cells, pattern).all():
                found += family[place:]
                break
    return list(dict.fromkeys(found))


def _families(sample: list[str]) -> Iterator[list[str]]:
    """Patterns that the sample fits. Each pattern of a family admits all that the one before it does."""
    if all(re.match(EMAIL, cell) for cell in sample):
        yield [EMAIL]
        return
    if not all(map(_could_be_code, sample)):
        return
    # Words are not codes: the next name or city may well have a hyphen.
    mostly_numbered = sum(map(_has_digit, sample)) > len(sample) / 2
    are_abbreviations = all(len(cell) == len(sample[0]) and cell.isupper() for cell in sample)
    if not (mostly_numbered or are_abbreviations):
        return
    for run in _RUNS:
        # The pieces of a cell are marks and runs by turns.
        pieces = [run.split(cell) for cell in sample]
        marks = {tuple(of_cell[::2]) for of_cell in pieces}
        if len(marks) != 1:
            continue
        places = list(zip(*pieces, strict=True))
        family = [_pattern(places, keep_widths=True)]
        if mostly_numbered:
            family.append(_pattern(places, keep_widths=False))
        yield family


def _could_be_code(cell: str) -> bool:
    return len(cell) <= _LONGEST_CODE and cell.count(" ") <= 1 and cell.isascii() and cell.isprintable()


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _pattern(places: list[tuple[str, ...]], keep_widths: bool) -> str:
    pattern = ""
    for number, texts in enumerate(places):
        is_run = number % 2 == 1
        pattern += _run(texts, keep_widths) if is_run else _literal(texts[0])
    return f"^{pattern}$"


def _literal(marks: str) -> str:
    return re.sub(r"[\\.^$*+?()[\]{}|]", r"\\\g<0>", marks)


def _run(texts: tuple[str, ...], keep_width: bool) -> str:
    joined = "".join(texts)
    classes = "".join(members for members in _CLASSES if re.search(f"[{members}]", joined))
    width = len(texts[0])
    if not keep_width or any(len(text) != width for text in texts):
        return f"[{classes}]+"
    if classes == _DIGITS:
        # A counter gains digits in time, but padding never goes away.
        is_padded = width > 1 and any(text.startswith("0") for text in texts)
        return f"[0-9]{{{width},}}" if is_padded else "[0-9]+"
    if width == 1:
        return f"[{classes}]"
    return f"[{classes}]{{{width}}}"
