"""Where the next file's figure should lie, given those of earlier files.

A band has room for three things: chance within one file, honest differences between files, and a floor below
which a change is not worth a word. All are on a scale where they add up, such as the logarithm.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

# In standard errors. A file has dozens of figures, and all must hold in 49 good files of 50.
CHANCE = 3.9
# How far a suite, which cannot follow a trend, lets it run: in multiples of the time that the samples cover.
_HORIZON = 4
# And at most, on the logarithm. A season looks like a trend for a while, and must not make room for a halving.
_FURTHEST = (-0.15, 0.8)


class Range(NamedTuple):
    """`usual` is what was expected, and `trend` the change from file to file where there is a clear one."""

    low: float
    usual: float
    high: float
    trend: float = 0


def band(
    values: Sequence[float],
    error: float,
    floor: float,
    follow: bool,
    next_error: float | None = None,
    furthest: tuple[float, float] = (-math.inf, math.inf),
) -> Range:
    """`error` is the chance in one of `values`, oldest first, and `next_error` that in the file to come.

    A band that can `follow` is for the very next file. Any other is for all files to come, and holds all `values`.
    """
    count = len(values)
    usual, noise = mean_and_deviation(values)
    offsets, total = [value - usual for value in values], noise
    trend, residuals, unexplained = _line(offsets)
    within = _within_two_levels(values)
    if within is not None and not (trend and unexplained < within):
        trend, noise = 0, within
    elif trend and follow:
        # A season looks like a trend for a while, so the band keeps the level of the latest files too.
        ahead, latest = trend * (count + 1) / 2, offsets[-3:]
        offsets, noise, total = residuals, unexplained, unexplained
        usual, extra = usual + ahead, [offset - ahead for offset in latest]
        offsets = offsets + extra
    elif trend:
        noise = unexplained

    # Part of the distance between the files is chance, which must not be counted twice.
    real = math.sqrt(max(0, 1 - (error / total) ** 2)) if total else 0
    between = math.sqrt(max(0, noise**2 - error**2))
    chance = CHANCE * math.hypot(error if next_error is None else next_error, error / math.sqrt(count))
    room = math.hypot(chance, (1.2 + 12 / count) * between, floor)
    low, high = usual + real * min(offsets) - room, usual + real * max(offsets) + room
    if follow and count >= 10:
        # A figure that wanders, as in a slow season, is best foretold by its last value.
        step = math.sqrt(sum((after - before) ** 2 for before, after in pairwise(values)) / (count - 1))
        near = math.hypot(chance, (3.5 + 12 / count) * step, floor)
        if 2 * near < high - low and step < 0.8 * total:
            low, usual, high = values[-1] - near, values[-1], values[-1] + near
    if not follow:
        run = min(max(trend * count * _HORIZON, furthest[0]), furthest[1])
        low, high = min(low + min(run, 0), min(values) - floor / 4), max(high + max(run, 0), max(values) + floor / 4)
    return Range(low, usual, high, trend)


def mean_and_deviation(values: Sequence[float]) -> tuple[float, float]:
    mean = sum(values) / len(values)
    return mean, math.sqrt(sum((value - mean) ** 2 for value in values) / max(1, len(values) - 1))


def _line(offsets: list[float]) -> tuple[float, list[float], float]:
    """The slope, or 0 unless it is beyond doubt, then what it leaves over and how much that varies."""
    count = len(offsets)
    if count < 4:
        return 0, offsets, 0
    steps = [at - (count - 1) / 2 for at in range(count)]
    weight = sum(step * step for step in steps)
    slope = sum(step * offset for step, offset in zip(steps, offsets, strict=True)) / weight
    residuals = [offset - slope * step for step, offset in zip(steps, offsets, strict=True)]
    noise = math.sqrt(sum(residual**2 for residual in residuals) / (count - 2))
    return slope if abs(slope) * math.sqrt(weight) > (3 + 6 / count) * noise else 0, residuals, noise


def _within_two_levels(values: Sequence[float]) -> float | None:
    """How much files vary within their level, where there are clearly two, as with weekdays and weekends."""
    ordered = sorted(values)
    if len(ordered) < 7:
        return None
    gap, cut = max((above - below, at) for at, (below, above) in enumerate(pairwise(ordered), 1))
    levels = ordered[:cut], ordered[cut:]
    squares = sum(mean_and_deviation(level)[1] ** 2 * (len(level) - 1) for level in levels)
    noise = math.sqrt(squares / (len(ordered) - 2))
    return noise if min(map(len, levels)) >= 2 and gap > 4 * noise else None


def ratio_band(
    values: Sequence[float], error: float, floor: float, follow: bool, next_error: float | None = None
) -> Range:
    """For figures above zero. The errors and `floor` are relative."""
    found = band([math.log(value) for value in values], error, floor, follow, next_error, _FURTHEST)
    low, usual, high = (math.exp(min(edge, 600)) for edge in found[:3])
    return Range(low, usual, high, found.trend)


def share_band(parts: Sequence[tuple[int, int]], size: int, floor: float, follow: bool) -> Range:
    """For a share of `size` rows, from pairs of a count and its total. On the arcsine, chance is the same for all."""
    angles = [math.asin(math.sqrt(count / total)) for count, total in parts]
    error = math.sqrt(sum(0.25 / total for _, total in parts) / len(parts))
    found = band(angles, error, floor, follow, 0.5 / math.sqrt(size), (-floor, floor))
    low, usual, high = (math.sin(min(max(edge, 0), math.pi / 2)) ** 2 for edge in found[:3])
    return Range(low, usual, high, found.trend)
