"""Mixed files through 4 worker processes on Azurite, while things go wrong. Exits with 1 on any fault.

Files are overwritten, and their messages come twice or never. In the first half, workers are killed at random
and the topic is away for a while. In the second half the workers live on, so that a leak would show.
"""

import argparse
import json
import random
import sys
import time
from collections import Counter, defaultdict
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from benchmarks import bed
from blobgate.cli.local.azurite import run_azurite
from blobgate.cli.local.ports import Request, Response, serve
from blobgate.service import jobs, sweep
from blobgate.service.cloud import Cloud
from blobgate.service.settings import Settings

WORKERS = 4
MOST_GROWTH = 1.15
Versions = dict[tuple[str, str], str]


class Topic:
    def __init__(self) -> None:
        self.events: list[dict[str, Any]] = []
        self.away_until = 0.0
        self.refused = 0

    def answer(self, request: Request) -> Response:
        if time.monotonic() < self.away_until:
            self.refused += 1
            return Response(503)
        self.events += json.loads(request.body)
        return Response(200)


def drop(cloud: Cloud, rng: random.Random, name: str, versions: Versions) -> None:
    """Upload a file, note the status that it must get, and announce it up to three times."""
    kind = rng.choices(["good", "bad", "broken"], [6, 3, 1])[0]
    content = bed.trips(rng.choice([5, 200, 2000]), kind == "bad", rng.randrange(10**9))
    content += b'1,"never closed\n' if kind == "broken" else b""
    etag = cloud.data.get_blob_client(name).upload_blob(content, overwrite=True)["etag"].strip('"')
    versions[f"data/{name}", etag] = "unrouted" if name.endswith(".dat") else "passed" if kind == "good" else "failed"
    for _ in range(rng.choices([0, 1, 2, 3], [3, 77, 15, 5])[0]):
        jobs.send(cloud.queue, jobs.CheckFile(file=f"data/{name}", cause=jobs.Cause.UPLOAD))


def audit(cloud: Cloud, versions: Versions, events: list[dict[str, Any]]) -> Counter[str]:
    faults = Counter({"lost": 0, "wrong": 0, "stale": 0, "doubled": 0, "open": len(cloud.run_store.due())})
    pages = set(cloud.account.get_container_client("$web").list_blob_names())
    ids = defaultdict(set)
    for event in events:
        version = event["subject"], event["data"]["etag"]
        ids[version].add(event["id"])
        faults["wrong"] += event["data"]["status"] != versions[version]
        faults["lost"] += event["data"]["url"].removeprefix("https://site.test/") not in pages
    faults["doubled"] = sum(len(found) > 1 for found in ids.values())
    stored = {name.partition("/")[0] for name in cloud.runs.list_blob_names() if name.endswith("/result.json")}
    faults["lost"] += len(stored ^ {event["id"] for event in events})
    for blob in cloud.data.list_blobs():
        version = f"data/{blob.name}", blob.etag.strip('"')
        if version not in ids:
            faults["lost"] += 1
            continue
        result = json.loads(cloud.account.get_blob_client("output", f"{blob.name}.json").download_blob().readall())
        faults["stale"] += result["run_id"] not in ids[version]
        faults["wrong"] += result["status"] != versions[result["file"], result["etag"]]
    return faults


def memory(pids: list[int]) -> float:
    """The MB that one worker and its child hold, on average."""
    families = [[worker, *worker.children()] for worker in map(psutil.Process, pids)]
    return sum(process.memory_info().rss for family in families for process in family) / len(pids) / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--files", type=int, default=2000)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--outage", type=float, default=30, help="seconds")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, topic, versions, sizes, started = random.Random(options.seed), Topic(), {}, [], time.monotonic()
    half = options.files // 2
    kills = set(rng.sample(range(half), options.kills))

    with TemporaryDirectory() as folder, run_azurite() as azurite, serve(topic.answer) as address, ExitStack() as stack:
        values = bed.settings(Path(folder), azurite.connection_string(), address, "key")
        cloud = Cloud(Settings(values), clock=lambda: datetime.now(UTC) + sweep.QUIET)
        cloud.prepare()
        workers = [stack.enter_context(bed.start_worker(values)) for _ in range(WORKERS)]

        def drain(to: int) -> None:
            while bed.backlog(cloud) > to:
                assert all(worker.poll() is None for worker in workers), "A worker died by itself."
                time.sleep(0.05)

        names: list[str] = []
        for number in range(options.files):
            names.append(f"{number % 7}/trips {number}.{'dat' if rng.random() < 0.03 else 'csv'}")
            drop(cloud, rng, names[-1], versions)
            if rng.random() < 0.15:
                drop(cloud, rng, rng.choice(names[-30:]), versions)
            drain(40)
            if number in kills:
                victim = rng.randrange(WORKERS)
                workers[victim].kill()
                workers[victim] = stack.enter_context(bed.start_worker(values))
            if number == half // 2:
                topic.away_until = time.monotonic() + options.outage
            if number == half:
                drain(0)
            if number > half:
                sizes.append(memory([worker.pid for worker in workers]))
        drain(0)
        sweep.sweep(cloud)
        drain(0)
        faults = audit(cloud, versions, topic.events)

    # The first fifth is left out: new children are still filling their caches.
    fifth = len(sizes) // 5
    early, late = median(sizes[fifth : 2 * fifth]), median(sizes[-fifth:])
    runs = len({event["id"] for event in topic.events})
    print(f"{options.files:,} files in {len(versions):,} versions, {time.monotonic() - started:.0f} s")
    print(
        f"{len(kills)} workers killed, {topic.refused:,} events refused, {len(topic.events):,} sent for {runs:,} runs"
    )
    print(", ".join(f"{count} {fault}" for fault, count in faults.items()))
    print(f"A worker with its child: {early:.0f} MB early in the second half, {late:.0f} MB at its end")
    sys.exit(any(faults.values()) or late > early * MOST_GROWTH)


if __name__ == "__main__":
    main()
