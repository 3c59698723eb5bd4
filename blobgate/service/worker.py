"""The parent's end of one child process."""

import io
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, BinaryIO

import psutil

from blobgate.errors import Outage
from blobgate.result import Arrival
from blobgate.rules import Plugins, Rules
from blobgate.service.seekable import BLOCK

_START_SECONDS = 180
_LOOK_SECONDS = 0.05


class Worker:
    """The child is a fresh interpreter: forking a process with threads is unsafe, and `__main__` is not ours."""

    def __init__(self) -> None:
        self.plugins = Plugins()
        paths = os.pathsep.join(path or os.curdir for path in sys.path)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "blobgate.service.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Arrow's default allocator holds a fifth more than a large table needs.
            env={"ARROW_DEFAULT_MEMORY_POOL": "system", **os.environ, "PYTHONPATH": paths},
        )
        assert self._process.stdin and self._process.stdout
        self._to, self._from = self._process.stdin, self._process.stdout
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
        self,
        stream: BinaryIO,
        arrival: Arrival,
        rules: Rules,
        history: Sequence[dict[str, Any]],
        too_big: Callable[["Worker"], bool],
    ) -> tuple[str, Any]:
        """One of result, time, memory and crash, with the Result or the cause. Passes on what `stream` raises."""
        size = stream.seek(0, io.SEEK_END)
        stream.seek(0)
        content = stream.read() if size <= BLOCK else None
        self._deadline = time.monotonic() + _START_SECONDS
        over = threading.Event()
        watcher = threading.Thread(target=self._watch, args=(over, too_big), daemon=True)
        watcher.start()
        try:
            self._await_start()
            self._deadline = time.monotonic() + rules.limits.max_seconds
            self.plugins = rules.plugins
            self._tell((arrival, rules, list(history), size, content))
            word, value = self._converse(stream)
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

    def _converse(self, stream: BinaryIO) -> tuple[str, Any]:
        while True:
            word, value = self._listen()
            if word == "read":
                # Slow storage is no fault of the file's, so the clock stands still while we wait for it.
                left, self._deadline = self._deadline - time.monotonic(), float("inf")
                stream.seek(value[0])
                piece = stream.read(value[1])
                self._deadline = time.monotonic() + left
                self._tell(piece)
            elif word == "log":
                logging.getLogger("blobgate").log(*value)
            else:
                return word, value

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
            return (
                (self._killed_for, None) if self._killed_for else ("memory", None) if code == -9 else ("crash", cause)
            )
        return word, value

    def _watch(self, over: threading.Event, too_big: Callable[["Worker"], bool]) -> None:
        while not over.wait(_LOOK_SECONDS):
            self._killed_for = "time" if time.monotonic() > self._deadline else "memory" if too_big(self) else None
            if self._killed_for:
                self._process.kill()
                return
