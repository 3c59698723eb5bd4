"""One column of one file against the same column in the files before it."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from statistics import median
from typing import Any, NamedTuple, Self

from blobgate.checks.states.rows import FailingRows
from blobgate.learning.drift.memory import LASTING, normal
from blobgate.learning.drift.new_values import MOST_COUNTED, NewValues
from blobgate.learning.drift.wording import change, shift
from blobgate.learning.statistics import figures
from blobgate.learning.statistics.bands import Range, share_band
from blobgate.learning.statistics.figures import ENOUGH, Categories
from blobgate.learning.statistics.names import role_of
from blobgate.learning.statistics.summary import Facts, Summary
from blobgate.reading import Lens
from blobgate.result import Band
from blobgate.wording import listing, spoken

_HOLDS = {"number": "numbers", "digits": "numbers", "boolean": "true or false", "date": "dates", "text": "text"}
_MOST_SHARES = 8
_MOST_QUOTED = 5
_LONGEST_QUOTED = 60
# Takes the values that are known, and what to read the cells as.
FindNew = Callable[[Lens, list[Any]], NewValues]


class Move(NamedTuple):
    """`figure` is what the history remembers it by. `words` and `hint` are public, and `detail` is not."""

    figure: str
    words: str
    column: str | None = None
    hint: str | None = None
    detail: str | None = None
    rows: FailingRows | None = None

    @classmethod
    def of(cls, figure: str, what: str, column: str | None = None, **more: Any) -> Self:
        return cls(figure, f"Compared with recent files, {what}.", column, **more)


def _how_many(new: NewValues) -> str:
    if len(new.values) > MOST_COUNTED:
        return f"more than {MOST_COUNTED:,} new values"
    return "a new value" if len(new.values) == 1 else f"{len(new.values):,} new values"


def _by_place(name: str, summary: Summary) -> str:
    if summary.ordered and name in summary.header:
        return f"column {summary.header.index(name) + 1}"
    return "one field"


class ColumnWatch:
    """Finds what has moved in one column. `bands` fills as `moves` runs.

    A column whose name may be a cell is called by its place, and its name goes only where cell values do.
    """

    def __init__(
        self, name: str, now: Summary, history: list[Summary], find_new: FindNew, name_is_public: bool
    ) -> None:
        self._name_is_public = name_is_public
        self._called = name if name_is_public else _by_place(name, now)
        self._name = name
        self._facts = now.columns[name]
        self._rows = now.rows
        self._find_new = find_new
        self._history = [past for past in history if past.rows and name in past.columns]
        self.bands: list[Band] = []

    def _normal(self, figure: str) -> list[Summary]:
        return normal(self._history, f"{figure} {self._name}")

    def _past(self, figure: str) -> list[Facts]:
        """The normal files in which the column held what it does now, or none where they are too few."""
        files = [facts for past in self._normal(figure) if (facts := past.columns[self._name]).kind == self._facts.kind]
        return files if len(files) >= LASTING else []

    def _move(self, figure: str, what: str, detail: str | None = None, rows: FailingRows | None = None) -> Move:
        if not self._name_is_public:
            detail = f"That is {self._name}. {detail or ''}".rstrip()
        return Move.of(f"{figure} {self._name}", what, self._name, detail=detail, rows=rows)

    def _outside(self, label: str, value: float, found: Range, private: bool, unit: float = 1) -> bool:
        shown, low, high = (float(f"{figure * unit:.6g}") for figure in (value, found.low, found.high))
        private = private or not self._name_is_public
        self.bands.append(Band(label=label, column=self._name, value=shown, low=low, high=high, private=private))
        return not found.low <= value <= found.high

    def moves(self) -> Iterator[Move]:
        facts = self._facts
        yield from self._empty()
        if facts.kind not in _HOLDS:
            return
        yield from self._type()
        yield from self._stuck()
        if facts.upper or facts.lower:
            yield from self._share("capitals", "have a capital", lambda facts: facts.upper, 0.25)
            yield from self._share("small", "have a small letter", lambda facts: facts.lower, 0.25)
        past = self._past("values")
        known = self._categories(past)
        measured = facts.kind == "number" and bool(past) and not figures.moves_on(self._name, past)
        if facts.kind == "number" and not measured and role_of(self._name) is None:
            known = None
        if measured and not (known and facts.whole):
            yield from self._mean("mean", "mean")
            yield from self._spread()
        if known:
            yield from self._new_values(known)
            yield from self._mix(known)
            return
        yield from self._shape()
        if facts.kind in ("text", "digits"):
            yield from self._mean("length", "mean length")
        yield from self._share("top", "are its most common value", lambda facts: facts.top, 0.25, only_more=True)

    def _empty(self) -> Iterator[Move]:
        parts = [(past.rows - past.columns[self._name].filled, past.rows) for past in self._normal("empty")]
        if len(parts) >= LASTING:
            found, share = share_band(parts, self._rows, 0.1, follow=True), 1 - self._facts.filled / self._rows
            if self._outside(f"Empty cells in {self._name}, %", share, found, private=False, unit=100):
                yield self._move("empty", f"the share of empty cells in {self._called} {shift(share, found.usual)}")

    def _type(self) -> Iterator[Move]:
        past = [facts for earlier in self._normal("type") if (facts := earlier.columns[self._name]).kind in _HOLDS]
        held, now = [_HOLDS[facts.kind] for facts in past], _HOLDS[self._facts.kind]
        padded = len(past) >= LASTING and all(f.kind == "digits" and f.least == past[0].most == f.most for f in past)
        if padded and self._facts.kind == "number" and len(f"{self._facts.least:.0f}") < past[0].most:
            yield self._move("type", f"{self._called} has lost the zeros at the start of its codes")
        if len(held) >= LASTING and len(set(held)) == 1 and held[0] != now:
            yield self._move("type", f"{self._called} holds {now} in place of {held[0]}")

    def _stuck(self) -> Iterator[Move]:
        past = self._past("stuck") if self._facts.distinct == 1 else []
        if past and figures.least_distinct(self._name, past, self._facts.filled):
            yield self._move("stuck", f"{self._called} is stuck on one value")

    def _share(
        self, figure: str, which: str, count: Callable[[Facts], int], floor: float, only_more: bool = False
    ) -> Iterator[Move]:
        facts = self._facts
        if facts.filled >= ENOUGH and (past := self._past(figure)):
            found = share_band([(count(earlier), earlier.filled) for earlier in past], facts.filled, floor, True)
            share = count(facts) / facts.filled
            if share > found.high or (share < found.low and not only_more):
                yield self._move(
                    figure, f"the share of cells in {self._called} that {which} {shift(share, found.usual)}"
                )

    def _mean(self, figure: str, called: str) -> Iterator[Move]:
        facts, past = self._facts, self._past(figure)
        if not past or facts.filled < ENOUGH:
            return
        # The mean of a few rare values, such as refunds, is all chance.
        rare = median(earlier.filled - earlier.top for earlier in past) < ENOUGH
        if not rare or all(earlier.distinct == 1 for earlier in past):
            found = figures.mean_band(past, facts.filled, follow=True)
            yield from self._figure(figure, called, facts.mean, found)

    def _spread(self) -> Iterator[Move]:
        facts, past = self._facts, self._past("spread")
        if past and facts.filled >= ENOUGH and (found := figures.spread_band(past, facts.filled, follow=True)):
            yield from self._figure("spread", "spread", facts.spread, found)

    def _figure(self, figure: str, called: str, value: float, found: Range) -> Iterator[Move]:
        if self._outside(f"{called.capitalize()} of {self._name}", value, found, private=True):
            now, low, high = (spoken(float(f"{number:.4g}")) for number in (value, found.low, found.high))
            detail = f"It is {now}, where {low} to {high} was expected."
            yield self._move(figure, f"the {called} of {self._called} {change(value, found.usual)}", detail=detail)

    def _shape(self) -> Iterator[Move]:
        past = self._past("shape")
        usual = figures.common_shapes(past) if past else []
        if usual and self._facts.filled >= ENOUGH and not set(usual) & set(self._facts.shapes):
            yield self._move("shape", f"{self._called} has cells that are written in another way")

    def _categories(self, past: list[Facts]) -> Categories | None:
        known = figures.categories(past, self._facts.filled) if past else None
        if known:
            # A new value need not be in every file to have come to stay.
            files = (earlier.columns[self._name] for earlier in self._history)
            homes = Counter(value for facts in files if facts.kind == self._facts.kind for value in facts.counts or ())
            known.counts.update({value: 0 for value, seen in homes.items() if seen >= LASTING})
        return known

    def _new_values(self, known: Categories) -> Iterator[Move]:
        facts = self._facts
        if facts.kind == "boolean" or (facts.counts is not None and facts.counts.keys() <= known.counts.keys()):
            return
        if facts.kind == "number":
            new = self._find_new("number", list(map(figures.number_of, known.counts)))
        else:
            new = self._find_new("text", list(known.counts))
        if new.rows.count > math.floor(known.unseen * facts.filled):
            first = listing(str(value)[:_LONGEST_QUOTED] for value in list(new.values)[:_MOST_QUOTED])
            detail = f"{'New' if len(new.values) <= _MOST_QUOTED else 'Among them'}: {first}."
            yield self._move("values", f"{self._called} has {_how_many(new)}", detail=detail, rows=new.rows)

    def _mix(self, known: Categories) -> Iterator[Move]:
        facts, past = self._facts, [earlier for earlier in self._past("mix") if earlier.counts]
        if facts.counts is None or facts.filled < ENOUGH or len(past) < LASTING:
            return
        moved = []
        # Of two values, the second's share is what the first leaves.
        for value, _ in known.counts.most_common(1 if len(known.counts) == 2 else _MOST_SHARES):
            parts = [((earlier.counts or {}).get(value, 0), earlier.filled) for earlier in past]
            found, share = share_band(parts, facts.filled, 0.15, True), facts.counts.get(value, 0) / facts.filled
            # The label names a cell's value.
            if self._outside(f"Share of {value} in {self._name}, %", share, found, private=True, unit=100):
                moved.append((abs(share - found.usual), value, shift(share, found.usual)))
        if moved:
            _, value, how = max(moved)
            yield self._move("mix", f"the share of one value in {self._called} {how}", detail=f"That value is {value}.")
