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

_DIGITS = {"Y": "{4}", "y": "{2}", "f": "{1,6}"} | dict.fromkeys("mdHIMS", "{1,2}")
_WORDS = {"b": "[A-Za-z]{3}", "B": "[A-Za-z]+", "p": "[AaPp][Mm]", "z": "Z|[+-][0-9]{2}:?[0-9]{2}"}
_MOST_LAYOUTS = 100
_SLICE = 1 << 15
_MONTH_STARTS = np.arange("0000-01", "10000-02", dtype="M8[M]").astype("M8[D]").astype(np.int32)
_SECOND = 1_000_000


class Times(NamedTuple):
    """`values` are in UTC and mean nothing where a cell is not `ok`. `open` cells are not settled either way."""

    values: NDArray[np.datetime64]
    ok: Mask
    open: Mask


class _Format(NamedTuple):
    exact: re.Pattern[bytes] | None
    loose: str
    separated: bool


@lru_cache(maxsize=256)
def _compile(spelling: str) -> _Format:
    """`exact` finds the fields of a cell. No cell that `strptime` accepts fails to match `loose`."""
    tokens = re.findall(r"%.|\s+|.", spelling, re.DOTALL)
    codes = [token[1] for token in tokens if token[0] == "%" and len(token) == 2]
    separated = not re.search(r"(%[YyfmdHIMS]|\d)(%[YyfmdHIMS]|\d)", spelling)
    exact = loose = ""
    for token in tokens:
        code = token[1] if token[0] == "%" and len(token) == 2 else None
        if code in _DIGITS:
            exact += (
                f"(?P<{code}>[0-9]{_DIGITS[code] if separated or code == 'f' else _DIGITS[code].replace('1,', '')})"
            )
            loose += r" ?\p{Nd}+"
        elif code:
            exact += f"(?P<{code}>{_WORDS.get(code)})"
            loose += ".*"
        else:
            exact += re.escape(token)
            loose += r"[^!-~]+" if token.isspace() else re.escape(token) if token.isascii() else ".*"
    fields = [{"y": "Y", "b": "m", "B": "m", "I": "H"}.get(code, code) for code in codes]
    simple = set(codes) <= {*_DIGITS, *_WORDS} and len(set(fields)) == len(fields) and {"Y", "m"} <= set(fields)
    return _Format(re.compile(exact.encode()) if simple else None, f"(?is)^{loose}$", separated)


def screen(text: pa.ChunkedArray, spelling: str, with_values: bool = True) -> Times:
    times = Times(np.zeros(len(text) * with_values, "M8[us]"), np.zeros(len(text), bool), np.ones(len(text), bool))
    form, at = _compile(spelling), 0
    for chunk in text.chunks:
        for start in range(0, len(chunk), _SLICE):
            part = chunk[start : start + _SLICE]
            rows = slice(at, at + len(part))
            _screen(part, form, Times(times.values[rows], times.ok[rows], times.open[rows]))
            at += len(part)
    return times


def parse_times(text: pa.ChunkedArray, spelling: str) -> Times:
    times = screen(text, spelling)
    rows = np.flatnonzero(times.open)
    for row, cell in zip(rows, text.filter(times.open).to_pylist(), strict=True):
        try:
            moment = datetime.strptime(cell, spelling)
            times.values[row] = (moment.astimezone(UTC) if moment.tzinfo else moment).replace(tzinfo=None)
            times.ok[row] = True
        except (ValueError, OverflowError):
            pass
    return times


def _screen(chunk: pa.Array, form: _Format, out: Times) -> None:
    starts, data = buffers(chunk)
    sizes = np.diff(starts)
    untried, sifted = np.ones(len(chunk), bool), False
    for _ in range(_MOST_LAYOUTS):
        if not untried[first := int(untried.argmax())]:
            break
        untried[first] = False
        example = data[starts[first] : starts[first + 1]].tobytes()
        if found := form.exact and form.exact.fullmatch(example):
            untried[first] = True
            rows = np.flatnonzero(untried & (sizes == len(example)))
            untried[_read_layout(found, rows, starts, data, form, out)] = False
        elif not sifted:
            out.open[:] &= matching(chunk, form.loose)
            untried, sifted = untried & out.open, True


def _read_layout(found: re.Match[bytes], rows: Rows, starts: Rows, data: Bytes, form: _Format, out: Times) -> Any:
    """Settle those of the rows that are laid out like the example, and return them."""
    example = np.frombuffer(found.string, np.uint8)
    whole = len(rows) == len(starts) - 1
    grid = data[starts[0] : starts[-1]] if whole else sliding_window_view(data, len(example))[starts[rows]]
    low, spread = example.copy(), np.zeros(len(example), np.uint8)
    spans = {code: found.span(code) for code in found.groupdict() if code in _DIGITS}
    for start, stop in spans.values():
        low[start:stop], spread[start:stop] = ord("0"), 9
    digits = grid.reshape(-1, len(example)).T.copy()
    digits -= low[:, None]
    alike = (digits <= spread[:, None]).all(axis=0)
    if not alike.all():
        rows, digits, whole = rows[alike], digits[:, alike], False

    def number(code: str, default: int = 0) -> Any:
        if code not in spans:
            return default
        value = digits[spans[code][0]].astype(np.int32)
        for digit in digits[spans[code][0] + 1 : spans[code][1]]:
            value = value * 10 + digit
        return value

    try:
        words = {code: datetime.strptime(word.decode(), f"%{code}") for code in _WORDS if (word := _word(found, code))}
    except ValueError:
        return rows
    year = number("Y") if "Y" in spans else (number("y") + 31) % 100 + 1969
    month = number("m", next((words[code].month for code in "bB" if code in words), 0))
    day, hour, minute, second = number("d", 1), number("H"), number("M"), number("S")
    valid = (year > 0) & (month >= 1) & (month <= 12) & (day >= 1) & (hour < 24) & (minute < 60) & (second < 60)
    if "I" in spans:
        valid &= (number("I") >= 1) & (number("I") <= 12)
        hour = number("I") % 12 + 12 * ((_word(found, "p") or b"").lower() == b"pm")
    months = year * 12 + month - 1
    days = _MONTH_STARTS.take(months, mode="clip") + (day - 1)
    valid &= days < _MONTH_STARTS.take(months + 1, mode="clip")
    where = slice(None) if whole else rows
    if len(out.values):
        offset = words["z"].utcoffset() if "z" in words else None
        seconds = days.astype(np.int64) * 86400 + (hour * 3600 + minute * 60 + second)
        fraction = number("f") * 10 ** (6 - len(found["f"])) if "f" in spans else 0
        out.values.view(np.int64)[where] = (seconds - int(offset.total_seconds() if offset else 0)) * _SECOND + fraction
    out.ok[where] = valid
    # Digits that touch can be divided in other ways, and Python has its own view of leap seconds.
    out.open[where] = ~valid & (second >= 60 if form.separated else True)
    return where


def _word(found: re.Match[bytes], code: str) -> bytes | None:
    return found[code] if code in found.re.groupindex else None
