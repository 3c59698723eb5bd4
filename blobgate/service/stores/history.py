"""What drift remembers of a route: one small document, so that the cost does not grow with its history."""

import json
from datetime import datetime
from typing import Any, Self

from azure.storage.blob import ContainerClient
from pydantic import BaseModel

from blobgate.errors import Outage, RulesError
from blobgate.result import Result
from blobgate.rules import Config, Route, Routing
from blobgate.service.names import BlobName, key_of, route_key
from blobgate.service.stores import blobs
from blobgate.service.stores.outputs import Outputs

# A file's `version`, `modified` and `summary`, and its name in `file`, which the first release did not store.
Entry = dict[str, Any]


class DriftPlace(BaseModel):
    """Which history a run belongs to, and how many files that is compared with."""

    feed: str
    route: str
    window: int

    @classmethod
    def of(cls, route: Route | None) -> Self | None:
        if route is None or route.drift is None:
            return None
        return cls(feed=route.feed, route=route_key(route), window=route.drift.window)

    @property
    def feed_prefix(self) -> str:
        """How the names of all the feed's histories start. The first release kept one, in `<prefix>.json`."""
        return f"_state/drift/{key_of(self.feed)}"

    @property
    def name(self) -> str:
        return f"{self.feed_prefix}-{self.route}.json"

    def trimmed(self, entries: list[Entry]) -> list[Entry]:
        """Oldest first, and one more than the window, so that the newest file can be checked again."""
        by_version = {entry["version"]: entry for entry in entries}
        return sorted(by_version.values(), key=lambda entry: entry["modified"])[-(self.window + 1) :]


class DriftHistory:
    def __init__(self, runs: ContainerClient, outputs: Outputs) -> None:
        self._runs = runs
        self._outputs = outputs

    def before(self, place: DriftPlace, file: str, etag: str, config: Config) -> list[dict[str, Any]]:
        """The summaries to compare a file with, oldest first. One that is among them sees only those before it."""
        entries = self.open(place, config)
        versions = [entry["version"] for entry in entries]
        if (version := key_of(file, etag)) in versions:
            entries = entries[: versions.index(version)]
        return [entry["summary"] for entry in entries[-place.window :]]

    def open(self, place: DriftPlace, config: Config) -> list[Entry]:
        """The route's history. A route that has none yet, as after an edit of its `match`, inherits one."""
        entries: list[Entry]
        if stored := blobs.read(self._runs, place.name):
            entries = json.loads(stored.content)
        else:
            entries = place.trimmed(self._inherited(place, config))
            blobs.swap(self._runs, place.name, json.dumps(entries).encode(), None)
        return entries

    def remember(self, place: DriftPlace, result: Result, etag: str, modified: datetime) -> None:
        """Each version counts once, in the order of arrival, and only while its last verdict accepts it."""
        version = key_of(result.file, etag)
        entry = {"version": version, "file": result.file, "modified": modified.timestamp(), "summary": result.summary}

        def change(entries: list[Entry] | None) -> list[Entry]:
            if result.success and result.summary:
                return place.trimmed([*(entries or []), entry])
            return [known for known in entries or [] if known["version"] != version]

        blobs.update(self._runs, place.name, change)

    def _inherited(self, place: DriftPlace, config: Config) -> list[Entry]:
        """What the feed's other histories hold, less the files that belong to another route."""
        entries: list[Entry] = []
        for name in self._runs.list_blob_names(name_starts_with=place.feed_prefix):
            if stored := blobs.read(self._runs, name):
                entries += json.loads(stored.content)
        try:
            routing = config.routing()
        except RulesError:
            raise Outage("routes.yml has just been broken, so a drift history cannot be sorted by route.") from None
        if sum(route.feed == place.feed for route in routing.routes) < 2:
            return entries
        self._add_file_names(entries)
        return [entry for entry in entries if _owner(entry, routing) in (None, place.route)]

    def _add_file_names(self, entries: list[Entry]) -> None:
        """`output` has the name of each file that has not been overwritten since."""
        nameless = {entry["version"] for entry in entries if "file" not in entry}
        if not nameless:
            return
        files = {}
        for blob, latest in self._outputs.listing():
            if (version := key_of(str(blob), latest.upload.etag)) in nameless:
                files[version] = str(blob)
        for entry in entries:
            if entry["version"] in files:
                entry["file"] = files[entry["version"]]


def _owner(entry: Entry, routing: Routing) -> str | None:
    """The key of the route that would take the entry's file today, if that is known."""
    if "file" not in entry:
        return None
    route = routing.route_of(BlobName.parse(entry["file"]).path)
    return route_key(route) if route else None
