"""Files a minute through the queue, with 1 and with 2 worker processes, each with one warm child.

Azurite runs on the same cores as the workers, so more workers gain less here than separate instances would.
The processor time and memory of the workers alone are what a sizing estimate should start from.
"""

import argparse
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks import bed
from blobgate.cli.local.azurite import run_azurite
from blobgate.cli.local.topic import run_topic
from blobgate.service import jobs
from blobgate.service.cloud import Cloud
from blobgate.service.settings import Settings


def measure(count: int, files: int, rows: int) -> str:
    with TemporaryDirectory() as folder, run_azurite() as azurite, run_topic() as topic, ExitStack() as stack:
        values = bed.settings(Path(folder), azurite.connection_string(), topic.endpoint, topic.key)
        cloud = Cloud(Settings(values))
        cloud.prepare()
        contents = [bed.trips(rows, bad) for bad in (True, False)]

        def run(label: str, size: int) -> float:
            """One file in ten fails."""
            names = [f"{label}/{number}.csv" for number in range(size)]
            for number, name in enumerate(names):
                cloud.data.upload_blob(name, contents[bool(number % 10)])
            topic.events.clear()
            started = time.perf_counter()
            for name in names:
                jobs.send(cloud.queue, jobs.CheckFile(file=f"data/{name}", cause=jobs.Cause.UPLOAD))
            while bed.backlog(cloud):
                time.sleep(0.1)
            took = time.perf_counter() - started
            verdicts = {event["subject"]: event["data"]["success"] for event in topic.events}
            assert verdicts == {f"data/{name}": bool(number % 10) for number, name in enumerate(names)}
            return took

        workers = [psutil.Process(stack.enter_context(bed.start_worker(values)).pid) for _ in range(count)]
        run("warm", 10 * count)
        family = [process for worker in workers for process in (worker, *worker.children())]
        before = sum(sum(process.cpu_times()[:2]) for process in family)
        took = run("timed", files)
        used = sum(sum(process.cpu_times()[:2]) for process in family) - before
        memory = sum(process.memory_info().rss for process in family) / count / 2**20
        return f"{count:>7}{files / took * 60:>16,.0f}{used / files * 1000:>16.0f}{memory:>14.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--files", type=int, default=300)
    parser.add_argument("--rows", type=int, default=10_000)
    options = parser.parse_args()
    print(f"{'Workers':>7}{'Files a minute':>16}{'CPU ms a file':>16}{'MB a worker':>14}")
    for count in (1, 2):
        print(measure(count, options.files, options.rows), flush=True)


if __name__ == "__main__":
    main()
