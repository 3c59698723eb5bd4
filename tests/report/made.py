"""Results made up for the tests of pages, so that those need no engine."""

import json
from datetime import UTC, datetime, timedelta

from blobgate.outcome import conclude
from blobgate.result import Arrival, BadCells, Chart, CheckResult, Problem
from blobgate.rules import Checkpoint, Route, Rules, parse_suite

START = datetime(2027, 1, 2, 6, 12, tzinfo=UTC)
COUNTRY = "country must be DE, FR or NL"
SUITE = {
    "name": "orders",
    "notes": "One row for each order.",
    "expectations": [
        {"type": "expect_table_row_count_to_be_between", "kwargs": {"min_value": 1}},
        {
            "type": "expect_column_values_to_be_in_set",
            "kwargs": {"column": "country", "value_set": ["DE", "FR", "NL"]},
            "description": "Where we ship to.",
        },
        {"type": "expect_column_values_to_not_be_null", "kwargs": {"column": "note"}, "severity": "warning"},
        {"type": "expect_column_pair_values_to_be_equal", "kwargs": {"column_A": "paid", "column_B": "total"}},
    ],
}
GOOD = b"country,note,paid,total\nDE,a,1,1\nFR,b,2,2\n"
# A real file for each status that SUITE can give, by its name.
SENT = {
    "orders good.csv": ("passed", GOOD),
    "orders_gap.csv": ("warned", GOOD + b"NL,,3,3\n"),
    "été/orders 100%+.csv": ("failed", GOOD + b"de,c,3,3\n"),
    "orders.parquet": ("failed", GOOD),
    "other.csv": ("unrouted", GOOD),
}


def rules(feed="orders", suite=SUITE, **route):
    parsed = parse_suite("orders", "orders.json", json.dumps(suite).encode())
    return Rules(Route(match="*", suite="orders", name=feed, **route), Checkpoint((parsed,)))


def check(sentence, state="passed", **fields):
    return CheckResult(**{"suite": "orders", "type": "expect_it", "sentence": sentence, "state": state} | fields)


def run(number=0, problems=(), file=None, feed="orders", show_values=False, at=None, **findings):
    arrival = Arrival(
        run_id=f"{number * 7919 % 100_003:06d}",  # in no order of time, like real ones
        validated_at=at or START + timedelta(minutes=number),
        file=file or f"data/orders_{number:05d}.csv",
        size=966_571,
    )
    findings = {"rows": 10_000, "checks": [check("order_id must not be empty")]} | findings
    return conclude(arrival, rules(feed, show_values=show_values) if feed else Rules(), list(problems), **findings)


def rejected(number=0, value="de", **fields):
    """Two problems, a warning, a check that did not run and two that passed. `value` is in every private field."""
    lines = [118, 204, 377, 512]
    named = {"code": "expectation", "suite": "orders", "check": "expect_it"}
    problems = [
        Problem(code="missing_column", column="total", message="The column total is missing.", lines=[1]),
        Problem(
            **named,
            column="country",
            message=COUNTRY,
            count=38,
            lines=lines,
            hint="2 differ only in letter case.",
            values=[value, "NL ", value, "=1+1"],
            detail=f"The most frequent is {value}.",
        ),
        Problem(**named, severity="warning", column="note", message="note must not be empty", count=1, lines=[9]),
    ]
    chart = Chart(labels=[value, "50%"], observed=[-3, 12.5], low=[0, 10], high=[5, None])
    checks = [
        check("note must not be empty", "failed", columns=["note"], severity="warning"),
        check(COUNTRY, "failed", columns=["country"], description="Where we ship to.", notes="Agreed in May."),
        check("total must be at least 0", "not_run"),
        check("the percentiles of price must lie in their ranges", observed=value, chart=chart),
        check("the number of rows must be at least 1", observed="10,000", allowed="at least 1", private=False),
    ]
    cells = [
        BadCells("country", COUNTRY, lines, problems[1].values, 38),
        BadCells("note", "note must not be empty", [9], [""], 1),
    ]
    return run(number, problems, checks=checks, cells=cells, bad_rows=39, summary={"top": value}, **fields)
