"""The whole service on this machine: Azurite, the host, the site, the topic and the drop folder."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from queue import SimpleQueue

from azure.core.exceptions import ResourceExistsError, ServiceRequestError, ServiceResponseError
from azure.storage.blob import BlobServiceClient

from blobgate.cli.local.azurite import run_azurite
from blobgate.cli.local.drop import DropFolder
from blobgate.cli.local.functions import Function, check_project, load_functions
from blobgate.cli.local.host import Host
from blobgate.cli.local.ports import Request, Response, SetupError, serve
from blobgate.cli.local.topic import Event, run_topic
from blobgate.cli.local.web import answer
from blobgate.rules.config import WATCHED_CONTAINER
from blobgate.service.settings import OUTPUT, RUNS, WEB

STATE = Path(".blobgate")
SETTINGS = STATE / "settings.json"
DROP = Path("drop")
_POLL_SECONDS = 0.3


@dataclass(frozen=True)
class Stack:
    url: str
    blobs: BlobServiceClient
    host: Host
    drop: DropFolder
    ask: Callable[[Request], Response]
    arrived: SimpleQueue[Event]

    def step(self) -> list[Event]:
        """Runs the stack for a moment, and returns the events that came meanwhile."""
        self.drop.poll()
        self.host.poll(datetime.now(UTC))
        time.sleep(_POLL_SECONDS)
        return self.events()

    def events(self) -> list[Event]:
        """Those that have come since the last call."""
        return [self.arrived.get() for _ in range(self.arrived.qsize())]


@contextmanager
def run_stack(config: Path, port: int, storage_port: int) -> Iterator[Stack]:
    """Runs the project in the current folder. It points this process's settings at the stack, for good."""
    project = Path.cwd()
    check_project(project)
    STATE.mkdir(exist_ok=True)
    arrived: SimpleQueue[Event] = SimpleQueue()
    functions: list[Function] = []
    with ExitStack() as stack:
        stack.enter_context(_alone())
        ports = (storage_port, storage_port and storage_port + 1)
        connection = stack.enter_context(run_azurite(STATE / "storage", ports)).connection_string()
        blobs = stack.enter_context(BlobServiceClient.from_connection_string(connection, retry_total=0))
        for name in (WATCHED_CONTAINER, OUTPUT, RUNS, WEB):
            with suppress(ResourceExistsError):
                blobs.create_container(name)

        ask = partial(answer, functions=functions, web=blobs.get_container_client(WEB))
        url = stack.enter_context(serve(ask, port))
        topic = stack.enter_context(run_topic(arrived.put))
        # Each is set, so that a setting of a real deployment in the user's shell has no say.
        settings = dict.fromkeys(("AzureWebJobsStorage", "DATA_STORAGE", "DATA_DOC_STORAGE"), connection) | {
            "ROOT_FOLDER_PATH": str(config.resolve()),
            "STATIC_WEB_URL": url,
            "EVENT_GRID_ENDPOINT": topic.endpoint,
            "EVENT_GRID_KEY": topic.key,
        }
        os.environ.update(settings)
        SETTINGS.write_text(json.dumps({"Values": settings}, indent=2))

        functions += load_functions(project)
        host = Host(functions, json.loads((project / "host.json").read_bytes()), connection)
        stack.enter_context(closing(host))
        try:
            yield Stack(url, blobs, host, DropFolder(DROP, STATE / "dropped.json", host.watched), ask, arrived)
        except (ServiceRequestError, ServiceResponseError):
            raise SetupError("Azurite has stopped answering. Start blobgate again.") from None


@contextmanager
def _alone() -> Iterator[None]:
    """Two Azurites would overwrite each other's data. SQLite's lock works on every system, and dies with us."""
    with closing(sqlite3.connect(STATE / "lock", timeout=0)) as lock:
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise SetupError("blobgate is already running in this folder. Stop that one first.") from None
        yield
