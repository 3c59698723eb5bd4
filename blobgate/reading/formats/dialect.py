"""How a delimited file is laid out, from its first lines. Python's strict `csv` is the authority on its rows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec, module_from_spec
from inspect import GEN_CLOSED, getgeneratorstate
from itertools import islice
from typing import Any, NamedTuple

from blobgate.reading import titles
from blobgate.reading.account import RowFault
from blobgate.reading.formats.quotes import BROKEN_QUOTE, SWALLOWED_ROWS, swallows_rows
from blobgate.reading.furniture import underlines
from blobgate.reading.header import with_unnamed
from blobgate.reading.request import ReadRequest, Unreadable
from blobgate.reading.titles import HeadRow

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "vertical bars"}
_SEP_LINE = re.compile(r'"?sep=([\t -!#-~])"?[,;\t]*\s*', re.IGNORECASE)
# After a broken quote the following lines are read again, but all in all no more than this many times.
_RESCANS = 20
# The share of the first rows that must end with a separator for that to be the file's habit.
_HABIT = 0.9


def _own_csv_module() -> Any:
    """The parser behind `csv`, with no limit on a cell. Lifting that of `csv` would lift it for the whole process."""
    spec = find_spec("_csv")
    assert spec and spec.loader
    module: Any = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(2**31 - 1)
    return module


csv = _own_csv_module()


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


class Syntax(NamedTuple):
    """A file is `spaced` where a space follows each separator."""

    sep: str
    spaced: bool = False

    def records(self, lines: Sequence[str]) -> Iterator[Record]:
        """After a broken quote, reading goes on at the next line, so that it swallows no sound row."""
        start = 0
        allowance = _RESCANS * len(lines)
        while start < len(lines):
            base = start
            rest = (lines[place] for place in range(base, len(lines)))
            reader = csv.reader(rest, delimiter=self.sep, skipinitialspace=self.spaced, strict=True)
            try:
                for fields in reader:
                    yield Record(start, base + reader.line_num, fields)
                    start = base + reader.line_num
            except csv.Error:
                reached = base + reader.line_num
                allowance -= reached - start
                stop = start + 1 if allowance > 0 else reached
                ran_out = getgeneratorstate(rest) == GEN_CLOSED
                yield Record(start, stop, None, open=ran_out)
                start = stop

    def fields(self, record: str) -> list[str]:
        """Of one record whose quotes are sound."""
        lines = re.findall(r"[^\r\n]*(?:\r\n?|\n|$)", record)
        fields: list[str] = next(csv.reader(lines, delimiter=self.sep, skipinitialspace=self.spaced))
        return fields


@dataclass(frozen=True)
class Dialect:
    """`width` is the number of fields a row. It differs from the header's where rows end with a separator.

    The rows start after `data_start` lines.
    """

    syntax: Syntax
    header: list[str]
    titles: list[Sequence[str]]
    header_text: str
    header_line: int | None
    data_start: int
    width: int
    sample: list[list[str]]
    blank_rows: int
    notes: list[str]
    stated_notes: list[str]


def find_dialect(lines: list[str], request: ReadRequest, usual: str) -> Dialect:
    """`usual` is the separator that the file's extension stands for. Raises Unreadable."""
    notes = []
    sep = request.options.sep
    announced = _SEP_LINE.fullmatch(lines[0]) if lines else None
    if announced:
        notes.append("Skipped the sep= line.")
        sep = sep or announced[1]
        lines = ["\n", *lines[1:]]
    if not sep:
        sep = _best_separator(lines, request, usual)
        if sep != usual:
            notes.append(f"The fields are separated by {_SEPARATORS[sep]}.")
    syntax = _syntax(lines, sep, request)
    if syntax.spaced:
        notes.append("Dropped the space after each separator.")

    records = _first_records(lines, syntax, request)
    rows = _head_rows(records, lines, sep)
    heading = titles.find_heading(rows, request)
    body = records[heading.place + 1 :]
    if request.options.columns:
        header = request.options.columns
        header_text = sep.join('"' + name.replace('"', '""') + '"' for name in header) + "\r\n"
        header_line = None
        data_start = int(bool(announced))
        blank_rows = 0
    else:
        above = records[: heading.place + 1]
        found = above[-1]
        header = _sound_header(above, syntax, request)
        header_text = "".join(lines[found.start : found.stop])
        header_line = found.start + 1
        data_start = found.stop
        blank_rows = found.stop - sum(record.stop - record.start for record in above) - bool(announced)
        if body and body[0].start == data_start and underlines(body[0].fields or [], header):
            notes.append("Skipped the ruled line under the header.")
            data_start = body.pop(0).stop
    request.limit_columns(len(header))
    header = with_unnamed(header, request)
    sample = [record.fields for record in body if record.fields]
    return Dialect(
        syntax=syntax,
        header=header,
        titles=heading.titles,
        header_text=header_text,
        header_line=header_line,
        data_start=data_start,
        width=_width(header, sample),
        sample=sample,
        blank_rows=blank_rows,
        notes=notes + heading.notes,
        stated_notes=heading.stated_notes,
    )


def _first_records(lines: Sequence[str], syntax: Syntax, request: ReadRequest) -> list[Record]:
    filled = (record for record in syntax.records(lines) if not record.blank)
    records = list(islice(filled, titles.rows_wanted(request)))
    if not records:
        raise Unreadable("empty", "The file is empty: it has only blank lines.")
    return records


def _head_rows(records: list[Record], lines: Sequence[str], sep: str) -> list[HeadRow]:
    """A row with a broken quote may be a row of data all the same, so it is cut up as well as may be."""
    return [HeadRow(record.start + 1, record.fields or lines[record.start].split(sep)) for record in records]


def _sound_header(records: list[Record], syntax: Syntax, request: ReadRequest) -> list[str]:
    """The last of the records, unless stray quotes have drawn rows into it or into a title."""
    header = records[-1].fields
    if header is None:
        raise _refusal(BROKEN_QUOTE, records[-1])
    for record in records:
        cells = record.fields or []
        if request.options.multiline is None and swallows_rows(cells, len(header), syntax.sep, syntax.spaced):
            raise _refusal(SWALLOWED_ROWS, record)
    return header


def _refusal(fault: RowFault, record: Record) -> Unreadable:
    return Unreadable(fault.code, fault.message, record.start + 1)


def _from_header_on(lines: Sequence[str], syntax: Syntax, request: ReadRequest) -> tuple[int, list[Record]]:
    """How many of the rules' columns the header has, and the first records without the titles."""
    records = _first_records(lines, syntax, request)
    if request.options.columns:
        return 0, records
    location = titles.locate(_head_rows(records, lines, syntax.sep), request)
    return location.found, records[location.place :]


def _best_separator(lines: Sequence[str], request: ReadRequest, usual: str) -> str:
    """The one that finds most of the rules' columns, or else gives most rows the header's width."""

    def fit(sep: str) -> list[int]:
        found, records = _from_header_on(lines, Syntax(sep), request)
        width = len(request.options.columns or records[0].fields or [])
        return [found, sum(len(record.fields or []) == width > 1 for record in records), width]

    head = "".join(lines)
    others = [sep for sep in _SEPARATORS if sep != usual and sep in head]
    return max([usual, *others], key=fit) if others else usual


def _syntax(lines: Sequence[str], sep: str, request: ReadRequest) -> Syntax:
    """Spaced if the header and the rows have a space, or else a quote, after every separator outside quotes."""
    _, records = _from_header_on(lines, Syntax(sep), request)
    if sep == " " or f"{sep} " not in lines[records[0].start]:
        return Syntax(sep)
    tight = re.compile(f"{re.escape(sep)}[^ \r\n{re.escape(sep)}]")
    texts = (re.sub(r'"[^"]*"', " ", "".join(lines[record.start : record.stop])) for record in records)
    return Syntax(sep, spaced=not any(map(tight.search, texts)))


def _width(header: Sequence[str], rows: list[list[str]]) -> int:
    named = max((place + 1 for place, name in enumerate(header) if name.strip()), default=1)
    padded = Counter(len(row) for row in rows if len(row) >= named and not "".join(row[named:]).strip())
    habits = (width for width, count in padded.most_common(1) if count >= _HABIT * len(rows))
    return next(habits, len(header))
