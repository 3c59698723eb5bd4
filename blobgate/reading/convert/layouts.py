"""`strptime` on a whole column at once.

Cells of one layout have their digits in the same places, so NumPy reads them together. Whatever that
cannot settle is left open for Python's own `strptime`, to which the tests hold this module.
"""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from blobgate.reading.arrays import Bytes, Mask, Rows, buffers, matching

# The fewest and the most digits of each field that is a number.
_DIGITS = {"Y": (4, 4), "y": (2, 2), "f": (1, 6)} | dict.fromkeys("mdHIMS", (1, 2))
_WORDS = {"b": "[A-Za-z]{3}", "B": "[A-Za-z]+", "p": "[AaPp][Mm]", "z": "Z|[+-][0-9]{2}:?[0-9]{2}"}
# Codes that fill the same field as another one does.
_SAME_FIELD = {"y": "Y", "b": "m", "B": "m", "I": "H"}
_TOKEN = re.compile(r"%(?P<code>.)|\s+|.", re.DOTALL)
_TOUCHING_DIGITS = re.compile(r"(%[YyfmdHIMS]|\d)(%[YyfmdHIMS]|\d)")
_MOST_LAYOUTS = 100
_CELLS_AT_ONCE = 1 << 15
# In days since 1970, for each month since the year 0.
_MONTH_STARTS = np.arange("0000-01", "10000-02", dtype="M8[M]").astype("M8[D]").astype(np.int32)
# `strptime` takes a year of two digits for one of the hundred from this one on.
_FIRST_SHORT_YEAR = 1969
_FRACTION_DIGITS = 6
_SECONDS_A_DAY = 86_400

# One number for each cell, or one for them all.
_Numbers = Any


class Times(NamedTuple):
    """`values` are in UTC and mean nothing where a cell is not `ok`. `open` cells are not settled either way."""

    values: NDArray[np.datetime64]
    ok: Mask
    open: Mask


class _Format(NamedTuple):
    """`exact` finds the fields of a cell. No cell that `strptime` accepts fails to match `loose`.

    In a `separated` format, no two numbers touch.
    """

    exact: re.Pattern[bytes] | None
    loose: str
    separated: bool


@lru_cache(maxsize=256)
def _compile(spelling: str) -> _Format:
    tokens = list(_TOKEN.finditer(spelling))
    separated = not _TOUCHING_DIGITS.search(spelling)
    exact = None
    if _is_simple([token["code"] for token in tokens if token["code"]]):
        exact = re.compile("".join(_exact_pattern(token, separated) for token in tokens).encode())
    loose = "".join(map(_loose_pattern, tokens))
    return _Format(exact, f"(?is)^{loose}$", separated)


def _is_simple(codes: list[str]) -> bool:
    """Whether the codes are all known here, give a year and a month, and give no field twice."""
    fields = {_SAME_FIELD.get(code, code) for code in codes}
    are_known = all(code in _DIGITS or code in _WORDS for code in codes)
    return are_known and len(fields) == len(codes) and {"Y", "m"} <= fields


def _exact_pattern(token: re.Match[str], separated: bool) -> str:
    code = token["code"]
    if not code:
        return re.escape(token[0])
    if code in _WORDS:
        return f"(?P<{code}>{_WORDS[code]})"
    fewest, most = _DIGITS[code]
    if not separated and code != "f":
        # Only their widths tell numbers apart that touch.
        fewest = most
    return f"(?P<{code}>[0-9]{{{fewest},{most}}})"


def _loose_pattern(token: re.Match[str]) -> str:
    if token["code"] in _DIGITS:
        return r" ?\p{Nd}+"
    if token[0].isspace():
        return r"[^!-~]+"
    if token["code"] or not token[0].isascii():
        return ".*"
    return re.escape(token[0])


def screen(text: pa.ChunkedArray, spelling: str, with_values: bool = True) -> Times:
    """Read the cells that NumPy can settle, and leave the others open."""
    times = Times(
        values=np.zeros(len(text) if with_values else 0, "M8[us]"),
        ok=np.zeros(len(text), bool),
        open=np.ones(len(text), bool),
    )
    form = _compile(spelling)
    done = 0
    for chunk in text.chunks:
        for start in range(0, len(chunk), _CELLS_AT_ONCE):
            cells = chunk[start : start + _CELLS_AT_ONCE]
            rows = slice(done, done + len(cells))
            _screen(cells, form, Times(times.values[rows], times.ok[rows], times.open[rows]))
            done += len(cells)
    return times


def parse_times(text: pa.ChunkedArray, spelling: str) -> Times:
    """Read every cell, with Python's `strptime` for those that are left open."""
    times = screen(text, spelling)
    rows = np.flatnonzero(times.open)
    for row, cell in zip(rows, text.filter(times.open).to_pylist(), strict=True):
        try:
            moment = datetime.strptime(cell, spelling)
            if moment.tzinfo:
                moment = moment.astimezone(UTC).replace(tzinfo=None)
            times.values[row] = moment
            times.ok[row] = True
        except (ValueError, OverflowError):
            pass
    return times


def _screen(chunk: pa.Array, form: _Format, out: Times) -> None:
    """Take the first untried cell as an example, settle all that are laid out like it, and go on to the next."""
    starts, data = buffers(chunk)
    sizes = np.diff(starts)
    untried = np.ones(len(chunk), bool)
    is_sifted = False
    for _ in range(_MOST_LAYOUTS):
        first = int(untried.argmax())
        if not untried[first]:
            break
        cell = data[starts[first] : starts[first + 1]].tobytes()
        example = form.exact.fullmatch(cell) if form.exact else None
        if example:
            layout = _Layout(example, np.flatnonzero(untried & (sizes == len(cell))), starts, data)
            _settle(layout, form, out)
            untried[layout.rows] = False
            continue
        untried[first] = False
        if not is_sifted:
            out.open[:] &= matching(chunk, form.loose)
            untried &= out.open
            is_sifted = True


class _Layout:
    """The cells that differ from an example only in their digits. The `candidates` are the rows of its length."""

    def __init__(self, example: re.Match[bytes], candidates: Rows, starts: Rows, data: Bytes) -> None:
        self._example = example
        self._spans = {code: example.span(code) for code in example.groupdict() if code in _DIGITS}
        # At each place, the lowest byte that may stand there, and how much higher it may be.
        lowest = np.frombuffer(example.string, np.uint8).copy()
        leeway = np.zeros(len(lowest), np.uint8)
        for start, stop in self._spans.values():
            lowest[start:stop] = ord("0")
            leeway[start:stop] = 9

        # A slice is much faster than a list of all rows.
        self.rows: Rows | slice
        if len(candidates) == len(starts) - 1:
            self.rows = slice(None)
            cells = data[starts[0] : starts[-1]].reshape(-1, len(lowest))
        else:
            self.rows = candidates
            cells = sliding_window_view(data, len(lowest))[starts[candidates]]
        # One row for each place. A byte below the lowest wraps around, and so is too high.
        self._digits = cells.T.copy()
        self._digits -= lowest[:, None]
        alike = (self._digits <= leeway[:, None]).all(axis=0)
        if not alike.all():
            self.rows = candidates[alike]
            self._digits = self._digits[:, alike]

    def has(self, code: str) -> bool:
        return code in self._example.re.groupindex

    def text(self, code: str) -> str:
        """A field as the example has it, or nothing."""
        return self._example[code].decode() if self.has(code) else ""

    def number(self, code: str, default: int = 0) -> _Numbers:
        if code not in self._spans:
            return default
        start, stop = self._spans[code]
        value = self._digits[start].astype(np.int32)
        for digit in self._digits[start + 1 : stop]:
            value = value * 10 + digit
        return value


class _Words(NamedTuple):
    """What the fields that are not numbers say. They are the same in all cells of a layout."""

    month: int
    seconds_ahead_of_utc: int


class _Field(NamedTuple):
    values: _Numbers
    valid: Any


def _settle(layout: _Layout, form: _Format, out: Times) -> None:
    try:
        words = _words(layout)
    except ValueError:
        return
    days = _days(layout, words)
    hours = _hours(layout)
    minutes = layout.number("M")
    seconds = layout.number("S")
    valid = days.valid & hours.valid & (minutes < 60) & (seconds < 60)
    out.ok[layout.rows] = valid
    if form.separated:
        # Python has its own view of leap seconds.
        out.open[layout.rows] = ~valid & (seconds >= 60)
    else:
        # Digits that touch can be divided in other ways.
        out.open[layout.rows] = ~valid
    if len(out.values):
        clock = hours.values * 3600 + minutes * 60 + seconds - words.seconds_ahead_of_utc
        since_1970 = days.values.astype(np.int64) * _SECONDS_A_DAY + clock
        microseconds = layout.number("f") * 10 ** (_FRACTION_DIGITS - len(layout.text("f")))
        out.values.view(np.int64)[layout.rows] = since_1970 * 10**_FRACTION_DIGITS + microseconds


def _words(layout: _Layout) -> _Words:
    """Raises ValueError for a word that Python does not know."""
    read = {code: datetime.strptime(layout.text(code), f"%{code}") for code in _WORDS if layout.has(code)}
    named_month = read.get("b") or read.get("B")
    offset = read["z"].utcoffset() if "z" in read else None
    return _Words(
        month=named_month.month if named_month else 0,
        seconds_ahead_of_utc=int(offset.total_seconds()) if offset else 0,
    )


def _days(layout: _Layout, words: _Words) -> _Field:
    """Since 1970."""
    if layout.has("Y"):
        year = layout.number("Y")
    else:
        year = _FIRST_SHORT_YEAR + (layout.number("y") - _FIRST_SHORT_YEAR) % 100
    month = layout.number("m", words.month)
    day = layout.number("d", 1)
    months = year * 12 + month - 1
    days = _MONTH_STARTS.take(months, mode="clip") + (day - 1)
    valid = (year > 0) & (month >= 1) & (month <= 12) & (day >= 1)
    valid &= days < _MONTH_STARTS.take(months + 1, mode="clip")
    return _Field(days, valid)


def _hours(layout: _Layout) -> _Field:
    if not layout.has("I"):
        hours = layout.number("H")
        return _Field(hours, hours < 24)
    on_the_dial = layout.number("I")
    afternoon = 12 if layout.text("p").lower() == "pm" else 0
    return _Field(on_the_dial % 12 + afternoon, (on_the_dial >= 1) & (on_the_dial <= 12))
