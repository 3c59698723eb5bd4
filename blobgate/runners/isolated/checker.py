"""Checking files in warm child processes, so that no file can take its neighbours or the caller down."""

import io
import os
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, Self

import psutil

from blobgate import outcome
from blobgate.result import Arrival, Problem, Result
from blobgate.rules import Rules
from blobgate.runners.isolated.admission import Ticket, next_admitted
from blobgate.runners.isolated.job import Job
from blobgate.runners.isolated.seekable import BLOCK
from blobgate.runners.isolated.worker import Worker
from blobgate.sinks import Sink

MB = 2**20
# A child with GX and pandas loaded and room for a small file, and the size at which one is not worth keeping.
_WARM = 300 * MB
_BLOATED = 700 * MB
# A file may take this many times its size, packed as it is. A large one is streamed, and takes no more than _LARGE.
_GROWTH = 15
_LARGE = 700 * MB
# For the Functions host and the Python worker.
_RESERVE = 600 * MB


def available_memory() -> int:
    """What all children together may hold: CHECK_MEMORY_MB, or else the machine's memory less a reserve."""
    if given := os.environ.get("CHECK_MEMORY_MB"):
        return int(given) * MB
    sizes = [int(psutil.virtual_memory().total)]
    for limit in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            sizes.append(int(Path("/sys/fs/cgroup", limit).read_text()))
    return max(min(sizes) - _RESERVE, 2 * _WARM)


def _stop_all(workers: list[Worker]) -> None:
    while workers:
        workers.pop().stop()


class Checker:
    """`gate.judge` with `limits.max_seconds` and a memory limit enforced. Safe to use from many threads.

    Children start when first needed. Files are admitted in the order they come, as far as `workers` and a guess
    at their memory allow, and one that fits may pass one that does not.
    A file that outgrows its guess among others is checked again alone before it is blamed.
    """

    def __init__(self, workers: int | None = None, memory: int | None = None) -> None:
        self._most = workers or min(max(os.cpu_count() or 1, 2), 4)
        self._memory = memory or available_memory()
        self._idle: list[Worker] = []
        self._busy: dict[Worker, int] = {}
        self._waiting: list[Ticket] = []
        self._change = threading.Condition()
        weakref.finalize(self, _stop_all, self._idle)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._change:
            _stop_all(self._idle)

    def warm_up(self) -> None:
        """Start a child if there is none, so that it can load while the caller does other things."""
        with self._change:
            if not self._idle and not self._busy:
                self._idle.append(Worker())

    def check(
        self,
        stream: BinaryIO,
        arrival: Arrival,
        rules: Rules,
        history: Sequence[dict[str, Any]] = (),
        sink: Sink | None = None,
    ) -> Result:
        """Raises Outage, and whatever reading `stream` or writing to `sink` raises. All else is a Result."""
        if refusal := outcome.refusal(arrival, rules):
            return refusal
        size = stream.seek(0, io.SEEK_END)
        stream.seek(0)
        job = Job(arrival, rules, list(history), size, stream.read() if size <= BLOCK else None, sink is not None)
        guess = min(_WARM + min(_GROWTH * size, _LARGE), self._memory)
        for need in dict.fromkeys((guess, self._memory)):
            with self._admitted(need, rules) as worker:
                word, value = worker.check(job, stream, sink, self._too_big)
            if isinstance(value, Result):
                return value
            if sink is not None:
                sink.discard()
            if word != "memory":
                break
        return outcome.conclude(arrival, rules, [self._problem(word, value, rules)])

    def _problem(self, word: str, cause: str | None, rules: Rules) -> Problem:
        if word == "time":
            message = (
                f"Checking took longer than the limit of {rules.limits.max_seconds:g} seconds. Look for a regular "
                "expression that backtracks or a slow plugin, or raise `limits.max_seconds` in routes.yml."
            )
        elif word == "memory":
            message = (
                f"Checking ran out of memory, with {self._memory // MB:,} MB to use. Use a larger instance, or check "
                "the file with `blobgate validate --engine spark`."
            )
        else:
            message = f"The process that checked the file crashed ({cause}). If the rules use plugins, suspect those."
        return Problem(code="crash" if word == "crash" else "limit", message=message)

    def _too_big(self, worker: Worker) -> bool:
        """Whether memory is short, and this is the child that is furthest past what it was admitted for."""
        with self._change:
            used = {each: each.memory() for each in (*self._busy, *self._idle)}
            if sum(used.values()) <= self._memory:
                return False
            if self._idle:
                _stop_all(self._idle)
                return False
            return worker is max(self._busy, key=lambda each: used[each] - self._busy[each])

    @contextmanager
    def _admitted(self, need: int, rules: Rules) -> Iterator[Worker]:
        ticket = Ticket(need)
        with self._change:
            self._waiting.append(ticket)
            try:
                self._change.wait_for(lambda: self._next_admitted() is ticket)
                worker = self._worker(rules)
                self._busy[worker] = need
            finally:
                self._waiting.remove(ticket)
                self._change.notify_all()
        try:
            yield worker
        finally:
            with self._change:
                del self._busy[worker]
                if worker.alive and worker.memory() < _BLOATED:
                    self._idle.append(worker)
                else:
                    worker.stop()
                self._change.notify_all()

    def _next_admitted(self) -> Ticket | None:
        if len(self._busy) >= self._most:
            return None
        return next_admitted(self._waiting, self._memory - sum(self._busy.values()))

    def _worker(self, rules: Rules) -> Worker:
        while self._idle:
            worker = self._idle.pop()
            # Python cannot unload a plugin, so an edit to one takes a new process.
            if worker.alive and (not worker.plugins.sources or worker.plugins == rules.plugins):
                return worker
            worker.stop()
        return Worker()
