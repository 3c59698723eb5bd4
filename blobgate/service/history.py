"""What drift remembers of a feed: one small document, so that the cost does not grow with its history."""

import json
from datetime import datetime
from typing import Any

from azure.storage.blob import ContainerClient

from blobgate.result import Arrival, Result
from blobgate.rules import Route
from blobgate.service import blobs


def _name(route: Route) -> str:
    return f"_state/drift/{blobs.digest(route.feed)}.json"


def recent(runs: ContainerClient, route: Route | None, arrival: Arrival) -> list[dict[str, Any]]:
    """The summaries to compare a file with, oldest first. One that is among them sees only those before it."""
    if not (route and route.drift and (stored := blobs.read(runs, _name(route)))):
        return []
    entries = json.loads(stored.content)
    versions = [entry["version"] for entry in entries]
    if (version := blobs.digest(arrival.file, arrival.etag)) in versions:
        entries = entries[: versions.index(version)]
    return [entry["summary"] for entry in entries[-route.drift.window :]]


def remember(runs: ContainerClient, route: Route | None, result: Result, modified: datetime) -> None:
    """Each version counts once, in the order of arrival, and only while its last verdict accepts it."""
    if not (route and route.drift) or result.status.exit_code == 2:
        return
    version, keep = blobs.digest(result.file, result.etag), route.drift.window + 1
    entry: dict[str, Any] = {"version": version, "modified": modified.timestamp(), "summary": result.summary}

    def change(entries: list[dict[str, Any]] | None) -> list[dict[str, Any]]:
        by_version = {known["version"]: known for known in entries or []} | {version: entry}
        if not (result.success and result.summary):
            del by_version[version]
        return sorted(by_version.values(), key=lambda known: known["modified"])[-keep:]

    blobs.update(runs, _name(route), change)
