"""The Functions host, as far as the blob, queue and timer triggers go."""

import json
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from azure.core.exceptions import ResourceExistsError
from azure.functions.queue import QueueMessage as _Message
from azure.functions.timer import TimerRequest
from azure.storage.blob import BlobServiceClient
from azure.storage.queue import QueueMessage, QueueServiceClient
from cronsim import CronSim

from blobgate.cli.local.functions import Function
from blobgate.errors import BlobgateError

# As on Azure, a new blob waits in a queue of the host's own, which is what gives the blob trigger its retries.
BLOB_QUEUE = "azure-webjobs-blobtrigger-local"
BLOB_POISON = "webjobs-blobtrigger-poison"
_AT_ONCE = 8
_LEASE_SECONDS = 900

log = logging.getLogger(__name__)


class _Version(NamedTuple):
    etag: str
    created: datetime
    content: tuple[int, bytes]
    metadata: dict[str, str]

    def is_upload_after(self, earlier: "_Version | None") -> bool:
        """Azure raises no event when metadata is set, though the ETag changes."""
        if earlier is None:
            return True
        same_file = (self.created, self.content) == (earlier.created, earlier.content)
        # An upload clears the metadata, unless it brings its own.
        metadata_was_set = bool(self.metadata) and self.metadata != earlier.metadata
        return self.etag != earlier.etag and not (same_file and metadata_was_set)


class Host:
    """Does nothing by itself: each `poll` starts the functions that are due, on threads.

    Blobs that are there at the start raise no trigger. Timers first fire at the start.
    """

    def __init__(self, functions: list[Function], host_json: dict[str, Any], connection: str) -> None:
        self._blobs = BlobServiceClient.from_connection_string(connection, retry_total=0)
        self._queues = QueueServiceClient.from_connection_string(connection, retry_total=0)
        options = host_json.get("extensions", {}).get("queues", {})
        self._tries = options.get("maxDequeueCount", 5)
        hours, minutes, seconds = map(int, options.get("visibilityTimeout", "00:00:00").split(":"))
        self._retry_seconds = 3600 * hours + 60 * minutes + seconds

        self._listeners = {f.trigger["queueName"]: f for f in functions if f.kind == "queue"}
        self._timers = [(f, datetime.min.replace(tzinfo=UTC)) for f in functions if f.kind == "timer"]
        [self._listeners[BLOB_QUEUE]] = [f for f in functions if f.kind == "blob"]
        self.watched = self._blobs.get_container_client(self._listeners[BLOB_QUEUE].trigger["path"].split("/")[0])
        self._running: list[threading.Thread] = []
        for name in self._listeners:
            self._make_queue(name)
        self._seen = self._versions()

    def poll(self, now: datetime) -> None:
        self._running = [thread for thread in self._running if thread.is_alive()]
        versions = self._versions()
        for name, version in sorted(versions.items()):
            if version.is_upload_after(self._seen.get(name)):
                body = {"Type": "BlobTrigger", "ContainerName": self.watched.container_name, "BlobName": name}
                self._queues.get_queue_client(BLOB_QUEUE).send_message(json.dumps(body | {"ETag": version.etag}))
        self._seen = versions

        for name in self._listeners:
            queue = self._queues.get_queue_client(name)
            while len(self._running) < _AT_ONCE and (got := queue.receive_message(visibility_timeout=_LEASE_SECONDS)):
                self._start(self._deliver, name, got)

        for number, (function, due) in enumerate(self._timers):
            if due <= now:
                self._timers[number] = function, next(CronSim(function.trigger["schedule"], now))
                self._start(invoke, function, TimerRequest())

    @property
    def busy(self) -> bool:
        return any(thread.is_alive() for thread in self._running)

    def wait(self) -> None:
        for thread in self._running:
            thread.join()

    def close(self) -> None:
        self.wait()
        self._blobs.close()
        self._queues.close()

    def _start(self, work: Callable[..., object], *arguments: object) -> None:
        self._running.append(threading.Thread(target=work, args=arguments, daemon=True))
        self._running[-1].start()

    def _versions(self) -> dict[str, _Version]:
        versions = {}
        for blob in self.watched.list_blobs(include=["metadata"]):
            content = (blob.size, bytes(blob.content_settings.content_md5 or b""))
            versions[blob.name] = _Version(blob.etag, blob.creation_time, content, blob.metadata or {})
        return versions

    def _make_queue(self, name: str) -> None:
        with suppress(ResourceExistsError):
            self._queues.create_queue(name)

    def _deliver(self, name: str, message: QueueMessage) -> None:
        argument: object
        if name == BLOB_QUEUE:
            argument = self.watched.get_blob_client(json.loads(message.content)["BlobName"])
        else:
            fields = {"id": message.id, "body": message.content, "dequeue_count": message.dequeue_count}
            argument = _Message(**fields)  # type: ignore[no-untyped-call]
        queue = self._queues.get_queue_client(name)
        if isinstance(invoke(self._listeners[name], argument), Exception):
            if (message.dequeue_count or 0) < self._tries:
                queue.update_message(message, visibility_timeout=self._retry_seconds)
                return
            poison = BLOB_POISON if name == BLOB_QUEUE else f"{name}-poison"
            self._make_queue(poison)
            self._queues.get_queue_client(poison).send_message(message.content)
        queue.delete_message(message)


def invoke(function: Function, argument: object) -> object:
    """What the function returns, or else the exception that it raises, which is logged."""
    try:
        return function.call(argument)
    except Exception as error:
        log.error("%s failed: %s", function.name, error, exc_info=not isinstance(error, BlobgateError))
        return error
