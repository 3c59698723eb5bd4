"""Bounds and shares as a person would write them in a suite: rounded outwards, to two digits."""

from collections.abc import Iterable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

from blobgate.learning.statistics.bands import Share
from blobgate.reading.cells import EXACT_FLOATS
from blobgate.wording import rounded


def round_down(value: float, scale: float | None = None) -> float:
    """Down to two digits of `scale`, which by default is the value."""
    return _to_two_digits(value, scale or value, ROUND_FLOOR)


def round_up(value: float, scale: float | None = None) -> float:
    """Up to two digits of `scale`, which by default is the value."""
    return _to_two_digits(value, scale or value, ROUND_CEILING)


def _to_two_digits(value: float, scale: float, rounding: str) -> float:
    unit = Decimal(1).scaleb(Decimal(scale).adjusted() - 1)
    bound = (Decimal(repr(value)) / unit).to_integral_value(rounding) * unit
    if bound == int(bound) and abs(bound) < EXACT_FLOATS:
        return int(bound)
    return float(bound)


def allowing(share: float) -> dict[str, float]:
    """The `mostly` argument that lets this share of the rows fail, or no argument where none may."""
    if not share:
        return {}
    return {"mostly": float(1 - Decimal(repr(round_up(share))))}


def extent(values: Sequence[float]) -> str:
    """Such as "3 to 17"."""
    low = rounded(min(values))
    high = rounded(max(values))
    return low if low == high else f"{low} to {high}"


def percentages(shares: Iterable[Share]) -> str:
    """Such as "2 to 4.5%"."""
    return f"{extent([100 * share.rows / share.total for share in shares])}%"
