"""The container `output`: the result for the newest version of each blob.

Its metadata is the lasting record that a version has been judged. A lifecycle rule may delete the run's own folder.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple, Self

from azure.storage.blob import BlobProperties, BlobServiceClient

from blobgate.result import Result, Status
from blobgate.rules.config import WATCHED_CONTAINER
from blobgate.service.names import BlobName, key_of
from blobgate.service.overlap import meanwhile
from blobgate.service.settings import OUTPUT
from blobgate.service.stores import blobs
from blobgate.service.stores.fingerprints import Fingerprint
from blobgate.service.stores.source import Version, current_version

_LONGEST_NAME = 1024
# What is left of a name that is too long, before its digest.
_CUT_AT = 960
_SUFFIX = ".json"
_STAMP = "%Y%m%d%H%M%S%f"


class Upload(NamedTuple):
    """How a file arrived. This stays the same when its metadata is set, and when it is checked again."""

    etag: str
    modified: datetime
    may_be_open: bool


@dataclass(frozen=True)
class Latest:
    """What an output's metadata says, so that a listing tells it without a download."""

    metadata: dict[str, str]
    output_etag: str

    @classmethod
    def of(cls, found: BlobProperties) -> Self:
        return cls(found.metadata or {}, found.etag)

    @property
    def run_id(self) -> str:
        return self.metadata.get("run_id", "")

    @property
    def etag(self) -> str:
        """Of the version that was checked."""
        return self.metadata.get("version", "")

    @property
    def seen(self) -> str:
        """The newest ETag that is known to stand for the same content."""
        return self.metadata.get("seen", self.etag)

    @property
    def rules_version(self) -> str:
        return self.metadata.get("rules", "")

    @property
    def status(self) -> str:
        return self.metadata.get("status", "")

    @property
    def is_error(self) -> bool:
        """Whether the operator must act, so that the file has no verdict yet."""
        return self.status in (Status.ERROR, Status.UNROUTED)

    @property
    def is_from_first_release(self) -> bool:
        return "origin" not in self.metadata

    @property
    def fingerprint(self) -> Fingerprint | None:
        return Fingerprint.from_metadata(self.metadata)

    @property
    def upload(self) -> Upload:
        modified = datetime.strptime(self.metadata["modified"], _STAMP).replace(tzinfo=UTC)
        return Upload(self.metadata.get("origin", self.etag), modified, "open" in self.metadata)

    def overtook(self, result: Result) -> bool:
        """Whether this is a later run on the same version."""
        same_version = result.etag in (self.etag, self.metadata.get("origin"))
        return same_version and self.metadata["validated"] > _stamp(result.validated_at)


class Sight(NamedTuple):
    """An output, and a version of its blob. The output is never of a newer version than that."""

    latest: Latest | None
    version: Version | None


class Entry(NamedTuple):
    """A result on its way to `output`. It may replace that of the run which it `follows`, whatever the clocks say."""

    result: Result
    upload: Upload
    fingerprint: Fingerprint | None
    follows: str | None

    def metadata(self) -> dict[str, str]:
        metadata = {
            "run_id": self.result.run_id,
            "version": self.result.etag or "none",
            "origin": self.upload.etag,
            "rules": self.result.rules_version or "none",
            "status": self.result.status.value,
            "modified": _stamp(self.upload.modified),
            "validated": _stamp(self.result.validated_at),
        }
        if self.upload.may_be_open:
            metadata["open"] = "true"
        if self.fingerprint:
            metadata |= self.fingerprint.to_metadata()
        return metadata


def _stamp(time: datetime) -> str:
    return time.astimezone(UTC).strftime(_STAMP)


def output_name(blob: BlobName) -> str:
    if len(blob.path) + len(_SUFFIX) > _LONGEST_NAME:
        return f"{blob.path[:_CUT_AT]}-{key_of(blob.path)}{_SUFFIX}"
    return f"{blob.path}{_SUFFIX}"


class Outputs:
    def __init__(self, account: BlobServiceClient) -> None:
        self._account = account
        self._output = account.get_container_client(OUTPUT)

    def latest(self, blob: BlobName) -> Latest | None:
        found = blobs.properties(self._output.get_blob_client(output_name(blob)))
        return Latest.of(found) if found else None

    def result(self, blob: BlobName) -> Result | None:
        stored = blobs.read(self._output, output_name(blob))
        return Result.model_validate_json(stored.content) if stored else None

    def look(self, blob: BlobName) -> Sight:
        source = self._account.get_blob_client(*blob)
        with meanwhile(partial(current_version, source)) as asked:
            latest = self.latest(blob)
            version = asked.result()
        if latest is None or (version and version.etag == latest.seen):
            return Sight(latest, version)
        # Either may be the newer one, as both were asked for at once. A look at the blob after the output settles it.
        return Sight(latest, current_version(source))

    def listing(self) -> Iterator[tuple[BlobName, Latest]]:
        """Each result, with its blob's name. A name that was cut short stays so, and still gives the same output."""
        for found in self._output.list_blobs(include=["metadata"]):
            latest = Latest.of(found)
            if latest.run_id:
                yield BlobName(WATCHED_CONTAINER, found.name.removesuffix(_SUFFIX)), latest

    def put(self, blob: BlobName, entry: Entry, sight: Sight | None = None) -> None:
        """Write the result unless a newer one is there. `sight` is an earlier look, which saves taking another.

        ETags have no order, and times of modification count whole seconds. So a version proves that it is the
        newer one by being the blob's current version, and the write holds only if the output has not moved since.
        """
        sights = [sight] if sight else []

        def attempt() -> bool:
            latest, current = sights.pop() if sights else self.look(blob)
            if not self._is_newest(blob, entry, Sight(latest, current)):
                return True
            metadata = entry.metadata()
            if current:
                metadata["seen"] = current.etag
            content = entry.result.to_json().encode()
            replaces = latest.output_etag if latest else None
            return bool(blobs.swap(self._output, output_name(blob), content, replaces, metadata=metadata))

        blobs.until_written("one result", attempt)

    def note_same_content(self, blob: BlobName, latest: Latest, version: Version) -> None:
        """Spare later sweeps the look. If the output has changed meanwhile, the next sweep sorts it out."""
        blobs.set_metadata(
            self._output, output_name(blob), latest.metadata | {"seen": version.etag}, latest.output_etag
        )

    def note_fingerprint(self, blob: BlobName, version: Version) -> None:
        """For an output of the first release, which stored none. Call it while the blob is still that version."""
        latest = self.latest(blob)
        if latest and latest.etag == version.etag and latest.fingerprint is None:
            metadata = latest.metadata | Fingerprint.of(version, None).to_metadata()
            blobs.set_metadata(self._output, output_name(blob), metadata, latest.output_etag)

    def note_moved(self, blob: BlobName, run_id: str) -> None:
        """The blob is gone, so whatever has its name from now on is a new upload, even with the same bytes."""
        latest = self.latest(blob)
        if latest and latest.run_id == run_id and (fingerprint := latest.fingerprint):
            kept = {key: value for key, value in latest.metadata.items() if key not in fingerprint.to_metadata()}
            blobs.set_metadata(self._output, output_name(blob), kept, latest.output_etag)

    def withdraw(self, blob: BlobName, latest: Latest) -> None:
        blobs.remove(self._output, output_name(blob), latest.output_etag)

    def _is_newest(self, blob: BlobName, entry: Entry, sight: Sight) -> bool:
        latest, current = sight
        if current and current.etag != entry.result.etag:
            if latest and latest.etag == current.etag:
                return False
            source = self._account.get_blob_client(*blob)
            if not (entry.fingerprint and entry.fingerprint.matches(source, current)):
                return False
        if latest is None or latest.run_id in ("", entry.follows):
            return True
        if current:
            return not latest.overtook(entry.result)
        theirs = latest.metadata
        ours = entry.metadata()
        return (theirs["modified"], theirs["validated"]) <= (ours["modified"], ours["validated"])
