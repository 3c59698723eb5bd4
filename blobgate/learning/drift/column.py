"""One column of one file against the same column in the files before it."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from statistics import median
from typing import Any, NamedTuple

from blobgate.checks.states.rows import FailingRows
from blobgate.learning.drift.memory import LASTING, normal
from blobgate.learning.drift.new_values import NewValues
from blobgate.learning.drift.signals import DriftSignal, Watched, compared
from blobgate.learning.drift.wording import change, shift
from blobgate.learning.statistics.bands import Range, Share, share_band
from blobgate.learning.statistics.categories import Categories, categories, number_of
from blobgate.learning.statistics.figures import mean_band, spread_band
from blobgate.learning.statistics.names import role_of
from blobgate.learning.statistics.summary import ENOUGH, ColumnStats, Summary
from blobgate.learning.statistics.traits import common_shapes, least_distinct, moves_on
from blobgate.reading import Lens
from blobgate.result import Band
from blobgate.wording import rounded

_HOLDS = {"number": "numbers", "digits": "numbers", "boolean": "true or false", "date": "dates", "text": "text"}
# The floors of the bands: for the share of empty cells, of one category, and of cells with any other trait.
_EMPTY_FLOOR = 0.1
_CATEGORY_FLOOR = 0.15
_TRAIT_FLOOR = 0.25
_MOST_WATCHED_CATEGORIES = 8
_PERCENT = 100
# Takes what to read the cells as, and the values that are known.
FindNew = Callable[[Lens, list[Any]], NewValues]


class _Trait(NamedTuple):
    """Something that a share of the cells have. `words` follow "the cells that"."""

    figure: str
    words: str
    count: Callable[[ColumnStats], int]
    may_fall: bool = False


_CAPITALS = _Trait("capitals", "have a capital", lambda stats: stats.upper)
_SMALL_LETTERS = _Trait("small", "have a small letter", lambda stats: stats.lower)
_MOST_COMMON = _Trait("top", "are its most common value", lambda stats: stats.top, may_fall=True)


class _Shifted(NamedTuple):
    """A category whose share has left its band. These sort by how far."""

    distance: float
    value: str
    words: str


class ColumnWatch:
    """Finds what has moved in one column.

    A column whose name may be a cell is called by its place, and its name goes only where cell values do.
    """

    def __init__(
        self, name: str, now: Summary, history: list[Summary], find_new: FindNew, name_is_public: bool
    ) -> None:
        self._name = name
        self._name_is_public = name_is_public
        self._called = name if name_is_public else _by_place(name, now)
        self._stats = now.columns[name]
        self._rows = now.rows
        self._find_new = find_new
        self._history = [past for past in history if past.rows and name in past.columns]
        self._bands: list[Band] = []

    def watch(self) -> Watched:
        """One fault moves many figures. The signal that is nearest to its cause comes first."""
        signals = list(self._empty_cells())
        if self._stats.kind in _HOLDS:
            signals += self._type()
            signals += self._stuck()
            signals += self._letter_case()
            signals += self._values()
        return Watched(signals, self._bands)

    def _empty_cells(self) -> Iterator[DriftSignal]:
        shares = [Share(past.rows - past.columns[self._name].filled, past.rows) for past in self._normal("empty")]
        if len(shares) < LASTING:
            return
        expected = share_band(shares, self._rows, _EMPTY_FLOOR, follow=True)
        share = 1 - self._stats.filled / self._rows
        self._draw(f"Empty cells in {self._name}, %", share, expected, private=False, unit=_PERCENT)
        if not expected.holds(share):
            yield self._signal("empty", f"the share of empty cells in {self._called} {shift(share, expected.usual)}")

    def _type(self) -> Iterator[DriftSignal]:
        past = [stats for stats in self._normal_stats("type") if stats.kind in _HOLDS]
        if len(past) < LASTING:
            return
        if _has_lost_zeros(self._stats, past):
            yield self._signal("type", f"{self._called} has lost the zeros at the start of its codes")
        holds = _HOLDS[self._stats.kind]
        held = {_HOLDS[stats.kind] for stats in past}
        if len(held) == 1 and holds not in held:
            yield self._signal("type", f"{self._called} holds {holds} in place of {held.pop()}")

    def _stuck(self) -> Iterator[DriftSignal]:
        if self._stats.distinct != 1:
            return
        past = self._alike("stuck")
        if past and least_distinct(self._name, past, self._stats.filled):
            yield self._signal("stuck", f"{self._called} is stuck on one value")

    def _letter_case(self) -> Iterator[DriftSignal]:
        if self._stats.upper or self._stats.lower:
            yield from self._share(_CAPITALS)
            yield from self._share(_SMALL_LETTERS)

    def _values(self) -> Iterator[DriftSignal]:
        stats = self._stats
        past = self._alike("values")
        known = self._categories(past)
        if stats.kind == "number" and past:
            measures = not moves_on(self._name, past)
            if measures and not (known and stats.whole):
                yield from self._mean("mean", "mean")
                yield from self._spread()
            if not measures and role_of(self._name) is None:
                # Such as the year: it has few values, and the next will be a new one.
                known = None
        if known:
            yield from self._new_values(known)
            yield from self._mix(known)
            return
        yield from self._shape()
        if stats.kind in ("text", "digits"):
            yield from self._mean("length", "mean length")
        yield from self._share(_MOST_COMMON)

    def _share(self, trait: _Trait) -> Iterator[DriftSignal]:
        stats = self._stats
        past = self._comparable(trait.figure)
        if not past:
            return
        shares = [Share(trait.count(earlier), earlier.filled) for earlier in past]
        expected = share_band(shares, stats.filled, _TRAIT_FLOOR, follow=True)
        share = trait.count(stats) / stats.filled
        if share > expected.high or (share < expected.low and not trait.may_fall):
            what = f"the share of cells in {self._called} that {trait.words} {shift(share, expected.usual)}"
            yield self._signal(trait.figure, what)

    def _mean(self, figure: str, called: str) -> Iterator[DriftSignal]:
        past = self._comparable(figure)
        if not past:
            return
        # The mean of a few rare values, such as refunds, is all chance.
        is_chance = median(earlier.uncommon for earlier in past) < ENOUGH
        is_constant = all(earlier.distinct == 1 for earlier in past)
        if is_constant or not is_chance:
            expected = mean_band(past, self._stats.filled, follow=True)
            yield from self._figure(figure, called, self._stats.mean, expected)

    def _spread(self) -> Iterator[DriftSignal]:
        past = self._comparable("spread")
        if not past:
            return
        if expected := spread_band(past, self._stats.filled, follow=True):
            yield from self._figure("spread", "spread", self._stats.spread, expected)

    def _figure(self, figure: str, called: str, value: float, expected: Range) -> Iterator[DriftSignal]:
        self._draw(f"{called.capitalize()} of {self._name}", value, expected, private=True)
        if not expected.holds(value):
            detail = f"It is {rounded(value)}, where {rounded(expected.low)} to {rounded(expected.high)} was expected."
            yield self._signal(figure, f"the {called} of {self._called} {change(value, expected.usual)}", detail)

    def _shape(self) -> Iterator[DriftSignal]:
        past = self._comparable("shape")
        if not past:
            return
        usual = set(common_shapes(past))
        if usual and usual.isdisjoint(self._stats.shapes):
            yield self._signal("shape", f"{self._called} has cells that are written in another way")

    def _categories(self, past: list[ColumnStats]) -> Categories | None:
        if not past:
            return None
        known = categories(past, self._stats.filled)
        if not known:
            return None
        # A new value need not be in every file to have come to stay.
        files_with: Counter[str] = Counter()
        for summary in self._history:
            stats = summary.columns[self._name]
            if stats.kind == self._stats.kind and stats.counts:
                files_with.update(stats.counts.keys())
        known.counts.update({value: 0 for value, files in files_with.items() if files >= LASTING})
        return known

    def _new_values(self, known: Categories) -> Iterator[DriftSignal]:
        stats = self._stats
        all_are_known = stats.counts is not None and stats.counts.keys() <= known.counts.keys()
        if stats.kind == "boolean" or all_are_known:
            return
        if stats.kind == "number":
            new = self._find_new("number", list(map(number_of, known.counts)))
        else:
            new = self._find_new("text", list(known.counts))
        if new.rows.count > math.floor(known.unseen * stats.filled):
            yield self._signal("values", f"{self._called} has {new.how_many()}", new.quoted(), new.rows)

    def _mix(self, known: Categories) -> Iterator[DriftSignal]:
        stats = self._stats
        past = [earlier for earlier in self._comparable("mix") if earlier.counts]
        if stats.counts is None or len(past) < LASTING:
            return
        # Of two values, the second's share is what the first leaves.
        watched = 1 if len(known.counts) == 2 else _MOST_WATCHED_CATEGORIES
        shifted = []
        for value, _ in known.counts.most_common(watched):
            shares = [Share(earlier.rows_with(value), earlier.filled) for earlier in past]
            expected = share_band(shares, stats.filled, _CATEGORY_FLOOR, follow=True)
            share = stats.rows_with(value) / stats.filled
            # The label names a cell's value.
            self._draw(f"Share of {value} in {self._name}, %", share, expected, private=True, unit=_PERCENT)
            if not expected.holds(share):
                shifted.append(_Shifted(abs(share - expected.usual), value, shift(share, expected.usual)))
        if shifted:
            furthest = max(shifted)
            what = f"the share of one value in {self._called} {furthest.words}"
            yield self._signal("mix", what, f"That value is {furthest.value}.")

    def _normal(self, figure: str) -> list[Summary]:
        return normal(self._history, f"{figure} {self._name}")

    def _normal_stats(self, figure: str) -> list[ColumnStats]:
        return [past.columns[self._name] for past in self._normal(figure)]

    def _alike(self, figure: str) -> list[ColumnStats]:
        """The normal files in which the column held what it does now, or none where they are too few."""
        files = [stats for stats in self._normal_stats(figure) if stats.kind == self._stats.kind]
        return files if len(files) >= LASTING else []

    def _comparable(self, figure: str) -> list[ColumnStats]:
        """The same, and none where this file has too few cells for its figures to mean anything."""
        if self._stats.filled < ENOUGH:
            return []
        return self._alike(figure)

    def _signal(
        self, figure: str, what: str, detail: str | None = None, rows: FailingRows | None = None
    ) -> DriftSignal:
        if not self._name_is_public:
            detail = f"That is {self._name}. {detail or ''}".rstrip()
        return DriftSignal(f"{figure} {self._name}", compared(what), self._name, detail=detail, rows=rows)

    def _draw(self, label: str, value: float, expected: Range, private: bool, unit: float = 1) -> None:
        """Keep a figure and its band for the feed's page."""

        def shown(number: float) -> float:
            return float(f"{number * unit:.6g}")

        band = Band(
            label=label,
            column=self._name,
            value=shown(value),
            low=shown(expected.low),
            high=shown(expected.high),
            private=private or not self._name_is_public,
        )
        self._bands.append(band)


def _by_place(name: str, summary: Summary) -> str:
    if summary.ordered and name in summary.header:
        return f"column {summary.header.index(name) + 1}"
    return "one field"


def _has_lost_zeros(now: ColumnStats, past: list[ColumnStats]) -> bool:
    """Whether codes that always had one width have become numbers with fewer digits."""
    width = past[0].most
    were_padded = all(stats.kind == "digits" and stats.least == stats.most == width for stats in past)
    return were_padded and now.kind == "number" and len(f"{now.least:.0f}") < width
