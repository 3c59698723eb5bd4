"""A column's sum, mean and deviation. They are exact, and so do not depend on the order in which cells are added."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blobgate.checks.seeing import Seen

# A float stands for one decimal number of up to this many digits, and for no other.
DIGITS = 15
_DECIMALS_TRIED = (2, 4, 6, 9, 12, 15)
_MANTISSA_BITS = 53
# Products of two such pieces can be added up in 64 bits for any number of rows that a part has.
_PIECE_BITS = 16
_LARGEST_INTEGER = 2**63


class _Scaled(NamedTuple):
    """Numbers that are these integers times one unit."""

    integers: NDArray[np.int64]
    unit: Fraction
    is_decimal: bool = True


@dataclass
class Moments:
    """A cell counts as the decimal that was written. Only one with more digits than a float holds counts in binary."""

    with_squares: bool = False
    count: int = 0
    total: Fraction = Fraction(0)
    squares: Fraction = Fraction(0)
    infinite: float = 0.0
    all_integers: bool = True
    all_decimal: bool = True

    def scan(self, seen: Seen) -> "Moments":
        view = seen.views[0]
        return view.memo.once(("moments", self.with_squares), lambda: _of(view.row_values(), self.with_squares))

    def merge(self, scanned: "Moments", offset: int) -> None:
        self.count += scanned.count
        self.total += scanned.total
        self.squares += scanned.squares
        self.infinite += scanned.infinite
        self.all_integers &= scanned.all_integers
        self.all_decimal &= scanned.all_decimal

    def sum(self) -> int | float:
        return int(self.total) if self.all_integers else self._as_float(self.total)

    def mean(self) -> float:
        return self._as_float(self.total / self.count) if self.count else math.nan

    def deviation(self) -> float:
        """That of a sample, as pandas gives it."""
        if self.count < 2 or self.infinite:
            return math.nan
        variance = (self.squares - self.total**2 / self.count) / (self.count - 1)
        # The root is taken of integers, with twice a float's bits.
        scale = 2 ** (2 * _MANTISSA_BITS)
        root = math.isqrt(variance.numerator * variance.denominator * scale**2)
        return self._as_float(Fraction(root, variance.denominator * scale))

    def _as_float(self, exact: Fraction) -> float:
        if self.infinite:
            return self.infinite
        try:
            # Three thirds, each cut short, still make one.
            return float(exact) if self.all_decimal else float(f"{float(exact):.{DIGITS}g}")
        except OverflowError:
            return math.inf if exact > 0 else -math.inf


def _of(values: NDArray[Any], with_squares: bool) -> Moments:
    moments = Moments(count=len(values))
    if values.dtype == object:
        # Integers beyond 64 bits, perhaps among floats.
        integers = [value for value in values if isinstance(value, int)]
        moments.total += sum(integers)
        moments.squares += sum(value * value for value in integers)
        values = np.array([value for value in values if not isinstance(value, int)], float)
    moments.all_integers = values.dtype != float or (moments.count > 0 and not len(values))
    if values.dtype == float and not (finite := np.isfinite(values)).all():
        moments.infinite = sum(np.unique(values[~finite]).tolist())
        values = values[finite]
    for scaled in _as_integers(values):
        moments.total += scaled.unit * _sum(scaled.integers)
        moments.all_decimal &= scaled.is_decimal
        if with_squares:
            moments.squares += scaled.unit**2 * _sum_of_squares(scaled.integers)
    return moments


def _as_integers(values: NDArray[Any]) -> Iterator[_Scaled]:
    if not len(values):
        return
    if values.dtype != float:
        yield _Scaled(values, Fraction(1))
        return
    for decimals in _DECIMALS_TRIED:
        with np.errstate(over="ignore"):
            scaled = np.rint(values * 10**decimals)
        fits = (scaled / 10**decimals == values) & (np.abs(scaled) < 10**DIGITS)
        if fits.all():
            yield _Scaled(scaled.astype(np.int64), Fraction(1, 10**decimals))
            return
        if fits.any():
            yield _Scaled(scaled[fits].astype(np.int64), Fraction(1, 10**decimals))
            values = values[~fits]
    yield from _in_binary(values)


def _in_binary(values: NDArray[np.float64]) -> Iterator[_Scaled]:
    mantissas, exponents = np.frexp(values)
    integers = np.ldexp(mantissas, _MANTISSA_BITS).astype(np.int64)
    for exponent in np.unique(exponents).tolist():
        own = exponents == exponent
        whole = bool((values[own] % 1 == 0).all())
        yield _Scaled(integers[own], Fraction(2) ** (exponent - _MANTISSA_BITS), is_decimal=whole)


def _largest(integers: NDArray[np.int64]) -> int:
    return max(int(integers.max()), -int(integers.min()))


def _sum(integers: NDArray[np.int64]) -> int:
    if _largest(integers) * len(integers) < _LARGEST_INTEGER:
        return int(integers.sum())
    return sum(int(piece.sum()) << shift for shift, piece in _pieces(integers).items())


def _sum_of_squares(integers: NDArray[np.int64]) -> int:
    if _largest(integers) ** 2 * len(integers) < _LARGEST_INTEGER:
        return int(integers @ integers)
    pieces = _pieces(integers).items()
    return sum(int(left @ right) << (first + second) for first, left in pieces for second, right in pieces)


def _pieces(integers: NDArray[np.int64]) -> dict[int, NDArray[np.int64]]:
    """By how far each is shifted. The highest has the sign."""
    *lower, highest = range(0, 64, _PIECE_BITS)
    pieces = {shift: (integers >> shift) & (2**_PIECE_BITS - 1) for shift in lower}
    return pieces | {highest: integers >> highest}
