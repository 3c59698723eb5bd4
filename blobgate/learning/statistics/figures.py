"""The band of each figure: the number of rows, and a column's median, mean and spread."""

import math
from collections.abc import Sequence
from statistics import median

from blobgate.learning.statistics.bands import Chance, Range, band, ratio_band
from blobgate.learning.statistics.summary import ENOUGH, NEAR, ColumnStats
from blobgate.learning.statistics.traits import changes_by_ratio

# The relative change in the number of rows that is never worth a word, and what is added while files are few.
_ROWS_FLOOR = 0.15
_ROWS_DOUBT = 1.35
_FILES_TO_BE_STEADY = 5
# The same for a column's centre. Its spread gets a multiple of that.
_CENTRE_FLOOR = 0.2
_CENTRE_DOUBT = 0.2
_SPREAD_FLOORS = 2
# A centre near zero needs a floor in spreads: for numbers that change by a ratio, and by an amount.
_RATIO_FLOOR_IN_SPREADS = 0.4
_AMOUNT_FLOOR_IN_SPREADS = 2
# Drawing in the furthest values hides a little of the chance in a mean.
_RATIO_HIDDEN_CHANCE = 1.1
_AMOUNT_HIDDEN_CHANCE = 1.2
# In theory a spread's relative error is half the root of (kurtosis - 1) / n. The kurtosis is itself uncertain.
_SPREAD_ERROR = 0.8


def rows_band(rows: Sequence[int], *, follow: bool) -> Range:
    counts = [max(count, 1) for count in rows]
    # A feed with one row for each hour or branch varies less than chance would.
    is_steady = len(counts) >= _FILES_TO_BE_STEADY and max(counts) - min(counts) < math.sqrt(min(counts))
    error = 0 if is_steady else 1 / math.sqrt(median(counts))
    floor = _ROWS_FLOOR + _ROWS_DOUBT / (len(counts) + 2)
    return ratio_band(counts, Chance(error, error), floor, follow=follow)


def median_band(files: Sequence[ColumnStats]) -> Range:
    """The range of the median in all files to come."""
    medians = [stats.median for stats in files]
    middle = median(medians)
    below = median(stats.near[0] for stats in files)
    above = median(stats.near[1] for stats in files)
    sizes = [stats.filled for stats in files]
    # How much more chance there is in the smallest file than in a typical one.
    smallest = math.sqrt(median(sizes) / min(sizes))
    by_ratio = changes_by_ratio(files)
    if by_ratio and below > 0 and min(medians) > 0:
        error = max(math.log(middle / below), math.log(above / middle)) / NEAR
        found = ratio_band(medians, Chance(error, error * math.sqrt(smallest)), _relative_floor(files), follow=False)
    else:
        error = max(middle - below, above - middle) / NEAR
        floor = _absolute_floor(files, middle)
        if not by_ratio:
            # What looks like a trend may be one slope of a season, which comes back further than the samples go.
            floor += max(medians) - min(medians)
        found = band(medians, Chance(error, error * smallest), floor, follow=False)
    # The median of small counts moves in whole steps.
    step = 1 if all(stats.whole for stats in files) else 0
    return found._replace(low=min(found.low, min(medians) - step), high=max(found.high, max(medians) + step))


def mean_band(files: Sequence[ColumnStats], size: int, *, follow: bool) -> Range:
    """The range of the mean in a file of `size` cells."""
    means = [stats.mean for stats in files]
    if changes_by_ratio(files):
        error = _RATIO_HIDDEN_CHANCE * _root_mean_square([stats.spread / stats.mean for stats in files])
        return ratio_band(means, _chance(error, files, size), _relative_floor(files), follow=follow)
    error = _AMOUNT_HIDDEN_CHANCE * _root_mean_square([stats.spread for stats in files])
    return band(means, _chance(error, files, size), _absolute_floor(files, median(means)), follow=follow)


def spread_band(files: Sequence[ColumnStats], size: int, *, follow: bool) -> Range | None:
    """The range of the spread in a file of `size` cells. None where too few values differ for it to be steady."""
    if not all(stats.spread and stats.uncommon >= ENOUGH / 2 for stats in files):
        return None
    kurtosis = sum(stats.kurtosis for stats in files) / len(files)
    error = _SPREAD_ERROR * math.sqrt(max(1, kurtosis - 1))
    spreads = [stats.spread for stats in files]
    return ratio_band(spreads, _chance(error, files, size), _SPREAD_FLOORS * _relative_floor(files), follow=follow)


def _chance(error_of_one_cell: float, files: Sequence[ColumnStats], size: int) -> Chance:
    typical_size = median(stats.filled for stats in files)
    return Chance(error_of_one_cell / math.sqrt(typical_size), error_of_one_cell / math.sqrt(size))


def _root_mean_square(values: Sequence[float]) -> float:
    return math.sqrt(sum(value**2 for value in values) / len(values))


def _relative_floor(files: Sequence[ColumnStats]) -> float:
    return _CENTRE_FLOOR + _CENTRE_DOUBT / len(files)


def _absolute_floor(files: Sequence[ColumnStats], centre: float) -> float:
    spreads = _RATIO_FLOOR_IN_SPREADS if changes_by_ratio(files) else _AMOUNT_FLOOR_IN_SPREADS
    return max(_relative_floor(files) * abs(centre), spreads * median(stats.spread for stats in files))
