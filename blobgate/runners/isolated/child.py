"""The process in which files are checked, one at a time. It talks to its parent in pickles over two pipes.

child:  ready                                 parent:  a Job
child:  read (start, most)                    parent:  the bytes
child:  log, write (name, bytes) or discard, any number of times
child:  result, outage, memory or crash
"""

import faulthandler
import gc
import io
import logging
import os
import pickle
import signal
import sys
import threading
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from blobgate import gate
from blobgate.errors import Outage
from blobgate.runners.isolated.job import Job
from blobgate.runners.isolated.seekable import Seekable

# A child whose parent was killed, and which is itself stuck, ends this long after its time limit.
_ORPHAN_SECONDS = 300
_LONGEST_TIMER = 1e6
_BUFFER_BYTES = 1 << 18
# The most that Linux gives any user.
_PIPE_BYTES = 1 << 20


class _Parent:
    def __init__(self) -> None:
        self._in = os.fdopen(os.dup(0), "rb")
        self._out = os.fdopen(os.dup(1), "wb")
        # Readers may ask for bytes from threads of their own.
        self.lock = threading.RLock()
        # What a plugin prints must reach neither the pipe nor, as it may hold cell values, a log.
        nowhere = os.open(os.devnull, os.O_RDWR)
        for number in (0, 1, 2):
            os.dup2(nowhere, number)

    def tell(self, word: str, value: Any = None) -> None:
        with self.lock:
            pickle.dump((word, value), self._out)
            self._out.flush()

    def listen(self) -> Any:
        return pickle.load(self._in)


class _Relay(logging.Handler):
    def __init__(self, parent: _Parent) -> None:
        super().__init__()
        self._parent = parent

    def emit(self, record: logging.LogRecord) -> None:
        self._parent.tell("log", (record.levelno, record.getMessage()))


class _Remote(Seekable):
    def __init__(self, parent: _Parent, size: int, seconds: float) -> None:
        super().__init__(size)
        self._parent = parent
        self._seconds = seconds

    def fetch(self, start: int, most: int) -> bytes:
        with self._parent.lock:
            if self.closed:
                raise ValueError("The file is closed.")
            self._parent.tell("read", (start, most))
            piece: bytes = self._parent.listen()
        if not piece:
            raise Outage("The file could not be read to its end.")
        faulthandler.dump_traceback_later(self._seconds, exit=True)
        return piece


class _RemoteSink:
    def __init__(self, parent: _Parent) -> None:
        self._parent = parent

    def write(self, name: str, data: bytes) -> None:
        self._parent.tell("write", (name, data))

    def discard(self) -> None:
        self._parent.tell("discard")


def _widen_pipes() -> None:
    """A file then passes through with fewer turns. Where the system refuses, it is only slower."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            for number in (0, 1):
                fcntl.fcntl(number, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def main() -> None:
    _widen_pipes()
    parent = _Parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # pandas remarks on a pattern that refers to one of its groups, which is nothing to act on.
    warnings.filterwarnings("ignore", category=UserWarning, module="great_expectations")
    # When memory runs out faster than the parent can see, the kernel should pick this process and not the worker.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    try:
        gate.warm_up()
    except Exception as error:
        parent.tell("broken", f"{type(error).__name__}: {error}")
        return
    # What the imports made lives for good, so no collection need look at it again.
    gc.freeze()
    parent.tell("ready")
    logging.getLogger("blobgate").addHandler(_Relay(parent))
    with suppress(EOFError, BrokenPipeError):
        while True:
            _serve(parent, parent.listen())


def _serve(parent: _Parent, job: Job) -> None:
    seconds = min(job.rules.limits.max_seconds + _ORPHAN_SECONDS, _LONGEST_TIMER)
    faulthandler.dump_traceback_later(seconds, exit=True)
    raw = _Remote(parent, job.size, seconds)
    stream: BinaryIO = io.BufferedReader(raw, _BUFFER_BYTES) if job.content is None else io.BytesIO(job.content)
    sink = _RemoteSink(parent) if job.has_sink else None
    answer: tuple[str, Any]
    try:
        answer = "result", gate.judge(stream, job.arrival, job.rules, job.history, sink)
    except Outage as error:
        answer = "outage", str(error)
    except MemoryError:
        answer = "memory", None
    except Exception as error:
        answer = "crash", type(error).__name__
    with parent.lock:
        raw.close()
        parent.tell(*answer)
    faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    main()
    os._exit(0)  # A plugin may have left threads behind.
