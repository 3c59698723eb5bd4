"""What `blobgate dev` and `blobgate demo` show."""

import logging
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.text import Text

from blobgate.cli.local.ports import Request, SetupError
from blobgate.cli.local.stack import DROP, STATE, Stack, run_stack
from blobgate.cli.local.topic import Event
from blobgate.cli.terminal import styled
from blobgate.report import render_terminal
from blobgate.report.text import plain
from blobgate.result import Result
from blobgate.rules import Config
from blobgate.service.settings import RUNS

_DEMO_SECONDS = 180


def _console() -> Console:
    return Console(file=styled(sys.stdout), highlight=False, markup=False, emoji=False)


def _say(*parts: str | tuple[str, str]) -> None:
    texts = [plain(part, keep="\n") if isinstance(part, str) else part for part in parts]
    _console().print(Text.assemble(*texts), soft_wrap=True)  # a wrapped link cannot be clicked


@contextmanager
def session(config: Path, port: int, storage_port: int) -> Iterator[Stack]:
    """Ends quietly on Ctrl-C, once the files in hand are done."""
    with run_stack(config, port, storage_port) as stack:
        logging.basicConfig(format="%(levelname)s %(message)s")
        # The structured lines say what the verdicts say.
        logging.getLogger("blobgate").addFilter(lambda record: not record.getMessage().startswith("{"))
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.default_int_handler)
        Config(config).routing()
        docs = stack.ask(Request("POST", f"{stack.url}/api/build_docs", {}, b""))
        _say(docs.body.decode().strip())
        try:
            yield stack
        except KeyboardInterrupt:
            _say("\nFinishing the files in hand. Press Ctrl-C again to stop now." if stack.host.busy else "")
            stack.host.wait()
            for event in stack.events():
                _show(stack, event)


def keep_serving(stack: Stack) -> None:
    _say(("\nblobgate is running.", "bold"), f" Ctrl-C stops it. Its data stays in {STATE}.")
    _say(f"  Drop folder  {DROP.resolve()}")
    _say(f"  HTTP         {stack.url}/api/validate?name=FILE")
    _say(f"  Storage      {stack.blobs.url}")
    while True:
        for event in stack.step():
            _show(stack, event)


def drop_samples(stack: Stack, files: list[Path]) -> None:
    """One after the other, so that the verdicts come in the same order every time."""
    for file in files:
        _say(f"\nUploading {file.as_posix()} ...")
        etag = stack.host.watched.get_blob_client(file.name).upload_blob(file.read_bytes(), overwrite=True)["etag"]
        deadline = time.monotonic() + _DEMO_SECONDS
        versions: set[str] = set()
        while etag.strip('"') not in versions:
            if time.monotonic() > deadline:
                raise SetupError(f"No event came for {file.name}. Does routes.yml ignore it?")
            for event in stack.step():
                _show(stack, event)
                versions.add(str(event["data"].get("etag")).strip('"'))


def _show(stack: Stack, event: Event) -> None:
    _say()
    if run_id := event["data"].get("run_id"):
        stored = stack.blobs.get_blob_client(RUNS, f"{run_id}/result.json").download_blob().readall()
        _console().print(render_terminal(Result.model_validate_json(stored).model_copy(update={"url": None})))
    _say(("Event  ", "dim"), f"{event['type']}  {plain(event.get('subject', ''))}")
    if url := event["data"].get("url"):
        _say(("Page   ", "dim"), url)
