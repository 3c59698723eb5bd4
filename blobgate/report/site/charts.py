"""Chart geometry. Shapes lie in a box of 100 by 100 that the page stretches, and all words stay HTML."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from blobgate.report.site.listing import Entry, Figure
from blobgate.report.text import figure
from blobgate.result import Chart, Status

_MOST_LABELS = 30
_MOST_CHECKS = 8
_MOST_BANDS = 12
# Height repeats what colour says.
_HEIGHTS = {Status.PASSED: 35, Status.WARNED: 65}
_BOX = 100
# What stays free at each edge of the box, so that no dot is cut off: of a distribution, of rows, and of a band.
_SPREAD_MARGIN = 3
_ROWS_MARGIN = 4
_BAND_MARGIN = 6
# The share of its slot that stays free on each side of a bar.
_BAR_GAP = 0.12

_Scale = Callable[[float], float]


class Spread(NamedTuple):
    """One row of a distribution chart: a dot for the observed figure, over the stretch that is allowed.

    Where one figure is expected, such as a share, it is a bar from `zero` with a tick at that figure.
    """

    label: str
    observed: str
    allowed: str
    outside: bool
    zero: float | None
    dot: float
    start: float
    end: float


class Series(NamedTuple):
    """A figure over time, as SVG paths."""

    label: str
    latest: str
    top: str
    bottom: str
    line: str
    band: str = ""
    outliers: str = ""


class Frequent(NamedTuple):
    """A problem, how many runs had it, and an SVG path with a bar for each of them."""

    message: str
    runs: int
    path: str


class _Bounded(NamedTuple):
    """An observed figure with its bounds, of which either may be open."""

    label: str
    observed: float
    low: float | None
    high: float | None

    @property
    def expects_one_value(self) -> bool:
        return self.low is not None and self.low == self.high

    @property
    def is_outside(self) -> bool:
        if self.expects_one_value:
            return False
        too_low = self.low is not None and self.observed < self.low
        too_high = self.high is not None and self.observed > self.high
        return too_low or too_high


class _Point(NamedTuple):
    x: float
    watched: Figure


def _scale(values: Iterable[float], start: float, end: float) -> _Scale:
    """A function that puts the lowest of the values at `start`, and the highest at `end`."""
    finite = [value for value in values if math.isfinite(value)] or [0]
    low = min(finite)
    high = max(finite)

    def place(value: float) -> float:
        # Halved, so that the distance between the largest floats is itself a float.
        span = high / 2 - low / 2
        inside = min(high, max(low, value))
        share = (inside / 2 - low / 2) / span if span else 0.5
        return round(start + share * (end - start), 1)

    return place


def spread(chart: Chart) -> list[Spread]:
    rows = list(map(_Bounded, chart.labels, chart.observed, chart.low, chart.high))[:_MOST_LABELS]
    as_bars = all(row.expects_one_value for row in rows)
    values = [value for row in rows for value in (row.observed, row.low, row.high) if value is not None]
    if as_bars:
        values.insert(0, 0)
    place = _scale(values, _SPREAD_MARGIN, _BOX - _SPREAD_MARGIN)
    return [
        Spread(
            label=row.label,
            observed=figure(row.observed),
            allowed=_allowed(row.low, row.high),
            outside=row.is_outside,
            zero=place(0) if as_bars else None,
            dot=place(row.observed),
            start=0 if row.low is None else place(row.low),
            end=_BOX if row.high is None else place(row.high),
        )
        for row in rows
    ]


def _allowed(low: float | None, high: float | None) -> str:
    if low is None:
        return "any" if high is None else f"up to {figure(high)}"
    if high is None:
        return f"from {figure(low)}"
    if low == high:
        return f"about {figure(low)}"
    return f"{figure(low)} to {figure(high)}"


def outcomes(statuses: Sequence[Status], slots: int) -> dict[Status, str]:
    """A path of bars for each status. The newest run is on the right."""
    paths: dict[Status, str] = defaultdict(str)
    for slot, status in enumerate(statuses, slots - len(statuses)):
        paths[status] += _bar(slot, slots, _HEIGHTS.get(status, _BOX))
    return paths


def _bar(slot: int, slots: int, height: int = _BOX) -> str:
    slot_width = _BOX / slots
    left = (slot + _BAR_GAP) * slot_width
    width = (1 - 2 * _BAR_GAP) * slot_width
    return f"M{left:.2f} {_BOX}v-{height}h{width:.2f}v{height}z"


def failing(runs: Sequence[Entry]) -> list[Frequent]:
    """The most frequent problems."""
    counts = Counter(message for run in runs for message in run.failing)
    frequent = []
    for message, count in counts.most_common(_MOST_CHECKS):
        bars = [_bar(slot, len(runs)) for slot, run in enumerate(runs) if message in run.failing]
        frequent.append(Frequent(message, count, "".join(bars)))
    return frequent


def row_counts(runs: Sequence[Entry]) -> Series | None:
    rows_at = {_middle(slot, runs): run.rows for slot, run in enumerate(runs) if run.rows is not None}
    if not rows_at:
        return None
    counts = list(rows_at.values())
    top = max(1, *counts)
    place = _scale([0, top], _BOX - _ROWS_MARGIN, _ROWS_MARGIN)
    line = _line((x, place(rows)) for x, rows in rows_at.items())
    return Series("Rows", latest=f"{counts[-1]:,}", top=f"{top:,}", bottom="0", line=line)


def bands(runs: Sequence[Entry]) -> list[Series]:
    """The figures that drift watches, those that left their band most lately first, and those that never moved last."""
    points: dict[str, list[_Point]] = defaultdict(list)
    for slot, run in enumerate(runs):
        for watched in run.figures:
            points[watched.label].append(_Point(_middle(slot, runs), watched))
    labels = sorted(points, key=lambda label: (-_last_outside(points[label]), _is_flat(points[label])))
    return [_band(label, points[label], _BOX / len(runs)) for label in labels[:_MOST_BANDS]]


def _last_outside(points: list[_Point]) -> float:
    return max((point.x for point in points if point.watched.outside), default=0)


def _is_flat(points: list[_Point]) -> bool:
    return len({point.watched.value for point in points}) == 1


def _band(label: str, points: list[_Point], width: float) -> Series:
    values = [value for _, watched in points for value in (watched.value, watched.low, watched.high)]
    place = _scale(values, _BOX - _BAND_MARGIN, _BAND_MARGIN)
    last = points[-1].watched
    relation = "outside" if last.outside else "within"
    return Series(
        label=label,
        latest=f"{figure(last.value)}, {relation} {figure(last.low)} to {figure(last.high)}",
        top=figure(max(values)),
        bottom=figure(min(values)),
        line=_line((x, place(watched.value)) for x, watched in points),
        band="".join(_rectangle(x, width, place(watched.high), place(watched.low)) for x, watched in points),
        outliers="".join(_line([(x, place(watched.value))]) for x, watched in points if watched.outside),
    )


def _rectangle(middle: float, width: float, top: float, bottom: float) -> str:
    return f"M{middle - width / 2:.2f} {top}h{width:.2f}V{bottom}h-{width:.2f}z"


def _middle(slot: int, runs: Sequence[Entry]) -> float:
    return round((slot + 0.5) * _BOX / len(runs), 2)


def _line(points: Iterable[tuple[float, float]]) -> str:
    """The closing stroke of no length draws a lone point as a dot."""
    return "M" + "L".join(f"{x} {y}" for x, y in points) + "h0"
