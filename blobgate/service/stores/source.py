"""One version of an arriving blob, and reading exactly that version."""

import hashlib
from collections import OrderedDict
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from typing import NamedTuple, Self

from azure.core.exceptions import HttpResponseError, ResourceModifiedError, ResourceNotFoundError
from azure.storage.blob import BlobClient, BlobProperties

from blobgate.errors import BlobgateError
from blobgate.runners.isolated.seekable import BLOCK, Seekable
from blobgate.service.stores import blobs

_AHEAD = 4


class Superseded(BlobgateError):
    """The blob was deleted or replaced while it was being read."""


class Version(NamedTuple):
    etag: str
    size: int
    modified: datetime
    created: datetime | None = None
    md5: str | None = None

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
        etag = found.etag.strip('"')
        md5 = bytes(found.content_settings.content_md5 or b"").hex()
        return cls(etag, found.size, found.last_modified, found.creation_time, md5 or None)


def current_version(blob: BlobClient) -> Version | None:
    return Version.of(blobs.properties(blob))


def has_uncommitted_blocks(blob: BlobClient) -> bool:
    """Whether a Blob API upload to this name is under way. Uploads by SFTP or the Data Lake API do not show."""
    try:
        _, uncommitted = blob.get_block_list("uncommitted")
    except HttpResponseError as error:
        # Gone, or a kind of blob that has no blocks.
        if error.status_code not in (400, 404, 409):
            raise
        return False
    return bool(uncommitted)


class BlobStream(Seekable):
    """Holds a few blocks, and fetches the next ones while reading goes front to back. Reads raise Superseded."""

    def __init__(self, blob: BlobClient, version: Version) -> None:
        super().__init__(version.size)
        self._blob = blob
        self._etag = version.etag
        self._pool = ThreadPoolExecutor(_AHEAD)
        self._blocks: OrderedDict[int, Future[bytes]] = OrderedDict()
        self._last = 0
        self._hash = hashlib.sha256()
        self._blocks_hashed = 0

    def sha256(self) -> str:
        """Of the whole blob. What was read front to back is hashed already, and the rest is fetched now."""
        while self._blocks_hashed * BLOCK < self.size:
            self.fetch(self._blocks_hashed * BLOCK, BLOCK)
        return self._hash.hexdigest()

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
        block = self._blocks[number].result()
        if number == self._blocks_hashed:
            self._hash.update(block)
            self._blocks_hashed += 1
        return memoryview(block)[skip : skip + most]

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
