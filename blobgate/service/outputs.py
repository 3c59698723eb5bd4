"""The container `output`: the result for the newest version of each blob."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple, Self

from azure.storage.blob import BlobProperties, ContainerClient

from blobgate.errors import Outage
from blobgate.result import Result
from blobgate.service import blobs
from blobgate.service.source import Version

_LONGEST_NAME = 1024


class Latest(NamedTuple):
    """What an output's metadata says, so that a listing tells it without a download."""

    run_id: str
    version: str
    rules: str
    status: str
    modified: str
    validated: str
    etag: str

    @classmethod
    def of(cls, found: BlobProperties) -> Self:
        metadata = found.metadata or {}
        return cls._make([*(metadata.get(key, "") for key in cls._fields[:-1]), found.etag])

    def overtook(self, result: Result) -> bool:
        """Whether this is a later run on the same version."""
        return self.version == result.etag and self.validated > _stamp(result.validated_at)


def _stamp(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y%m%d%H%M%S%f}"


def output_name(name: str) -> str:
    if len(name) + len(".json") > _LONGEST_NAME:
        name = f"{name[:960]}-{blobs.digest(name)}"
    return f"{name}.json"


class Outputs:
    def __init__(self, output: ContainerClient, data: ContainerClient) -> None:
        self._output, self._data = output, data

    def latest(self, name: str) -> Latest | None:
        found = blobs.properties(self._output.get_blob_client(output_name(name)))
        return Latest.of(found) if found else None

    def listing(self) -> Iterator[tuple[str, Latest]]:
        return ((blob.name, Latest.of(blob)) for blob in self._output.list_blobs(include=["metadata"]))

    def look(self, name: str) -> tuple[Latest | None, Version | None]:
        """The output, and then the blob. In this order the output cannot be of a newer version than the blob."""
        latest = self.latest(name)
        return latest, Version.of(blobs.properties(self._data.get_blob_client(name)))

    def put(
        self, name: str, result: Result, modified: datetime, seen: tuple[Latest | None, Version | None] | None = None
    ) -> None:
        """Write the result unless a newer one is there. `seen` is an earlier `look`, which saves taking another.

        ETags have no order, and times of modification count whole seconds. So a version proves that it is the
        newer one by being the blob's current version, and the write holds only if the output has not moved since.
        """
        times = _stamp(modified), _stamp(result.validated_at)
        version = result.etag or "none"
        metadata = {"run_id": result.run_id, "version": version, "rules": result.rules_version or "none"}
        metadata |= {"status": result.status.value, "modified": times[0], "validated": times[1]}
        for _ in range(blobs.RACE_TRIES):
            (latest, current), seen = seen or self.look(name), None
            if current and current.etag != version:
                return
            if latest and (latest.overtook(result) if current else (latest.modified, latest.validated) > times):
                return
            content = result.to_json().encode()
            if blobs.swap(self._output, output_name(name), content, latest.etag if latest else None, metadata=metadata):
                return
        raise Outage("Too many workers are writing one result at once.")
