"""The one file inside a gzip or zip archive."""

import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, BinaryIO, NamedTuple, cast

from blobgate.reading.request import ReadRequest, Unreadable


class Member(NamedTuple):
    stream: BinaryIO
    name: str


def unpack(stream: BinaryIO, packing: str, stem: str, request: ReadRequest) -> Member:
    """`stem` is the archive's name without its extension."""
    if packing == "gzip":
        return Member(_limited(cast(IO[bytes], gzip.GzipFile(fileobj=stream, mode="rb")), request), stem)
    try:
        with as_damage():
            archive = zipfile.ZipFile(stream)
            members = [member for member in archive.infolist() if not _is_clutter(member)]
            if len(members) != 1:
                raise Unreadable("format", f"The zip archive must hold one file, and holds {len(members):,}.")
            return Member(_limited(archive.open(members[0]), request), members[0].filename)
    except (RuntimeError, ValueError) as error:
        message = "The zip archive is encrypted with a password, or has an unusual compression. Pack it again without."
        raise Unreadable("format", message, detail=error) from None


def _is_clutter(member: zipfile.ZipInfo) -> bool:
    """A folder, or what macOS adds to every archive."""
    name = member.filename
    return member.is_dir() or name.startswith("__MACOSX/") or name.rpartition("/")[2] == ".DS_Store"


def whole(stream: BinaryIO, request: ReadRequest) -> BinaryIO:
    """For a format that is read out of order, which an archive does not allow."""
    content = stream.read(request.limits.max_workbook_bytes + 1)
    if len(content) > request.limits.max_workbook_bytes:
        raise request.over_limit("The archive must be unpacked in memory, and is too large", "max_workbook_bytes")
    return io.BytesIO(content)


@contextmanager
def as_damage() -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, UnicodeDecodeError) as error:
        raise Unreadable("format", "The file is damaged or cut off. Send it again.", detail=error) from None


def _limited(inner: IO[bytes], request: ReadRequest) -> BinaryIO:
    return cast(BinaryIO, _Limited(inner, request))


class _Limited(io.BufferedIOBase):
    """Unpacked bytes, up to the limit. An archive's own word on its size counts for nothing."""

    def __init__(self, inner: IO[bytes], request: ReadRequest) -> None:
        self._inner = inner
        self._request = request

    def read(self, size: int | None = -1) -> bytes:
        assert size is not None and size >= 0, "Readers never ask for everything."
        with as_damage():
            data = self._inner.read(size)
        self._request.limit_unpacked(self._inner.tell())
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with as_damage():
            return self._inner.seek(offset, whence)
