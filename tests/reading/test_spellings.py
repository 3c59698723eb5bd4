"""One table gives one verdict, in every format and in every tolerated spelling."""

import csv
import gzip
import io
import json
import random
import zipfile
from datetime import date
from decimal import Decimal
from xml.sax.saxutils import escape

import fastavro
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import orc, parquet

from blobgate.reading import part
from blobgate.reading.convert import numbers
from tests.judging import expect, verdict

NAMES = ["id", "code", "qty", "price", "day", "note"]
CHECKS = [
    expect("column_values_to_be_unique", "id"),
    expect("column_values_to_match_regex", "code", regex=r"^\d{4}$"),
    expect("column_values_to_be_of_type", "qty", type_="int"),
    expect("column_values_to_be_between", "qty", min_value=0, max_value=50),
    expect("column_values_to_not_be_null", "qty", mostly=0.7),
    expect("column_values_to_be_between", "price", max_value=2000),
    expect("column_mean_to_be_between", "price", max_value=1500),
    expect(
        "column_pair_values_a_to_be_greater_than_b",
        column_A="price",
        column_B="qty",
        ignore_row_if="either_value_is_missing",
    ),
    expect("column_values_to_be_between", "day", min_value="2026-02-01", max_value="2026-10-31"),
    expect("column_values_to_be_in_set", "note", value_set=["NA", "a,b", 'say "hi"', "Köln"]),
    expect("table_row_count_to_be_between", max_value=8),
]
# The first row settles each spelling: its day is above 12, and its price has two decimals.
tables = st.lists(
    st.tuples(
        st.integers(1, 30),
        st.sampled_from(["0012", "4500", "007", "0000"]),
        st.none() | st.integers(-2, 60),
        st.integers(1, 300_000).map(lambda cents: cents / 100),
        st.dates(date(2026, 1, 1), date(2026, 12, 31)),
        st.sampled_from([None, "NA", "a,b", 'say "hi"', "Köln", "x;y|z"]),
    ),
    max_size=10,
).map(lambda rows: [(99, "0001", 5, 1234.56, date(2026, 3, 25), "Köln"), *rows])


def delimited(rows, sep=",", end="\r\n", names=NAMES, price="{:.2f}".format, day="%Y-%m-%d", null="", more=(), **how):
    writer = csv.writer(text := io.StringIO(), delimiter=sep, lineterminator=end, **how)
    writer.writerow(names)
    for id_, code, qty, cost, when, note in rows:
        writer.writerow([id_, code, null if qty is None else qty, price(cost), when.strftime(day), note or null, *more])
    return text.getvalue()


def records(rows):
    return [dict(zip(NAMES, [*row[:4], row[4].isoformat(), row[5]], strict=True)) for row in rows]


def arrow(write, **types):
    def content(rows):
        table = pa.table(dict(zip(NAMES, map(list, zip(*rows, strict=True)), strict=True)))
        for name, convert in types.items():
            table = table.set_column(NAMES.index(name), name, convert(table[name]))
        table = table.append_column("photo", pa.array([b"\xff\0"] * len(rows)))
        write(table.append_column("tags", pa.array([[{"a": 1}]] * len(rows))), sink := io.BytesIO())
        return sink.getvalue()

    return content


def write_avro(table, sink):
    day = {"type": "int", "logicalType": "date"}
    tags = {"type": "array", "items": {"type": "map", "values": "long"}}
    anything = ["null", "long", "double", "string", "bytes", tags]
    fields = [{"name": field.name, "type": day if pa.types.is_date(field.type) else anything} for field in table.schema]
    fastavro.writer(sink, {"type": "record", "name": "Row", "fields": fields}, table.to_pylist(), sync_interval=30)


def write_feather(table, sink):
    with pa.ipc.new_file(sink, table.schema) as writer:
        writer.write_table(table)


def workbook(rows):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Orders")
    for row in [["Orders"], [], NAMES, *rows]:
        sheet.append([None, *row])
    book.save(sink := io.BytesIO())
    return sink.getvalue()


def open_document(rows):
    pd.DataFrame(rows, columns=NAMES).to_excel(sink := io.BytesIO(), engine="odf", index=False)
    return sink.getvalue()


def xml(rows):
    fields = (
        "".join(f"<{k}>{escape(str(v))}</{k}>" if v is not None else f"<{k}/>" for k, v in r.items())
        for r in records(rows)
    )
    return f"<?xml version='1.0'?>\n<rows>{''.join(f'<row>{row}</row>' for row in fields)}</rows>"


def fixed(rows, align):
    return "".join(
        "".join(align("" if cell is None else str(cell), 13) for cell in row) + "\n" for row in [NAMES, *rows]
    )


def zipped(rows):
    with zipfile.ZipFile(sink := io.BytesIO(), "w") as archive:
        archive.writestr("export/orders.CSV", delimited(rows))
        archive.writestr("__MACOSX/._orders.CSV", "x")
    return sink.getvalue()


def european(price):
    return f"{price:,.2f}".translate(str.maketrans(",.", ".,"))


WRITERS = {
    "lf.csv": lambda rows: delimited(rows, end="\n"),
    "cr.CSV": lambda rows: delimited(rows, end="\r"),
    "doubled-ends.csv": lambda rows: delimited(rows, end="\r\r\n"),
    "no-last-end.csv": lambda rows: delimited(rows).rstrip(),
    "bom-quoted.csv": lambda rows: "\ufeff" + delimited(rows, quoting=csv.QUOTE_ALL),
    "tabs.txt": lambda rows: delimited(rows, "\t"),
    "bars.csv": lambda rows: delimited(rows, "|"),
    "european.csv": lambda rows: delimited(rows, ";", price=european, day="%d.%m.%Y"),
    "american.csv": lambda rows: delimited(rows, price="{:,.2f}".format, day="%m/%d/%Y"),
    "swiss.csv": lambda rows: delimited(rows, price=lambda price: f"{price:,.2f}".replace(",", "'"), day="%d %b %Y"),
    "sep-line.csv": lambda rows: "sep=;\n" + delimited(rows, ";"),
    "spaced.csv": lambda rows: delimited(rows, "\x1f", quoting=csv.QUOTE_ALL).replace("\x1f", ", "),
    "titles.csv": lambda rows: 'Orders,,,,,\n"Week 3, 2026"\n\n' + delimited(rows) + ",,,,,\n\n",
    "trailing.csv": lambda rows: delimited(rows, more=[""]),
    "header.csv": lambda rows: delimited(rows, names=[f"{name.upper()} " for name in NAMES]),
    "nulls.csv": lambda rows: delimited(rows, null="NULL"),
    "a.csv.gz": lambda rows: gzip.compress(delimited(rows).encode()),
    "a.zip": zipped,
    "left.fwf": lambda rows: fixed(rows, str.ljust),
    "right.fwf": lambda rows: fixed(rows, str.rjust),
    "a.parquet": arrow(parquet.write_table),
    "types.parquet": arrow(
        parquet.write_table,
        price=lambda column: pa.array([Decimal(str(price)) for price in column.to_pylist()]),
        code=lambda column: column.dictionary_encode(),
        qty=lambda column: column.cast(pa.float32()),
        day=lambda column: column.cast(pa.timestamp("ms", "UTC")),
    ),
    "a.avro": arrow(write_avro),
    "a.feather": arrow(write_feather),
    "a.orc": arrow(orc.write_table),
    "a.json": lambda rows: json.dumps(records(rows), indent=1),
    "wrapped.json": lambda rows: json.dumps({"count": len(rows), "data": records(rows)}),
    "a.jsonl": lambda rows: "\n".join(map(json.dumps, records(rows))),
    "sparse.ndjson.gz": lambda rows: gzip.compress(
        "\n".join(json.dumps({k: v for k, v in record.items() if v is not None}) for record in records(rows)).encode()
    ),
    "a.xml": xml,
    "a.xlsx": workbook,
    "a.ods": open_document,
}


def outcome(result):
    results = result.validations[0]["results"]
    figures = [(entry["success"], entry["result"].get("partial_unexpected_index_list")) for entry in results]
    return result.status, result.rows, [(problem.message, problem.count) for problem in result.problems], figures


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=12)
@given(tables)
def test_one_table_gives_one_verdict(name, rows):
    assert outcome(verdict(WRITERS[name](rows), *CHECKS, name=name)) == outcome(verdict(delimited(rows), *CHECKS))


@pytest.mark.parametrize("name", ["cr.CSV", "doubled-ends.csv", "bom-quoted.csv", "spaced.csv", "sparse.ndjson.gz"])
@settings(max_examples=5)
@given(tables, st.integers(300, 900))
def test_the_size_of_a_block_changes_nothing(name, rows, size):
    content = WRITERS[name](rows * 40)
    whole = verdict(content, *CHECKS, name=name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(part, "PART_BYTES", size)
        assert verdict(content, *CHECKS, name=name).cells == whole.cells


@pytest.mark.parametrize("thousands", [None, " "])
def test_plain_numbers_vote_as_any_others_do(thousands):
    rng = random.Random(0)
    parts = [["", "-"], ["", "0", "7", "12", "012", "123", "1234"], [".5", ".123", ".1234", ".5e3", ".25e3"]]
    for _ in range(200):
        cells = pa.chunked_array([["".join(map(rng.choice, parts)) for _ in range(5)] + ["1", "1.e10"]])
        assert +numbers._plain_votes(cells, thousands) == +numbers._votes(cells, None, thousands), cells
