"""10M rows (1.1 GB) from a blob on Azurite to the event, with the peak memory of the worker and its children."""

import json
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil
from azure.functions.queue import QueueMessage

from benchmarks import bed
from blobgate.cli.local.azurite import run_azurite
from blobgate.cli.local.topic import run_topic
from blobgate.service import triggers
from blobgate.service.cloud import Cloud
from blobgate.service.settings import Settings

FILES = Path(".blobgate/bench")


def with_peak(work):
    """Seconds, and the highest sum of resident memory over this process and the Python ones that it started."""
    done, peak, me = threading.Event(), [0], psutil.Process()

    def watch():
        while not done.wait(0.01):
            ours = [me, *(child for child in me.children() if "python" in child.name())]
            peak[0] = max(peak[0], sum(process.memory_info().rss for process in ours))

    watcher = threading.Thread(target=watch)
    watcher.start()
    started = time.perf_counter()
    work()
    seconds = time.perf_counter() - started
    done.set()
    watcher.join()
    return seconds, peak[0]


def main():
    files = {"1M rows": FILES / "large/a.csv", "10M rows": FILES / "huge/a.csv"}
    # In another process, or the making of the files would count as this one's memory.
    with ProcessPoolExecutor(1) as pool:
        list(pool.map(make, ["large", "huge"]))
    with (
        TemporaryDirectory() as scratch,
        run_azurite(Path(scratch, "azurite"), accounts=["big"]) as azurite,
        run_topic() as topic,
    ):
        values = bed.settings(Path(scratch), azurite.connection_string("big"), topic.endpoint, topic.key)
        cloud = Cloud(Settings(values | {"ROOT_FOLDER_PATH": str(FILES / "large")}))
        cloud.prepare()
        print("| From a blob to the event | Size | Time | Peak memory |\n| --- | --- | --- | --- |")
        for label, path in files.items():
            with path.open("rb") as content:
                cloud.data.upload_blob(f"{label}.csv", content)
            again = json.dumps({"file": f"data/{label}.csv", "force": True})
            runs = [
                with_peak(partial(triggers.on_message, cloud, QueueMessage(id=f"{label} {n}", body=again)))
                for n in range(5)
            ]
            result = cloud.run_store.judgement(topic.events[-1]["id"]).result
            assert [problem.count for problem in result.problems] == [result.rows // 1000] * 3, result.problems
            seconds, peak = median(seconds for seconds, _ in runs), max(peak for _, peak in runs)
            print(f"| {label} | {result.size / 1e9:.2f} GB | {seconds:.1f} s | {peak / 1e9:.2f} GB |", flush=True)


def make(name):
    from benchmarks.workloads import WORKLOADS, Workload, orders, with_checks, write

    huge = Workload("10M rows", "a.csv", lambda: with_checks(orders(10_000_000)))
    write(WORKLOADS.get(name, huge), FILES / name)


if __name__ == "__main__":
    main()
