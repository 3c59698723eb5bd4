"""The run store. A run has a claim from before its first step until after its last, so none can be forgotten.

    no result, no claim    not begun          result and claim    judged, and some steps are left
    claim alone            being judged       result alone        finished

A worker that stalls can lose its claim to another. It finds out at its next `save`, and stops there.
"""

import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from azure.core.exceptions import AzureError
from azure.storage.blob import ContainerClient

from blobgate import report
from blobgate.errors import BlobgateError
from blobgate.result import Result
from blobgate.service.overlap import side_by_side
from blobgate.service.runs.record import Run
from blobgate.service.stores import blobs
from blobgate.service.stores.fingerprints import Fingerprint

HOLD = timedelta(seconds=30)
# A hold outlasts two renewals that fail.
_RENEWALS_A_HOLD = 3
_OPEN = "_state/open/"
Clock = Callable[[], datetime]


class Busy(BlobgateError):
    """Another worker holds the run."""


class Judgement(NamedTuple):
    """A run's result, what is known of the bytes that it is about, and the opening of the run that made it."""

    result: Result
    fingerprint: Fingerprint | None = None
    opening: str = ""


class Claim:
    """One worker's hold on an open run."""

    def __init__(self, runs: ContainerClient, run_id: str, run: Run, etag: str | None, clock: Clock) -> None:
        self.run_id = run_id
        self.run = run
        self._runs = runs
        self._name = _OPEN + run_id
        self._etag = etag
        self._clock = clock
        self._lock = threading.Lock()
        self._over = False

    def save(self, hold: timedelta = HOLD) -> None:
        """Write the run down, and hold it that much longer. Raises Busy where another worker has written it since."""
        with self._lock:
            if self._over:
                raise Busy
            self._over = not hold
            self.run.until = self._clock() + hold
            content = self.run.model_dump_json().encode()
            metadata = {"until": (self.run.idle_until or self.run.until).isoformat()}
            etag = blobs.swap(self._runs, self._name, content, self._etag, metadata=metadata)
            self._etag = etag or self._etag_if_it_holds(content)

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
            while not stop.wait(HOLD.total_seconds() / _RENEWALS_A_HOLD):
                with suppress(AzureError, Busy):
                    self.save()

        threading.Thread(target=renew, daemon=True).start()
        try:
            yield
        finally:
            stop.set()
            # If this fails too, the hold runs out by itself.
            with suppress(AzureError, Busy):
                self.save(timedelta(0))

    def _etag_if_it_holds(self, content: bytes) -> str:
        """A write whose answer was lost is sent again by the SDK, and then loses the race against itself."""
        stored = blobs.read(self._runs, self._name)
        if stored is None or stored.content != content:
            raise Busy
        return stored.etag


class RunStore:
    def __init__(self, runs: ContainerClient, clock: Clock) -> None:
        self._runs = runs
        self._clock = clock
        self._owner = uuid.uuid4().hex
        self._mine: set[str] = set()
        self._turns = threading.Condition()

    @contextmanager
    def claim(self, run_id: str, new: Run | None = None) -> Iterator[Claim | None]:
        """Hold the run. One that is not open is opened as `new`, or else yields None. Raises Busy."""
        with self._turn(run_id):
            claim = self._open(run_id, new) if new else self._take_over(run_id)
            if claim is None:
                yield None
                return
            with claim.kept():
                yield claim

    def open_run(self, run_id: str) -> Run | None:
        stored = blobs.read(self._runs, _OPEN + run_id)
        return Run.model_validate_json(stored.content) if stored else None

    def due(self) -> list[str]:
        """The open runs that are neither held nor backing off, with the one that has waited longest first."""
        idle_since = {}
        for blob in self._runs.list_blobs(_OPEN, include=["metadata"]):
            if until := (blob.metadata or {}).get("until"):
                idle_since[blob.name.removeprefix(_OPEN)] = datetime.fromisoformat(until)
        now = self._clock()
        return sorted((run_id for run_id, time in idle_since.items() if time <= now), key=idle_since.__getitem__)

    def result_url(self, run_id: str) -> str:
        return blobs.address(self._runs.get_blob_client(_result_name(run_id)))

    def judgement(self, run_id: str) -> Judgement | None:
        stored = blobs.read(self._runs, _result_name(run_id))
        if stored is None:
            return None
        result = Result.model_validate_json(stored.content)
        return Judgement(result, Fingerprint.from_metadata(stored.metadata), stored.metadata.get("opening", ""))

    def make_final(self, judgement: Judgement) -> Judgement:
        """Store the verdict, and return it. Where another worker was first, that one's verdict stands."""
        result = judgement.result
        # These cannot be made again from result.json, so they go first.
        self._write_rows(result)
        content = result.to_json().encode()
        if blobs.swap(self._runs, _result_name(result.run_id), content, None, metadata=_metadata(judgement)):
            return judgement
        return self.judgement(result.run_id) or judgement

    def add_location(self, judgement: Judgement, location: str) -> Judgement:
        result = judgement.result.model_copy(update={"location": location})
        blobs.write(self._runs, _result_name(result.run_id), result.to_json().encode(), metadata=_metadata(judgement))
        return judgement._replace(result=result)

    def _write_rows(self, result: Result) -> None:
        def write(name: str, content: bytes, kind: str) -> None:
            blobs.write(self._runs, f"{result.run_id}/{name}", content, kind)

        if result.problems:
            side_by_side(
                partial(write, "report.html", report.private_report(result).encode(), "text/html; charset=utf-8"),
                partial(write, "problems.csv", report.problems_csv(result), "text/csv; charset=utf-8"),
            )

    @contextmanager
    def _turn(self, run_id: str) -> Iterator[None]:
        """One thread of this process at a time. So a claim in our own name, found during a turn, is a leftover."""
        with self._turns:
            if not self._turns.wait_for(lambda: run_id not in self._mine, HOLD.total_seconds()):
                raise Busy
            self._mine.add(run_id)
        try:
            yield
        finally:
            with self._turns:
                self._mine.remove(run_id)
                self._turns.notify_all()

    def _open(self, run_id: str, run: Run) -> Claim:
        run.opening = uuid.uuid4().hex
        run.owner = self._owner
        claim = Claim(self._runs, run_id, run, None, self._clock)
        with suppress(Busy):
            claim.save()
            return claim
        if earlier := self._take_over(run_id):
            return earlier
        raise Busy

    def _take_over(self, run_id: str) -> Claim | None:
        stored = blobs.read(self._runs, _OPEN + run_id)
        if stored is None:
            return None
        run = Run.model_validate_json(stored.content)
        if run.owner != self._owner and run.until and run.until > self._clock():
            raise Busy
        run.owner = self._owner
        claim = Claim(self._runs, run_id, run, stored.etag, self._clock)
        claim.save()
        return claim


def _result_name(run_id: str) -> str:
    return f"{run_id}/result.json"


def _metadata(judgement: Judgement) -> dict[str, str]:
    metadata = judgement.fingerprint.to_metadata() if judgement.fingerprint else {}
    if judgement.opening:
        metadata["opening"] = judgement.opening
    return metadata
