"""The checks that the samples justify for one column. Each is written only where no other already implies it."""

import math
from collections.abc import Iterator, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from statistics import median
from typing import Any

from blobgate.learning.statistics import figures
from blobgate.learning.statistics.bands import band, share_band
from blobgate.learning.statistics.figures import ENOUGH, Categories
from blobgate.learning.statistics.names import role_of
from blobgate.learning.statistics.shapes import EMAIL
from blobgate.learning.statistics.summary import Summary
from blobgate.result import Severity
from blobgate.rules import Check
from blobgate.wording import spoken

# What held in fewer rows than this may be luck, so it only warns.
_PROOF = 30
# A column with fewer different values may hold only a placeholder, such as 0, which says nothing of its type.
_TYPE_PROOF = 3
_DATES = ["datetime64", "datetime", "date"]


def outward(value: float, side: int, step: float | None = None) -> float:
    """Rounded down for a `side` of -1 and up for 1, to two digits of `step`, which by default is the value."""
    unit = Decimal(1).scaleb(Decimal(step or value).adjusted() - 1)
    rounded = (Decimal(repr(value)) / unit).to_integral_value(ROUND_CEILING if side > 0 else ROUND_FLOOR) * unit
    return int(rounded) if rounded == int(rounded) and abs(rounded) < 2**53 else float(rounded)


def _mostly(allowed: float) -> dict[str, Any]:
    return {"mostly": float(1 - Decimal(repr(outward(allowed, 1))))} if allowed else {}


def _between(values: Sequence[float]) -> str:
    low, high = (spoken(float(f"{value:.4g}")) for value in (min(values), max(values)))
    return low if low == high else f"{low} to {high}"


class ColumnChecks:
    def __init__(self, name: str, samples: Sequence[Summary], source: str, growing: bool) -> None:
        self._name, self._samples, self._source, self._growing = name, samples, source, growing
        self._files = files = [s.columns[name] for s in samples if s.columns[name].filled]
        self._total = sum(facts.filled for facts in files)
        self._fewest = min(sample.columns[name].filled for sample in samples)
        # The smallest file to plan for, among those that have any cells.
        self._size = max(1, int(0.8 * min((facts.filled for facts in files), default=0)))
        kinds = {facts.kind for facts in files}
        # A small file may have no code that starts with a zero.
        self._kind = "digits" if kinds == {"digits", "number"} else kinds.pop() if len(kinds) == 1 else None
        self.in_doubt = bool(files) and (self._kind is None or any(facts.stray for facts in files))
        self.amounts = any(facts.amounts for facts in files)

    def _check(self, kind: str, seen: str, severity: Severity = "warning", **kwargs: Any) -> Check:
        """An adopted check's notes appear on the website, so `seen` gives counts and shares, and no cell's value."""
        notes = f"{self._source}: {seen}."
        return Check(f"expect_column_{kind}", {"column": self._name} | kwargs, severity, notes=notes)

    @property
    def _proven(self) -> Severity:
        return "critical" if self._total >= _PROOF else "warning"

    @property
    def _type_severity(self) -> Severity:
        """Critical where the cells vary enough to prove that they are numbers. An id may yet gain a letter."""
        different = {value for facts in self._files for value in facts.counts or ()}
        variety = max(len(different), *(facts.distinct for facts in self._files))
        needed = _TYPE_PROOF
        if self._kind == "digits" or role_of(self._name) in ("identifier", "code"):
            needed = _PROOF
        if variety < needed:
            return "warning"
        return "critical"

    def checks(self) -> Iterator[Check]:
        if not self._files:
            return
        yield from self._nulls()
        if self.in_doubt or self._kind == "other":
            return
        known = None if self._kind == "boolean" else figures.categories(self._files, self._size)
        key = not known and self._is_key()
        if key:
            yield self._check("values_to_be_unique", "no value came twice in a file", self._proven)
        measured = self._kind == "number" and not key and not figures.moves_on(self._name, self._files)
        if self._kind == "number" and not measured and role_of(self._name) is None:
            known = None
        yield from self._type(listed=bool(known))
        if known:
            yield self._value_set(known)
        elif measured:
            yield from self._numbers()
        elif self._kind == "text":
            yield from self._text()
        if not key and (known or not measured):
            yield from self._variety()

    def _nulls(self) -> Iterator[Check]:
        columns = [(s.columns[self._name], s.rows) for s in self._samples if s.rows]
        parts = [(rows - facts.filled + facts.unsure, rows) for facts, rows in columns]
        if not any(empty for empty, _ in parts):
            yield self._check("values_to_not_be_null", "no cell was empty", self._proven)
            return
        found = share_band(parts, min(rows for _, rows in parts), 0.06 + 0.1 / len(parts), follow=False)
        if found.high < 0.95:
            seen = f"{_between([100 * empty / rows for empty, rows in parts])}% of a file's cells were empty"
            yield self._check("values_to_not_be_null", seen, **_mostly(found.high))

    def _type(self, listed: bool) -> Iterator[Check]:
        files = self._files
        # With one empty cell pandas reads whole numbers as floats, and plain GX goes by that.
        complete = self._total == sum(sample.rows for sample in self._samples)
        if self._kind == "number" and complete and self._total >= _PROOF and all(facts.whole for facts in files):
            yield self._check("values_to_be_of_type", "all were whole numbers", self._type_severity, type_="int64")
        elif self._kind == "number":
            yield self._check(
                "values_to_be_in_type_list", "all were numbers", self._type_severity, type_list=["float64", "int64"]
            )
        elif self._kind == "boolean":
            yield self._check("values_to_be_in_set", "all were true or false", "critical", value_set=[True, False])
        elif self._kind == "digits" and complete and not listed and all(f.whole and f.least >= 0 for f in files):
            # With no width, as pandas drops the zeros before plain GX sees them.
            yield self._check(
                "values_to_match_regex", "all were codes of digits", self._type_severity, regex="^[0-9]+$"
            )
        elif self._kind == "date":
            formats = figures.common_shapes(files)
            if len(formats) == 1:
                seen = "all were written this way"
                yield self._check("values_to_match_strftime_format", seen, "critical", strftime_format=formats[0])
            elif all(facts.whole for facts in files):
                yield self._check("values_to_be_in_type_list", "all were dates", "critical", type_list=_DATES)
            else:
                self.in_doubt = True

    def _is_key(self) -> bool:
        """Random values often happen not to repeat, so it takes a further sign that they must not."""
        files = self._files
        coded = self._kind == "text" and figures.common_shapes(files) not in ([], [EMAIL])
        if self.amounts or any(facts.top > 1 for facts in files) or self._total < ENOUGH:
            return False
        if not (coded or self._kind == "digits" or (self._kind == "number" and all(f.whole for f in files))):
            return False
        named = role_of(self._name) == "identifier"
        leading = self._samples[0].header[0] == self._name or (coded and min(f.least for f in files) >= 16)
        repeats_by_chance = sum(f.filled * (f.filled - 1) / 2 / f.span for f in files if f.span)
        if named and leading and repeats_by_chance < 0.001 * len(files):
            return True
        return repeats_by_chance > 8 or ((named or coded) and all(facts.rising for facts in files))

    def _value_set(self, known: Categories) -> Check:
        values: list[Any] = list(known.counts)
        if self._kind != "text":
            values = list(map(figures.number_of, values))
        seen = f"only these values, the rarest in {min(known.counts.values()):,} of the rows"
        return self._check("values_to_be_in_set", seen, value_set=sorted(set(values)), **_mostly(known.unseen))

    def _variety(self) -> Iterator[Check]:
        """Catches a column that is stuck on one value."""
        files = self._files
        if self._fewest and (least := figures.least_distinct(self._name, files, self._size)):
            seen = f"{_between([facts.distinct for facts in files])} different values a file"
            yield self._check("unique_value_count_to_be_between", seen, min_value=max(2, outward(least // 5, -1)))

    def _numbers(self) -> Iterator[Check]:
        files = self._files
        if self._total < 2 * ENOUGH or (len(files) < 3 and all(facts.distinct == 1 for facts in files)):
            return
        yield self._range()
        if self._fewest < ENOUGH:
            return
        if any(facts.median == facts.least == 0 for facts in files):
            # Where most are zero the median says nothing. An outlier can lift the mean, but never sink it.
            low = min(figures.mean_band(files, self._size, False).low, *(0.9 * f.plain_mean for f in files))
            if low > 0 and min(facts.filled - facts.top for facts in files) >= 2 * ENOUGH:
                seen = "the lowest mean of a file, less room for chance"
                yield self._check("mean_to_be_between", seen, min_value=outward(low, -1))
        else:
            low, _, high, _ = figures.median_band(files)
            seen = "the medians of the files, with room for chance and change"
            step = min(high - low, abs(low) or high)
            yield self._check(
                "median_to_be_between", seen, min_value=outward(low, -1, step), max_value=outward(high, 1, high - low)
            )
        # Too much spread breaks the range. The standard deviation would rise with one outlier.
        if spread := figures.spread_band(files, self._size, False):
            low = min(0.7 * spread.low, *(0.9 * facts.plain_spread for facts in files))
            seen = "well below the least spread of a file, to catch a stuck value"
            yield self._check("stdev_to_be_between", seen, min_value=outward(low, -1))
        else:
            yield from self._variety()
        if len(files) >= 5 and self._fewest >= 100 and not self._growing:
            # A value that sticks for part of a file leaves the spread much as it was.
            parts = [(facts.distinct, facts.filled) for facts in files]
            if (low := 0.8 * share_band(parts, self._size, 0.15, False).low) > 0.4:
                seen = f"{_between([100 * part / total for part, total in parts])}% of a file's values were different"
                yield self._check("proportion_of_unique_values_to_be_between", seen, min_value=outward(low, -1))

    @property
    def _outliers(self) -> dict[str, Any]:
        """Enough for all that lies outside `low` and `high` in any sample."""
        return _mostly(min(0.21, max(0.01, 4 / self._size)))

    def _range(self) -> Check:
        files = self._files
        lows, highs = [facts.low for facts in files], [facts.high for facts in files]
        width = median(highs) - median(lows)
        room = max((1 + 1 / len(files)) * width, 0.25 * max(map(abs, lows + highs)))
        low, high = min(lows) - room, max(highs) + room
        drift = band([facts.median for facts in files], 0, 0, follow=False)
        if drift.trend:
            run = 4 * len(files) * drift.trend * max(1, max(highs) / (drift.usual or 1) if min(lows) >= 0 else 1)
            low, high = low + min(run, 0), high + max(run, 0)
        # Values that seldom came near zero, and move by an amount, may yet cross it.
        signed = min(lows) > 0 and not figures.by_ratio(files)
        low, high = max(low, 0) if min(lows) >= 0 and not signed else low, min(high, 0) if max(highs) <= 0 else high
        seen = "the range of all but the furthest values, widened"
        bounds: dict[str, Any] = {"min_value": outward(low, -1, high - low), "max_value": outward(high, 1, high - low)}
        return self._check("values_to_be_between", seen, **bounds | self._outliers)

    def _text(self) -> Iterator[Check]:
        files = self._files
        if self._total < 2 * ENOUGH:
            return
        shape = next(iter(figures.common_shapes(files)), None)
        if shape:
            # A few codes that keep coming back are little proof of what the next one will look like.
            varied = max(facts.distinct for facts in files) >= _PROOF
            # A larger amount has a thousands mark, and a refund has a minus sign.
            varied = varied and not self.amounts
            yield self._check(
                "values_to_match_regex", "all had this shape", "critical" if varied else "warning", regex=shape
            )
        if shape not in (None, EMAIL):
            return
        lows, highs = [facts.low for facts in files], [facts.high for facts in files]
        if not shape:
            bounds: dict[str, Any] = {"max_value": math.ceil(outward(max(highs) * (1.5 + 1 / len(files)) + 4, 1))}
            bounds = ({"min_value": int(min(lows) / 2)} if min(lows) >= 4 else {}) | bounds
            seen = f"all but a few had {_between(lows + highs)} characters"
            yield self._check("value_lengths_to_be_between", seen, **bounds | self._outliers)
        if any(facts.upper or facts.lower for facts in files):
            yield from self._letters("[A-Z]", "a capital", [(facts.upper, facts.filled) for facts in files])
            yield from self._letters("[a-z]", "a small letter", [(facts.lower, facts.filled) for facts in files])

    def _letters(self, regex: str, letter: str, parts: list[tuple[int, int]]) -> Iterator[Check]:
        found = share_band(parts, self._size, 0.25, follow=False)
        seen = f"{_between([100 * part / total for part, total in parts])}% of a file's values had {letter}"
        if found.low >= 0.1 and found.usual >= 0.4:
            yield self._check("values_to_match_regex", seen, regex=regex, **_mostly(1 - found.low))
        elif found.high <= 0.9:
            yield self._check("values_to_not_match_regex", seen, regex=regex, **_mostly(found.high))
