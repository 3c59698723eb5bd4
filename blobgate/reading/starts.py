"""A quick look at a row's first bytes, which rules out nearly all rows of data before any pattern is tried."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from blobgate.reading.arrays import LOW_BYTES, WORD_BYTES, Mask, Rows, buffers, eight_bytes

# With this bit set in each byte, ASCII letters are in lower case.
_LOWER_CASE = np.uint64(0x2020202020202020)
_LEADING_SIGNS = 1
_WORD = 2


class Starts:
    """Finds the cells that are empty, start like a line or a remark, or start like one of some words."""

    def __init__(self, words: Sequence[str]) -> None:
        # For each first two bytes, why a cell that starts with them is worth a closer look.
        reasons = np.zeros((256, 256), np.uint8)
        # The words' first bytes as numbers, by how many of them count.
        self._prefixes: defaultdict[int, set[int]] = defaultdict(set)
        for word in words:
            for spelling in (word, word.lower(), word.upper(), word.title()):
                encoded = spelling.encode()
                first, second = (encoded + b"\0")[:2]
                reasons[first, second] = _WORD
                prefix = encoded[: WORD_BYTES if word.isascii() else 2]
                self._prefixes[len(prefix)].add(int.from_bytes(bytes(byte | 0x20 for byte in prefix), "little"))
        # Spaces, the end-of-file mark, a bracket, a border, and the first byte of a byte order mark or a hard space.
        reasons[list(b" \t\x1a(=_|\xef\xc2")] = _LEADING_SIGNS
        reasons[np.ix_(list(b"-+"), list(b"-+= \0"))] = _LEADING_SIGNS
        self._reasons = reasons.ravel()

    def find(self, chunk: pa.Array) -> Mask:
        if pa.types.is_dictionary(chunk.type):
            by_entry = self.find(chunk.dictionary)
            return by_entry.take(np.asarray(chunk.indices)) if by_entry.any() else np.zeros(len(chunk), bool)
        offsets, data = buffers(chunk)
        sizes = np.diff(offsets)
        if not len(data):
            return np.ones(len(chunk), bool)
        first_two = data.take(offsets[:-1], mode="clip").astype(np.uint16) << 8
        first_two |= data.take(offsets[:-1] + 1, mode="clip") * (sizes > 1)
        reasons = self._reasons.take(first_two)
        found: Mask = (reasons == _LEADING_SIGNS) | (sizes == 0)
        like_a_word = np.flatnonzero(reasons == _WORD)
        if len(like_a_word):
            found[like_a_word] |= self._have_prefix(chunk, offsets[like_a_word] - offsets[0])
        return found

    def _have_prefix(self, chunk: pa.Array, starts: Rows) -> Mask:
        first_bytes = eight_bytes(chunk)[starts] | _LOWER_CASE
        found = np.zeros(len(starts), bool)
        for size, prefixes in self._prefixes.items():
            found |= np.isin(first_bytes & LOW_BYTES[size], np.array(list(prefixes), np.uint64))
        return found
