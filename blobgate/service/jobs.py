"""The queue `validate`: what its messages can say, and sending them."""

import base64
import json
from typing import Any

from azure.storage.queue import QueueClient
from pydantic import BaseModel, ConfigDict, Field, field_validator

from blobgate.rules.config import WATCHED_CONTAINER

_WATCHED = f"{WATCHED_CONTAINER}/"
_FINISHED = {"Microsoft.Storage.BlobCreated", "Microsoft.Storage.BlobRenamed"}
# Data Lake and SFTP announce a file when it is opened, and again when it is closed.
_OPENED = {"CreateFile", "SftpCreate"}


def addressable(name: str) -> bool:
    """HTTP clients resolve dot segments, which would lead to another blob or out of the container."""
    return 0 < len(name) <= 1024 and not {".", ".."} & set(name.replace("\\", "/").split("/"))


class _Message(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class CheckFile(_Message):
    """Give the current version of a file its outcome."""

    file: str
    checkpoint: str | None = None
    force: bool | str = Field(default=False, description="Check it again. Messages with the same text make one run.")
    empty: str | None = Field(default=None, description="The ETag of an empty blob that has had its time to be filled.")

    @field_validator("file")
    @classmethod
    def _watched(cls, file: str) -> str:
        if not (file.startswith(_WATCHED) and addressable(file.removeprefix(_WATCHED))):
            raise ValueError(f"must be a path that starts with {_WATCHED}")
        return file

    @property
    def name(self) -> str:
        """The path inside the watched container."""
        return self.file.removeprefix(_WATCHED)


class FinishRun(_Message):
    """Take up a run that was left open."""

    run: str = Field(pattern=r"^[\w-]+$")


class BuildDocs(_Message):
    """Go on rebuilding the site from this cursor."""

    docs: str


Job = CheckFile | FinishRun | BuildDocs


def parse(body: bytes, message_id: str) -> list[Job]:
    """The jobs in a message of ours, of Event Grid or of the blob trigger, as JSON or as JSON in base64.

    Raises ValueError for anything else. A Storage event that is not about a finished file holds no job.
    """
    text = body.removeprefix(b"\xef\xbb\xbf").strip()
    try:
        document = json.loads(text if text.startswith((b"{", b"[")) else base64.b64decode(text, validate=True))
    except (ValueError, RecursionError):
        raise ValueError("it is neither JSON nor JSON in base64") from None
    entries = document if isinstance(document, list) else [document]
    if not all(isinstance(entry, dict) for entry in entries):
        raise ValueError("it is not a JSON object")
    return [job for entry in entries if (job := _job(entry, message_id))]


def _job(entry: dict[str, Any], message_id: str) -> Job | None:
    if "subject" in entry:
        data = entry.get("data")
        opened = isinstance(data, dict) and str(data.get("api")) in _OPENED
        if opened or str(entry.get("eventType", entry.get("type"))) not in _FINISHED:
            return None
        path = str(entry["subject"]).removeprefix("/blobServices/default/containers/")
        container, _, name = path.partition("/blobs/")
        return CheckFile(file=f"{container}/{name}")
    if "BlobName" in entry:
        return CheckFile(file=f"{entry.get('ContainerName')}/{entry['BlobName']}")
    if "run" in entry:
        return FinishRun.model_validate(entry)
    if "docs" in entry:
        return BuildDocs.model_validate(entry)
    job = CheckFile.model_validate(entry)
    # A message keeps its id when it is delivered again, so its retries make one run and not five.
    return job.model_copy(update={"force": message_id}) if job.force is True else job


def send(queue: QueueClient, job: Job, delay: float = 0) -> None:
    body = job.model_dump_json(exclude_defaults=True)
    queue.send_message(body, visibility_timeout=round(delay) or None, time_to_live=-1)
