"""What a column's facts over several files amount to. The profiler and drift draw the same conclusions."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from blobgate.learning.statistics.bands import Range, band, mean_and_deviation, ratio_band
from blobgate.learning.statistics.names import role_of
from blobgate.learning.statistics.summary import MOST_CATEGORIES, NEAR, Facts

# Years, 202701, 20270131, and seconds to nanoseconds since 1970.
_TIMES = [(1990, 2100), (199001, 210012), (19900101, 21001231), *((1e9 * 1000**n, 2.5e9 * 1000**n) for n in range(4))]
# With fewer values than this, a file's centre and spread are mostly chance.
ENOUGH = 8


class Categories(NamedTuple):
    """`unseen` is the share of a good file's cells that may hold other values."""

    counts: Counter[str]
    unseen: float


def rows_band(rows: Sequence[int], follow: bool) -> Range:
    counts = [max(count, 1) for count in rows]
    # A feed with one row for each hour or branch varies less than chance would.
    steady = len(counts) >= 5 and max(counts) - min(counts) < math.sqrt(min(counts))
    error = 0 if steady else 1 / math.sqrt(median(counts))
    return ratio_band(counts, error, 0.15 + 1.35 / (len(counts) + 2), follow)


def moves_on(name: str, files: Sequence[Facts]) -> bool:
    """Whether numbers label or count off things, as ids and times do, and so measure nothing."""
    if role_of(name) in ("identifier", "code", "moving") or (role_of(name) and all(f.whole for f in files)):
        return True
    least, most = min(f.least for f in files), max(f.most for f in files)
    if any(start <= least and most <= end and (start > 1e8 or files[0].whole) for start, end in _TIMES):
        return True
    if all(f.whole and f.top == 1 and f.filled >= ENOUGH and f.span <= 2 * f.filled for f in files):
        return True
    if len(files) == 1:
        # A file may just be sorted by a column of few values.
        return files[0].rising and 2 * files[0].distinct > files[0].filled
    onward = sum(after.low >= before.median and after.median > before.high for before, after in pairwise(files))
    return onward >= 0.8 * (len(files) - 1)


def categories(files: Sequence[Facts], size: int) -> Categories | None:
    """The values of a column that keeps to a few, for a file of `size` cells. None where new ones keep coming."""
    each = [facts.counts for facts in files if facts.counts is not None]
    if len(each) < len(files):
        return None
    counts: Counter[str] = Counter()
    homes: Counter[str] = Counter()
    for found in each:
        counts.update(found)
        homes.update(found.keys())
    total, rarest = counts.total(), min(counts.values())
    # What is the same all through one file may be that file's own, such as its region.
    if len(counts) > MOST_CATEGORIES or total < 10 * len(counts) or (len(files) < 3 and len(counts) == 1):
        return None
    if files[0].kind == "number" and _is_quantity(files, counts):
        return None
    # How the next file will differ from these shows in how each differs from the others.
    own = max(sum(n for value, n in found.items() if homes[value] == 1) / sum(found.values()) for found in each)
    own = own if len(files) > 1 else 0
    if not own and (rarest >= 25 or (rarest >= 8 and rarest >= 0.02 * total)):
        return Categories(counts, 0)
    # Values seen once or twice tell how many have not been seen yet.
    expected = (1 + sum(count <= 2 for count in counts.values())) / total * size
    unseen = max((1.5 + expected + 4 * math.sqrt(expected)) / size, 2 * own)
    return Categories(counts, unseen) if unseen <= 0.25 and expected <= 0.03 * size else None


def number_of(value: str) -> float:
    """A key of `Facts.counts` as the number that it spells."""
    return int(value) if value.lstrip("-").isdigit() else float(value)


def _is_quantity(files: Sequence[Facts], counts: Counter[str]) -> bool:
    """Numbers that thin out towards an end have no last value."""
    span = max(f.most for f in files) - min(f.least for f in files) + 1
    thin = min(counts.values()) < 0.01 * counts.total()
    if not all(facts.whole for facts in files):
        return len(counts) > 12 or thin
    return len(counts) > 24 or (len(counts) > 6 and thin and span < 2 * len(counts))


def least_distinct(name: str, files: Sequence[Facts], size: int) -> int:
    """The fewest different values in any file, or 0 where a good file of `size` cells might have just one."""
    least, usual = min(facts.distinct for facts in files), max(facts.top / facts.filled for facts in files)
    # Dates and periods come in runs, so a file can have a single one by more than chance.
    needed = 5 if files[0].kind == "date" or role_of(name) == "moving" else 2
    return least if least >= needed and usual**size < 1e-4 else 0


def median_band(files: Sequence[Facts]) -> Range:
    """For all files to come."""
    values = [facts.median for facts in files]
    below, middle, above = median(f.near[0] for f in files), median(values), median(f.near[1] for f in files)
    smaller = math.sqrt(median(facts.filled for facts in files) / min(facts.filled for facts in files))
    if below > 0 and min(values) > 0 and by_ratio(files):
        error = max(math.log(middle / below), math.log(above / middle)) / NEAR
        found = ratio_band(values, error, _floor(files), False, error * math.sqrt(smaller))
    else:
        error = max(middle - below, above - middle) / NEAR
        # What looks like a trend may be one slope of a season, which comes back further than the samples go.
        floor = _plain_floor(files, middle) + (0 if by_ratio(files) else max(values) - min(values))
        found = band(values, error, floor, False, error * smaller)
    # The median of small counts moves in whole steps.
    step = all(facts.whole for facts in files)
    return found._replace(low=min(found.low, min(values) - step), high=max(found.high, max(values) + step))


def mean_band(files: Sequence[Facts], size: int, follow: bool) -> Range:
    values = [facts.mean for facts in files]
    typical = median(facts.filled for facts in files)
    # Drawing in the furthest values hides a little of the chance.
    if by_ratio(files):
        unit = 1.1 * math.sqrt(sum((facts.spread / facts.mean) ** 2 for facts in files) / len(files))
        return ratio_band(values, unit / math.sqrt(typical), _floor(files), follow, unit / math.sqrt(size))
    unit = 1.2 * math.sqrt(sum(facts.spread**2 for facts in files) / len(files))
    return band(values, unit / math.sqrt(typical), _plain_floor(files, median(values)), follow, unit / math.sqrt(size))


def spread_band(files: Sequence[Facts], size: int, follow: bool) -> Range | None:
    """None where too few values differ for the spread to be steady."""
    if not all(facts.spread and facts.filled - facts.top >= ENOUGH / 2 for facts in files):
        return None
    unit = 0.8 * math.sqrt(max(1, sum(facts.kurtosis for facts in files) / len(files) - 1))
    error = unit / math.sqrt(median(facts.filled for facts in files))
    return ratio_band([facts.spread for facts in files], error, 2 * _floor(files), follow, unit / math.sqrt(size))


def common_shapes(files: Sequence[Facts]) -> list[str]:
    return [shape for shape in files[0].shapes if all(shape in facts.shapes for facts in files)]


def by_ratio(files: Sequence[Facts]) -> bool:
    """Whether numbers change by a factor, as prices do, and not by an amount that can cross zero, as degrees do."""
    # A few refunds do not make prices a signed quantity.
    if not all(f.mean > 0 and (f.low >= 0 or (f.median > 0 and f.high - f.median > 2 * f.median)) for f in files):
        return False
    if len(files) < 4 or not all(facts.spread for facts in files):
        return True
    # A factor takes the spread along.
    plain = mean_and_deviation([math.log(facts.spread) for facts in files])[1]
    return mean_and_deviation([math.log(facts.spread / facts.mean) for facts in files])[1] < 2 * plain + 0.03


def _floor(files: Sequence[Facts]) -> float:
    return 0.2 + 0.2 / len(files)


def _plain_floor(files: Sequence[Facts], centre: float) -> float:
    return max(_floor(files) * abs(centre), (0.4 if by_ratio(files) else 2) * median(facts.spread for facts in files))
