"""Where the next file's figure should lie, given those of earlier files.

A band has room for three things: chance within one file, honest differences between files, and a floor below
which a change is not worth a word. All are on a scale where they add up, such as the logarithm.
"""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from blobgate.learning.statistics.series import Course, course_of

# In standard errors. A file has dozens of figures, and all must hold in 49 good files of 50.
_CHANCE = 3.9
# Room for the differences between files, and for a wandering figure's next step, in standard deviations.
_DIFFERENCES = 1.2
_STEPS = 3.5
# A deviation that few files gave may be far too small. This many more are added, divided by the number of files.
_DOUBT = 12
# A figure wanders if, over this many files, its steps are at most this share of its whole deviation.
_FILES_TO_WANDER = 10
_WANDERING_STEP = 0.8
# How far a suite, which cannot follow a trend, lets it run: in multiples of the time that the samples cover.
HORIZON = 4
# The share of the floor by which a suite's band reaches beyond its furthest sample.
_SAMPLE_MARGIN = 1 / 4
# `math.exp` overflows soon after this.
_LARGEST_LOGARITHM = 600
# The variance of a share of one row, on the arcsine of its root.
_ARCSINE_VARIANCE = 0.25


class Range(NamedTuple):
    """`usual` is what was expected, and `trend` the change from file to file where there is a clear one."""

    low: float
    usual: float
    high: float
    trend: float = 0

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high

    def mapped(self, convert: Callable[[float], float]) -> "Range":
        """The range on another scale. The trend stays on its own."""
        return Range(convert(self.low), convert(self.usual), convert(self.high), self.trend)


class Share(NamedTuple):
    """So many rows out of a total."""

    rows: int
    total: int


class Chance(NamedTuple):
    """The standard error of a figure, in one of the earlier files and in the file to come."""

    earlier: float
    coming: float


class _Reach(NamedTuple):
    """How far down and up a trend may stretch a band."""

    down: float
    up: float


_UNLIMITED = _Reach(-math.inf, math.inf)
# On the logarithm. A season looks like a trend for a while, and must not make room for a halving.
_RATIO_REACH = _Reach(-0.15, 0.8)


def band(values: Sequence[float], chance: Chance, floor: float, *, follow: bool, reach: _Reach = _UNLIMITED) -> Range:
    """The range for a figure whose `values` so far come oldest first.

    A band that can `follow` is for the very next file. Any other is for all files to come, and holds all `values`.
    """
    course = course_of(values, follow)
    luck = _CHANCE * math.hypot(chance.coming, chance.earlier / math.sqrt(len(values)))
    found = _around_the_level(course, len(values), chance.earlier, luck, floor)
    if not follow:
        return _for_all_to_come(found, values, floor, reach)
    return _around_the_last(found, values, course, luck, floor) or found


def _around_the_level(course: Course, count: int, error: float, luck: float, floor: float) -> Range:
    # Part of the distance between the files is chance, which must not be counted twice.
    real_share = 0.0
    if course.deviation:
        real_share = math.sqrt(max(0, 1 - (error / course.deviation) ** 2))
    between_files = math.sqrt(max(0, course.noise**2 - error**2))
    room = math.hypot(luck, (_DIFFERENCES + _DOUBT / count) * between_files, floor)
    low = course.level + real_share * min(course.offsets) - room
    high = course.level + real_share * max(course.offsets) + room
    return Range(low, course.level, high, course.trend)


def _around_the_last(wide: Range, values: Sequence[float], course: Course, luck: float, floor: float) -> Range | None:
    """A narrower band for a figure that wanders, as in a slow season, and so is best foretold by its last value."""
    count = len(values)
    if count < _FILES_TO_WANDER:
        return None
    step = math.sqrt(sum((after - before) ** 2 for before, after in pairwise(values)) / (count - 1))
    room = math.hypot(luck, (_STEPS + _DOUBT / count) * step, floor)
    if 2 * room < wide.high - wide.low and step < _WANDERING_STEP * course.deviation:
        last = values[-1]
        return Range(last - room, last, last + room, wide.trend)
    return None


def _for_all_to_come(found: Range, values: Sequence[float], floor: float, reach: _Reach) -> Range:
    """The band, stretched the way that the trend goes, and over every earlier value."""
    run = min(max(found.trend * len(values) * HORIZON, reach.down), reach.up)
    margin = floor * _SAMPLE_MARGIN
    low = min(found.low + min(run, 0), min(values) - margin)
    high = max(found.high + max(run, 0), max(values) + margin)
    return found._replace(low=low, high=high)


def ratio_band(values: Sequence[float], chance: Chance, floor: float, *, follow: bool) -> Range:
    """The range for a figure above zero. `chance` and `floor` are relative."""
    logarithms = [math.log(value) for value in values]
    found = band(logarithms, chance, floor, follow=follow, reach=_RATIO_REACH)
    return found.mapped(lambda edge: math.exp(min(edge, _LARGEST_LOGARITHM)))


def share_band(shares: Sequence[Share], size: int, floor: float, *, follow: bool) -> Range:
    """The range for a share of `size` rows. It is found on the arcsine, where chance is the same for all shares."""
    angles = [math.asin(math.sqrt(share.rows / share.total)) for share in shares]
    chance = Chance(
        earlier=math.sqrt(sum(_ARCSINE_VARIANCE / share.total for share in shares) / len(shares)),
        coming=math.sqrt(_ARCSINE_VARIANCE) / math.sqrt(size),
    )
    return band(angles, chance, floor, follow=follow, reach=_Reach(-floor, floor)).mapped(_share_at)


def _share_at(angle: float) -> float:
    return math.sin(min(max(angle, 0), math.pi / 2)) ** 2
