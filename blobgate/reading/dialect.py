"""How a delimited file is laid out, from its first lines. Python's strict `csv` is the authority on its rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from blobgate.reading.header import SEARCHED_ROWS, locate
from blobgate.reading.table import Unreadable, Wants

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "vertical bars"}
BROKEN_QUOTE = 'A quote is not closed, or text follows its closing quote. Inside a quoted cell, write " as "".'
_RESCANS = 20

# Cells have a limit of their own, with a clearer message.
csv.field_size_limit(2**31 - 1)


class Record(NamedTuple):
    """Lines `start` to `stop`. With broken quotes it has no fields, and is `open` if more lines could mend it."""

    start: int
    stop: int
    fields: list[str] | None
    open: bool = False

    @property
    def blank(self) -> bool:
        # A lone "" is how a table of one column spells an empty cell.
        return self.fields is not None and self.fields != [""] and not "".join(self.fields).strip()


def records(lines: Sequence[str], sep: str, spaced: bool = False) -> Iterator[Record]:
    """After a broken quote, reading goes on at the next line, so that it swallows no sound row."""
    at, allowance = 0, _RESCANS * len(lines)
    while at < len(lines):
        base = at
        rest = map(lines.__getitem__, range(base, len(lines)))
        reader = csv.reader(rest, delimiter=sep, skipinitialspace=spaced, strict=True)
        try:
            for fields in reader:
                yield Record(at, base + reader.line_num, fields)
                at = base + reader.line_num
        except csv.Error as error:
            allowance -= base + reader.line_num - at
            stop = at + 1 if allowance > 0 else base + reader.line_num
            yield Record(at, stop, None, "end of data" in str(error))
            at = stop


@dataclass(frozen=True)
class Dialect:
    """`width` is the number of fields a row. It differs from the header's where rows end with a separator."""

    sep: str
    spaced: bool
    header: list[str]
    header_line: int | None
    data_start: int
    width: int
    titles: int
    blanks: int
    notes: list[str]


def find_dialect(lines: list[str], wants: Wants, usual: str) -> Dialect:
    """`usual` is the separator that the file's extension stands for."""
    notes = []
    given = wants.options.sep
    if announced := re.fullmatch(r'"?sep=([\t -!#-~])"?[,;\t]*\s*', lines[0], re.IGNORECASE):
        notes.append("Skipped the sep= line.")
        given, lines = given or announced[1], ["\n", *lines[1:]]
    sep = given or _best_separator(lines, wants, usual)
    if not given and sep != usual:
        notes.append(f"The fields are separated by {SEPARATORS[sep]}.")

    sample = _sample(lines, sep)
    if not sample:
        raise Unreadable("empty", "The file is empty: it has only blank lines.")
    place = 0 if wants.options.columns else locate([record.fields or [] for record in sample], wants)[0]
    spaced = _spaced(sample[place:], lines, sep)
    if spaced:
        notes.append("Dropped the space after each separator.")
        sample = _sample(lines, sep, spaced)
    if wants.options.columns:
        header, line, start, body, blanks = wants.options.columns, None, int(bool(announced)), sample, 0
    else:
        found = sample[min(place, len(sample) - 1)]
        if found.fields is None:
            raise Unreadable("quote", BROKEN_QUOTE, found.start + 1)
        header, line, start, body = found.fields, found.start + 1, found.stop, sample[place + 1 :]
        blanks = found.start - sum(title.stop - title.start for title in sample[:place]) - bool(announced)
    wants.limit_columns(len(header))
    return Dialect(sep, spaced, list(header), line, start, _width(header, body), place, blanks, notes)


def _sample(lines: Sequence[str], sep: str, spaced: bool = False) -> list[Record]:
    return list(islice((record for record in records(lines, sep, spaced) if not record.blank), SEARCHED_ROWS + 20))


def _best_separator(lines: Sequence[str], wants: Wants, usual: str) -> str:
    """The one that finds most of the rules' columns, or else gives most rows the header's width."""

    def fit(sep: str) -> tuple[int, int, int]:
        rows = [record.fields or [] for record in _sample(lines, sep)] or [[]]
        place, found = locate(rows, wants)
        width = len(wants.options.columns or rows[place])
        return found, sum(len(row) == width > 1 for row in rows[place:]), width

    head = "".join(lines[:SEARCHED_ROWS])
    present = [usual, *(sep for sep in SEPARATORS if sep != usual and sep in head)]
    return max(present, key=fit) if len(present) > 1 else usual


def _spaced(sample: list[Record], lines: Sequence[str], sep: str) -> bool:
    """Whether the header and the rows have a space, or else a quote, after every separator outside quotes."""
    texts = (re.sub(r'"[^"]*"', " ", "".join(lines[record.start : record.stop])) for record in sample)
    tight = re.compile(f"{re.escape(sep)}[^ \r\n{re.escape(sep)}]")
    return sep != " " and f"{sep} " in lines[sample[0].start] and not any(map(tight.search, texts))


def _width(header: Sequence[str], body: list[Record]) -> int:
    named = max((place + 1 for place, name in enumerate(header) if name.strip()), default=1)
    rows = [record.fields for record in body if record.fields]
    padded = Counter(len(row) for row in rows if len(row) >= named and not "".join(row[named:]).strip())
    return next((width for width, count in padded.most_common(1) if count >= 0.9 * len(rows)), len(header))
