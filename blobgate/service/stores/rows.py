"""A run's good and bad rows, uploaded while they are split."""

import uuid
from collections import defaultdict, deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self

from azure.storage.blob import BlobBlock, ContainerClient, ContentSettings

from blobgate.service.stores import blobs

_BLOCK_BYTES = 4 << 20
_UPLOADS_AT_ONCE = 3
_KIND = "application/octet-stream"


class RowFiles:
    """A sink into the run's folder. Nobody can see a file before `commit`."""

    def __init__(self, runs: ContainerClient, run_id: str) -> None:
        self._runs = runs
        self._folder = run_id
        self._pool = ThreadPoolExecutor(_UPLOADS_AT_ONCE)
        self._uploads: deque[Future[Any]] = deque()
        self._waiting: dict[str, list[bytes]] = defaultdict(list)
        self._blocks: dict[str, list[BlobBlock]] = defaultdict(list)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def write(self, name: str, data: bytes) -> None:
        self._waiting[name].append(data)
        if sum(map(len, self._waiting[name])) >= _BLOCK_BYTES:
            self._stage(name)

    def discard(self) -> None:
        """Storage drops blocks that are never committed."""
        self._waiting.clear()
        self._blocks.clear()

    def commit(self) -> None:
        for name, pieces in self._waiting.items():
            if name not in self._blocks:
                blobs.write(self._runs, f"{self._folder}/{name}", b"".join(pieces), _KIND)
            elif any(pieces):
                self._stage(name)
        self._await_uploads(0)
        for name, blocks in self._blocks.items():
            self._runs.get_blob_client(f"{self._folder}/{name}").commit_block_list(blocks, ContentSettings(_KIND))

    def _stage(self, name: str) -> None:
        block = BlobBlock(uuid.uuid4().hex)
        self._blocks[name].append(block)
        blob = self._runs.get_blob_client(f"{self._folder}/{name}")
        self._uploads.append(self._pool.submit(blob.stage_block, block.id, b"".join(self._waiting[name])))
        self._waiting[name] = []
        self._await_uploads(_UPLOADS_AT_ONCE)

    def _await_uploads(self, left: int) -> None:
        while len(self._uploads) > left:
            self._uploads.popleft().result()
