"""A plugin goes through a file in parts only where that cannot change its verdict."""

import random
import textwrap

import pytest

from blobgate import Gate
from blobgate.checks import compile
from tests.judging import as_if_large, codes, expect, project

PLUGIN = """
import re
import numpy as np
import pandas as pd
from great_expectations.execution_engine import PandasExecutionEngine
from great_expectations.expectations.expectation import {kind}MapExpectation
from great_expectations.expectations.metrics.map_metric_provider import *

class Own({kind}MapMetricProvider):
    condition_metric_name = "{prefix}_values.own"

    @{prefix}_condition_partial(engine=PandasExecutionEngine)
    def _pandas(cls, {columns}, **kwargs):
{body}

class ExpectOwn({kind}MapExpectation):
    map_metric = "{prefix}_values.own"
"""
CELLWISE = [
    "return column % 7 != 0",
    "return column.astype(str).str.len() < 4",
    "return ~column.isin([3, 4]) & (np.abs(column) < 90)",
    "pattern = re.compile('[1-8]')\nreturn column.map(lambda cell: bool(pattern.match(str(cell))))",
    "return column_A > column_B",
]
ACROSS_ROWS = [
    "return column < column.mean()",
    "return ~column.duplicated()",
    "return column > column.shift().fillna(0)",
    "return column < len(column) / 3",
    "return column < np.median(column)",
    "return column.map(lambda cell: cell < column.max())",
    "seen = set()\nreturn column.map(lambda cell: cell not in seen and not seen.add(cell))",
    "last = 0\ndef rises(cell):\n    nonlocal last\n    last, before = cell, last\n    return cell > before\n"
    "return column.map(rises)",
    "return column.map(column.value_counts()) < 3",
    "return column < column.max() if pd.api.types.is_numeric_dtype(column) else column != ''",
    "try:\n    return column < column.max()\nexcept Exception:\n    return column < 0",
    "return column_A.isin(column_B)",
]


def rows():
    rng = random.Random(0)
    lines = [f"{rng.choice('xy')},{rng.choice(['', *range(100)])},{rng.randrange(60)}" for _ in range(300)]
    return "\n".join(["kind,a,b", *lines, "x,1.5,2"]).encode()


def gate_with(folder, body, limits=""):
    is_pair = "column_A" in body
    names = {"kind": "ColumnPair", "prefix": "column_pair", "columns": "column_A, column_B"}
    if not is_pair:
        names = {"kind": "Column", "prefix": "column", "columns": "column"}
    source = PLUGIN.format(body=textwrap.indent(body, " " * 8), **names)
    if is_pair:
        source += '    ignore_row_if: str = "either_value_is_missing"\n'
        source += '    domain_keys = (*ColumnPairMapExpectation.domain_keys, "ignore_row_if")\n'
    columns = {"column_A": "a", "column_B": "b"} if is_pair else {"column": "a"}
    checks = [expect("own", **columns), expect("own", **columns, row_condition='kind == "x"', mostly=0.99)]
    routes = "routes: [{match: '*', suite: own}]\n" + limits
    return Gate(project(folder, routes, own=checks, **{"plugins/own.py": source}))


def outcome(gate):
    result = gate.validate(rows())
    assert "expectation" in codes(result), result.problems
    return result.problems, [entry["result"] for entry in result.validations[0]["results"]]


@pytest.mark.parametrize("body", CELLWISE)
def test_a_cellwise_plugin_holds_no_column_and_gives_the_whole_column_s_result(tmp_path, monkeypatch, body):
    with as_if_large(200):
        in_parts = outcome(gate_with(tmp_path / "parts", body, "limits: {max_held_bytes: 100}"))
    monkeypatch.setattr(compile, "cellwise_condition", lambda expectation: None)
    assert in_parts == outcome(gate_with(tmp_path / "whole", body + "  # Another version of the rules."))


@pytest.mark.parametrize("body", ACROSS_ROWS)
def test_a_plugin_that_compares_rows_gets_whole_columns(tmp_path, body):
    whole = outcome(gate_with(tmp_path / "room", body))
    with as_if_large(200):
        assert outcome(gate_with(tmp_path / "room", body)) == whole
        cramped = gate_with(tmp_path / "cramped", body, "limits: {max_held_bytes: 100}").validate(rows())
    assert set(codes(cramped)) == {"limit"}
