"""The parent's end of one child process."""

import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import psutil

from blobgate.errors import Outage
from blobgate.rules import Plugins
from blobgate.runners.isolated.job import Job
from blobgate.sinks import Sink

_START_SECONDS = 180
_LOOK_SECONDS = 0.05
_KILLED = -9
# With one allocator that keeps some freed memory, each part reuses that of the last. Fresh memory is a tenth slower.
_ALLOCATION = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "MALLOC_MMAP_THRESHOLD_": str(16 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}
# blobgate makes no GX context, which alone could report anything. A plugin might.
_NO_TELEMETRY = {"GX_ANALYTICS_ENABLED": "false"}


class Worker:
    """The child is a fresh interpreter: forking a process with threads is unsafe, and `__main__` is not ours."""

    def __init__(self) -> None:
        self.plugins = Plugins()
        paths = os.pathsep.join(path or os.curdir for path in sys.path)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "blobgate.runners.isolated.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**_ALLOCATION, **os.environ, "PYTHONPATH": paths, **_NO_TELEMETRY},
        )
        assert self._process.stdin and self._process.stdout
        self._to = self._process.stdin
        self._from = self._process.stdout
        self._usage = psutil.Process(self._process.pid)
        self._ready = False
        self._deadline = 0.0
        self._killed_for: str | None = None

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def memory(self) -> int:
        try:
            return int(self._usage.memory_info().rss)
        except psutil.Error:
            return 0

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        self._from.close()
        with suppress(OSError):
            self._to.close()

    def check(
        self, job: Job, stream: BinaryIO, sink: Sink | None, too_big: Callable[["Worker"], bool]
    ) -> tuple[str, Any]:
        """One of result, time, memory and crash, with the Result or the cause. Passes on what `stream` raises."""
        self._deadline = time.monotonic() + _START_SECONDS
        over = threading.Event()
        watcher = threading.Thread(target=self._watch, args=(over, too_big), daemon=True)
        watcher.start()
        try:
            self._await_start()
            self._deadline = time.monotonic() + job.rules.limits.max_seconds
            self.plugins = job.rules.plugins
            self._tell(job)
            word, value = self._converse(stream, sink)
        except BaseException:
            self.stop()
            raise
        finally:
            over.set()
            watcher.join()
        if word != "result" or self._killed_for:
            self.stop()
        if word == "outage":
            raise Outage(value)
        return word, value

    def _await_start(self) -> None:
        if not self._ready:
            word, cause = self._listen()
            if word != "ready":
                raise Outage(f"The process that checks files did not start: {cause or f'it ran out of {word}'}.")
            self._ready = True

    def _converse(self, stream: BinaryIO, sink: Sink | None) -> tuple[str, Any]:
        while True:
            word, value = self._listen()
            if word == "read":
                start, most = value
                with self._clock_stopped():
                    stream.seek(start)
                    piece = stream.read(most)
                self._tell(piece)
            elif word == "write" and sink is not None:
                with self._clock_stopped():
                    sink.write(*value)
            elif word == "discard" and sink is not None:
                sink.discard()
            elif word == "log":
                logging.getLogger("blobgate").log(*value)
            else:
                return word, value

    @contextmanager
    def _clock_stopped(self) -> Iterator[None]:
        """Slow storage is no fault of the file's."""
        left = self._deadline - time.monotonic()
        self._deadline = float("inf")
        yield
        self._deadline = time.monotonic() + left

    def _tell(self, value: Any) -> None:
        # That the child has died is found out by listening.
        with suppress(OSError):
            pickle.dump(value, self._to)
            self._to.flush()

    def _listen(self) -> tuple[str, Any]:
        try:
            word, value = pickle.load(self._from)
        except (EOFError, pickle.UnpicklingError):
            code = self._process.wait()
            cause = f"exit code {code}" if code >= 0 else f"signal {-code}, {signal.strsignal(-code)}"
            # SIGKILL from elsewhere is how the kernel ends a process when memory has run out.
            if self._killed_for or code == _KILLED:
                return self._killed_for or "memory", None
            return "crash", cause
        return word, value

    def _watch(self, over: threading.Event, too_big: Callable[["Worker"], bool]) -> None:
        while not over.wait(_LOOK_SECONDS):
            if time.monotonic() > self._deadline:
                self._killed_for = "time"
            elif too_big(self):
                self._killed_for = "memory"
            if self._killed_for:
                self._process.kill()
                return
