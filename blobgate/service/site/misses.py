"""Each route's latest missed delivery. No stored result tells of a file that never came, so a rebuild needs these."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from azure.storage.blob import ContainerClient
from pydantic import TypeAdapter

from blobgate.report.site.listing import ANY_ROUTE, Listing
from blobgate.service.names import key_of
from blobgate.service.stores import blobs

_FOLDER = "_site/late/"


class Miss(NamedTuple):
    """`pattern` is that of the route which must deliver. The first release stored none."""

    feed: str
    due: datetime
    pattern: str = ANY_ROUTE


_Stored = TypeAdapter(Miss)


class Misses:
    def __init__(self, runs: ContainerClient) -> None:
        self._runs = runs

    def add(self, miss: Miss) -> None:
        blobs.write(self._runs, _name(miss.feed, miss.pattern), _Stored.dump_json(miss))

    def of_route(self, feed: str, pattern: str) -> Miss | None:
        return self._read(_name(feed, pattern))

    def remove(self, miss: Miss) -> None:
        blobs.remove(self._runs, _name(miss.feed, miss.pattern))

    def __iter__(self) -> Iterator[Miss]:
        return filter(None, map(self._read, self._runs.list_blob_names(name_starts_with=_FOLDER)))

    def _read(self, name: str) -> Miss | None:
        stored = blobs.read(self._runs, name)
        return _Stored.validate_json(stored.content) if stored else None


def _name(feed: str, pattern: str) -> str:
    return f"{_FOLDER}{Listing.head(feed).removesuffix('.html')}-{key_of(pattern)}.json"
