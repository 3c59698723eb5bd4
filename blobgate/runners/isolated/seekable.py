"""What a blob's stream and the child's view of it have in common."""

import io
from typing import Any

BLOCK = 4 * 2**20


class Seekable(io.RawIOBase):
    """The position keeping of a read-only stream whose bytes come from `fetch`."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._position = 0

    def fetch(self, start: int, most: int) -> bytes | memoryview:
        """At least one of the bytes from `start`."""
        raise NotImplementedError

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self.size)[whence]
        if position < 0:
            raise OSError("A position before the start of the file was asked for.")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        most = min(len(buffer), self.size - self._position, BLOCK)
        if most <= 0:
            return 0
        piece = self.fetch(self._position, most)
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)
