"""One version of an arriving blob, and reading exactly that version."""

import hashlib
import math
from collections import OrderedDict
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from typing import NamedTuple, Self

from azure.core.exceptions import HttpResponseError, ResourceModifiedError, ResourceNotFoundError
from azure.storage.blob import BlobClient, BlobProperties

from blobgate.errors import BlobgateError
from blobgate.runners.isolated.seekable import BLOCK, Seekable
from blobgate.service.stores import blobs

# In blocks. A file is checked in parts of two blocks, so this is the next part, and the present one with it.
_AHEAD = 2
_MOST_HELD = 4
# A jump to the end is for a footer, after which the reader comes back.
_FOOTER_BLOCKS = 2
# The blocks that a reader skips are hashed on the way, unless it would have to wait for more than this many.
_LONGEST_SKIP = 64
# A reader's buffer takes a little more than was asked of it, which should not cost a request of its own.
_SLACK_BYTES = 300_000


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


class _Piece(NamedTuple):
    start: int
    content: bytes


class BlobStream(Seekable):
    """Holds a few blocks, and fetches the next ones while the present one is checked. Reads raise Superseded.

    The hash needs every block once, from front to back. So a block that is fetched ahead of the hash is never wasted,
    even if the reader skips it, as a reader of Parquet skips columns. A reader that comes back for a piece here
    and there, as that one does between the columns of a large row group, is fetched those pieces alone.
    """

    def __init__(self, blob: BlobClient, version: Version) -> None:
        super().__init__(version.size)
        self._blob = blob
        self._etag = version.etag
        self._block_count = math.ceil(version.size / BLOCK)
        self._pool = ThreadPoolExecutor(_AHEAD + 1)
        self._blocks: OrderedDict[int, Future[bytes]] = OrderedDict()
        self._hash = hashlib.sha256()
        self._blocks_hashed = 0
        self._piece = _Piece(0, b"")
        # The bytes that have been read with no jump, up to the last read.
        self._stretch = range(0)

    def begin(self) -> None:
        """Ask for the first block, without waiting for it."""
        self._request(0)

    def sha256(self) -> str:
        """Of the whole blob. What was read front to back is hashed already, and the rest is fetched now."""
        self._hash_up_to(self._block_count)
        return self._hash.hexdigest()

    def fetch(self, start: int, most: int) -> memoryview:
        number, skip = divmod(start, BLOCK)
        stretch_start = self._stretch.start if start == self._stretch.stop else start
        is_streaming = start - stretch_start >= BLOCK
        if number < self._blocks_hashed and number not in self._blocks and not is_streaming:
            found = self._read_piece(start, most)
        else:
            self._hash_skipped(number)
            found = memoryview(self._block(number, is_streaming))[skip : skip + most]
        self._stretch = range(stretch_start, start + len(found))
        return found

    def _read_piece(self, start: int, most: int) -> memoryview:
        if not 0 <= start - self._piece.start < len(self._piece.content):
            self._piece = _Piece(start, self._download(start, most + _SLACK_BYTES))
        skip = start - self._piece.start
        return memoryview(self._piece.content)[skip : skip + most]

    def _hash_skipped(self, number: int) -> None:
        is_footer = number >= self._block_count - _FOOTER_BLOCKS
        if not is_footer and number - self._blocks_hashed <= _LONGEST_SKIP:
            self._hash_up_to(number)

    def _hash_up_to(self, number: int) -> None:
        while self._blocks_hashed < number:
            self._block(self._blocks_hashed)

    def _block(self, number: int, is_streaming: bool = False) -> bytes:
        wanted = self._request(number)
        is_next_to_hash = number == self._blocks_hashed
        if is_next_to_hash or is_streaming:
            for later in range(number + 1, min(number + 1 + _AHEAD, self._block_count)):
                self._request(later)
        block = wanted.result()
        if is_next_to_hash:
            self._hash.update(block)
            self._blocks_hashed += 1
        return block

    def _request(self, number: int) -> Future[bytes]:
        if number not in self._blocks:
            self._blocks[number] = self._pool.submit(self._download, number * BLOCK, BLOCK)
        self._blocks.move_to_end(number)
        if len(self._blocks) > _MOST_HELD:
            _, oldest = self._blocks.popitem(last=False)
            oldest.cancel()
        return self._blocks[number]

    def _download(self, start: int, most: int) -> bytes:
        pinned = blobs.unchanged(self._etag)
        # The bytes as sent: left to itself, the SDK unpacks a blob that has a Content-Encoding.
        try:
            download = self._blob.download_blob(start, min(most, self.size - start), decompress=False, **pinned)
            return bytes(download.readall())
        except (ResourceModifiedError, ResourceNotFoundError):
            raise Superseded from None

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._blocks.clear()
        super().close()
