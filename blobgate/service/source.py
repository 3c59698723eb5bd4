"""One version of an arriving blob, and reading exactly that version."""

from collections import OrderedDict
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from typing import NamedTuple, Self

from azure.core.exceptions import ResourceModifiedError, ResourceNotFoundError
from azure.storage.blob import BlobClient, BlobProperties

from blobgate.errors import BlobgateError
from blobgate.service import blobs
from blobgate.service.seekable import BLOCK, Seekable

_AHEAD = 4


class Superseded(BlobgateError):
    """The blob was deleted or replaced while it was being read."""


class Version(NamedTuple):
    etag: str
    size: int
    modified: datetime

    @classmethod
    def of(cls, found: BlobProperties | None) -> Self | None:
        """None where there is no blob, only the marker of a folder, or a copy that is still under way."""
        if found is None or found.name.endswith("/") or found.copy.status == "pending":
            return None
        if any(
            (key.lower(), value.lower()) == ("hdi_isfolder", "true") for key, value in (found.metadata or {}).items()
        ):
            return None
        # Listings give an ETag bare, and headers give it in quotes.
        return cls(found.etag.strip('"'), found.size, found.last_modified)


class BlobStream(Seekable):
    """Holds a few blocks, and fetches the next ones while reading goes front to back. Reads raise Superseded."""

    def __init__(self, blob: BlobClient, version: Version) -> None:
        super().__init__(version.size)
        self._blob = blob
        self._etag = version.etag
        self._pool = ThreadPoolExecutor(_AHEAD)
        self._blocks: OrderedDict[int, Future[bytes]] = OrderedDict()
        self._last = 0

    def fetch(self, start: int, most: int) -> memoryview:
        number, skip = divmod(start, BLOCK)
        ahead = _AHEAD if number == self._last + 1 else 0
        self._last = number
        for wanted in range(number, number + ahead + 1):
            if wanted * BLOCK < self.size:
                if wanted not in self._blocks:
                    self._blocks[wanted] = self._pool.submit(self._download, wanted)
                self._blocks.move_to_end(wanted)
        while len(self._blocks) > 2 * _AHEAD:
            self._blocks.popitem(last=False)[1].cancel()
        return memoryview(self._blocks[number].result())[skip : skip + most]

    def _download(self, number: int) -> bytes:
        start, pinned = number * BLOCK, blobs.unchanged(self._etag)
        # The bytes as sent: left to itself, the SDK unpacks a blob that has a Content-Encoding.
        try:
            download = self._blob.download_blob(start, min(BLOCK, self.size - start), decompress=False, **pinned)
            return bytes(download.readall())
        except (ResourceModifiedError, ResourceNotFoundError):
            raise Superseded from None

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._blocks.clear()
        super().close()
