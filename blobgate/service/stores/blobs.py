"""Small blobs as values, with the conditions that make writing them safe in a race."""

import json
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

from azure.core import MatchConditions
from azure.core.exceptions import AzureError, ResourceExistsError, ResourceModifiedError, ResourceNotFoundError
from azure.storage.blob import BlobClient, BlobProperties, ContainerClient, ContentSettings

from blobgate.errors import Outage

JSON = "application/json"
# Each try that is lost means that another writer got through, so this many is a crowd and not bad luck.
_RACE_TRIES = 30
_FIRST_PAUSE_SECONDS = 0.01
_LONGEST_PAUSE_SECONDS = 2
T = TypeVar("T")


class Stored(NamedTuple):
    content: bytes
    etag: str
    metadata: dict[str, str]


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
    return Stored(download.readall(), download.properties.etag, download.properties.metadata or {})


def write(
    container: ContainerClient, name: str, content: bytes, kind: str = JSON, caching: str | None = None, **options: Any
) -> str:
    """Returns the new ETag. `caching` is the blob's Cache-Control."""
    blob = container.get_blob_client(name)
    settings = ContentSettings(kind, cache_control=caching)
    return str(blob.upload_blob(content, overwrite=True, content_settings=settings, **options)["etag"])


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


def set_metadata(container: ContainerClient, name: str, metadata: dict[str, str], etag: str) -> bool:
    """Only on the version `etag`. Returns False on losing a race."""
    try:
        container.get_blob_client(name).set_blob_metadata(metadata, **unchanged(etag))
    except (ResourceNotFoundError, ResourceModifiedError):
        return False
    return True


def remove(container: ContainerClient, name: str, etag: str | None = None) -> bool:
    """Delete the blob, unless it is no longer the version `etag`. Returns whether it is gone."""
    try:
        container.delete_blob(name, **(unchanged(etag) if etag else {}))
    except ResourceModifiedError:
        return False
    except ResourceNotFoundError:
        pass
    return True


def until_written(what: str, attempt: Callable[[], T | None]) -> T:
    """The one loop for conditional writes. `attempt` reads, decides and writes, and is false if it lost a race."""
    for lost in range(_RACE_TRIES):
        if outcome := attempt():
            return outcome
        # The first loss mostly means that our copy was old. Later ones mean a crowd, which chance thins out.
        longest = min(_FIRST_PAUSE_SECONDS * (2**lost - 1), _LONGEST_PAUSE_SECONDS)
        time.sleep(random.uniform(0, longest))
    raise Outage(f"Too many workers are writing {what} at once.")


def update(container: ContainerClient, name: str, change: Callable[[Any], Any]) -> None:
    """Replace a JSON document by `change(document)`, losing no other writer's change. An absent one is None."""

    def attempt() -> bool:
        stored = read(container, name)
        if stored is None:
            return bool(swap(container, name, json.dumps(change(None)).encode(), None))
        content = json.dumps(change(json.loads(stored.content))).encode()
        return content == stored.content or bool(swap(container, name, content, stored.etag))

    until_written(name, attempt)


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
