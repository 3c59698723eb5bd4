"""A verdict depends on the file and its rules alone: not on parts, threads, budgets, options or the checks' order."""

import io
import json
import random
from collections import Counter

import pandas as pd
import pytest

from tests.checks.test_differential import checks, table
from tests.judging import MemorySink, as_if_large, expect, verdict

SPELLED_CHECKS = [
    expect("column_values_to_be_between", "amount", max_value=900),
    expect("column_sum_to_be_between", "amount", max_value=20_000),
    expect("column_median_to_be_between", "amount", max_value=400),
    expect("column_values_to_be_unique", "amount", severity="warning"),
    expect("column_values_to_be_between", "day", max_value="2027-06-30"),
    expect("column_values_to_be_increasing", "seq"),
    expect("column_pair_values_to_be_equal", column_A="seq", column_B="code", mostly=0.1),
    expect("column_values_to_be_of_type", "code", type_="int16"),
    expect("column_values_to_be_between", "amount", min_value=1, row_condition="seq > seq.median()"),
]


def with_spellings(rng, frame):
    """Columns in which only a few rows, anywhere in the file, tell how all others are to be read."""

    def mostly(usual, *rare):
        cells = [usual(row) for row in range(len(frame))]
        for cell in rng.sample(rare, rng.randint(0, len(rare))):
            cells[rng.randrange(len(cells))] = cell
        return cells

    amount = rng.choice([lambda _: f"{rng.randint(1, 9)}.{rng.randint(100, 999)}", lambda _: str(rng.randint(1, 999))])
    return frame.assign(
        amount=mostly(amount, "12,5", "7,25", "0.5", "1,234", "n/a", "ten"),
        day=mostly(
            lambda _: f"{rng.randint(1, 12)}/{rng.randint(1, 12)}/2027", "25/1/2027", "2027-02-30", "3 Mar 2027"
        ),
        seq=mostly(str, "0", "", "4.5"),
        code=mostly(str, "007", "x", "70000"),
    )


def as_csv(rng, frame):
    lines = frame.to_csv(index=False, sep=rng.choice(",;\t")).splitlines(keepends=True)
    for clutter in rng.sample(["\n", "cut off\n", lines[0], '1,"open\n'], rng.randint(0, 3)):
        lines.insert(rng.randint(1, len(lines)), clutter)
    return "".join(lines)


def as_records(frame):
    return [{key: value for key, value in row.items() if pd.notna(value)} for row in frame.to_dict("records")]


def as_parquet(rng, frame):
    frame.to_parquet(sink := io.BytesIO(), row_group_size=rng.choice([70, 1000]))
    return sink.getvalue()


WRITERS = {
    "a.csv": as_csv,
    "a.jsonl": lambda _, frame: "\n".join(map(json.dumps, as_records(frame))),
    "a.json": lambda _, frame: json.dumps({"data": as_records(frame)}, indent=1),
    "a.xml": lambda _, frame: frame.to_xml(index=False, parser="etree"),
    "a.parquet": as_parquet,
}


def essence(result):
    """All that a result says, in no order, and with 5.0 as 5."""
    outcomes = [outcome for suite in result.validations for outcome in suite["results"]]
    items = [
        *(problem.model_dump() for problem in result.problems),
        *(check.model_dump() for check in result.checks),
        *({"of": outcome["expectation_config"]} | outcome["result"] for outcome in outcomes),
        *result.cells,
        result.model_dump(include={"status", "rows", "bad_rows", "notes", "read"}),
    ]
    whole = json.loads(json.dumps(items), parse_float=lambda text: int(n) if (n := float(text)).is_integer() else n)
    return Counter(json.dumps(item, sort_keys=True) for item in whole)


def assert_same(result, wanted):
    ours, theirs = essence(result), essence(wanted)
    assert ours == theirs, "\n".join(["Only here:", *ours - theirs, "Only in one piece:", *theirs - ours])


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("seed", range(6))
def test_a_whole_suite_gives_one_result(name, seed):
    rng = random.Random(seed)
    frame = table(rng)
    suite = checks(rng, frame) + SPELLED_CHECKS
    content = WRITERS[name](rng, with_spellings(rng, frame))
    wanted = verdict(content, *suite, name=name)
    assert wanted.status != "error", wanted.problems
    split = []
    for parts, threads, state_bytes, disk_bytes in [(1, 2, None, None), (7, 1, None, None), (4, 2, 4000, 4000)]:
        rng.shuffle(suite)
        with as_if_large(max(len(content), 40 * len(frame)) // parts + 1, threads, state_bytes, disk_bytes):
            result = verdict(content, *suite, name=name, drift=parts < 7, split=parts > 1, sink=(sink := MemorySink()))
        assert_same(result, wanted)
        split.append(sink)
    assert name == "a.parquet" or split[1] == split[2]


@pytest.mark.parametrize("part_bytes", [30, 1 << 20])
@pytest.mark.parametrize("drift", [False, True])
def test_a_total_counts_whichever_columns_are_checked(part_bytes, drift):
    with as_if_large(part_bytes):
        result = verdict("item,amount\na,1\nb,2\nTotal,3\n", expect("column_values_to_be_unique", "item"), drift=drift)
    assert [(problem.code, problem.lines) for problem in result.problems] == [("ambiguous", [4])]


@pytest.mark.parametrize("rows", [1000, 400_000])
def test_a_skipped_total_leaves_nothing_behind(rows):
    content = "shop,n\n" + "north,1\nsouth,2\n" * rows + f"Total,{3 * rows}\n"
    suite = [
        expect("column_max_to_be_between", "n", max_value=2),
        expect("column_distinct_values_to_equal_set", "shop", value_set=["north", "south"]),
    ]
    with as_if_large(2 << 20):
        result = verdict(content, *suite, read={"total_row": "skip"})
    assert (result.status, result.rows) == ("passed", 2 * rows)
