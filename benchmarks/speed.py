"""blobgate beside its peers: `python -m benchmarks.speed [WORKLOAD...]`. All must first find the same failures."""

import json
import platform
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil

from benchmarks.workloads import WORKLOADS, write

FILES = Path(".blobgate/bench")
PEERS = {
    "plain_gx": "plain GX",
    "pandera_pandas": "pandera, pandas",
    "pandera_polars": "pandera, polars",
    "polars_query": "polars query",
    "duckdb_query": "DuckDB query",
    "bare_read": "bare read",
}
# These need a suite to be translated for them, which is done for the orders and the payments.
TRANSLATED = ("pandera_pandas", "pandera_polars", "polars_query", "duckdb_query")


def measure(contender, path, repeats):
    command = [sys.executable, "-m", "benchmarks.contenders", contender, str(path), str(repeats)]
    return json.loads(subprocess.check_output(command))


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def shown(seconds):
    if seconds >= 1:
        return f"{seconds:.1f} s"
    decimals = 0 if seconds >= 0.01 else 1
    return f"{seconds * 1000:.{decimals}f} ms"


def warm(names):
    row("Warm, file to result", "blobgate", *PEERS.values())
    row(*["---"] * (2 + len(PEERS)))
    for name in names:
        workload = WORKLOADS[name]
        path = write(workload, FILES / name)
        ours = measure("blobgate", path, max(workload.repeats, 5))
        cells = []
        for peer in PEERS:
            if peer in TRANSLATED and not workload.translated:
                cells.append("")
                continue
            theirs = measure(peer, path, workload.repeats)
            assert peer == "bare_read" or theirs["failures"] == ours["failures"], (name, peer, theirs, ours)
            cells.append(f"{shown(theirs['seconds'])} ({theirs['seconds'] / ours['seconds']:.2f}x)")
        row(workload.label, shown(ours["seconds"]), *cells)


def cold():
    path = write(WORKLOADS["small"], FILES / "small")
    commands = {
        "First verdict, plain GX": ["-m", "benchmarks.contenders", "plain_gx", path, "0"],
        "First verdict, `blobgate.Gate`": ["-m", "benchmarks.contenders", "blobgate", path, "0"],
        "First verdict, `blobgate validate`": ["-m", "blobgate", "validate", path, "--config", path.parent],
        "`import function_app`": ["-c", "import function_app"],
        "`blobgate --help`": ["-m", "blobgate", "--help"],
    }
    seconds = {label: [] for label in commands}
    for _ in range(7):
        for label, arguments in commands.items():
            start = time.perf_counter()
            done = subprocess.run([sys.executable, *arguments], capture_output=True)
            seconds[label].append(time.perf_counter() - start)
            assert done.returncode in (0, 1) and not done.stderr, done.stderr
    print()
    row("Cold, a new process", "Time")
    row("---", "---")
    for label, times in seconds.items():
        row(label, shown(statistics.median(times)))


if __name__ == "__main__":
    chosen = sys.argv[1:] or [*WORKLOADS, "cold"]
    print(f"{psutil.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}. Medians.\n")
    if workloads := [name for name in chosen if name != "cold"]:
        warm(workloads)
    if "cold" in chosen:
        cold()
