"""Orders in files of any size, written a million rows at a time. They have the 40 checks of the speed benchmark."""

import gzip
import io
from collections.abc import Iterator
from pathlib import Path

import polars as pl
from pyarrow import parquet

from benchmarks.workloads import check, order_checks, orders, write_rules

BATCH_ROWS = 1_000_000
_QUICKEST_GZIP = 1


def batches(millions: int) -> Iterator[pl.DataFrame]:
    """The same million orders again and again, with new keys, new customers and slightly other totals."""
    first = pl.from_pandas(orders(BATCH_ROWS).replace("", None))
    for number in range(millions):
        order_id = pl.col("order_id") + number * BATCH_ROWS
        total = (pl.col("total") + number / 100).round(2)
        customer_id = pl.col("customer_id") + number * BATCH_ROWS
        yield first.with_columns(order_id, customer_id, total, order_ref="ORD-" + order_id.cast(str))


def csv_blocks(millions: int) -> Iterator[bytes]:
    for number, batch in enumerate(batches(millions)):
        yield batch.write_csv(include_header=not number).encode()


def _json_lines(millions: int) -> Iterator[bytes]:
    for batch in batches(millions):
        lines = io.BytesIO()
        batch.write_ndjson(lines)
        yield lines.getvalue()


def _json_array(millions: int) -> Iterator[bytes]:
    for number, lines in enumerate(_json_lines(millions)):
        yield b",\n" if number else b"[\n"
        yield lines.rstrip().replace(b"\n", b",\n")
    yield b"\n]\n"


def _xml(millions: int) -> Iterator[bytes]:
    yield b"<orders>\n"
    for batch in batches(millions):
        fields = [pl.format(f"<{name}>{{}}</{name}>", pl.col(name).cast(str).fill_null("")) for name in batch.columns]
        records = batch.select(pl.concat_str(pl.lit("<order>"), *fields, pl.lit("</order>\n")).str.join(""))
        yield records.item().encode()
    yield b"</orders>\n"


def _gzip(millions: int) -> Iterator[bytes]:
    return (gzip.compress(block, _QUICKEST_GZIP) for block in csv_blocks(millions))


_BLOCKS = {"csv": csv_blocks, "csv.gz": _gzip, "jsonl": _json_lines, "json": _json_array, "xml": _xml}


def all_checks() -> list[dict]:
    return order_checks(list(orders(1000).columns))


def checks_with_one_key() -> list[dict]:
    """The others need a fingerprint of each row too. Past the temporary disk, that costs further passes."""
    others = [
        check("column_values_to_be_unique", "order_id"),
        check("compound_columns_to_be_unique", column_list=["order_id", "sku"]),
        check("column_proportion_of_unique_values_to_be_between", "customer_id", min_value=0.1, max_value=1),
    ]
    return [entry for entry in all_checks() if entry not in others]


def write_large(folder: Path, millions: int, extension: str) -> Path:
    """The file, in a folder that is also its config folder. One that is already there is kept."""
    path = folder / f"{millions}.{extension}"
    if path.exists():
        return path
    write_rules(folder, all_checks())
    unfinished = path.with_suffix(".part")
    if extension == "parquet":
        with parquet.ParquetWriter(unfinished, next(batches(1)).to_arrow().schema) as writer:
            for batch in batches(millions):
                writer.write_table(batch.to_arrow())
    else:
        with unfinished.open("wb") as file:
            file.writelines(_BLOCKS[extension](millions))
    return unfinished.rename(path)
