"""`on_pass` and `on_fail`: a copy of the very version that was checked, which overwrites nothing."""

from contextlib import suppress
from functools import partial
from posixpath import splitext
from time import sleep
from typing import NamedTuple

from azure.core import MatchConditions
from azure.core.exceptions import HttpResponseError, ResourceExistsError
from azure.storage.blob import BlobClient, BlobProperties, BlobServiceClient

from blobgate.errors import BlobgateError, Outage
from blobgate.service.names import BlobName, key_of
from blobgate.service.overlap import side_by_side
from blobgate.service.stores import blobs
from blobgate.service.stores.fingerprints import Fingerprint
from blobgate.service.stores.source import Version, has_uncommitted_blocks

_MARK = "blobgate_version"
_POLLS = 300
_LONGEST_NAME = 1024
_TAG_LENGTH = 12
_LONGEST_EXTENSION = 20
_PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip")


class Checked(NamedTuple):
    """The version that was checked. `origin` is the ETag that it arrived with, before any metadata was set."""

    name: BlobName
    etag: str
    origin: str
    fingerprint: Fingerprint | None

    def find(self, source: BlobClient) -> BlobProperties | None:
        """The blob, for as long as it holds what was checked."""
        found = blobs.properties(source)
        version = Version.of(found)
        if version is None:
            return None
        if version.etag == self.etag or (self.fingerprint and self.fingerprint.matches(source, version)):
            return found
        return None


class Kept(BlobgateError):
    """The source of a move cannot be deleted. The message says why."""


def copy(account: BlobServiceClient, checked: Checked, destination: str) -> str | None:
    """Returns container/name, or None where that version was deleted or replaced before it could be copied."""
    source = account.get_blob_client(*checked.name)
    container, _, folder = destination.partition("/")
    mark = key_of(checked.name.path, checked.origin)
    targets = [account.get_blob_client(container, path) for path in _paths(checked.name.path, folder, mark)]

    for _ in range(_POLLS):
        answers = side_by_side(*(partial(blobs.properties, target) for target in targets))
        there = dict(zip(targets, answers, strict=True))
        for target, found in there.items():
            if found and found.metadata.get(_MARK) == mark:
                if _is_complete(account, target, found):
                    return str(BlobName(container, target.blob_name))
                break
        else:
            free = [target for target, found in there.items() if found is None]
            if not free:
                raise Outage(f"Other blobs in {destination} have every name that the copy could take.")
            original = checked.find(source)
            if original is None:
                return None
            _start(account, source, original, free[0], mark)
    raise Outage(f"The copy to {destination} is not finished yet.")


def remove_source(account: BlobServiceClient, checked: Checked) -> bool:
    """The last step of a move. Returns False where a newer upload has the name. Raises Kept."""
    source = account.get_blob_client(*checked.name)
    container = account.get_container_client(checked.name.container)
    if has_uncommitted_blocks(source):
        raise Kept("another upload to its name is under way")
    try:
        if blobs.remove(container, checked.name.path, checked.etag):
            return True
        touched = checked.find(source)
        return touched is not None and blobs.remove(container, checked.name.path, touched.etag)
    except HttpResponseError as error:
        if error.status_code not in (409, 412):
            raise
        raise Kept(f"it has a lease, a snapshot or a retention policy (HTTP {error.status_code})") from None


def _paths(path: str, folder: str, mark: str) -> list[str]:
    """The file keeps its name. Where another version has that name already, it gets a tag before its extensions."""
    stem, extension = splitext(path)
    if extension.lower() in _PACKED:
        stem, inner = splitext(stem)
        extension = inner + extension
    prefix = f"{folder}/" if folder else ""
    wanted = [f"{prefix}{path}", f"{prefix}{stem}.{mark[:_TAG_LENGTH]}{extension}"]
    paths = [each for each in wanted if len(each) <= _LONGEST_NAME]
    if paths != wanted:
        paths.append(f"{prefix}{mark}{extension[:_LONGEST_EXTENSION]}")
    return paths


def _is_complete(account: BlobServiceClient, target: BlobClient, found: BlobProperties) -> bool:
    """A copy that is under way is given a second, and one that failed is removed so that it can be made again."""
    if found.copy.status == "pending":
        sleep(1)
        return False
    if found.copy.status in ("failed", "aborted"):
        blobs.remove(account.get_container_client(target.container_name), target.blob_name, found.etag)
        return False
    return True


def _start(
    account: BlobServiceClient, source: BlobClient, original: BlobProperties, target: BlobClient, mark: str
) -> None:
    """Whether the copy came about is for the caller to look up."""
    try:
        target.start_copy_from_url(
            source.url,
            original.metadata | {_MARK: mark},
            source_etag=original.etag,
            source_match_condition=MatchConditions.IfNotModified,
            match_condition=MatchConditions.IfMissing,
        )
    except HttpResponseError as error:
        code = getattr(error, "error_code", None)
        if code == "ContainerNotFound":
            with suppress(ResourceExistsError):
                account.create_container(target.container_name)
        elif error.status_code not in (404, 412) and code not in ("BlobAlreadyExists", "PendingCopyOperation"):
            raise
