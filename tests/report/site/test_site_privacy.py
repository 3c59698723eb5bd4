"""Marked values through the real gate: none may reach anything public.

A mark cannot show a leak of a figure derived from cells, such as a mean. So each file is also sent as a twin of the
same shape with other values, and everything public must come out the same for both.
"""

import gzip
import io
import json
import re
from zipfile import ZipFile

import openpyxl
import pyarrow.csv
import pyarrow.parquet
import pytest

from blobgate import Gate
from blobgate.catalogue import CATALOGUE
from blobgate.report import junit_xml, private_report, problems_csv, site_zip
from tests.report.made import START

MARKED = re.compile("qzx|7,?39,?1|1973", re.IGNORECASE)
TWIN = {"Qzx": "Wvk", "7391": "8462", "1973": "1984"}
HEADER = "word,amount,other,day\n"
ROWS = "Qzxa,739105,739107,1973-01-22\nQzxb,739101,739101,1973-01-21\nQzxb,739101,739102,1973-01-21\n,739150,,\n"

WORD, AMOUNT = {"column": "word"}, {"column": "amount"}
PAIR, MANY = {"column_A": "amount", "column_B": "other"}, {"column_list": ["amount", "other"]}
RANGE, SET = {"min_value": 10, "max_value": 20}, {"value_set": ["a", "b"]}
ARGUMENTS = {
    "column_to_exist": {"column": "absent"},
    "table_column_count_to_be_between": RANGE,
    "table_column_count_to_equal": {"value": 1},
    "table_columns_to_match_ordered_list": {"column_list": ["amount", "word"]},
    "table_columns_to_match_set": {"column_set": ["amount", "word"]},
    "table_row_count_to_be_between": RANGE,
    "table_row_count_to_equal": {"value": 1},
    "column_values_to_not_be_null": WORD,
    "column_values_to_be_null": WORD,
    "column_values_to_be_unique": WORD,
    "column_values_to_be_between": AMOUNT | RANGE,
    "column_type_to_be": WORD | {"type_": "int"},
    "column_values_to_be_in_set": WORD | SET,
    "column_values_to_not_be_in_set": WORD | SET,
    "column_values_to_be_of_type": WORD | {"type_": "int"},
    "column_values_to_be_in_type_list": WORD | {"type_list": ["int", "float"]},
    "column_values_to_be_increasing": AMOUNT,
    "column_values_to_be_decreasing": AMOUNT,
    "column_values_to_be_dateutil_parseable": WORD,
    "column_values_to_be_json_parseable": WORD,
    "column_values_to_match_json_schema": WORD | {"json_schema": {"type": "object"}},
    "column_values_to_match_strftime_format": {"column": "day", "strftime_format": "%d/%m/%Y"},
    "column_values_to_match_regex": WORD | {"regex": "^a"},
    "column_values_to_not_match_regex": WORD | {"regex": "b$"},
    "column_values_to_match_regex_list": WORD | {"regex_list": ["^a"]},
    "column_values_to_not_match_regex_list": WORD | {"regex_list": ["b$"]},
    "column_value_lengths_to_be_between": WORD | RANGE,
    "column_value_lengths_to_equal": WORD | {"value": 1},
    "column_value_z_scores_to_be_less_than": AMOUNT | {"threshold": 1, "double_sided": True},
    "column_values_to_not_be_outliers": AMOUNT,
    "column_distinct_values_to_be_in_set": WORD | SET,
    "column_distinct_values_to_contain_set": WORD | SET,
    "column_distinct_values_to_equal_set": WORD | SET,
    "column_most_common_value_to_be_in_set": WORD | SET,
    "column_min_to_be_between": AMOUNT | RANGE,
    "column_max_to_be_between": {"column": "day", "min_value": "2020-01-01"},
    "column_mean_to_be_between": AMOUNT | RANGE,
    "column_median_to_be_between": AMOUNT | RANGE,
    "column_stdev_to_be_between": AMOUNT | {"max_value": 1},
    "column_sum_to_be_between": AMOUNT | RANGE,
    "column_unique_value_count_to_be_between": WORD | RANGE,
    "column_proportion_of_unique_values_to_be_between": WORD | {"min_value": 1},
    "column_proportion_of_non_null_values_to_be_between": WORD | {"min_value": 1},
    "column_quantile_values_to_be_between": AMOUNT
    | {"quantile_ranges": {"quantiles": [0.5], "value_ranges": [[1, 2]]}},
    "column_kl_divergence_to_be_less_than": WORD
    | {"partition_object": {"values": ["a", "b"], "weights": [0.5, 0.5]}, "threshold": 0.1},
    "column_pair_values_a_to_be_greater_than_b": PAIR,
    "column_pair_values_to_be_equal": PAIR,
    "column_pair_values_to_be_in_set": PAIR | {"value_pairs_set": [[1, 2]]},
    "compound_columns_to_be_unique": {"column_list": ["word", "amount"]},
    "multicolumn_sum_to_equal": MANY | {"sum_total": 1},
    "multicolumn_values_to_be_equal": MANY,
    "select_column_values_to_be_unique_within_record": MANY,
}
BASIC = [
    ("column_values_to_not_be_null", WORD),
    ("column_values_to_be_between", AMOUNT | RANGE),
    ("column_min_to_be_between", {"column": "day", "min_value": "2020-01-01"}),
]
ON_HEADER = [
    ("table_columns_to_match_ordered_list", {"column_list": ["word", "amount", "other", "day"]}),
    ("table_columns_to_match_set", {"column_set": ["word", "amount", "other", "day"]}),
    ("column_to_exist", WORD | {"column_index": 1}),
]
PLUGIN = """
from great_expectations.expectations.expectation import ColumnAggregateExpectation


class ExpectColumnToTell(ColumnAggregateExpectation):
    metric_dependencies = ("column.max",)
    success_keys = ("how",)
    how: str = "fail"

    def _validate(self, metrics, runtime_configuration=None, execution_engine=None):
        top = metrics["column.max"]
        if self.how == "raise":
            raise ValueError(f"cannot take {top}")
        told = {"observed_value": top, "details": {"top": top}, "unexpected_count": int(top)}
        return {"success": self.how == "pass", "result": told}
"""


@pytest.fixture
def leaks(tmp_path):
    """Checks that nothing public tells a file from its twin, and returns the marked file's result."""

    def send(checks, text, name="in.csv", pack=str.encode, **route):
        (tmp_path / "expectations").mkdir(exist_ok=True)
        suite = {"expectations": [{"type": f"expect_{kind}", "kwargs": kwargs} for kind, kwargs in checks]}
        (tmp_path / "expectations/s.json").write_text(json.dumps(suite))
        (tmp_path / "routes.yml").write_text(json.dumps({"routes": [{"match": "*", "suite": "s", **route}]}))
        gate, twin = Gate(tmp_path), re.sub("|".join(TWIN), lambda found: TWIN[found[0]], text)
        result, other = (gate.validate(pack(content), name=name) for content in (text, twin))
        assert not MARKED.findall(public(result))
        assert public(result) == public(other)
        return result

    return send


def public(result):
    same = {"run_id": "r", "run_name": "r", "validated_at": START, "size": 1, "etag": None, "timings": {}}
    result = result.model_copy(update=same | {"rules_version": None})
    with ZipFile(io.BytesIO(site_zip([result], []))) as archive:
        pages = [archive.read(name).decode().partition("<body>")[2] for name in archive.namelist()]
    return "\n".join([result.public().to_json(), junit_xml([result]).decode(), *pages])


def test_every_kind_of_expectation_is_covered():
    assert ARGUMENTS.keys() == CATALOGUE.keys()


@pytest.mark.parametrize("kind", ARGUMENTS)
def test_no_expectation_leaks(leaks, kind):
    result = leaks([(kind, ARGUMENTS[kind])], HEADER + ROWS)
    assert result.status == ("passed" if kind == "column_values_to_not_be_in_set" else "failed"), result.problems


@pytest.mark.parametrize(("how", "status"), [("pass", "passed"), ("fail", "failed"), ("raise", "error")])
def test_no_custom_expectation_leaks(leaks, tmp_path, how, status):
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins/telling.py").write_text(PLUGIN)
    result = leaks([("column_to_tell", AMOUNT | {"how": how})], HEADER + ROWS)
    assert result.status == status
    assert MARKED.search(private_report(result))


def workbook(text):
    book, packed = openpyxl.Workbook(), io.BytesIO()
    for line in text.splitlines():
        book.active.append(line.split(","))
    book.save(packed)
    return packed.getvalue()


def parquet(text):
    packed = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.csv.read_csv(io.BytesIO(text.encode())), packed)
    return packed.getvalue()


FILES = {
    "no header": (ROWS,),
    "no header, repeated cells": ("Qzxa,Qzxa,739105,739105\n" + ROWS,),
    "no header, one row": (ROWS.splitlines()[0],),
    "no header, a cell like a name": ("word,Qzxa,739105,amounts Qzx\n" + ROWS,),
    "no header, in a sheet": (ROWS, "in.xlsx", workbook),
    "no header, two cells like names": ("word,amount,Qzxa,739105\n" + ROWS,),
    "no header, saved as Parquet": ("word,Qzxa,Qzxa,739105\n" + ROWS, "in.parquet", parquet),
    "no line end after the header": (HEADER.strip() + ROWS,),
    "no line ends at all": ((HEADER + ROWS).replace("\n", ","),),
    "title rows": ("Report for Qzxa 739105\n\n" + HEADER + ROWS,),
    "short and long rows": (HEADER + ROWS + "Qzxa,739105\nQzxa,739105,1,1973-01-22,Qzxb\n",),
    "an open quote": (HEADER + '"Qzxa,739105,1,\n' + ROWS,),
    "a stray quote": (HEADER + '"Qzx"a,739105,1,\n' + ROWS,),
    "another encoding": (HEADER + "Qzxé,739105,1,\n", "in.csv", lambda text: text.encode("cp1252")),
    "words for numbers and dates": (HEADER + ROWS + "Qzxa,Qzxb,1,Qzxc\n",),
    "day or month": (HEADER + "Qzxa,739105,1,01/02/1973\n",),
    "decimal or thousands": (HEADER + 'Qzxa,"7391,050",1,1973-01-22\nQzxa,7391.05,1,1973-01-22\n',),
    "a zero byte": (HEADER + "Qzx\0a,739105,1,\n",),
    "broken JSON": ('[{"word": "Qzxa", "amount": Qzxb}]', "in.json"),
    "JSON keyed by values": ('{"Qzxa": {"amount": 739105}, "Qzxb": {"amount": 739101}}', "in.json"),
    "JSON with a key twice": ('[{"Qzxa": 1, "Qzxa": 739105}]', "in.json"),
    "mixed JSON lines": ('{"word": "Qzxa", "amount": 739105}\n{"amount": {"Qzxb": 1}}\nQzxa\n', "in.jsonl"),
    "broken XML": ("<rows><row><word>Qzxa &Qzxb;</word></Qzxa></rows>", "in.xml"),
    "text as Parquet": (ROWS, "in.parquet"),
    "text as a sheet": (ROWS, "in.xlsx"),
    "text as gzip": (ROWS, "in.csv.gz"),
    "cut-off gzip": (HEADER + ROWS, "in.csv.gz", lambda text: gzip.compress(text.encode())[:-9]),
    "Parquet with words for numbers": (HEADER + ROWS + "Qzxa,Qzxb,1,Qzxc\n", "in.parquet", parquet),
}


@pytest.mark.parametrize("checks", [BASIC, BASIC + ON_HEADER], ids=["", "with checks on the header"])
@pytest.mark.parametrize("file", FILES)
def test_no_message_of_the_reader_leaks(leaks, file, checks):
    for strict in (False, True):
        result = leaks(checks, *FILES[file], read={"strict": strict})
        assert result.status == "failed", result.problems[0].detail


def test_the_marks_do_reach_the_private_files_and_a_route_that_shows_values(leaks):
    result = leaks(BASIC, HEADER + ROWS)
    assert "<mark>739150</mark>" in private_report(result)
    assert b"5,amount,739150,amount must be between 10 and 20\r\n" in problems_csv(result)
    assert "739150" in public(result.model_copy(update={"show_values": True}))
