"""Every row is accounted for: one bad value, planted in any row among any clutter, keeps a file from passing."""

import csv
import gzip
import io
import json
import random

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import orc

from blobgate import Gate
from tests.judging import as_if_large, expect, project
from tests.reading.test_spellings import write_avro

NAMES = ["id", "shop", "qty", "note"]
CHECKS = [
    expect("column_values_to_be_between", "id", min_value=0),
    expect("column_values_to_not_be_null", "shop"),
    expect("column_values_to_be_between", "qty", min_value=0, max_value=9),
    expect("column_value_lengths_to_be_between", "note", max_value=500),
]
SHOPS = ["Kiosk", "Old Mill", "Total", "Sum of Parts", "Harbour Bar"]
TITLES = [["Stock report"], ["Week", 12], ["# Exported by LabSys", " version 4", " on Monday", " at noon"], []]


def table(rng):
    return [[n + 1, rng.choice(SHOPS), rng.randint(1, 9), rng.choice(["ok", "late"])] for n in range(rng.randint(1, 9))]


def planted(rng, rows):
    rows = [list(row) for row in rows]
    rng.choice(rows)[2] = rng.choice([999, -1, 10, "lots"])
    return rows


def sections(rng, rows):
    cut = rng.randint(0, len(rows))
    return [part for part in (rows[:cut], rows[cut:]) if part] if rng.random() < 0.5 else [rows]


def total_of(rows):
    return ["", "Total", sum(row[2] for row in rows if row[2] != "lots"), ""]


def grid(rng, rows):
    """As people lay a table out: titles, sections with or without their own header, blank rows and totals."""
    lines = rng.sample(TITLES, rng.randint(0, 2))
    parts = sections(rng, rows)
    for number, part in enumerate(parts):
        width = rng.choice([3, 4, 4, 4]) if number < len(parts) - 1 else 4
        if number == len(parts) - 1 or rng.random() < 0.7:
            lines.append(NAMES[:width])
            lines += [["-----"] * width] * (rng.random() < 0.2)
        for row in part:
            lines += [[]] * (rng.random() < 0.1) + [row[:width]]
        lines += [total_of(part)[:width]] * (rng.random() < 0.3)
    return lines


def delimited(rng, rows):
    lines = [[str(cell) for cell in line] for line in grid(rng, rows)]
    sep = rng.choice(",;\t|")
    if rng.random() < 0.3:
        csv.writer(text := io.StringIO(), delimiter=sep, quoting=csv.QUOTE_ALL).writerows(lines)
        return text.getvalue()
    full = [line for line in lines if len(line) == 4]
    if len(full) > 1 and rng.random() < 0.5:
        first, last = sorted(rng.sample(range(len(full)), 2))
        column = rng.choice([1, 3])
        full[first][column] = '"' + full[first][column]
        full[last][rng.choice([column, column, 1])] += '"'
    return "".join(sep.join(line) + "\n" for line in lines)


def fixed(rng, rows):
    return "".join("".join(str(cell).ljust(16) for cell in line) + "\n" for line in grid(rng, rows))


def workbook(rng, rows):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    for part in sections(rng, rows):
        sheet = book.create_sheet()
        sheet.sheet_state = rng.choice(["visible", "visible", "hidden"])
        for line in grid(rng, part):
            sheet.append([cell if cell != "" else None for cell in line])
    book.save(sink := io.BytesIO())
    return sink.getvalue()


def open_document(rng, rows):
    pd.DataFrame([[*line, None, None, None, None][:4] for line in grid(rng, rows)]).to_excel(
        sink := io.BytesIO(), engine="odf", index=False, header=False
    )
    return sink.getvalue()


def records(rng, rows):
    """A later section may lack a field, and a record may have lines of its own."""
    names = NAMES[: rng.choice([3, 4, 4])]
    lines = {"lines": [{"id": 1, "shop": "a", "qty": 1, "note": "b"}] * 2} if rng.random() < 0.2 else {}
    return [dict(zip(names, row, strict=False)) | lines for row in rows]


def json_document(rng, rows):
    lists = [records(rng, part) for part in sections(rng, rows)]
    shape = rng.choice(["array", "wrapped", "lone", "columns", "pages"])
    if shape == "array":
        document = [record for part in lists for record in part]
    elif shape == "columns":
        document = pd.DataFrame(rows, columns=NAMES).to_dict(rng.choice(["dict", "list"]))
    elif shape == "pages":
        document = {"data": lists[0], "more": [{"data": part} for part in lists[1:]]}
    else:
        keys = ["new", "changed"]
        parts = [part[0] if shape == "lone" and len(part) == 1 else part for part in lists]
        document = {"meta": {"page": 1}} | dict(zip(keys, parts, strict=False))
    return json.dumps(document, indent=rng.choice([None, 1]))


def json_lines(rng, rows):
    return "".join(json.dumps(record) + rng.choice(["\n", "\n\n"]) for record in records(rng, rows))


def element(name, value):
    if isinstance(value, list):
        return f"<{name}>{''.join(element('line', item) for item in value)}</{name}>"
    if isinstance(value, dict):
        value = "".join(element(key, inner) for key, inner in value.items())
    return f"<{name}>{value}</{name}>"


def xml(rng, rows):
    body = "<meta><by>me</by></meta>" * (rng.random() < 0.5)
    for part in sections(rng, rows):
        name = rng.choice(["item", "item", "update"])
        items = "".join(element(name, record) for record in records(rng, part))
        body += element(wrapper, items) if (wrapper := rng.choice(["", "new", "changed", "items"])) else items
    return element("feed", body)


def arrow(write):
    def content(rng, rows):
        columns = [list(column) for column in zip(*rows, strict=True)]
        columns[2] = list(map(str, columns[2])) if "lots" in columns[2] else columns[2]
        write(pa.table(columns, NAMES), sink := io.BytesIO())
        return sink.getvalue()

    return content


WRITERS = {
    "a.csv": delimited,
    "a.csv.gz": lambda rng, rows: gzip.compress(delimited(rng, rows).encode()),
    "a.fwf": fixed,
    "a.xlsx": workbook,
    "a.ods": open_document,
    "a.json": json_document,
    "a.jsonl": json_lines,
    "a.xml": xml,
    "a.parquet": arrow(lambda table, sink: table.to_pandas().to_parquet(sink, row_group_size=2)),
    "a.feather": arrow(lambda table, sink: table.to_pandas().to_feather(sink, chunksize=2)),
    "a.avro": arrow(write_avro),
    "a.orc": arrow(orc.write_table),
}
TRIES = {"a.csv": 600, "a.json": 300, "a.xml": 300, "a.fwf": 200}


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    routes = [{"match": "skip/*", "suite": "s", "read": {"total_row": "skip"}}, {"match": "*", "suite": "s"}]
    return Gate(project(tmp_path_factory.mktemp("planted"), routes, s=CHECKS))


def judged(gate, name, seed, plant):
    """The clutter has a seed of its own, so that it is much the same with and without the bad value."""
    rng = random.Random(seed)
    rows = table(rng)
    route = rng.choice(["", "skip/"])
    part_bytes = rng.choice([40, 1 << 20])
    content = WRITERS[name](random.Random(seed), planted(rng, rows) if plant else rows)
    with as_if_large(part_bytes):
        return content, gate.validate(content.encode() if isinstance(content, str) else content, route + name)


@pytest.mark.parametrize("name", WRITERS)
def test_a_planted_value_never_passes(name, gate):
    tries = TRIES.get(name, 40)
    for seed in range(tries):
        content, result = judged(gate, name, seed, plant=True)
        assert result.status == "failed", (seed, content, result.problems, result.notes)


@pytest.mark.parametrize("name", WRITERS)
def test_the_clutter_alone_does_not_refuse_every_file(name, gate):
    assert sum(judged(gate, name, seed, plant=False)[1].success for seed in range(30)) >= 4
