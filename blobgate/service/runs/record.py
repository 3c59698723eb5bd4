"""What is stored of an open run: all that a later worker needs to finish it, whatever becomes of the rules."""

from datetime import datetime
from enum import StrEnum
from typing import Self

from pydantic import BaseModel

from blobgate.result import Result, Status
from blobgate.rules import Rules
from blobgate.rules.routes import Transfer
from blobgate.service.jobs import CheckFile
from blobgate.service.names import route_key
from blobgate.service.notify.owed import OwedAlerts
from blobgate.service.stores.fingerprints import Fingerprint
from blobgate.service.stores.history import DriftPlace
from blobgate.service.stores.outputs import Entry, Upload


class Step(StrEnum):
    """The steps after the verdict, in their order. Alerts come last, and keep their own account."""

    EVENT = "event"
    INDEX = "index"
    CLEAR = "clear"


class Duties(BaseModel):
    """What the route asks for once there is a verdict, besides a transfer."""

    alerts: OwedAlerts
    drift: DriftPlace | None = None
    # The route whose `expect` counts this file as a delivery.
    schedule: str | None = None

    @classmethod
    def of(cls, rules: Rules) -> Self:
        duties = cls(alerts=OwedAlerts.of(rules), drift=DriftPlace.of(rules.route))
        if rules.route and rules.route.expect:
            duties.schedule = route_key(rules.route)
        return duties


class Run(BaseModel):
    """Each field has a default or was stored by the first release, whose records have no `duties` and no `opening`."""

    # None where the result was made elsewhere.
    job: CheckFile | None = None
    # The version to judge, and how it arrived.
    etag: str | None = None
    origin: str | None = None
    modified: datetime
    may_be_open: bool = False
    # The earlier run on this version, which must be announced first.
    follows: str | None = None
    # What the first release would have called this run. If it has judged the version, its run stands in for this one.
    first_release_id: str | None = None

    on_pass: Transfer | None = None
    on_fail: Transfer | None = None
    duties: Duties | None = None
    done: list[str] = []

    # Tells this opening of the run from any other. The result bears that of the opening which made it.
    opening: str = ""
    owner: str = ""
    until: datetime | None = None

    @classmethod
    def of(cls, job: CheckFile | None, etag: str | None, upload: Upload, follows: str | None = None) -> Self:
        return cls(
            job=job,
            etag=etag,
            origin=upload.etag,
            modified=upload.modified,
            may_be_open=upload.may_be_open,
            follows=follows,
        )

    def take_duties_from(self, rules: Rules) -> None:
        self.on_pass = rules.route.on_pass if rules.route else None
        self.on_fail = rules.route.on_fail if rules.route else None
        self.duties = Duties.of(rules)
        if self.job and self.job.blob.is_probe:
            self.duties.drift = None
            self.duties.schedule = None

    def entry(self, result: Result, fingerprint: Fingerprint | None) -> Entry:
        """The result as `output` takes it."""
        upload = Upload(self.origin or result.etag or "", self.modified, self.may_be_open)
        return Entry(result, upload, fingerprint, self.follows)

    def transfer(self, status: Status) -> Transfer | None:
        """A file with no verdict stays where it is, to be checked again."""
        if status.success:
            return self.on_pass
        if status is Status.FAILED:
            return self.on_fail
        return None

    @property
    def idle_until(self) -> datetime | None:
        """The time before which the sweep need not take the run up: it is held, or its alerts are backing off."""
        retry_at = self.duties.alerts.retry_at if self.duties else None
        return max(filter(None, (self.until, retry_at)), default=None)
