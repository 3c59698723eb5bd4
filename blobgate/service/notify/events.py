"""The CloudEvents 1.0 that the service sends. They never hold a cell value."""

from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from blobgate.result import Result, Status

EventType = Literal["Blobgate.File.Passed", "Blobgate.File.Failed", "Blobgate.File.Error", "Blobgate.File.Missing"]


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)


class Verdict(_Value):
    """The outcome of one run."""

    # The events of the first release have no `sha256`, and must still fit the schema.
    model_config = ConfigDict(json_schema_serialization_defaults_required=False)

    file: str = Field(description="The container and the blob's name.")
    etag: str | None = Field(description="The version that was checked. The blob may have been replaced since.")
    success: bool
    status: Status
    run_id: str
    feed: str | None
    checkpoint: str | None
    rules_version: str | None
    url: str | None = Field(description="The run's page.")
    result_url: str = Field(description="The full result. Reading it takes access to the container `runs`.")
    location: str | None = Field(description="Where `on_pass` or `on_fail` put the version that was checked.")
    size: int | None
    sha256: str | None = Field(
        default=None, description="Of the bytes that were checked. Null where the file was not read."
    )
    rows: int | None
    bad_rows: int
    problems: int
    checks_passed: int
    checks_failed: int
    checks_not_run: int


class Absence(_Value):
    """A delivery that did not come."""

    feed: str
    pattern: str = Field(description="The route's `match` or `regex`.")
    due: datetime
    deadline: datetime = Field(description="`due` plus the grace period.")
    success: Literal[False] = False
    status: Literal["missing"] = "missing"


class Event(_Value):
    """Delivery is at least once, and a repeat has the same `id`."""

    specversion: Literal["1.0"] = "1.0"
    id: str = Field(description="The run's id, or that of the missed delivery.")
    source: str = Field(description="The address of the watched container.")
    type: EventType
    subject: str = Field(description="The file, or the feed of a missed delivery.")
    time: datetime
    datacontenttype: Literal["application/json"] = "application/json"
    data: Verdict | Absence

    @classmethod
    def of(cls, result: Result, source: str, result_url: str, sha256: str | None) -> Self:
        states = [check.state for check in result.checks]
        counts = {f"checks_{state}": states.count(state) for state in ("passed", "failed", "not_run")}
        more = {"problems": len(result.problems), "result_url": result_url, "sha256": sha256}
        return cls(
            id=result.run_id,
            source=source,
            type=_type_of(result.status),
            subject=result.file,
            time=result.validated_at,
            data=Verdict.model_validate(dict(result) | counts | more),
        )


def _type_of(status: Status) -> EventType:
    if status.success:
        return "Blobgate.File.Passed"
    if status is Status.FAILED:
        return "Blobgate.File.Failed"
    return "Blobgate.File.Error"
