"""How a figure has run over a feed's files: level, along a trend, or on two levels."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

_FILES_FOR_A_TREND = 4
# A slope is beyond doubt at this many standard errors, plus the second figure divided by the number of files.
_TREND_PROOF = 3
_TREND_DOUBT = 6
# A season looks like a trend for a while, so a band that follows a trend keeps the level of this many latest files.
_LATEST = 3
_FILES_FOR_TWO_LEVELS = 7
_FILES_ON_A_LEVEL = 2
# The gap between two levels, in standard deviations within them.
_LEVEL_GAP = 4


class Course(NamedTuple):
    """The level at which to expect a figure, and how the files lie around it.

    `deviation` is that of the `offsets`, and `noise` the part of it that neither a trend nor two levels explain.
    """

    level: float
    offsets: list[float]
    deviation: float
    noise: float
    trend: float = 0


class _Line(NamedTuple):
    """A straight line through the files, what it leaves over, and how much that varies."""

    slope: float
    residuals: list[float]
    noise: float


def course_of(values: Sequence[float], follow: bool) -> Course:
    """The simplest account of the values, oldest first. With `follow`, a trend moves the level on to the next file."""
    level = _mean(values)
    offsets = [value - level for value in values]
    deviation = deviation_of(values)
    line = _clear_line(offsets)
    within_levels = _noise_within_two_levels(values)
    if within_levels is not None and not (line and line.noise < within_levels):
        return Course(level, offsets, deviation, within_levels)
    if not line:
        return Course(level, offsets, deviation, deviation)
    if not follow:
        return Course(level, offsets, deviation, line.noise, line.slope)
    ahead = line.slope * (len(values) + 1) / 2
    latest = [offset - ahead for offset in offsets[-_LATEST:]]
    return Course(level + ahead, line.residuals + latest, line.noise, line.noise, line.slope)


def deviation_of(values: Sequence[float]) -> float:
    """The standard deviation of a sample, which is 0 for one value."""
    mean = _mean(values)
    return math.sqrt(sum((value - mean) ** 2 for value in values) / max(1, len(values) - 1))


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values)


def _clear_line(offsets: list[float]) -> _Line | None:
    """The line of least squares, where its slope is beyond doubt."""
    count = len(offsets)
    if count < _FILES_FOR_A_TREND:
        return None
    times = [place - (count - 1) / 2 for place in range(count)]
    weight = sum(time * time for time in times)
    slope = sum(time * offset for time, offset in zip(times, offsets, strict=True)) / weight
    residuals = [offset - slope * time for time, offset in zip(times, offsets, strict=True)]
    noise = math.sqrt(sum(residual**2 for residual in residuals) / (count - 2))
    if abs(slope) * math.sqrt(weight) > (_TREND_PROOF + _TREND_DOUBT / count) * noise:
        return _Line(slope, residuals, noise)
    return None


def _noise_within_two_levels(values: Sequence[float]) -> float | None:
    """How much files vary within their level, where there are clearly two, as with weekdays and weekends."""
    if len(values) < _FILES_FOR_TWO_LEVELS:
        return None
    ordered = sorted(values)
    gap, cut = max((above - below, place) for place, (below, above) in enumerate(pairwise(ordered), 1))
    levels = [ordered[:cut], ordered[cut:]]
    squares = sum(deviation_of(level) ** 2 * (len(level) - 1) for level in levels)
    noise = math.sqrt(squares / (len(ordered) - 2))
    if min(map(len, levels)) >= _FILES_ON_A_LEVEL and gap > _LEVEL_GAP * noise:
        return noise
    return None
