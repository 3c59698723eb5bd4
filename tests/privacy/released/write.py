"""Writes stored.json.gz: the rules, results and site that version 0.1.0 made of the marked files.

Run it with that version's checkout first on PYTHONPATH, then that checkout's tests/service, then tests/privacy.
"""

import gzip
import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from marked import HEADER, as_csv, as_workbook, bad_rows, rows
from service_rig import Rig, check

from blobgate.cli.local.azurite import run_azurite
from blobgate.cli.local.topic import run_topic
from blobgate.runners.isolated.checker import Checker

ROUTES = [
    {"match": "patients_*", "checkpoint": "patients"},
    {"match": "retired_*", "checkpoint": "retired"},
    {"match": "headerless_*", "suite": "headerless", "drift": {"min_runs": 3}},
    {"match": "spread_*", "suite": "spread"},
]
SPREAD = {"bins": [0, 10, 10**7], "weights": [0.5, 0.5]}


def write_rules(rig, folder):
    samples = [folder / f"patients_{day}.csv" for day in range(3)]
    for day, sample in enumerate(samples):
        sample.write_bytes(as_csv(rows(day)))
    for name in ("patients", "retired"):
        (rig.folder / "routes.yml").unlink()
        command = ["add", *samples, "--name", name, "--config", rig.folder]
        subprocess.run([sys.executable, "-m", "blobgate", *command], check=True, cwd=folder)
    rig.write("expectations/headerless.json", {"expectations": [check("table_row_count_to_be_between", min_value=1)]})
    divergence = check("column_kl_divergence_to_be_less_than", column="salary", partition_object=SPREAD, threshold=0.1)
    rig.write("expectations/spread.json", {"expectations": [divergence]})
    rig.write("routes.yml", {"routes": ROUTES})


def send_files(rig):
    table = [HEADER, *rows(5)]
    rig.arrive("patients_bad.csv", as_csv(bad_rows(4)))
    rig.arrive("patients_one.xlsx", as_workbook(Cover=[["Hello"]], Qzxsheet=table))
    rig.arrive("patients_two.xlsx", as_workbook(Qzxsheet=table, Qzxcopy=table))
    rig.arrive("retired_good.csv", as_csv(rows(6)))
    rig.arrive("spread_1.csv", as_csv(rows(7)))
    for day in range(4):
        rig.arrive(f"headerless_{day}.csv", as_csv(rows(day), header=["QZXALICE", "Qzxflu", "739001", "QZX~!~000001"]))
    rig.arrive("headerless_4.csv", as_csv(bad_rows(4), header=["QZXBOB", "Qzxflu", "739001", "QZX~!~000001"]))


def main():
    with run_azurite(accounts=["old"], key="dGVzdHM1") as azurite, run_topic() as topic, Checker(1) as checker:
        with TemporaryDirectory() as scratch:
            rig = Rig(azurite.connection_string("old"), topic, Path(scratch, "config"), checker)
            (rig.folder / "expectations/orders.json").unlink()
            write_rules(rig, Path(scratch))
            send_files(rig)
            files = [path for path in rig.folder.rglob("*") if path.is_file()]
            stored = {"config": {path.relative_to(rig.folder).as_posix(): path.read_text() for path in files}}
        for container in ("runs", "$web"):
            names = [name for name in rig.names(container) if not name.endswith(("report.html", "problems.csv"))]
            stored[container] = {name: rig.read(container, name).decode("latin-1") for name in names}
    Path(__file__).with_name("stored.json.gz").write_bytes(gzip.compress(json.dumps(stored).encode(), mtime=0))


if __name__ == "__main__":
    main()
