"""Time and peak memory on large files: `python -m benchmarks.memory [files] [service]`. It takes 40 GB of disk.

Memory is the highest sum of resident memory over a process and its children, taken every 20 ms.
"""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil
from azure.storage.blob import BlobBlock

from benchmarks import bed, large_files
from benchmarks.speed import row
from benchmarks.workloads import write_rules
from blobgate.cli.local.azurite import run_azurite
from blobgate.cli.local.topic import run_topic
from blobgate.service.cloud import Cloud
from blobgate.service.settings import Settings

FOLDER = Path(".blobgate/bench/sizes")
FILES = [(10, "csv"), (10, "parquet"), (10, "csv.gz"), (10, "jsonl"), (10, "json"), (10, "xml"), (44, "csv")]
BLOB_MILLIONS = [10, 84]
ROUTES = "routes: [{match: '*', suite: suite, drift: true, split: true}]\n"
ONE_ARRIVAL = """
import sys
from blobgate.service import triggers
from blobgate.service.cloud import Cloud
from blobgate.service.settings import Settings
triggers.on_blob(Cloud(Settings()), "data", sys.argv[1])
"""


class Cost(NamedTuple):
    seconds: float
    memory: int
    disk: int
    output: bytes


def cost_of(arguments, environment=None):
    """Of a new Python process, to its exit."""
    started = time.perf_counter()
    memory = disk = 0
    with TemporaryDirectory() as scratch, Path(scratch, "output").open("w+b") as output:
        process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=output, env=environment)
        family = [process]
        while process.poll() is None:
            with suppress(psutil.Error, OSError):
                # Looking for children is slow, and there is only ever one.
                if len(family) == 1:
                    family += process.children()
                memory = max(memory, sum(member.memory_info().rss for member in family))
                disk = max(disk, sum(map(temporary_bytes, family)))
            time.sleep(0.02)
        output.seek(0)
        return Cost(time.perf_counter() - started, memory, disk, output.read())


def temporary_bytes(process):
    """The size of its open files that have no name. Linux lists them under /proc."""
    sizes = (link.stat() for link in Path(f"/proc/{process.pid}/fd").iterdir())
    return sum(size.st_size for size in sizes if not size.st_nlink)


def head(first):
    row(first, "Size", "Time", "Peak memory", "Temporary disk")
    row(*["---"] * 5)


def show(label, size, cost):
    row(
        label,
        f"{size / 1e9:.2f} GB",
        f"{cost.seconds:.1f} s",
        f"{cost.memory / 1e6:.0f} MB",
        f"{cost.disk / 1e6:.0f} MB",
    )


def assert_right(result, millions):
    counts = [problem["count"] for problem in result["problems"]]
    assert (result["rows"], counts) == (millions * large_files.BATCH_ROWS, [millions * 1000] * 3), result["problems"]


def files():
    head("`blobgate validate`")
    for millions, extension in FILES:
        path = large_files.write_large(FOLDER, millions, extension)
        cost = cost_of(["-m", "blobgate", "validate", path, "--config", FOLDER, "--json"])
        assert_right(json.loads(cost.output), millions)
        show(f"{millions}M rows, {extension}", path.stat().st_size, cost)


def upload(blob, millions):
    blocks = []
    for number, block in enumerate(large_files.csv_blocks(millions)):
        blob.stage_block(f"{number:06}", block)
        blocks.append(BlobBlock(f"{number:06}"))
    blob.commit_block_list(blocks)
    return blob.get_blob_properties().size


def through_service(millions):
    with (
        TemporaryDirectory(dir=FOLDER) as scratch,
        run_azurite(Path(scratch, "azurite"), accounts=["big"]) as azurite,
        run_topic() as topic,
    ):
        values = bed.settings(Path(scratch), azurite.connection_string("big"), topic.endpoint, topic.key)
        write_rules(Path(scratch), large_files.checks_with_one_key())
        Path(scratch, "routes.yml").write_text(ROUTES)
        cloud = Cloud(Settings(values))
        cloud.prepare()
        size = upload(cloud.data.get_blob_client("orders.csv"), millions)
        cost = cost_of(["-c", ONE_ARRIVAL, "orders.csv"], os.environ | values)
        assert_right(cloud.run_store.judgement(topic.events[-1]["id"]).result.to_dict(), millions)
        show(f"{millions}M rows, csv", size, cost)


def service():
    FOLDER.mkdir(parents=True, exist_ok=True)
    head("The service, with drift and `split`")
    for millions in BLOB_MILLIONS:
        through_service(millions)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["files", "service"]:
        {"files": files, "service": service}[part]()
        print()
