"""Which bytes of a block lie between quotes. Each byte is one bit here, so NumPy takes 64 of them at a time."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from blobgate.reading.arrays import Bytes, Mask, Rows

Bits: TypeAlias = NDArray[np.uint64]

_WORD_BITS = 64
_LAST_BIT = _WORD_BITS - 1
# Comparing in slices that fit the processor's cache is several times quicker.
SLICE_BYTES = 1 << 18


class Quoted:
    """Every quote is taken to open or close a cell in turn. A doubled one closes it and opens it again."""

    def __init__(self, data: bytes, sep: str) -> None:
        octets = np.frombuffer(data, np.uint8)
        self._quotes = _where(octets, '"')
        self._line_ends = _where(octets, "\n")
        if b"\r" in data:
            self._line_ends |= _where(octets, "\r")
        # The end of the block ends a line too.
        self._line_ends[len(data) // _WORD_BITS] |= np.uint64(1 << len(data) % _WORD_BITS)
        self._edges = self._quotes | self._line_ends | _where(octets, sep)
        self._inside = _odd_so_far(self._quotes)

    def is_regular(self) -> bool:
        """Whether each quote that opens stands at the start of a cell, and each that closes at the end of one."""
        opening = self._quotes & self._inside
        closing = self._quotes & ~self._inside
        return not (opening & ~_after(self._edges)).any() and not (closing & ~_before(self._edges)).any()

    def spans_lines(self) -> bool:
        return bool((self._line_ends & self._inside).any())

    def is_outside(self, places: Rows) -> Mask:
        words = self._inside[places // _WORD_BITS]
        outside: Mask = (words >> (places % _WORD_BITS).astype(np.uint64)) & 1 == 0
        return outside


def _where(octets: Bytes, sign: str) -> Bits:
    """With room for at least one more bit."""
    packed = np.zeros((len(octets) // _WORD_BITS + 1) * 8, np.uint8)
    for start in range(0, len(octets), SLICE_BYTES):
        found = np.packbits(octets[start : start + SLICE_BYTES] == ord(sign), bitorder="little")
        packed[start // 8 : start // 8 + len(found)] = found
    return packed.view("<u8")


def _odd_so_far(bits: Bits) -> Bits:
    """Set wherever an odd number of the bits are, up to and including that place."""
    odd = bits.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        odd ^= odd << shift
    # Each word's last bit now tells whether it flips all later words.
    flips = np.bitwise_xor.accumulate(odd >> _LAST_BIT)
    odd[1:] ^= -flips[:-1]
    return odd


def _after(bits: Bits) -> Bits:
    """The places just after those that are set, and the first."""
    after: Bits = bits << np.uint64(1)
    after[1:] |= bits[:-1] >> _LAST_BIT
    after[0] |= 1
    return after


def _before(bits: Bits) -> Bits:
    before: Bits = bits >> np.uint64(1)
    before[:-1] |= bits[1:] << _LAST_BIT
    return before
