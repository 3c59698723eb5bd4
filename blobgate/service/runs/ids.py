"""Run ids. They leave the rules out, so that repeats and races meet at one run even while the rules are edited."""

from blobgate.service.jobs import CheckFile
from blobgate.service.names import key_of


def first(file: str, etag: str) -> str:
    """Of the run that an upload gets."""
    return key_of(file, etag)


def after(run_id: str) -> str:
    """Of the run that judges the same version by other rules."""
    return key_of(run_id, "again")


def forced(job: CheckFile, etag: str) -> str:
    """Each request with `force` gets one run of its own, however often its message comes."""
    return key_of(job.file, etag, job.checkpoint, job.force)
