"""Knowing a file's content again. An ETag cannot: it also changes when someone sets metadata."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from azure.storage.blob import BlobClient

from blobgate.service.stores.source import BlobStream, Superseded, Version


class Fingerprint(NamedTuple):
    """`md5` is what storage reports. It serves for a file that was not read, which has no `sha256`."""

    size: str
    created: str
    sha256: str
    md5: str

    @classmethod
    def of(cls, version: Version, sha256: str | None) -> Self:
        created = f"{version.created.timestamp():.0f}" if version.created else ""
        return cls(str(version.size), created, sha256 or "", version.md5 or "")

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str]) -> Self | None:
        if "size" not in metadata:
            return None
        return cls(metadata["size"], metadata.get("created", ""), metadata.get("sha256", ""), metadata.get("md5", ""))

    def to_metadata(self) -> dict[str, str]:
        entries = {"size": self.size, "created": self.created, "sha256": self.sha256, "md5": self.md5}
        return {key: value for key, value in entries.items() if value}

    def matches(self, blob: BlobClient, version: Version) -> bool:
        """Whether the version is this very file: the same bytes, in a blob that was not made anew. It may read them."""
        found = Fingerprint.of(version, None)
        if (found.size, found.created) != (self.size, self.created):
            return False
        if not self.sha256:
            return bool(self.md5) and found.md5 == self.md5
        try:
            with BlobStream(blob, version) as stream:
                return stream.sha256() == self.sha256
        except Superseded:
            return False
