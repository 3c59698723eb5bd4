"""One contender on one file, in a process of its own: `python -m benchmarks.contenders NAME FILE REPEATS`.

Each returns a function that goes from the file to its failed checks: their places in the suite, with the number
of failing rows where a check has one.
"""

import json
import os
import statistics
import sys
import time
import warnings
from pathlib import Path

from benchmarks import queries

os.environ["GX_ANALYTICS_ENABLED"] = "false"


def failures(results):
    return {place: entry["result"].get("unexpected_count") for place, entry in results if not entry["success"]}


def blobgate(path, checks):
    from blobgate import Gate

    gate = Gate(path.parent)
    return lambda: failures(enumerate(gate.validate(path).validations[0]["results"]))


def read_with_pandas(path):
    import pandas as pd

    if path.suffix == ".jsonl":
        return pd.read_json(path, lines=True, convert_dates=False)
    if path.suffix == ".xlsx":
        return pd.read_excel(path, engine="calamine")
    return pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)


def plain_gx(path, checks):
    import great_expectations as gx

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}
    batches = context.data_sources.add_pandas("p").add_dataframe_asset("a").add_batch_definition_whole_dataframe("b")
    suite = gx.ExpectationSuite("suite", [check | {"meta": {"place": place}} for place, check in enumerate(checks)])

    def run():
        results = batches.get_batch({"dataframe": read_with_pandas(path)}).validate(suite).results
        return failures((entry.expectation_config.meta["place"], entry) for entry in results)

    return run


def bare_read(path, checks):
    """The fastest parser that we use, with no checks at all."""
    from pyarrow import csv, json, parquet
    from python_calamine import CalamineWorkbook

    def sheet(path):
        return CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()

    read = {".csv": csv.read_csv, ".jsonl": json.read_json, ".parquet": parquet.read_table, ".xlsx": sheet}[path.suffix]
    return lambda: read(path) and None


def pandera_pandas(path, checks):
    from benchmarks.pandera_schemas import on_pandas

    return on_pandas(path, checks)


def pandera_polars(path, checks):
    from benchmarks.pandera_schemas import on_polars

    return on_polars(path, checks)


CONTENDERS = {
    "blobgate": blobgate,
    "plain_gx": plain_gx,
    "pandera_pandas": pandera_pandas,
    "pandera_polars": pandera_polars,
    "polars_query": queries.in_polars,
    "duckdb_query": queries.in_duckdb,
    "bare_read": bare_read,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    file, repeats = Path(sys.argv[2]), int(sys.argv[3])
    contender = CONTENDERS[sys.argv[1]](
        file, json.loads((file.parent / "expectations/suite.json").read_text())["expectations"]
    )
    found, seconds = contender(), []
    for _ in range(repeats):
        start = time.perf_counter()
        contender()
        seconds.append(time.perf_counter() - start)
    print(json.dumps({"failures": found, "seconds": statistics.median(seconds or [0])}))
