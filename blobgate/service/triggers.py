"""What each function of function_app.py does. Only Outage and SettingsError are raised, so that the host retries."""

import json
import logging
import threading
import uuid
from contextlib import suppress

import azure.functions as func
from pydantic import ValidationError

from blobgate.errors import BlobgateError, Outage
from blobgate.rules.routes import faults_of
from blobgate.service import jobs, sweep, web
from blobgate.service.cloud import Cloud
from blobgate.service.jobs import Cause, CheckFile, FinishRun, Job
from blobgate.service.names import BlobName
from blobgate.service.runs import intake
from blobgate.service.runs.advance import advance
from blobgate.service.settings import Settings
from blobgate.service.stores import blobs
from blobgate.service.stores.runs import HOLD, Busy
from blobgate.service.stores.source import Superseded, current_version

log = logging.getLogger("blobgate")
# It would add two records a request to the app's log.
logging.getLogger("azure.core.pipeline.policies.http_logging_policy").setLevel(logging.WARNING)

_lock = threading.Lock()
_cloud: Cloud | None = None


def current() -> Cloud:
    """This process's clients. They last as long as the settings do, and the warm children outlast both."""
    global _cloud
    settings = Settings()
    with _lock:
        if _cloud is None or _cloud.settings.values != settings.values:
            _cloud = Cloud(settings, _cloud.checker if _cloud else None)
        return _cloud


def on_blob(cloud: Cloud, container: str, name: str) -> None:
    message = {"file": str(BlobName(container, name)), "cause": Cause.UPLOAD}
    for job in _jobs(json.dumps(message).encode(), "of the blob trigger"):
        try:
            _handle(cloud, [job])
        except Outage:
            with suppress(BlobgateError), blobs.outages():
                _hand_to_queue(cloud, job)
            raise


def on_message(cloud: Cloud, message: func.QueueMessage) -> None:
    _handle(cloud, _jobs(message.get_body(), message.id))


def on_poison(cloud: Cloud, message: func.QueueMessage) -> None:
    """The outage may be over, so there is one more real try. If this handler dies of it, its next call skips it."""
    for job in _jobs(message.get_body(), message.id):
        if (message.dequeue_count or 1) == 1 or not isinstance(job, CheckFile):
            try:
                _handle(cloud, [job])
                continue
            except Exception as error:
                cause = error if isinstance(error, BlobgateError) else type(error).__name__
                log.error("Out of tries for %s: %s", job.model_dump_json(exclude_defaults=True), cause)
        if isinstance(job, CheckFile):
            with blobs.outages():
                intake.give_up(cloud, job)


def on_timer(cloud: Cloud) -> None:
    with blobs.outages():
        sweep.sweep(cloud)
        cloud.site.catch_up(cloud.config)
        web.withdraw_values(cloud)


def _hand_to_queue(cloud: Cloud, job: Job) -> None:
    """Give a blob trigger that met an outage the queue's tries as well.

    The host's own come with no wait, and end in a poison queue that every app on the account shares, so that no
    function of ours may read it.
    """
    queue = cloud.queue
    if isinstance(job, CheckFile):
        job = job.pinned_to(current_version(cloud.blob(job.blob)))
    jobs.send(queue, job, HOLD.total_seconds())


def _jobs(body: bytes, message_id: str | None) -> list[Job]:
    try:
        return jobs.parse(body, message_id or uuid.uuid4().hex)
    except ValueError as error:
        # No retry can mend it.
        cause = " ".join(faults_of(error)) if isinstance(error, ValidationError) else error
        log.error("Message %s is dropped: %s", message_id, cause)
        return []


def _handle(cloud: Cloud, work: list[Job]) -> None:
    with blobs.outages():
        for job in work:
            if isinstance(job, CheckFile):
                intake.check(cloud, job)
            elif isinstance(job, FinishRun):
                # The sweep comes again for a run that is still open, and for a blob that was replaced.
                with suppress(Busy, Superseded):
                    advance(cloud, job.run)
            else:
                web.rebuild(cloud, job.docs)
