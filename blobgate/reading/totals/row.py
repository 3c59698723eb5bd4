"""Whether one row is a total of others, and whether it is right."""

import re
from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np

from blobgate.reading.convert.numbers import MARKS
from blobgate.reading.totals import labels
from blobgate.reading.totals.sums import Candidate, Floats, Sums

# What adding up floats can cost, as a share of the sum.
_FLOAT_ERROR = 1e-13
# Without a known label, it takes this many rows and a sum of this many digits to rule out chance.
_TELLING_ROWS = 3
_TELLING_DIGITS = 3


class Row:
    """A candidate beside the `whole` of the data that it may add up.

    `starts` has the sums of the data at earlier totals, latest first. A subtotal adds up the rows since one of those.
    """

    def __init__(self, candidate: Candidate, whole: Sums, starts: Sequence[Sums] = ()) -> None:
        self.line = candidate.line
        self.text = ", ".join(candidate.texts.values())
        self._candidate = candidate
        self._whole = whole
        self._starts = starts
        texts = list(candidate.texts.values())
        self._words = labels.words_of(texts)
        self._label = labels.label_among(self._words)
        self._figures = self._find_figures()

    def _find_figures(self) -> list[str]:
        """One in front of the label is the row's number or its year, unless it is a sum and none follows."""
        names = list(self._candidate.texts)
        label_place = list(self._candidate.texts.values()).index(self._label) if self._label else 0
        behind = [name for name in names[label_place:] if self._is_figure(name)]
        in_front = (name for name in names[:label_place] if self._is_figure(name))
        return behind or [name for name in in_front if self._is_sum(name, self._whole)]

    def _is_figure(self, name: str) -> bool:
        return bool(self._candidate.own.numbers(name).any()) and (self._is_numeric(name) or not self._whole.rows)

    def _is_numeric(self, name: str) -> bool:
        return bool(2 * self._whole.numbers(name).max() > self._whole.filled(name))

    @property
    def has_label(self) -> bool:
        return bool(self._label)

    def is_sure(self) -> bool:
        return self.has_label and labels.is_sure(self._label, in_front=self._label == self._words[0])

    def is_subtotal(self) -> bool:
        """For a row that is not the last."""
        if not self._figures:
            return False
        if self.is_sure() or self._is_average_below_total():
            return True
        if not self._label:
            return self._starts_with_gap() and not self._words and self._all_add_up(fewest_rows=2)
        return not self._may_add_up_by_chance() and self._adds_up(fewest_rows=1 if self._starts else 2)

    def _may_add_up_by_chance(self) -> bool:
        """A row of small figures that has all its other cells, as a row of data does."""
        return len(self._words) > 1 and not self._has_gap() and not self._has_telling_figure()

    def is_total_above_footer(self) -> bool:
        """For a row near the end, whose figure may be wrong."""
        return labels.is_bare(self._label) and self._whole.rows >= _TELLING_ROWS and self._exceeds()

    def is_last_total(self, expected: bool) -> bool:
        if self.is_subtotal():
            return True
        if not self._whole.rows:
            return False
        if not self._label:
            return self._is_unlabelled_total(expected)
        if self._may_add_up_by_chance() and not self.is_sure():
            return False
        bare = labels.is_bare(self._label)
        if self.is_sure() or self._adds_up(fewest_rows=1) or (bare and (expected or self._has_gap())):
            return True
        # A firm may be called Total. It is unlikely to weigh as much as all the others together.
        if bare:
            return self._exceeds() or self._is_near_sum()
        return self._whole.rows > 1 and self._label == self._words[0] and self._exceeds()

    def _is_unlabelled_total(self, expected: bool) -> bool:
        if self._words:
            return len(self._words) == 1 and self._has_telling_figure() and self._all_add_up(_TELLING_ROWS)
        if not self._has_gap():
            return expected and self._all_add_up(fewest_rows=1)
        fewest_rows = 1 if expected else 2
        if not self._starts_with_gap():
            return self._all_add_up(fewest_rows)
        return self._adds_up(fewest_rows) or (self._whole.rows >= _TELLING_ROWS and self._exceeds())

    def _is_average_below_total(self) -> bool:
        is_below_total = bool(self._starts) and self._starts[0].rows == self._whole.rows
        return is_below_total and len(self._words) == 1 and labels.is_average(self._words[0])

    def is_right(self) -> bool:
        if self._has_words_for_figures():
            return False
        if not self._figures:
            return len(self._words) == 1
        if self._is_average_below_total():
            return any(all(self._is_mean(name, rows) for name in self._figures) for rows in self._spans())
        return any(map(self._is_right_for, self._spans()))

    def _has_words_for_figures(self) -> bool:
        """Its label may stand in the column of the rows' numbers, and a dash for a figure that has no sum."""
        words = (name for name, text in self._candidate.texts.items() if text in self._words[1:] and text != "-")
        return any(self._is_numeric(name) and self._candidate.texts[name] != self._label for name in words)

    def _is_right_for(self, rows: Sums) -> bool:
        """Each figure is a sum, a count or an average of these rows, and one at least is no average."""
        if labels.stated_count(self._label) not in (None, rows.rows):
            return False
        exact = [name for name in self._figures if self._is_sum(name, rows) or (self._value(name) == rows.rows).any()]
        others = (name for name in self._figures if name not in exact)
        return bool(exact) and all(self._is_mean(name, rows) or self._is_ratio(name, exact) for name in others)

    def _spans(self, fewest_rows: int = 0) -> Iterator[Sums]:
        """The runs of rows that it may stand for."""
        for start in (*self._starts, Sums()):
            if self._whole.rows - start.rows >= fewest_rows:
                yield self._whole - start

    def _is_gap(self, name: str) -> bool:
        """Whether it leaves a column empty that every other row fills."""
        return self._whole.filled(name) == self._whole.rows and not self._candidate.own.filled(name)

    def _has_gap(self) -> bool:
        return any(map(self._is_gap, self._whole.tallies))

    def _starts_with_gap(self) -> bool:
        first = self._candidate.first_column
        return first is not None and self._is_gap(first)

    def _has_telling_figure(self) -> bool:
        digits = (re.sub(r"\D", "", self._candidate.texts[name]).lstrip("0") for name in self._figures)
        return any(len(figure) >= _TELLING_DIGITS for figure in digits)

    def _nonzero_figures(self) -> list[str]:
        return [name for name in self._figures if np.nan_to_num(self._value(name)).any()]

    def _adds_up(self, fewest_rows: int) -> bool:
        figures = self._nonzero_figures()
        return any(self._is_sum(name, rows) for rows in self._spans(fewest_rows) for name in figures)

    def _all_add_up(self, fewest_rows: int) -> bool:
        if not self._nonzero_figures():
            return False
        return any(all(self._is_sum(name, rows) for name in self._figures) for rows in self._spans(fewest_rows))

    def _exceeds(self) -> bool:
        return any(self._beyond(name, np.abs(self._whole.sum(name))) for name in self._figures)

    def _is_near_sum(self) -> bool:
        """Nearer than to the mean."""
        whole = self._whole
        return any(self._beyond(name, np.abs(whole.sum(name) + whole.mean(name)) / 2) for name in self._figures)

    def _beyond(self, name: str, size: Floats) -> bool:
        """Under each mark that reads both."""
        value = np.abs(self._value(name))
        known = ~np.isnan(value) & (size > 0)
        return bool(known.any() and (value > size)[known].all())

    def _value(self, name: str) -> Floats:
        """Under each mark. It is NaN where the cell is no number under it, or the other mark reads more cells."""
        numbers = self._whole.numbers(name) + self._candidate.own.numbers(name)
        return np.where(numbers == numbers.max(), self._candidate.own.mean(name), np.nan)

    def _is_sum(self, name: str, rows: Sums) -> bool:
        # Shares are each rounded, and their total is 100% all the same.
        roundings = rows.rows if self._candidate.texts[name].endswith("%") else 1
        return self._shows(name, rows.sum(name), roundings)

    def _is_mean(self, name: str, rows: Sums) -> bool:
        return self._shows(name, rows.mean(name))

    def _is_ratio(self, name: str, sums: list[str]) -> bool:
        """As a price is of an amount and a quantity, or a margin in percent."""
        with np.errstate(all="ignore"):
            ratios = (self._value(above) / self._value(below) for above, below in permutations(sums, 2))
            return any(self._shows(name, ratio) or self._shows(name, 100 * ratio) for ratio in ratios)

    def _shows(self, name: str, figure: Floats, roundings: int = 1) -> bool:
        """A spreadsheet writes a figure with only the digits that it shows."""
        text = self._candidate.texts[name]
        decimals = np.array([len(re.sub(r"\D", "", text.partition(mark)[2])) for mark in MARKS])
        slack = roundings * 0.5 * 10.0**-decimals + _FLOAT_ERROR * np.abs(self._whole.sum(name))
        return bool((np.abs(figure - self._value(name)) <= slack).any())
