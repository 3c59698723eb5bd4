"""Text as exact numbers, in the spelling that the column leaves in no doubt."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from blobgate.reading.arrays import Bytes, Mask, Rows, buffers, by_chunk, mask_of, matching
from blobgate.reading.cells import EXACT_FLOATS
from blobgate.reading.votes import Votes

MARKS = ".,"
_SPACES = " \u00a0\u202f"
_APOSTROPHES = "'\u2019"
_LONGEST_NUMBER = 300
# A cast that fails still goes through every cell, and slowly. So it is tried on this many first.
_TRIAL_CELLS = 64
# Among decimal points, up to this many cells such as 1,234 for each proof are taken for thousands.
_THOUSANDS_A_PROOF = 10


class Converted(NamedTuple):
    """`values` means nothing where a cell is not `ok`. `doubtful` cells can be read in two ways."""

    values: NDArray[Any]
    ok: Mask
    notes: frozenset[str] = frozenset()
    doubtful: Mask | None = None


class DecimalMark(NamedTuple):
    """A column's mark. A cell that is a number under both marks stays in doubt if it has one of `in_doubt`."""

    mark: str
    in_doubt: str = ""


def decimal_mark(votes: Votes) -> DecimalMark:
    """The mark that most cells prove.

    "point" and "comma" count the cells that are numbers only under that mark, and "." and "," those that have the
    mark and are numbers under both. "semicolons" and "beside commas" say that the file points to decimal commas.
    """
    if votes["comma"] > votes["point"]:
        # One slip such as 1,5 must not turn a column of 1.234 into thousands.
        slip = votes["."] > votes["comma"] and not votes["semicolons"]
        return DecimalMark(",", "." if slip else "")
    if votes["point"] > votes["comma"]:
        return DecimalMark(".", "," if votes[","] > _THOUSANDS_A_PROOF * votes["point"] else "")
    points_in_doubt = votes["."] and (votes["semicolons"] or votes["beside commas"] or votes["comma"])
    return DecimalMark(".", ("." if points_in_doubt else "") + ("," if votes[","] else ""))


def parse_numbers(
    text: pa.ChunkedArray, weights: Rows | None, thousands: str | None, settle: Callable[[Votes], DecimalMark]
) -> Converted:
    """For a column whose decimal mark is not given.

    `settle` gets the cells' votes once, if any of them has a mark. Each cell has as many as its weight.
    """
    plain = plain_numbers(text)
    if plain is not None and plain.dtype == np.int64:
        return Converted(plain, np.ones(len(text), bool))
    if plain is not None and weights is None:
        votes = _plain_votes(text, thousands)
    else:
        votes = _votes(text, weights, thousands)
    chosen = settle(votes) if votes.total() else DecimalMark(".")
    if plain is not None and chosen.mark == ".":
        numbers = Converted(plain, np.ones(len(text), bool))
    else:
        numbers = _spelled_numbers(text, chosen.mark, thousands)
    if chosen.mark == ",":
        numbers = numbers._replace(notes=numbers.notes | {"decimal commas"})
    if not any(votes[mark] for mark in chosen.in_doubt):
        return numbers
    tidy = _tidy(text)
    doubtful = _fits(tidy, ".", thousands) & _fits(tidy, ",", thousands) & matching(tidy, f"[{chosen.in_doubt}]")
    return numbers._replace(doubtful=doubtful)


def numbers_under(text: pa.ChunkedArray, mark: str, thousands: str | None = None) -> Converted:
    """For a column whose decimal mark is known."""
    plain = plain_numbers(text)
    if plain is not None and (mark == "." or plain.dtype == np.int64):
        return Converted(plain, np.ones(len(text), bool))
    return _spelled_numbers(text, mark, thousands)


def could_be_numbers(text: pa.ChunkedArray, thousands: str | None) -> Mask:
    """The cells that are numbers under either mark."""
    if plain_numbers(text) is not None:
        return np.ones(len(text), bool)
    tidy = _tidy(text)
    return _fits(tidy, ".", thousands) | _fits(tidy, ",", thousands)


def plain_numbers(text: pa.ChunkedArray) -> NDArray[Any] | None:
    """The numbers where every cell is one as programs write it, else None."""
    if (integers := _cast(text, pa.int64())) is not None:
        # Arrow also takes 0x1F.
        has_letters = any(buffers(chunk).data.max(initial=0) > ord("9") for chunk in text.chunks if len(chunk))
        return None if has_letters and matching(text, "[xX]").any() else integers
    if (floats := _cast(text, pa.float64())) is None:
        return None
    if max(floats.max(), -floats.min()) < EXACT_FLOATS:
        return floats
    if not np.isfinite(floats).all():
        return None
    whole = matching(text, r"^[+-]?\d+$")
    if not whole.any():
        return floats
    exact = floats.astype(object)
    exact[whole] = [int(digits) for digits in text.filter(whole).to_pylist()]
    return exact


def _cast(text: pa.ChunkedArray, kind: pa.DataType) -> NDArray[Any] | None:
    try:
        text[:_TRIAL_CELLS].cast(kind)
        return by_chunk(partial(_cast_chunk, kind), text, kind.to_pandas_dtype())
    except pa.ArrowInvalid:
        return None


def _cast_chunk(kind: pa.DataType, chunk: pa.Array) -> Any:
    return chunk.cast(kind).to_numpy()


def _votes(text: pa.ChunkedArray, weights: Rows | None, thousands: str | None) -> Votes:
    marked = matching(text, "[.,]")
    weights = np.ones(np.count_nonzero(marked), int) if weights is None else weights[marked]
    tidy = _tidy(text.filter(marked))
    point = _fits(tidy, ".", thousands)
    comma = _fits(tidy, ",", thousands)
    votes = {"point": point & ~comma, "comma": comma & ~point}
    for mark in MARKS:
        votes[mark] = point & comma & mask_of(pc.match_substring(tidy, mark))
    return Counter({key: int(weights[cells].sum()) for key, cells in votes.items()})


def _plain_votes(text: pa.ChunkedArray, thousands: str | None) -> Votes:
    """The same, far quicker, where every cell is a plain number: only one such as 1.234 does not prove the point."""
    votes: Votes = Counter()
    for chunk in filter(len, text.chunks):
        offsets, data = buffers(chunk)
        either = _count_like_thousands(offsets, data) if "." in _group_marks(",", thousands) else 0
        votes["."] += either
        votes["point"] += int(np.count_nonzero(data[offsets[0] : offsets[-1]] == ord("."))) - either
    return votes


def _count_like_thousands(offsets: Rows, data: Bytes) -> int:
    """Of plain numbers, those with up to three digits, a point and three more digits, that do not start with 0."""
    has_point = data.take(offsets[1:] - 4, mode="clip") == ord(".")
    starts = offsets[:-1][has_point]
    ends = offsets[1:][has_point]
    starts = starts + ((data[starts] == ord("-")) | (data[starts] == ord("+")))
    whole_digits = ends - 4 - starts
    alike = (whole_digits >= 1) & (whole_digits <= 3) & (data[starts] != ord("0"))
    for back in (2, 3):
        # An exponent's letter comes after all digits.
        alike &= data.take(ends - back, mode="clip") <= ord("9")
    return int(np.count_nonzero(alike))


def _spelled_numbers(text: pa.ChunkedArray, mark: str, thousands: str | None) -> Converted:
    tidy = _tidy(text)
    ok = _fits(tidy, mark, thousands)
    bare = tidy.filter(ok)
    notes = set()
    group_marks = _group_marks(mark, thousands)
    if group_marks and matching(bare, f"[{group_marks}]").any():
        bare = pc.replace_substring_regex(bare, f"[{group_marks}]", "")
        if thousands is None:
            notes.add("thousands marks")
    if matching(text.filter(ok), r"^\s|\s$").any():
        notes.add("spaces around numbers")
    bare = pc.replace_substring(bare, mark, ".")
    numbers = plain_numbers(bare)
    if numbers is None:
        # An exponent has taken some cell beyond the largest float.
        finite = mask_of(pc.is_finite(bare.cast(pa.float64())))
        ok[ok] = finite
        numbers = plain_numbers(bare.filter(finite))
    assert numbers is not None, "The pattern admits only numbers."
    values = np.zeros(len(text), numbers.dtype)
    values[ok] = numbers
    return Converted(values, ok, frozenset(notes))


def _tidy(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.replace_substring(pc.utf8_trim_whitespace(text), "\N{MINUS SIGN}", "-")


def _fits(tidy: pa.ChunkedArray, mark: str, thousands: str | None) -> Mask:
    return matching(tidy, _pattern(mark, thousands)) & mask_of(pc.less(pc.binary_length(tidy), _LONGEST_NUMBER))


def _group_marks(mark: str, thousands: str | None) -> str:
    if thousands is None:
        return MARKS.replace(mark, "") + _SPACES + _APOSTROPHES
    return {" ": _SPACES, "'": _APOSTROPHES}.get(thousands, thousands)


def _pattern(mark: str, thousands: str | None) -> str:
    point = re.escape(mark)
    fraction = rf"({point}\d*)?" if mark == "." else rf"({point}\d+)?"
    spellings = [rf"(\d+{fraction}|{point}\d+)([eE][+-]?\d+)?"]
    spellings += [rf"[1-9]\d{{0,2}}([{group}]\d{{3}})+{fraction}" for group in _group_marks(mark, thousands)]
    if mark == "." and thousands in (None, ","):
        spellings.append(rf"[1-9]\d?(,\d\d)+,\d{{3}}{fraction}")  # lakhs and crores
    return rf"^[+-]?({'|'.join(spellings)})$"
