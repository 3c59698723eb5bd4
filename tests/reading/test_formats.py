import gzip
import io
import pickle
import zipfile
from datetime import date, datetime
from decimal import Decimal
from xml.etree.ElementTree import canonicalize, fromstring, tostring

import openpyxl
import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet

from blobgate.result import MAX_BAD_CELLS
from tests.judging import codes, expect, found, split_files, verdict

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


@pytest.mark.parametrize("cell", ["XFD1048576", "XFD7000", "CL1048576", "C900000"])
def test_a_stray_cell_far_out_in_a_sheet_is_named_before_the_grid_is_made(cell):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"], book.active[cell] = "n", 1, "note"
    book.save(sink := io.BytesIO())
    (problem,) = verdict(sink.getvalue(), SMALL, name="a.xlsx").problems
    assert (problem.code, cell in problem.message) == ("format", True)


def test_a_hidden_sheet_that_fits_is_not_passed_over():
    assert codes(verdict(workbook(jan=[["n"], [1]], hidden=[["n"], [99]]), SMALL, name="a.xlsx")) == ["ambiguous"]
    result = verdict(workbook(jan=[["n"], [1]], hidden=[["list"], ["a"]]), SMALL, name="a.xlsx")
    assert (result.status, result.notes) == ("passed", ["Left out 1 other sheet without the expected columns."])


def test_a_sheet_that_lacks_one_column_is_not_passed_over():
    content = workbook(jan=[["id", "k", "n"], [1, "a", 1]], feb=[["id", "n"], [2, 99]])
    checks = [SMALL, *(expect("column_values_to_not_be_null", name) for name in ("id", "k"))]
    assert codes(verdict(content, *checks, name="a.xlsx")) == ["ambiguous"]


@pytest.mark.parametrize(("value", "status"), [(None, "failed"), (5, "passed")])
def test_a_formula_counts_only_with_its_result(value, status):
    with xlsxwriter.Workbook(sink := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["k", "n", "unchecked"])
        sheet.write_formula(1, 1, "=2+3", value=value or 0)
        sheet.write_formula(1, 2, "=1+1")
    assert verdict(sink.getvalue(), SMALL, name="a.xlsx").status == status


def test_a_row_may_hold_two_long_cells_but_no_cell_past_the_limit():
    def cell(megabytes):
        return '"' + ("." * 99 + "\n") * (megabytes * 10_000) + '"'

    assert verdict(f"a,b,n\n{cell(6)},{cell(6)},1\nx,y,2\n", SMALL).status == "passed"
    assert found(verdict(f"a,b,n\n{cell(13)},y,1\n", SMALL)) == [("limit", [2])]


def test_a_few_huge_failing_cells_do_not_make_a_huge_result():
    check = expect("column_value_lengths_to_be_between", "text", max_value=10)
    result = verdict("text\n" + ("x" * 2_000_000 + "\n") * 10, check)
    assert result.problems[0].count == 10
    assert result.cells[0].values[0].endswith("[cut: 2,000,000 characters in all]")
    assert len(pickle.dumps(result)) < 100_000


def test_a_long_value_in_a_dictionary_counts_for_each_of_its_rows():
    column = pa.DictionaryArray.from_arrays(pa.array([0] * 3000, pa.int32()), ["x" * 1_000_000])
    parquet.write_table(pa.table({"text": column}), sink := io.BytesIO(), store_schema=False, compression="zstd")
    check = expect("column_values_to_not_be_null", "text")
    assert codes(verdict(sink.getvalue(), check, name="a.parquet", limits={"max_unpacked_bytes": 10**9})) == ["limit"]
    before = pa.default_memory_pool().max_memory()
    assert verdict(sink.getvalue(), check, name="a.parquet").status == "passed"
    assert pa.default_memory_pool().max_memory() < max(before + 1, 200_000_000)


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
    files = split_files('k;n\r\n"007";1,50\r\nc\nb;99\nd;NULL', SMALL, warning)
    assert files == {"good.csv": b'k;n\r\n"007";1,50\r\nd;NULL', "bad.csv": b"k;n\r\nc\nb;99\n"}


def test_nested_records_are_split_whole():
    files = split_files('[{"n": 1.50, "at": {"zip": [true]}},\n {"n": "5",\n "at": null}]', SMALL, name="a.json")
    assert files == {"good.jsonl": b'{"n": 1.50, "at": {"zip": [true]}}\n', "bad.jsonl": b'{"n": "5", "at": null}\n'}
    files = split_files(as_parquet(n=[1, 99], at=[{"zip": "a"}, {"zip": "b"}]), SMALL, name="a.parquet")
    assert parquet.read_table(io.BytesIO(files["bad.parquet"])).to_pylist() == [{"n": 99, "at": {"zip": "b"}}]
    good, bad = "<row><n>1</n><at zip='a'>x</at></row>", "<row><n>99</n><tag>a</tag><tag>b</tag></row>"
    files = split_files(f"<rows>{good}{bad}</rows>", SMALL, name="a.xml")
    assert [canonicalize(tostring(row)) for row in fromstring(files["good.xml"])] == [canonicalize(good)]
    assert [canonicalize(tostring(row)) for row in fromstring(files["bad.xml"])] == [canonicalize(bad)]


def test_a_row_that_mostly_excuses_is_still_a_bad_row():
    lenient = expect("column_values_to_be_between", "n", max_value=9, mostly=0.5)
    assert split_files("n\n1\n99\n2\n", lenient) == {"good.csv": b"n\n1\n2\n", "bad.csv": b"n\n99\n"}


def test_no_row_is_called_good_where_a_check_could_not_run():
    assert split_files("k\na\n", SMALL) == {}


def test_the_mean_of_booleans_is_their_share():
    check = expect("column_mean_to_be_between", "b", min_value=0.5, max_value=0.5)
    assert verdict(as_parquet(b=[True, False, None]), check, name="a.parquet").status == "passed"
