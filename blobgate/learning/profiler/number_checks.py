"""The checks of numbers that measure something: their range, their centre and their spread."""

from collections.abc import Iterator, Sequence
from statistics import median

from blobgate.learning.profiler.bounds import percentages, round_down, round_up
from blobgate.learning.profiler.evidence import CELLS_FOR_BOUNDS, Evidence, variety_check
from blobgate.learning.statistics.bands import HORIZON, Chance, Share, band, share_band
from blobgate.learning.statistics.categories import FILES_FOR_A_CONSTANT
from blobgate.learning.statistics.figures import mean_band, median_band, spread_band
from blobgate.learning.statistics.summary import ENOUGH, ColumnStats
from blobgate.learning.statistics.traits import changes_by_ratio
from blobgate.rules import Check

# A range is widened by at least this share of its furthest value.
_LEAST_WIDENING = 0.25
# A lower bound stays below this share of each sample's own figure, as GX computes it.
_BELOW_EVERY_SAMPLE = 0.9
# And that of the spread, below this share of its band.
_BELOW_SPREAD_BAND = 0.7
# The share of different values is checked from this many files, of this many cells each.
_FILES_FOR_DISTINCT_SHARE = 5
_CELLS_FOR_DISTINCT_SHARE = 100
_DISTINCT_FLOOR = 0.15
_BELOW_DISTINCT_BAND = 0.8
# A lower bound than this would catch little.
_LEAST_DISTINCT_BOUND = 0.4


def number_checks(column: Evidence, feed_is_growing: bool) -> Iterator[Check]:
    files = column.files
    may_be_files_own = len(files) < FILES_FOR_A_CONSTANT and all(stats.distinct == 1 for stats in files)
    if column.total_cells < CELLS_FOR_BOUNDS or may_be_files_own:
        return
    yield _range(column)
    if column.fewest_cells < ENOUGH:
        return
    if any(stats.median == stats.least == 0 for stats in files):
        # Where most are zero the median says nothing.
        yield from _least_mean(column)
    else:
        yield _median(column)
    yield from _least_spread(column)
    if not feed_is_growing:
        yield from _distinct_share(column)


def _range(column: Evidence) -> Check:
    files = column.files
    lows = [stats.low for stats in files]
    highs = [stats.high for stats in files]
    lowest = min(lows)
    highest = max(highs)
    width = median(highs) - median(lows)
    room = max((1 + 1 / len(files)) * width, _LEAST_WIDENING * max(abs(lowest), abs(highest)))
    run = _run_of_trend(files, lowest, highest)
    low = lowest - room + min(run, 0)
    high = highest + room + max(run, 0)
    # Values that seldom came near zero, and move by an amount, may yet cross it.
    if lowest == 0 or (lowest > 0 and changes_by_ratio(files)):
        low = max(low, 0)
    if highest <= 0:
        high = min(high, 0)
    return column.check(
        "column_values_to_be_between",
        "the range of all but the furthest values, widened",
        min_value=round_down(low, high - low),
        max_value=round_up(high, high - low),
        **column.allowing_outliers(),
    )


def _run_of_trend(files: Sequence[ColumnStats], lowest: float, highest: float) -> float:
    """How far a trend in the medians may take the furthest values."""
    medians = band([stats.median for stats in files], Chance(0, 0), 0, follow=False)
    run = HORIZON * len(files) * medians.trend
    if run and lowest >= 0:
        # Growth by a factor moves the highest values further than the median.
        run *= max(1, highest / (medians.usual or 1))
    return run


def _least_mean(column: Evidence) -> Iterator[Check]:
    """An outlier can lift the mean, but never sink it."""
    files = column.files
    found = mean_band(files, column.planned_cells, follow=False)
    low = min(found.low, _BELOW_EVERY_SAMPLE * min(stats.plain_mean for stats in files))
    if low > 0 and min(stats.uncommon for stats in files) >= CELLS_FOR_BOUNDS:
        seen = "the lowest mean of a file, less room for chance"
        yield column.check("column_mean_to_be_between", seen, min_value=round_down(low))


def _median(column: Evidence) -> Check:
    found = median_band(column.files)
    width = found.high - found.low
    # A lower bound that is small beside the width keeps its own digits, so that it does not become 0.
    low_scale = min(width, abs(found.low) or found.high)
    return column.check(
        "column_median_to_be_between",
        "the medians of the files, with room for chance and change",
        min_value=round_down(found.low, low_scale),
        max_value=round_up(found.high, width),
    )


def _least_spread(column: Evidence) -> Iterator[Check]:
    """There is no upper bound: too much spread breaks the range, and one outlier would lift the deviation."""
    found = spread_band(column.files, column.planned_cells, follow=False)
    if not found:
        yield from variety_check(column)
        return
    least_seen = min(stats.plain_spread for stats in column.files)
    low = min(_BELOW_SPREAD_BAND * found.low, _BELOW_EVERY_SAMPLE * least_seen)
    seen = "well below the least spread of a file, to catch a stuck value"
    yield column.check("column_stdev_to_be_between", seen, min_value=round_down(low))


def _distinct_share(column: Evidence) -> Iterator[Check]:
    """Catches a value that sticks for part of a file, which leaves the spread much as it was."""
    if len(column.files) < _FILES_FOR_DISTINCT_SHARE or column.fewest_cells < _CELLS_FOR_DISTINCT_SHARE:
        return
    shares = [Share(stats.distinct, stats.filled) for stats in column.files]
    low = _BELOW_DISTINCT_BAND * share_band(shares, column.planned_cells, _DISTINCT_FLOOR, follow=False).low
    if low > _LEAST_DISTINCT_BOUND:
        seen = f"{percentages(shares)} of a file's values were different"
        yield column.check("column_proportion_of_unique_values_to_be_between", seen, min_value=round_down(low))
