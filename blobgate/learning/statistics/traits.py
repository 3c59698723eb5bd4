"""What sort of column it is, going by several files. The profiler and drift draw the same conclusions."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from blobgate.learning.statistics.names import role_of
from blobgate.learning.statistics.series import deviation_of
from blobgate.learning.statistics.summary import ENOUGH, ColumnStats


class _Era(NamedTuple):
    """The numbers that spell a time of our days in one notation."""

    start: float
    end: float


# As in 2027, 202701 and 20270131.
_CALENDAR_ERAS = [_Era(1990, 2100), _Era(199001, 210012), _Era(19900101, 21001231)]
# Seconds, milliseconds, microseconds and nanoseconds since 1970.
_EPOCH_ERAS = [_Era(1e9 * 1000**power, 2.5e9 * 1000**power) for power in range(4)]
# A counter leaves out at most every second number.
_COUNTER_SPAN = 2
# The share of files that must start where the one before ended.
_ONWARD_SHARE = 0.8
# How many different values every file must have before one value alone is news.
_VARIETY = 2
# Dates and periods come in runs, so a file can have a single one by more than chance.
_VARIETY_OF_PERIODS = 5
_STUCK_BY_CHANCE = 1e-4
# A tail is long where it reaches this many medians beyond the median.
_LONG_TAIL = 2
_FILES_TO_COMPARE_SPREADS = 4
# The relative spread may vary this many times as much as the plain one, and by this much more, in a ratio's favour.
_RATIO_LENIENCY = 2
_RATIO_SLACK = 0.03


def moves_on(name: str, files: Sequence[ColumnStats]) -> bool:
    """Whether numbers label or count off things, as ids and times do, and so measure nothing."""
    role = role_of(name)
    if role in ("identifier", "code", "moving"):
        return True
    if role == "private" and all(stats.whole for stats in files):
        return True
    return _are_times(files) or all(map(_is_counter, files)) or _keeps_rising(files)


def _are_times(files: Sequence[ColumnStats]) -> bool:
    least = min(stats.least for stats in files)
    most = max(stats.most for stats in files)
    eras = _EPOCH_ERAS + _CALENDAR_ERAS if files[0].whole else _EPOCH_ERAS
    return any(era.start <= least and most <= era.end for era in eras)


def _is_counter(stats: ColumnStats) -> bool:
    is_dense = stats.span <= _COUNTER_SPAN * stats.filled
    return stats.whole and stats.top == 1 and stats.filled >= ENOUGH and is_dense


def _keeps_rising(files: Sequence[ColumnStats]) -> bool:
    if len(files) == 1:
        # A file may just be sorted by a column of few values.
        return files[0].rising and files[0].distinct > files[0].filled / 2
    onward = sum(after.low >= before.median and after.median > before.high for before, after in pairwise(files))
    return onward >= _ONWARD_SHARE * (len(files) - 1)


def least_distinct(name: str, files: Sequence[ColumnStats], size: int) -> int:
    """The fewest different values in any file, or 0 where a good file of `size` cells might have just one."""
    least = min(stats.distinct for stats in files)
    top_share = max(stats.top / stats.filled for stats in files)
    holds_periods = files[0].kind == "date" or role_of(name) == "moving"
    needed = _VARIETY_OF_PERIODS if holds_periods else _VARIETY
    if least >= needed and top_share**size < _STUCK_BY_CHANCE:
        return least
    return 0


def common_shapes(files: Sequence[ColumnStats]) -> list[str]:
    """The date formats or patterns that every cell of every file fits, narrowest first."""
    return [shape for shape in files[0].shapes if all(shape in stats.shapes for stats in files)]


def changes_by_ratio(files: Sequence[ColumnStats]) -> bool:
    """Whether numbers change by a factor, as prices do, and not by an amount that can cross zero, as degrees do."""
    if not all(map(_is_positive, files)):
        return False
    if len(files) < _FILES_TO_COMPARE_SPREADS or not all(stats.spread for stats in files):
        return True
    # A factor takes the spread along.
    plain = deviation_of([math.log(stats.spread) for stats in files])
    relative = deviation_of([math.log(stats.spread / stats.mean) for stats in files])
    return relative < _RATIO_LENIENCY * plain + _RATIO_SLACK


def _is_positive(stats: ColumnStats) -> bool:
    # A few refunds do not make prices a signed quantity.
    has_long_tail = stats.median > 0 and stats.high - stats.median > _LONG_TAIL * stats.median
    return stats.mean > 0 and (stats.low >= 0 or has_long_tail)
