"""The queue `validate`: what its messages can say, and sending them."""

import base64
import json
from enum import StrEnum
from typing import Any, Self

from azure.storage.queue import QueueClient
from pydantic import BaseModel, ConfigDict, Field, field_validator

from blobgate.rules.config import WATCHED_CONTAINER
from blobgate.service.names import BlobName
from blobgate.service.stores.source import Version

_FINISHED = {"Microsoft.Storage.BlobCreated", "Microsoft.Storage.BlobRenamed"}
# Data Lake and SFTP announce a file when it is opened, SFTP also while it is written, and both again when it is closed.
UNFINISHED = ("CreateFile", "SftpCreate", "SftpWrite")


def addressable(name: str) -> bool:
    """HTTP clients resolve dot segments, which would lead to another blob or out of the container."""
    return 0 < len(name) <= 1024 and not {".", ".."} & set(name.replace("\\", "/").split("/"))


class _Message(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Cause(StrEnum):
    """Why a file is looked at, which decides what the message can be taken to prove."""

    # A person or a program asks for the current rules' verdict. Only this overturns an earlier one.
    REQUEST = "request"
    # Storage says that an upload has finished.
    UPLOAD = "upload"
    # The blob was found in a listing. It may be half uploaded, or an old file whose metadata was set.
    SWEEP = "sweep"


class CheckFile(_Message):
    """Give the current version of a file its outcome."""

    file: str
    checkpoint: str | None = None
    force: bool | str = Field(default=False, description="Check it again. Messages with the same text make one run.")
    cause: Cause = Cause.REQUEST
    etag: str | None = Field(default=None, description="Of the upload, where that is known.")
    size: int | None = Field(default=None, description="Of the upload, where that is known.")
    empty: str | None = Field(default=None, description="The ETag of an empty blob that has had its time to be filled.")

    @field_validator("file")
    @classmethod
    def _watched(cls, file: str) -> str:
        blob = BlobName.parse(file)
        if blob.container != WATCHED_CONTAINER or not addressable(blob.path):
            raise ValueError(f"must be a path that starts with {WATCHED_CONTAINER}/")
        return file

    @property
    def blob(self) -> BlobName:
        return BlobName.parse(self.file)

    def announces(self, version: Version) -> bool:
        """Whether it says that this version is a finished upload."""
        if self.cause is not Cause.UPLOAD:
            return False
        # Metadata that is set after an upload changes the ETag, but not the size.
        return self.etag in (None, version.etag) or self.size == version.size

    def pinned_to(self, version: Version | None) -> Self:
        """An upload that names no version is about this one. When it is sent again, the blob may be another."""
        if version is None or self.cause is not Cause.UPLOAD or self.etag:
            return self
        return self.model_copy(update={"etag": version.etag, "size": version.size})


class FinishRun(_Message):
    """Take up a run that was left open."""

    run: str = Field(pattern=r"^[\w-]+$")


class BuildDocs(_Message):
    """Go on rebuilding the site from this cursor."""

    docs: str


Job = CheckFile | FinishRun | BuildDocs


def parse(body: bytes, message_id: str) -> list[Job]:
    """The jobs in a message of ours or of Event Grid, as JSON or as JSON in base64.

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
        return _upload(entry)
    if "run" in entry:
        return FinishRun.model_validate(entry)
    if "docs" in entry:
        return BuildDocs.model_validate(entry)
    job = CheckFile.model_validate(entry)
    # A message keeps its id when it is delivered again, so its retries make one run and not five.
    return job.model_copy(update={"force": message_id}) if job.force is True else job


def _upload(event: dict[str, Any]) -> CheckFile | None:
    data = event.get("data")
    if not isinstance(data, dict):
        data = {}
    if str(event.get("eventType", event.get("type"))) not in _FINISHED or data.get("api") in UNFINISHED:
        return None
    subject = str(event["subject"]).removeprefix("/blobServices/default/containers/")
    container, _, path = subject.partition("/blobs/")
    # A rename has neither.
    etag = str(data.get("eTag") or "").strip('"') or None
    size = data.get("contentLength")
    return CheckFile(file=str(BlobName(container, path)), cause=Cause.UPLOAD, etag=etag, size=size)


def send(queue: QueueClient, job: Job, delay: float = 0) -> None:
    body = job.model_dump_json(exclude_defaults=True)
    queue.send_message(body, visibility_timeout=round(delay) or None, time_to_live=-1)
