"""Which sheets hold more of a table, and which text the alphabet may put in order."""

import io

import pytest
import xlsxwriter

from tests.judging import as_if_large, codes, expect, verdict

CHECKS = [expect("column_values_to_be_unique", "id"), expect("column_values_to_be_between", "qty", max_value=9)]
ORDERS = [["id", "name", "city", "qty"], [1, "Ann", "Oslo", 2], [2, "Bo", "Rome", 3]]
OTHER_SHEETS = {
    "notes": [["Read me"], ["Exported", "2027-01-02"], ["Rows", 2]],
    "lookup": [["id", "region"], [1, "North"], [2, "South"]],
    "lookup with a name": [["id", "name"], [1, "Ann"], [2, "Bo"]],
    "lookup without a header": [[1, "North"], [2, "South"]],
    "summary": [["city", "orders"], ["Oslo", 1], ["Rome", 1]],
    "glossary": [["Field", "Meaning"], ["name", "Who ordered"], ["city", "Where"]],
}
MORE_ORDERS = {
    "no header": [[3, "Cy", "Bern", 999]],
    "no header, and a word for a number": [["Page 2"], [3, "Cy", "Bern", "lots"]],
    "a renamed column": [["February"], ["no", "name", "city", "qty"], [3, "Cy", "Bern", 999]],
    "renamed and in another order": [["amount", "city", "name", "id"], [999, "Bern", "Cy", 3]],
}


def workbook(*sheets):
    with xlsxwriter.Workbook(sink := io.BytesIO()) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for place, row in enumerate(rows):
                sheet.write_row(place, 0, row)
    return sink.getvalue()


@pytest.mark.parametrize("other", OTHER_SHEETS.values(), ids=OTHER_SHEETS)
def test_a_sheet_of_something_else_is_left_out(other):
    assert verdict(workbook(other, ORDERS), *CHECKS, name="a.xlsx").status == "passed"


@pytest.mark.parametrize("more", MORE_ORDERS.values(), ids=MORE_ORDERS)
def test_a_sheet_with_more_of_the_table_is_not_left_out(more):
    assert codes(verdict(workbook(ORDERS, more), *CHECKS, name="a.xlsx")) == ["ambiguous"]


def test_a_second_sheet_is_not_left_out_where_the_route_gives_the_columns():
    content = workbook(ORDERS[1:], MORE_ORDERS["no header"])
    assert codes(verdict(content, *CHECKS, name="a.xlsx", read={"columns": ORDERS[0]})) == ["ambiguous"]


def test_a_zero_is_a_result_where_the_same_formula_has_others():
    with xlsxwriter.Workbook(sink := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "qty"])
        for number in (0, 1):
            sheet.write(number + 1, 0, number)
            sheet.write_formula(number + 1, 1, f"=A{number + 2}*3", value=3 * number)
    assert verdict(sink.getvalue(), *CHECKS, name="a.xlsx").status == "passed"


@pytest.mark.parametrize(
    ("cells", "status"),
    [
        (["lot 10"] * 30 + ["lot 9"] * 30, "failed"),
        (["lot 10"] * 30 + ["lot 11"] * 30, "passed"),
        (["avril 2027"] * 30 + ["janvier 2027"] * 30, "failed"),
        (["Ann"] * 40 + ["May"] * 20, "passed"),
        (["Apr"] * 40 + ["Okt"] * 20, "failed"),
    ],
)
def test_the_order_of_text_does_not_depend_on_where_parts_end(cells, status):
    content = "".join(f"{cell}\n" for cell in ["a", *cells]).encode()
    check = expect("column_values_to_be_increasing", "a")
    whole = verdict(content, check)
    with as_if_large(40):
        in_parts = verdict(content, check)
    assert (whole.status, whole.problems) == (status, in_parts.problems)
