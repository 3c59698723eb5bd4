"""The safety net: whatever the triggers missed or left unfinished is found from listings, and queued."""

import json
import logging
import uuid
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial

from azure.storage.blob import BlobProperties

from blobgate.errors import RulesError
from blobgate.rules import Route
from blobgate.rules.config import WATCHED_CONTAINER
from blobgate.service import jobs
from blobgate.service.cloud import Cloud
from blobgate.service.jobs import Cause, CheckFile, FinishRun
from blobgate.service.names import BlobName, route_key
from blobgate.service.notify import late
from blobgate.service.notify.late import Sighting
from blobgate.service.runs import intake, uploads
from blobgate.service.stores.outputs import Latest, output_name
from blobgate.service.stores.source import Version

# The event of a younger blob is still on its way.
QUIET = timedelta(minutes=2)
# The sweep fills the queue no further than this, so a backlog is not queued over and over.
BACKLOG = 2000
# Each takes two requests, so this many add some seconds to a sweep.
_FINGERPRINTS_A_SWEEP = 1000
log = logging.getLogger("blobgate")


def sweep(cloud: Cloud) -> None:
    cloud.prepare()
    now = cloud.clock()
    waiting = cloud.queue.get_queue_properties().approximate_message_count or 0
    survey = None
    files = 0
    try:
        survey = _Survey(cloud, now, BACKLOG - waiting)
        survey.take_if_due()
        files = survey.queued
    except RulesError as error:
        # Without `ignore`, every old file that it covers would now raise an error.
        log.error("The sweep looks at no files until routes.yml is mended. %s", error)
    finally:
        # Open runs need no rules. They leave half the backlog free, so that they never crowd out the next files.
        runs = _queue_runs(cloud, BACKLOG // 2 - waiting - files)
    if survey:
        survey.watch_schedules()
        files = survey.queued
    listed = survey.listed if survey else 0
    log.info(json.dumps({"blobgate": "sweep", "listed": listed, "files": files, "runs": runs}))


def revalidate(cloud: Cloud, prefix: str, checkpoint: str | None = None, force: bool = False) -> Iterator[str]:
    """Queue and yield each file that starts with `prefix`, in which the container's name may be left out."""
    token = force and uuid.uuid4().hex
    for blob, _ in _files(cloud, BlobName.within(WATCHED_CONTAINER, prefix)):
        jobs.send(cloud.queue, CheckFile(file=str(blob), checkpoint=checkpoint, force=token))
        yield str(blob)


def _queue_runs(cloud: Cloud, room: int) -> int:
    run_ids = cloud.run_store.due()[: max(room, 0)]
    for run_id in run_ids:
        jobs.send(cloud.queue, FinishRun(run=run_id))
    return len(run_ids)


class _Survey:
    """One listing of `output`, held against one listing of the watched container. Raises RulesError.

    It is taken when it is due, and before any delivery is called missing. `room` is how many files it may queue.
    """

    def __init__(self, cloud: Cloud, now: datetime, room: int) -> None:
        self.listed = 0
        self.queued = 0
        self._cloud = cloud
        # Before the rules are read, so that an edit from now on makes the next survey due.
        self._rules_stamp = cloud.config.stamp()
        self._routing = cloud.config.routing()
        self._now = now
        self._room = room
        self._is_taken = False
        self._left_work = False
        self._expected = [route for route in self._routing.routes if route.expect]
        self._sightings: dict[str, list[Sighting]] = defaultdict(list)
        # Hashes keep a million results in under 100 MB.
        self._judged: set[int] = set()
        self._errors: dict[str, Latest] = {}
        self._without_fingerprint: set[int] = set()
        self._fingerprints_added = 0

    def take_if_due(self) -> None:
        if self._cloud.survey_plan.is_due(self._now, self._rules_stamp):
            self._take()

    def watch_schedules(self) -> None:
        late.follow_edits(self._cloud, self._routing, self._now)
        for route in self._expected:
            assert route.expect
            late.watch(self._cloud, route, route.expect, partial(self._sightings_of, route), self._now)

    def _sightings_of(self, route: Route) -> list[Sighting]:
        if not self._is_taken:
            self._cloud.survey_plan.bring_forward()
            self._take()
        return self._sightings[route_key(route)]

    def _take(self) -> None:
        self._is_taken = True
        self._read_outputs()
        for found in self._cloud.data.list_blobs(include=["metadata"]):
            self.listed += 1
            if version := _readable_version(found):
                self._look_at(BlobName(WATCHED_CONTAINER, found.name), version)
        if not self._left_work:
            self._cloud.survey_plan.note_done(self._now, self._rules_stamp, self.listed)

    def _look_at(self, blob: BlobName, version: Version) -> None:
        self._add_fingerprint(blob, version)
        if not self._needs_outcome(blob, version):
            return
        if self.queued < self._room:
            jobs.send(self._cloud.queue, CheckFile(file=str(blob), cause=Cause.SWEEP))
            self.queued += 1
        else:
            self._left_work = True

    def _read_outputs(self) -> None:
        for blob, latest in self._cloud.outputs.listing():
            self.listed += 1
            if latest.is_error and self._routing.ignores(blob.path):
                # It came while routes.yml was broken, or before it was listed under `ignore`.
                self._withdraw(blob, latest)
                continue
            if latest.is_from_first_release and latest.fingerprint is None:
                self._without_fingerprint.add(hash((output_name(blob), latest.etag)))
            if latest.is_error:
                self._errors[output_name(blob)] = latest
            else:
                self._judged.add(hash((output_name(blob), latest.seen)))
            if schedule := self._schedule_of(blob):
                self._sightings[schedule].append(Sighting(latest.upload.modified, checked=True))

    def _withdraw(self, blob: BlobName, error: Latest) -> None:
        """The output goes last, since it is what makes the next sweep try again."""
        result = self._cloud.outputs.result(blob)
        if result and result.run_id == error.run_id:
            self._cloud.site.withdraw_run(result)
        self._cloud.outputs.withdraw(blob, error)

    def _add_fingerprint(self, blob: BlobName, version: Version) -> None:
        """So that setting metadata on a file that the first release judged is no delivery either."""
        lacks_one = hash((output_name(blob), version.etag)) in self._without_fingerprint
        if not (lacks_one and version.md5):
            return
        if self._fingerprints_added < _FINGERPRINTS_A_SWEEP:
            self._cloud.outputs.note_fingerprint(blob, version)
            self._fingerprints_added += 1
        else:
            self._left_work = True

    def _needs_outcome(self, blob: BlobName, version: Version) -> bool:
        if hash((output_name(blob), version.etag)) in self._judged:
            return False
        error = self._errors.get(output_name(blob))
        if self._routing.ignores(blob.path):
            if error:
                self._withdraw(blob, error)
            return False
        if error and error.seen == version.etag:
            return intake.is_due_again(error, self._cloud.config.rules_for(blob.path))
        if schedule := self._schedule_of(blob):
            self._sightings[schedule].append(Sighting(version.modified, checked=False))
        quiet = uploads.OPEN_GRACE if self._cloud.is_data_lake else QUIET
        return self._now - version.modified >= quiet

    def _schedule_of(self, blob: BlobName) -> str | None:
        """The key of the route whose `expect` would count the blob as a delivery."""
        if not self._expected or blob.is_probe or self._routing.ignores(blob.path):
            return None
        route = self._routing.route_of(blob.path)
        return route_key(route) if route and route.expect else None


def _files(cloud: Cloud, prefix: BlobName) -> Iterator[tuple[BlobName, Version]]:
    container = cloud.account.get_container_client(prefix.container)
    for found in container.list_blobs(prefix.path or None, include=["metadata"]):
        if version := _readable_version(found):
            yield BlobName(prefix.container, found.name), version


def _readable_version(found: BlobProperties) -> Version | None:
    if found.blob_tier == "Archive" or not jobs.addressable(found.name):
        return None
    return Version.of(found)
