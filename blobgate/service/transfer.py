"""`on_pass` and `on_fail`: a copy of the very version that was checked, which overwrites nothing."""

from contextlib import suppress
from posixpath import splitext
from time import sleep

from azure.core import MatchConditions
from azure.core.exceptions import HttpResponseError, ResourceExistsError
from azure.storage.blob import BlobClient, BlobServiceClient

from blobgate.errors import Outage
from blobgate.service import blobs

_MARK = "blobgate_version"
_POLLS = 300


def copy(account: BlobServiceClient, source: BlobClient, etag: str, destination: str) -> str | None:
    """Returns container/name, or None where that version was deleted or replaced before it could be copied.

    The file keeps its name. Where another version has that name already, it gets a tag before its extensions.
    """
    container, _, folder = destination.partition("/")
    mark = blobs.digest(source.blob_name, etag)
    parent, slash, base = source.blob_name.rpartition("/")
    stem, extension = splitext(base)
    if extension.lower() in (".gz", ".bz2", ".xz", ".zst", ".zip"):
        stem, inner = splitext(stem)
        extension = inner + extension
    tagged = f"{parent}{slash}{stem}.{mark[:12]}{extension}"
    # The last name is for paths that the folder or the tag would make too long.
    paths = [f"{folder}/{name}".removeprefix("/") if folder else name for name in (source.blob_name, tagged)]
    targets = [account.get_blob_client(container, path) for path in paths if len(path) <= 1024]
    if len(targets) < len(paths):
        targets.append(account.get_blob_client(container, f"{folder}/{mark}{extension[:20]}".removeprefix("/")))

    for _ in range(_POLLS):
        found = [(target, blobs.properties(target)) for target in targets]
        target, ours = next(((t, p) for t, p in found if p and p.metadata.get(_MARK) == mark), (targets[0], None))
        if ours is None:
            free = next((target for target, there in found if there is None), None)
            if free is None:
                raise Outage(f"Other blobs in {destination} have every name that the copy could take.")
            if not _start(account, source, etag, free, mark):
                return None
        elif ours.copy.status == "pending":
            sleep(1)
        elif ours.copy.status in ("failed", "aborted"):
            blobs.remove(account.get_container_client(container), target.blob_name, ours.etag)
        else:
            return f"{container}/{target.blob_name}"
    raise Outage(f"The copy to {destination} is not finished yet.")


def _start(account: BlobServiceClient, source: BlobClient, etag: str, target: BlobClient, mark: str) -> bool:
    """False where the version is gone. Whether the copy came about is for the caller to look up."""
    original = blobs.properties(source)
    if original is None or original.etag.strip('"') != etag:
        return False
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
    return True
