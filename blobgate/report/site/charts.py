"""Chart geometry. Shapes lie in a box of 100 by 100 that the page stretches, and all words stay HTML."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from blobgate.report.listing import Entry, Figure
from blobgate.report.text import figure
from blobgate.result import Chart, Status

_MOST_LABELS = 30
_MOST_CHECKS = 8
_MOST_BANDS = 12
# Height repeats what colour says.
_HEIGHTS = {Status.PASSED: 35, Status.WARNED: 65}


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


def _scale(values: Iterable[float], start: float, end: float) -> Callable[[float], float]:
    finite = [value for value in values if math.isfinite(value)] or [0]
    low, high = min(finite), max(finite)

    def place(value: float) -> float:
        # Halved, so that the distance between the largest floats is itself a float.
        span = high / 2 - low / 2
        share = (min(high, max(low, value)) / 2 - low / 2) / span if span else 0.5
        return round(start + share * (end - start), 1)

    return place


def spread(chart: Chart) -> list[Spread]:
    rows = list(zip(chart.labels, chart.observed, chart.low, chart.high, strict=False))[:_MOST_LABELS]
    bars = all(low is not None and low == high for _, _, low, high in rows)
    place = _scale([0] * bars + [value for row in rows for value in row[1:] if value is not None], 3, 97)
    return [
        Spread(
            label,
            figure(observed),
            _allowed(low, high),
            low != high and ((low is not None and observed < low) or (high is not None and observed > high)),
            place(0) if bars else None,
            place(observed),
            0 if low is None else place(low),
            100 if high is None else place(high),
        )
        for label, observed, low, high in rows
    ]


def _allowed(low: float | None, high: float | None) -> str:
    if low is None:
        return "any" if high is None else f"up to {figure(high)}"
    if high is None:
        return f"from {figure(low)}"
    return f"about {figure(low)}" if low == high else f"{figure(low)} to {figure(high)}"


def outcomes(statuses: Sequence[Status], slots: int) -> dict[Status, str]:
    """A path of bars for each status. The newest run is on the right."""
    paths: dict[Status, str] = defaultdict(str)
    for slot, status in enumerate(statuses, slots - len(statuses)):
        paths[status] += _bar(slot, slots, _HEIGHTS.get(status, 100))
    return paths


def _bar(slot: int, slots: int, height: int = 100) -> str:
    width = 100 / slots
    return f"M{(slot + 0.12) * width:.2f} 100v-{height}h{0.76 * width:.2f}v{height}z"


def failing(runs: Sequence[Entry]) -> list[tuple[str, int, str]]:
    """The most frequent problems, each with its count and a bar for each run that had it."""
    counts = Counter(message for run in runs for message in run.failing)
    return [
        (message, count, "".join(_bar(slot, len(runs)) for slot, run in enumerate(runs) if message in run.failing))
        for message, count in counts.most_common(_MOST_CHECKS)
    ]


def row_counts(runs: Sequence[Entry]) -> Series | None:
    points = [(_middle(slot, runs), run.rows) for slot, run in enumerate(runs) if run.rows is not None]
    if not points:
        return None
    top = max(1, *(rows for _, rows in points))
    place = _scale([0, top], 96, 4)
    return Series("Rows", f"{points[-1][1]:,}", f"{top:,}", "0", _line((x, place(rows)) for x, rows in points))


def bands(runs: Sequence[Entry]) -> list[Series]:
    """The figures that drift watches, those that left their band most lately first, and those that never moved last."""
    points: dict[str, list[tuple[float, Figure]]] = defaultdict(list)
    for slot, run in enumerate(runs):
        for watched in run.figures:
            points[watched.label].append((_middle(slot, runs), watched))
    labels = sorted(points, key=lambda label: len({f.value for _, f in points[label]}) == 1)
    labels.sort(key=lambda label: -max((x for x, f in points[label] if f.outside), default=0))
    return [_band(label, points[label], 100 / len(runs)) for label in labels[:_MOST_BANDS]]


def _band(label: str, points: list[tuple[float, Figure]], width: float) -> Series:
    values = [value for _, watched in points for value in (watched.value, watched.low, watched.high)]
    place = _scale(values, 94, 6)
    last = points[-1][1]
    return Series(
        label,
        f"{figure(last.value)}, {'outside' if last.outside else 'within'} {figure(last.low)} to {figure(last.high)}",
        figure(max(values)),
        figure(min(values)),
        _line((x, place(f.value)) for x, f in points),
        "".join(f"M{x - width / 2:.2f} {place(f.high)}h{width:.2f}V{place(f.low)}h-{width:.2f}z" for x, f in points),
        "".join(f"M{x} {place(f.value)}h0" for x, f in points if f.outside),
    )


def _middle(slot: int, runs: Sequence[Entry]) -> float:
    return round((slot + 0.5) * 100 / len(runs), 2)


def _line(points: Iterable[tuple[float, float]]) -> str:
    """The closing stroke of no length draws a lone point as a dot."""
    return "M" + "L".join(f"{x} {y}" for x, y in points) + "h0"
