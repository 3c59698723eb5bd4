"""What a column is taken for where the rules do not say. Each answer is the whole file's."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from blobgate.reading.arrays import Mask, Rows, matching
from blobgate.reading.cells import Tag
from blobgate.reading.column import Column
from blobgate.reading.convert import dates, numbers
from blobgate.reading.view import Lens, View
from blobgate.reading.votes import Question, Votes

_ORDERED: tuple[Lens, ...] = ("number", "date", "time")
# Most columns of words show that they are no numbers within so many cells.
_TRIAL_CELLS = 100


def order_lens(column: Column, rows: Rows | None = None, scope: Hashable = None) -> Lens | None:
    """How cells are put in order: as what most of them are. None where there are none.

    With `rows`, only those count, and `scope` tells that choice of rows from others.
    """
    if column.stated in _ORDERED:
        return column.stated
    return column.memo.once(("order", scope), lambda: _vote_on_order(column, rows, scope))


def _vote_on_order(column: Column, rows: Rows | None, scope: Hashable) -> Lens | None:
    present = column.presence("number")
    kinds = ("date", "number", "time") if column.context.options.date_format else _ORDERED
    votes: Votes = Counter()
    left = present.usable
    for lens in (*kinds, "text"):
        if not left.any():
            break
        readable = left if lens == "text" else _readable(column, lens, left)
        by_row = present.by_row(readable)
        votes[lens] = int(np.count_nonzero(by_row if rows is None else by_row[rows]))
        left = left & ~readable
    answer: Lens | None = column.context.ballot.settle(Question(_majority, (column.name, scope)), votes)
    return answer


def _majority(votes: Votes) -> Lens | None:
    if not votes.total():
        return None
    return next((lens for lens in _ORDERED if 2 * votes[lens] >= votes.total()), "text")


def _readable(column: Column, lens: Lens, among: Mask) -> Mask:
    """The entries `among` that are such values, in whichever spelling the column turns out to have."""
    view = column.view(lens)
    readable = view.usable & among
    unsure = among & ~view.usable & column.written_as(lens)
    if unsure.any() and lens == "number":
        readable[unsure] = numbers.could_be_numbers(column.entry_texts().filter(unsure), None)
    elif unsure.any() and lens == "date":
        readable[unsure] = dates.could_be_dates(column.entry_texts().filter(unsure))
    return readable


def natural_lens(column: Column) -> Lens | None:
    """Numbers if all cells are, and none is a code such as 007. None where there are no cells."""
    if column.stated:
        return column.stated
    question = Question(_unanimous, column.name)
    lens: Lens | None = column.memo.once(question, lambda: column.context.ballot.settle(question, _own_votes(column)))
    return lens


def _own_votes(column: Column) -> Votes:
    present = column.presence("number")
    if not present.filled:
        return Counter()
    if own := column.own():
        return Counter([own])
    if column.context.layout.typed:
        return Counter(["text"])
    text = column.entry_texts().filter(present.usable)
    thousands = column.context.options.thousands
    for cells in (text[:_TRIAL_CELLS], text):
        if not numbers.could_be_numbers(cells, thousands).all() or matching(cells, r"^\s*(0\d|\+)").any():
            return Counter(["text"])
    return Counter(["number"])


def _unanimous(votes: Votes) -> Lens | None:
    return "text" if len(votes) > 1 else next(iter(votes), None)


def numbers_or_flags(column: Column) -> View:
    """The column as numbers. A column of true and false counts as ones and zeros, so its mean is a share."""
    return column.memo.once("numbers or flags", lambda: _numbers_or_flags(column))


def _numbers_or_flags(column: Column) -> View:
    view = column.view("number")
    if not view.filled and view.bad is None:
        return view
    votes: Votes = Counter()
    if view.bad is None:
        is_flag = view.values.dtype == np.int64 and view.values.min() >= 0 and view.values.max() <= 1
        votes["digits" if is_flag else "other"] = 1
    else:
        flags = column.view("boolean")
        spelled = view.bad & flags.usable & ~column.tagged(Tag.NUMBER)
        votes["words"] = int(spelled.any())
        votes["other"] = int(flags.bad is not None)
    if not column.context.ballot.settle(Question(_are_flags, column.name), votes):
        return view
    flags = column.view("boolean")
    return replace(flags, values=flags.values.astype(np.int64))


def _are_flags(votes: Votes) -> bool:
    return bool(votes["words"]) and not votes["other"]


def in_one_type(column: Column, numbers: View) -> View:
    """Integers become floats where any part of the column has a fraction, as they would in the whole column."""
    if not numbers.filled:
        return numbers
    votes = Counter([numbers.values.dtype.name])
    widest = column.context.ballot.settle(Question(_widest_type, column.name), votes)
    return replace(numbers, values=numbers.values.astype(widest, copy=False))


def _widest_type(votes: Votes) -> str:
    return next((name for name in ("object", "float64") if votes[name]), "int64")


def holds_real_dates(column: Column) -> bool:
    """Whether any cell is a date by its format's own account."""
    present = column.presence()
    votes = Counter(dates=int((column.tagged(Tag.DATE) & present.usable).any()))
    return bool(column.context.ballot.settle(Question(_any_dates, column.name), votes))


def _any_dates(votes: Votes) -> bool:
    return bool(votes["dates"])
