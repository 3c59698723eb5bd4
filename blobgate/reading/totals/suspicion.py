"""Whether a file is worth searching for totals, by what a pass over it has seen anyway."""

from contextlib import suppress
from itertools import chain
from statistics import fmean

from blobgate.reading.account import Account
from blobgate.reading.source import Layout
from blobgate.reading.totals import labels

# The first rows foretell a column's sum to within this factor.
_LEEWAY = 3
_FORETELLING_ROWS = 20


def is_suspected(layout: Layout, account: Account) -> bool:
    """A report with subtotals has one among its first rows, or ends with one."""
    first_rows = layout.sample[: account.rows - 1]
    last = account.last_row
    if account.has_total_label or labels.has_label(chain(last, *first_rows)):
        return True
    words = labels.words_of(last)
    if not words and _has_gap(last, first_rows):
        return True
    return len(words) <= 1 and _has_likely_sum(last, first_rows[:_FORETELLING_ROWS], account.rows - 1)


def _has_gap(last: list[str], first_rows: list[list[str]]) -> bool:
    """Whether it is empty where the first rows never are, or starts empty."""
    gaps = [place for place, cell in enumerate(last) if cell.strip() in labels.NO_VALUE]
    return 0 in gaps or any(all(place < len(row) and row[place].strip() for row in first_rows) for place in gaps)


def _has_likely_sum(last: list[str], first_rows: list[list[str]], rows: int) -> bool:
    for place, cell in enumerate(last):
        # Words, or no first rows.
        with suppress(ValueError):
            foretold = rows * fmean(_size(row[place]) for row in first_rows if place < len(row) and row[place])
            if 0 < foretold / _LEEWAY < _size(cell) < foretold * _LEEWAY:
                return True
    return False


def _size(figure: str) -> float:
    """Roughly: a last mark before one or two digits is the decimal one, and all others group thousands."""
    whole, mark, decimals = figure.replace(",", ".").rpartition(".")
    if not mark or len(decimals) == 3:
        return abs(float(whole.replace(".", "") + decimals))
    return abs(float(f"{whole.replace('.', '')}.{decimals}"))
