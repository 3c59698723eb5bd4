"""A file in several splits and parts is read as it is in one piece."""

import gzip
import io
import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from pyarrow import parquet

from blobgate.gate import arrive
from blobgate.spark import judge_on_spark
from tests.judging import MemorySink, codes, expect, found, rules_of, verdict

SMALL = expect("column_values_to_be_between", "n", max_value=5)
NAMED = expect("column_values_to_not_be_null", "name")
# Longer than one split.
FILLER = f"1,{'x' * 100}\n" * 70


def as_parquet(table):
    parquet.write_table(pa.table(table), stream := io.BytesIO(), row_group_size=500)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        (f"n,name\n1\n{FILLER}9,a\n\n1,a,b\n2", [("row_length", [2, 76]), ("row_length", [75]), ("expectation", [73])]),
        (f'n,name\n{FILLER}1,"a"b\n9,5" nail\n', [("quote", [72]), ("expectation", [73])]),
        (f'n,name\n1,"open\n{FILLER}9,a\n', [("quote", [2]), ("expectation", [73])]),
        (f'n,name\r\n1,"{FILLER.replace(",", ", ")}"\r\n9,a\r\n', [("expectation", [73])]),
        (f'n,name\n1,"a\n{FILLER}9,b"\n', [("quote", [2])]),
        (f"n,name\n{FILLER}9,Total\nn,name\n\x1a", [("expectation", [72])]),
        (f"\ufeffOrders\n\nN ; name;\n{'1; a;' + chr(10)}7; NULL;\n", [("expectation", [5]), ("expectation", [5])]),
        (f"n,other\n{FILLER}", [("missing_column", [1])]),
        ("n,name,n\n1,a,2\n", [("header", [1])]),
        ("n,name\n", [("empty", [])]),
        ("n,name\n1\n", [("row_length", [2])]),
        ("", [("empty", [])]),
        (f"n,name\n{FILLER * 15}1,".encode() + b"\xff\n", [("encoding", [1052])]),
    ],
    ids=[
        "lengths",
        "quotes",
        "unclosed",
        "cell-across-splits",
        "rows-between-quotes",
        "header-again",
        "tolerated",
        "missing",
        "twice",
        "no-rows",
        "only-broken",
        "no-bytes",
        "bytes",
    ],
)
def test_csv(both, content, wanted):
    assert found(both(content, SMALL, NAMED)) == wanted


def test_read_options(both):
    read = {"columns": ["n", "name"], "sep": "|", "encoding": "cp1252", "decimal": ",", "null_values": ["\u00f8"]}
    content = gzip.compress("1,5|NULL\n5,5| \u00f8 \n".encode("cp1252"))
    result = both(content, SMALL, NAMED, name="a [1].csv.gz", read=read | {"trim": True})
    assert found(result) == [("expectation", [2]), ("expectation", [2])]


def test_a_strict_route_fails_once_for_each_note(both):
    assert codes(both("n,name\n" + "1,a\n\n" * 50, SMALL, read={"strict": True})) == ["tolerated"]


def test_json_lines(both):
    lines = ['{"n": 1, "who": null}'] * 300 + ["", "[1]", '{"n": 1, "n": 2}', '{"n": "3", "who": {"name": "a"}}', '{"n']
    checks = SMALL, expect("column_values_to_be_null", "who.name"), expect("table_column_count_to_equal", value=2)
    result = both("\n".join(lines), *checks, name="a.jsonl")
    assert [lines for _, lines in found(result)] == [[302], [303], [305], [304], [304]]


def test_parquet_keeps_its_types(both):
    table = {
        "n": pa.array([3.3, float("nan"), 9], pa.float32()),
        "price": [Decimal("3.30"), Decimal("0.10"), None],
        "day": [date(2027, 1, 1), date(2027, 1, 2), date(2027, 1, 2)],
        "at": [datetime(2027, 1, 1, 23, tzinfo=UTC)] * 3,
        "who": [{"name": "a"}, None, {"name": "NULL"}],
        "ok": [True, None, True],
    }
    checks = [
        expect("column_values_to_be_in_set", "n", value_set=[3.3]),
        expect("column_max_to_be_between", "price", max_value=3.3),
        expect("column_distinct_values_to_equal_set", "day", value_set=["2027-01-01", "2027-01-02"]),
        expect("column_values_to_be_between", "at", max_value="2027-01-01"),
        expect("column_values_to_not_be_null", "who.name"),
        expect("column_values_to_be_unique", "ok"),
    ]
    assert [lines for _, lines in found(both(as_parquet(table), *checks, name="a.parquet"))] == [[3], [2], [1, 3]]


def test_a_time_with_a_zone_is_spelled_in_utc(both):
    content = as_parquet({"at": pa.array([0], pa.timestamp("us", "Europe/Paris"))})
    assert both(content, expect("column_values_to_match_regex", "at", regex=" 00:00:00$"), name="a.parquet").success


@pytest.mark.parametrize(("total", "status"), [(700, "passed"), (900, "failed")])
def test_a_row_of_totals(both, total, status):
    content = "name,n\n" + f"{'x' * 20},1\n" * 700 + f"Total,{total}\n"
    assert both(content, SMALL, read={"total_row": "skip"}).status == status


def test_a_byte_order_mark_outweighs_the_routes_encoding(on_spark):
    check = expect("column_values_to_be_in_set", "city", value_set=["K\u00f6ln"])
    assert on_spark("\ufeffcity\nK\u00f6ln\n", check, read={"encoding": "cp1252"}).status == "passed"


def test_drift_and_split(spark, tmp_path):
    content = f"n,name\n{FILLER}9,a\n1\n{FILLER}"
    (tmp_path / "a.csv").write_text(content)
    rules = rules_of([SMALL], drift=True, split=True)
    result = judge_on_spark(str(tmp_path / "a.csv"), arrive("a.csv"), rules, spark, sink := MemorySink())
    assert sink == {"good.csv": f"n,name\n{FILLER * 2}".encode(), "bad.csv": b"n,name\n9,a\n1\n"}
    assert result.summary == verdict(content, SMALL, drift=True).summary


@pytest.mark.parametrize("allowed", [False, True])
def test_parquet_without_rows(both, allowed):
    content, checks = as_parquet({"n": pa.array([], pa.int8())}), [SMALL, expect("column_values_to_be_unique", "n")]
    assert both(content, *checks, name="a.parquet", read={"allow_empty": allowed}).success == allowed


def test_a_folder_of_parquet_files_is_one_table(spark, tmp_path):
    (tmp_path / "1.parquet").write_bytes(as_parquet({"n": [1, 2]}))
    (tmp_path / "2.parquet").write_bytes(as_parquet({"n": range(2, 2000)}))
    rules = rules_of([expect("column_values_to_be_unique", "n")], {"max_bytes": 1})
    result = judge_on_spark(tmp_path.as_uri(), arrive("all.parquet", 99), rules, spark)
    assert (result.rows, found(result)) == (2000, [("expectation", [2, 3])])


@pytest.mark.parametrize(
    ("name", "content", "route", "status", "words"),
    [
        ("a.xlsx", "PK", {}, "error", "reads only Parquet"),
        ("a.csv.zip", "PK", {"read": {"format": "csv"}}, "error", "reads only Parquet"),
        ("a.jsonl", json.dumps([{"n": 1}]), {}, "error", "holds an array"),
        ("a.jsonl", json.dumps({"items": [{"n": 1}]}), {"read": {"records": "items"}}, "error", "`records`"),
        ("a.csv", "n\n1\n".encode("utf-16"), {"read": {"encoding": "utf-16"}}, "error", "`encoding`"),
        ("_a.csv", "n\n1\n", {}, "error", "Rename it"),
        ("a.parquet", as_parquet({"n": [1]})[:-9], {}, "failed", "cut off"),
        ("a.csv", as_parquet({"n": [1]}), {}, "failed", "but a Parquet file"),
    ],
    ids=["format", "zip", "array", "records", "encoding", "hidden", "damaged", "misnamed"],
)
def test_refusals(on_spark, name, content, route, status, words):
    result = on_spark(content, SMALL, name=name, **route)
    assert result.status == status
    assert words in result.problems[0].message


def test_a_file_that_is_not_there_is_an_error_and_the_session_is_left_as_it_was(spark, tmp_path):
    result = judge_on_spark(str(tmp_path / "a.csv"), arrive("a.csv"), rules_of([SMALL]), spark)
    assert (result.status, result.checks[0].state) == ("error", "not_run")
    assert "does not exist" in result.problems[0].detail
    assert spark.conf.get("spark.sql.caseSensitive") == "false"
    assert spark.conf.get("spark.driver.bindAddress") == "127.0.0.1"
