"""Small blobs as values, with the conditions that make writing them safe in a race."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from azure.core import MatchConditions
from azure.core.exceptions import AzureError, ResourceExistsError, ResourceModifiedError, ResourceNotFoundError
from azure.storage.blob import BlobClient, BlobProperties, ContainerClient, ContentSettings

from blobgate.errors import Outage

JSON = "application/json"
RACE_TRIES = 50


class Stored(NamedTuple):
    content: bytes
    etag: str


def digest(*parts: object) -> str:
    """A name for the parts that is safe in any path."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def unchanged(etag: str) -> dict[str, Any]:
    """The SDK's arguments for If-Match."""
    return {"etag": '"' + etag.strip('"') + '"', "match_condition": MatchConditions.IfNotModified}


def address(blob: BlobClient) -> str:
    """The blob's URL without the signature that a connection string may add."""
    return urlsplit(blob.url)._replace(query="").geturl()


def properties(blob: BlobClient) -> BlobProperties | None:
    try:
        return blob.get_blob_properties()
    except ResourceNotFoundError:
        return None


def read(container: ContainerClient, name: str) -> Stored | None:
    try:
        download = container.download_blob(name)
    except ResourceNotFoundError:
        return None
    return Stored(download.readall(), download.properties.etag)


def write(container: ContainerClient, name: str, content: bytes, kind: str = JSON, **options: Any) -> str:
    """Returns the new ETag."""
    blob = container.get_blob_client(name)
    return str(blob.upload_blob(content, overwrite=True, content_settings=ContentSettings(kind), **options)["etag"])


def swap(container: ContainerClient, name: str, content: bytes, etag: str | None, **options: Any) -> str | None:
    """Write only over the version `etag`, or with None only where there is no blob. Returns None on losing a race.

    The race may be with this very call: the SDK sends a request again when the answer to it was lost.
    """
    condition = unchanged(etag) if etag else {"match_condition": MatchConditions.IfMissing}
    try:
        return write(container, name, content, **condition, **options)
    except (ResourceExistsError, ResourceModifiedError):
        return None
    except ResourceNotFoundError:
        if etag is None:
            raise
        return None


def remove(container: ContainerClient, name: str, etag: str | None = None) -> None:
    """Delete the blob, unless it is gone or no longer the version `etag`."""
    try:
        container.delete_blob(name, **(unchanged(etag) if etag else {}))
    except (ResourceNotFoundError, ResourceModifiedError):
        return


def update(container: ContainerClient, name: str, change: Callable[[Any], Any]) -> None:
    """Replace a JSON document by `change(document)`, losing no other writer's change. An absent one is None."""
    for _ in range(RACE_TRIES):
        stored = read(container, name)
        content = json.dumps(change(json.loads(stored.content) if stored else None)).encode()
        if (stored and stored.content == content) or swap(container, name, content, stored.etag if stored else None):
            return
    raise Outage(f"Too many workers are writing {name} at once.")


@contextmanager
def outages() -> Iterator[None]:
    """Turn the SDKs' errors into Outage. Their own text can quote a signed URL, so it is left behind."""
    try:
        yield
    except AzureError as error:
        # The Event Grid client wraps a 404 in an error of its own.
        response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
        if response is None:
            raise Outage(f"A request to Azure got no answer ({type(error).__name__}).") from None
        url = urlsplit(response.request.url)
        code = response.headers.get("x-ms-error-code") or response.reason
        raise Outage(f"{response.request.method} {url.hostname}{url.path}: {response.status_code} {code}.") from None
