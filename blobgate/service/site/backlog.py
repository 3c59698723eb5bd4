"""Runs that wait to be listed on the index. The index has a card for each feed, so a large one is slow to write."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from azure.storage.blob import ContainerClient
from pydantic import TypeAdapter

from blobgate.report.site.listing import Entry
from blobgate.service.overlap import side_by_side
from blobgate.service.stores import blobs

_FOLDER = "_site/backlog/"
_BATCH = 1000


class Unlisted(NamedTuple):
    """`path` is the file's name as routes see it, and `pattern` that of the route which took it."""

    entry: Entry
    path: str
    pattern: str


_Stored = TypeAdapter(Unlisted)


class Backlog:
    def __init__(self, runs: ContainerClient) -> None:
        self._runs = runs

    def add(self, run_id: str, run: Unlisted) -> None:
        blobs.write(self._runs, _FOLDER + run_id, _Stored.dump_json(run))

    def batches(self) -> Iterator[list[Unlisted]]:
        """A batch is removed only when the next is asked for, so one that could not be listed stays."""
        waiting = iter(self._runs.list_blob_names(name_starts_with=_FOLDER))
        while names := list(islice(waiting, _BATCH)):
            found = side_by_side(*(partial(blobs.read, self._runs, name) for name in names))
            yield [_Stored.validate_json(stored.content) for stored in found if stored]
            side_by_side(*(partial(blobs.remove, self._runs, name) for name in names))
