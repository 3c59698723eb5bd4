"""Open runs. A run has a claim from before its first step until after its last, so none can be forgotten.

    no result, no claim    not begun          result and claim    judged, and some steps are left
    claim alone            being judged       result alone        finished

A claim only saves work: every step stays right when two workers do hold the same run.
"""

import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from azure.core.exceptions import AzureError
from azure.storage.blob import ContainerClient
from pydantic import BaseModel

from blobgate.errors import BlobgateError
from blobgate.rules.routes import Transfer
from blobgate.service import blobs
from blobgate.service.jobs import CheckFile

HOLD = timedelta(seconds=30)
_FOLDER = "_state/open/"
Clock = Callable[[], datetime]


class Busy(BlobgateError):
    """Another worker holds the run."""


class Record(BaseModel):
    """What a later worker needs in order to finish the run."""

    job: CheckFile | None = None
    modified: datetime
    on_pass: Transfer | None = None
    on_fail: Transfer | None = None
    done: list[str] = []
    owner: str = ""
    until: datetime | None = None


class Claim:
    def __init__(self, runs: ContainerClient, run_id: str, record: Record, etag: str | None, clock: Clock) -> None:
        self.record = record
        self._runs, self._name, self._etag, self._clock = runs, _FOLDER + run_id, etag, clock
        self._lock = threading.Lock()
        self._over = False

    def save(self, hold: timedelta = HOLD) -> bool:
        """Write the record and hold the run that much longer. False where someone else wrote the claim first."""
        with self._lock:
            if self._over:
                return False
            self._over = not hold
            self.record.until = until = self._clock() + hold
            content = self.record.model_dump_json().encode()
            etag = blobs.swap(self._runs, self._name, content, self._etag, metadata={"until": until.isoformat()})
            self._etag = etag or self._etag
            return bool(etag)

    def close(self) -> None:
        """No step is left. Where another worker has taken the run over, closing it is up to that one."""
        with self._lock:
            blobs.remove(self._runs, self._name, self._etag)
            self._over = True

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Renew the hold while the block runs, and let go at once if the block leaves the run open."""
        stop = threading.Event()

        def renew() -> None:
            while not stop.wait(HOLD.total_seconds() / 3):
                with suppress(AzureError):
                    self.save()

        threading.Thread(target=renew, daemon=True).start()
        try:
            yield
        finally:
            stop.set()
            # If this fails too, the hold runs out by itself.
            with suppress(AzureError):
                self.save(timedelta(0))


class Claims:
    def __init__(self, runs: ContainerClient, clock: Clock) -> None:
        self._runs, self._clock = runs, clock
        self._owner = uuid.uuid4().hex
        self._mine: set[str] = set()
        self._turn = threading.Condition()

    def find(self, run_id: str) -> Claim | None:
        if not (stored := blobs.read(self._runs, _FOLDER + run_id)):
            return None
        return Claim(self._runs, run_id, Record.model_validate_json(stored.content), stored.etag, self._clock)

    def abandoned(self) -> list[str]:
        """The open runs that nobody is working on."""
        listing = self._runs.list_blobs(_FOLDER, include=["metadata"])
        held = {blob.name: until for blob in listing if (until := (blob.metadata or {}).get("until"))}
        now = self._clock()
        return [name.removeprefix(_FOLDER) for name, until in held.items() if datetime.fromisoformat(until) <= now]

    @contextmanager
    def turn(self, run_id: str) -> Iterator[None]:
        """One thread of this process at a time. So a claim in our own name, found during a turn, is a leftover."""
        with self._turn:
            if not self._turn.wait_for(lambda: run_id not in self._mine, HOLD.total_seconds()):
                raise Busy
            self._mine.add(run_id)
        try:
            yield
        finally:
            with self._turn:
                self._mine.remove(run_id)
                self._turn.notify_all()

    def begin(self, run_id: str, record: Record) -> Claim:
        """Open a run, or take over one that is open. Call it during the run's turn. Raises Busy."""
        record.owner = self._owner
        claim = Claim(self._runs, run_id, record, None, self._clock)
        if claim.save():
            return claim
        if earlier := self.find(run_id):
            return self.take(earlier)
        raise Busy

    def take(self, claim: Claim) -> Claim:
        """Call it during the run's turn. Raises Busy."""
        record = claim.record
        if record.owner != self._owner and record.until and record.until > self._clock():
            raise Busy
        record.owner = self._owner
        if not claim.save():
            raise Busy
        return claim
