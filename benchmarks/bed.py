"""What the service's benchmarks share: a feed with three checks, its settings, and worker processes.

Run as a script, this is one worker process: it takes messages off the queue as the Functions host would.
"""

import json
import logging
import os
import random
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from azure.core.exceptions import HttpResponseError
from azure.functions.queue import QueueMessage

from blobgate import Outage
from blobgate.runners.isolated.checker import Checker
from blobgate.service import triggers
from blobgate.service.cloud import Cloud
from blobgate.service.settings import Settings

os.environ["GX_ANALYTICS_ENABLED"] = "false"

CHECKS = [
    {"type": "expect_column_values_to_not_be_null", "kwargs": {"column": "trip_id"}},
    {"type": "expect_column_values_to_be_between", "kwargs": {"column": "passengers", "min_value": 1, "max_value": 6}},
    {"type": "expect_column_values_to_be_in_set", "kwargs": {"column": "payment", "value_set": ["card", "cash"]}},
]
TRIES = 5
LEASE_SECONDS = 30


def trips(rows: int, bad: bool = False, seed: int = 0) -> bytes:
    rng = random.Random(seed)
    lines = ["trip_id,pickup_at,zone,passengers,miles,payment,fare,tip"]
    for row in range(rows):
        when = f"2027-01-{rng.randint(1, 31):02} {rng.randrange(24):02}:{rng.randrange(60):02}:00"
        passengers = 0 if bad and row % 100 == 0 else rng.randint(1, 6)
        money = f"{rng.choice(['card', 'cash'])},{rng.uniform(3, 80):.2f},{rng.uniform(0, 9):.2f}"
        lines.append(f"{row},{when},{rng.randrange(260)},{passengers},{rng.uniform(0, 20):.1f},{money}")
    return "\n".join(lines).encode() + b"\n"


def settings(folder: Path, storage: str, endpoint: str, key: str) -> dict[str, str]:
    """Writes the rules into `folder`, and returns the app's settings."""
    (folder / "expectations").mkdir(parents=True, exist_ok=True)
    (folder / "expectations" / "trips.json").write_text(json.dumps({"name": "trips", "expectations": CHECKS}))
    (folder / "routes.yml").write_text('routes: [{match: "*.csv", suite: trips}]\nignore: ["*.tmp"]\n')
    return {
        "ROOT_FOLDER_PATH": str(folder),
        "DATA_STORAGE": storage,
        "STATIC_WEB_URL": "https://site.test",
        "EVENT_GRID_ENDPOINT": endpoint,
        "EVENT_GRID_KEY": key,
    }


def start_worker(values: dict[str, str]) -> subprocess.Popen[bytes]:
    """It ends when its standard input does, so it cannot outlive the benchmark."""
    return subprocess.Popen([sys.executable, "-m", "benchmarks.bed"], env=os.environ | values, stdin=subprocess.PIPE)


def backlog(cloud: Cloud) -> int:
    return cloud.queue.get_queue_properties().approximate_message_count or 0


def _listen(cloud: Cloud) -> None:
    while True:
        if not (got := cloud.queue.receive_message(visibility_timeout=LEASE_SECONDS)):
            time.sleep(0.2)
            continue
        tries = got.dequeue_count or 1
        handler, tries = (triggers.on_message, tries) if tries <= TRIES else (triggers.on_poison, tries - TRIES)
        try:
            handler(cloud, QueueMessage(id=got.id, body=got.content, dequeue_count=tries))
            settle = cloud.queue.delete_message
        except Outage:
            settle = partial(cloud.queue.update_message, visibility_timeout=1)
        # Another worker has the message by now if this one was slow.
        with suppress(HttpResponseError):
            settle(got)


if __name__ == "__main__":
    logging.getLogger("blobgate").setLevel(logging.CRITICAL)
    worker = Cloud(Settings(), Checker(workers=1))
    for _ in range(4):
        threading.Thread(target=_listen, args=(worker,), daemon=True).start()
    sys.stdin.read()
