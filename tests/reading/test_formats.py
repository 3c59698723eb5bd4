import gzip
import io
import json
import zipfile
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from blobgate.result import MAX_BAD_CELLS
from tests.judging import codes, expect, found, verdict

SMALL = expect("column_values_to_be_between", "n", max_value=9)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(sink := io.BytesIO())
    return sink.getvalue()


def as_parquet(**columns):
    parquet.write_table(pa.table(columns), sink := io.BytesIO())
    return sink.getvalue()


def zipped(**members):
    with zipfile.ZipFile(sink := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(f"{name}.csv", text)
    return sink.getvalue()


def test_several_fitting_sheets_need_the_option():
    content = workbook(jan=[["n"], [1]], feb=[["n"], [99]], hidden=[["n"], [1]])
    assert codes(verdict(content, SMALL, name="a.xlsx")) == ["ambiguous"]
    assert found(verdict(content, SMALL, name="a.xlsx", read={"sheet": "feb"})) == [("expectation", [2])]
    assert codes(verdict(content, SMALL, name="a.xlsx", read={"sheet": "mar"})) == ["format"]


def test_a_sheet_mixes_real_numbers_with_typed_ones_and_errors():
    content = workbook(s=[["n"], [1.234], ["2,5"], ["#DIV/0!"], ["#N/A"], ["12,5"]])
    result = verdict(content, SMALL, name="a.xlsx")
    assert found(result) == [("type", [4]), ("expectation", [6])]
    assert result.problems[0].values == ["#DIV/0!"]


def test_a_real_date_has_no_spelling_to_get_wrong():
    content = workbook(s=[["d"], [date(2027, 1, 31)], ["31/01/2027"], ["2027-01-31"]])
    check = expect("column_values_to_match_strftime_format", "d", strftime_format="%d/%m/%Y")
    assert found(verdict(content, check, name="a.xlsx")) == [("expectation", [4])]


def test_a_set_of_dates_fits_a_column_of_times():
    check = expect("column_values_to_be_in_set", "d", value_set=["2027-01-31"])
    content = as_parquet(d=[datetime(2027, 1, 31), datetime(2027, 1, 30)])
    assert found(verdict(content, check, name="a.parquet")) == [("expectation", [2])]


def test_decimals_compare_and_add_up_as_written():
    content = as_parquet(k=["a", "a", "b"], n=[Decimal("3.30"), Decimal("1.30"), Decimal("3.00")])
    where = {"row_condition": 'k == "a"'}
    checks = [
        expect("column_values_to_be_between", "n", max_value=3.3),
        expect("column_sum_to_be_between", "n", min_value=4.6, max_value=4.6, **where),
        expect("column_stdev_to_be_between", "n", min_value=1.41, max_value=1.42, **where),
    ]
    assert verdict(content, *checks, name="a.parquet").status == "passed"


def test_parquet_keeps_its_own_types():
    content = as_parquet(n=["5"], s=["NULL"], i=[1], address=[{"zip": None}])
    checks = [SMALL, expect("column_values_to_be_of_type", "i", type_="str")]
    checks += [expect("column_values_to_not_be_null", name) for name in ("s", "address.zip")]
    problems = verdict(content, *checks, name="a.parquet").problems
    assert [(problem.code, problem.column) for problem in problems] == [
        ("type", "n"),
        ("type", "i"),
        ("expectation", "address.zip"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "says"),
    [
        ("a.zip", zipped(a="n\n1\n", b="n\n1\n"), "holds 2"),
        ("a.csv.gz", gzip.compress(b"n\n1\n" * 1000)[:-12], "cut off"),
        ("a.parquet", as_parquet(n=[1])[:-20], "cut off"),
        ("a.csv", as_parquet(n=[1]), "but a Parquet file"),
        ("a.csv", workbook(s=[["n"]]), "workbook"),
        ("a.csv", b"\x80\x04\x95", "pickle"),
        ("a.xlsx", zipped(a="n\n1\n"), "no workbook"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_opened_says_why(name, content, says):
    result = verdict(content, SMALL, name=name)
    assert codes(result) == ["format"]
    assert says in result.problems[0].message
    assert [check.state for check in result.checks] == ["not_run"]


def test_a_stray_cell_far_out_in_a_sheet_is_refused_before_the_grid_is_made():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "n", 1
    book.save(sink := io.BytesIO())
    assert codes(verdict(sink.getvalue(), SMALL, name="a.xlsx")) == ["limit"]


def test_lines_stay_right_through_a_file_of_many_blocks():
    texts = ["two\nlines", *["x" * 40] * 999]
    rows = [f'{n},"{texts[n % 1000]}",{"abc"[n % 3]},1' for n in range(1, 120_001)]
    rows[100_000], rows[110_000] = "1,x,a,99", "2,x"
    checks = (
        SMALL,
        expect("column_values_to_be_in_set", "kind", value_set=list("abc")),
        expect("column_values_to_be_unique", "id"),
    )
    result = verdict("id,text,kind,n\n" + "\n".join(rows), *checks)
    assert found(result) == [("row_length", [110_112]), ("expectation", [100_102]), ("expectation", [2, 100_102])]
    assert result.rows == 120_000


def test_a_large_problem_leaves_room_in_the_list_of_cells_for_a_small_one():
    result = verdict(
        "k,n\nx,99\n" + "a,99\n" * MAX_BAD_CELLS, SMALL, expect("column_values_to_be_in_set", "k", value_set=["a"])
    )
    assert [(len(cells.lines), cells.total) for cells in result.cells] == [
        (MAX_BAD_CELLS - 1, MAX_BAD_CELLS + 1),
        (1, 1),
    ]


def test_rows_are_split_as_they_were_sent():
    warning = expect("column_values_to_be_in_set", "k", value_set=["a"], severity="warning")
    split = verdict("k;n\n007;1,50\nb;99\nc\nd;NULL\n", SMALL, warning, split=True).split
    assert split == ("csv", b"k;n\r\n007;1,50\r\nd;NULL\r\n", b"k;n\r\nb;99\r\nc\r\n")
    split = verdict('[{"n": 1.50, "t": [true]}, {"n": "5", "t": null}]', SMALL, name="a.json", split=True).split
    assert (split.good, json.loads(split.bad)) == (b'{"n": 1.50, "t": [true]}\n', {"n": "5", "t": None})
    split = verdict(as_parquet(n=[1, 99]), SMALL, name="a.parquet", split=True).split
    assert parquet.read_table(io.BytesIO(split.bad))["n"].to_pylist() == [99]


def test_no_row_is_called_good_where_a_check_could_not_run():
    assert verdict("k\na\n", SMALL, split=True).split is None


def test_the_mean_of_booleans_is_their_share():
    check = expect("column_mean_to_be_between", "b", min_value=0.5, max_value=0.5)
    assert verdict(as_parquet(b=[True, False, None]), check, name="a.parquet").status == "passed"
