"""The safety net: whatever the triggers missed or left unfinished is found from listings, and queued."""

import json
import logging
import uuid
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta

from blobgate.errors import RulesError
from blobgate.result import Status
from blobgate.rules.config import WATCHED_CONTAINER
from blobgate.service import jobs, late
from blobgate.service.cloud import Cloud
from blobgate.service.jobs import CheckFile, FinishRun
from blobgate.service.outputs import output_name
from blobgate.service.source import Version

# A younger blob may be a Data Lake or SFTP file that is still growing, and its own event is on its way.
QUIET = timedelta(minutes=2)
# The sweep fills the queue no further than this, so a backlog is not queued over and over.
BACKLOG = 2000
log = logging.getLogger("blobgate")


def sweep(cloud: Cloud) -> None:
    cloud.prepare()
    now = cloud.clock()
    room = max(0, BACKLOG - (cloud.queue.get_queue_properties().approximate_message_count or 0))
    runs = cloud.claims.abandoned()[:room]
    for run_id in runs:
        jobs.send(cloud.queue, FinishRun(run=run_id))
    try:
        routing = cloud.config.routing()
    except RulesError as error:
        # Without `ignore`, every old file that it covers would now raise an error.
        log.error("The sweep looks at no files until routes.yml is mended. %s", error)
        return

    # Hashes keep a million results in under 100 MB.
    judged: set[int] = set()
    faulted: dict[int, str] = {}
    for name, latest in cloud.outputs.listing():
        if latest.status in (Status.ERROR, Status.UNROUTED):
            faulted[hash((name, latest.version))] = latest.rules
        else:
            judged.add(hash((name, latest.version)))

    expected = [route for route in routing.routes if route.expect]
    waiting: dict[str, list[datetime]] = defaultdict(list)
    queued = 0
    for name, version in _files(cloud):
        if routing.ignores(name):
            continue
        if expected and (found := routing.find(name)) and found[0].expect:
            waiting[late.key(found[0])].append(version.modified)
        key = hash((output_name(name), version.etag))
        if key in judged or now - version.modified < QUIET or len(runs) + queued >= room:
            continue
        if key not in faulted or faulted[key] != cloud.config.rules_for(name).version:
            jobs.send(cloud.queue, CheckFile(file=f"{WATCHED_CONTAINER}/{name}"))
            queued += 1
    log.info(json.dumps({"blobgate": "sweep", "files": queued, "runs": len(runs)}))

    for route in expected:
        assert route.expect
        late.watch(cloud, route, route.expect, waiting[late.key(route)], now)


def revalidate(cloud: Cloud, prefix: str, checkpoint: str | None = None, force: bool = False) -> Iterator[str]:
    """Queue and yield each file that starts with `prefix`, in which the container's name may be left out."""
    token = force and uuid.uuid4().hex
    for name, _ in _files(cloud, prefix.removeprefix(f"{WATCHED_CONTAINER}/")):
        job = CheckFile(file=f"{WATCHED_CONTAINER}/{name}", checkpoint=checkpoint, force=token)
        jobs.send(cloud.queue, job)
        yield job.file


def _files(cloud: Cloud, prefix: str = "") -> Iterator[tuple[str, Version]]:
    for blob in cloud.data.list_blobs(prefix or None, include=["metadata"]):
        readable = blob.blob_tier != "Archive" and jobs.addressable(blob.name)
        if readable and (version := Version.of(blob)):
            yield blob.name, version
