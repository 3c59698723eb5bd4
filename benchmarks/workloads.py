"""The files and suites that the speed benchmark uses. Everything is generated from a seed."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

COUNTRIES = ["NL", "DE", "FR", "US", "GB", "ES", "IT", "SE"]
CURRENCIES = ["EUR", "USD", "GBP", "CHF"]
STATUSES = ["new", "paid", "shipped", "returned"]
TIME_FORMAT = "%Y-%m-%d %H:%M:%S"


def orders(rows: int, seed: int = 0) -> pd.DataFrame:
    """Orders in which one row in a thousand has a bad email, country or quantity."""
    rng = np.random.default_rng(seed)
    ids = pd.Series(rng.permutation(rows) + 1_000_000)
    times = pd.Timestamp("2026-01-01") + pd.to_timedelta(rng.integers(0, 86400 * 30, rows), unit="s")
    quantity = rng.integers(1, 20, rows)
    price = np.round(rng.gamma(2, 20, rows) + 0.5, 2)
    customers = max(2, rows // 5)
    frame = pd.DataFrame(
        {
            "order_id": ids,
            "order_ref": "ORD-" + ids.astype(str),
            "customer_id": rng.integers(1, customers, rows),
            "email": "u" + pd.Series(rng.integers(0, customers, rows)).astype(str) + "@example.com",
            "country": rng.choice(COUNTRIES, rows),
            "status": rng.choice(STATUSES, rows),
            "sku": "SKU-" + pd.Series(rng.integers(0, 5000, rows)).astype(str).str.zfill(5),
            "quantity": quantity,
            "unit_price": price,
            "total": np.round(quantity * price, 2),
            "ordered_at": times.strftime(TIME_FORMAT),
            "note": rng.choice(["", "leave at door", "call first, then ring", "gift"], rows),
        }
    )
    for column, value in [("email", "nobody"), ("country", "XX"), ("quantity", -1)]:
        frame.loc[rng.choice(rows, rows // 1000, replace=False), column] = value
    return frame


def check(kind: str, column: str | None = None, **kwargs: object) -> dict[str, object]:
    return {"type": f"expect_{kind}", "kwargs": ({"column": column} if column else {}) | kwargs}


def order_checks(columns: list[str]) -> list[dict[str, object]]:
    """40 checks, of which 3 fail."""
    quantiles = {"quantiles": [0.05, 0.5, 0.95], "value_ranges": [[0, 100], [100, 500], [500, 3000]]}
    return [
        check("table_columns_to_match_ordered_list", column_list=columns),
        check("table_row_count_to_be_between", min_value=1),
        *(check("column_values_to_not_be_null", name) for name in columns if name != "note"),
        check("column_values_to_be_unique", "order_id"),
        check("column_values_to_be_unique", "order_ref"),
        check("column_values_to_match_regex", "order_ref", regex=r"^ORD-[0-9]+$"),
        check("column_values_to_match_regex", "email", regex=r"^[^@ ]+@[^@ ]+\.[a-z]+$"),
        check("column_values_to_match_regex", "sku", regex=r"^SKU-[0-9]{5}$"),
        check("column_values_to_be_in_set", "country", value_set=COUNTRIES),
        check("column_values_to_be_in_set", "status", value_set=STATUSES),
        check("column_value_lengths_to_be_between", "email", min_value=5, max_value=80),
        check("column_value_lengths_to_be_between", "note", min_value=0, max_value=200),
        check("column_value_lengths_to_equal", "country", value=2),
        check("column_values_to_be_between", "quantity", min_value=1, max_value=100),
        check("column_values_to_be_between", "unit_price", min_value=0, max_value=10_000),
        check("column_values_to_be_between", "total", min_value=0, max_value=100_000),
        check("column_values_to_be_between", "customer_id", min_value=1),
        check("column_values_to_match_strftime_format", "ordered_at", strftime_format=TIME_FORMAT),
        check("column_pair_values_a_to_be_greater_than_b", column_A="total", column_B="unit_price", or_equal=True),
        check("compound_columns_to_be_unique", column_list=["order_id", "sku"]),
        check("column_mean_to_be_between", "unit_price", min_value=30, max_value=50),
        check("column_median_to_be_between", "unit_price", min_value=20, max_value=50),
        check("column_stdev_to_be_between", "unit_price", min_value=10, max_value=50),
        check("column_max_to_be_between", "quantity", max_value=100),
        check("column_sum_to_be_between", "total", min_value=0),
        check("column_unique_value_count_to_be_between", "sku", min_value=1, max_value=5000),
        check("column_distinct_values_to_be_in_set", "status", value_set=STATUSES),
        check("column_proportion_of_unique_values_to_be_between", "customer_id", min_value=0.1, max_value=1),
        check("column_quantile_values_to_be_between", "total", quantile_ranges=quantiles),
        check("column_values_to_not_match_regex", "note", regex="(?i)spam"),
    ]


def with_checks(frame):
    return frame, order_checks(list(frame.columns))


def payments(rows: int) -> pd.DataFrame:
    """Payments with text keys that hardly repeat, two date formats, and names that need quotes."""
    rng = np.random.default_rng(5)

    def hex_codes(digits):
        codes = np.frombuffer(rng.bytes(rows * digits // 2).hex().encode(), f"S{digits}")
        return pd.Series(codes.astype(str))

    def times(spelling):
        return pd.to_datetime(rng.integers(1.70e9, 1.76e9, rows), unit="s").strftime(spelling)

    amount = np.round(rng.lognormal(4, 1, rows) + 1, 2)
    surnames = pd.Series(rng.choice(["Jansen", "Müller", "O'Neill", "García", "Smith", "Rossi"], rows))
    frame = pd.DataFrame(
        {
            "payment_id": "pay_" + hex_codes(24),
            "account": "NL" + pd.Series(rng.integers(10**11, 10**11 + rows // 2, rows)).astype(str),
            "payee": surnames + ", branch " + pd.Series(rng.integers(0, 50_000, rows)).astype(str),
            "amount": amount,
            "fee": np.round(amount * 0.02, 2),
            "currency": rng.choice(CURRENCIES, rows),
            "booked_on": times("%d/%m/%Y"),
            "created_at": times("%Y-%m-%dT%H:%M:%S"),
            "reference": 'Invoice "' + hex_codes(8) + '"',
        }
    )
    for column, value in [("account", "unknown"), ("currency", "EURO"), ("booked_on", "31/02/2025")]:
        frame.loc[rng.choice(rows, rows // 1000, replace=False), column] = value
    return frame


def with_payment_checks(frame):
    """30 checks, of which 4 fail."""
    return frame, [
        check("table_columns_to_match_ordered_list", column_list=list(frame.columns)),
        check("table_row_count_to_be_between", min_value=1),
        *(check("column_values_to_not_be_null", name) for name in frame.columns),
        check("column_values_to_be_unique", "payment_id"),
        check("compound_columns_to_be_unique", column_list=["account", "reference"]),
        check("column_values_to_match_regex", "payment_id", regex="^pay_[0-9a-f]{24}$"),
        check("column_values_to_match_regex", "account", regex="^[A-Z]{2}[0-9]{12}$"),
        check("column_values_to_not_match_regex", "reference", regex="(?i)test"),
        check("column_value_lengths_to_be_between", "payee", min_value=3, max_value=70),
        check("column_value_lengths_to_be_between", "reference", min_value=0, max_value=140),
        check("column_value_lengths_to_equal", "currency", value=3),
        check("column_values_to_be_in_set", "currency", value_set=CURRENCIES),
        check("column_values_to_be_between", "amount", min_value=0.01, max_value=1_000_000),
        check("column_values_to_be_between", "fee", min_value=0),
        check("column_values_to_match_strftime_format", "booked_on", strftime_format="%d/%m/%Y"),
        check("column_values_to_match_strftime_format", "created_at", strftime_format="%Y-%m-%dT%H:%M:%S"),
        check("column_pair_values_a_to_be_greater_than_b", column_A="amount", column_B="fee", or_equal=True),
        check("column_mean_to_be_between", "amount", min_value=50, max_value=150),
        check("column_median_to_be_between", "amount", min_value=30, max_value=80),
        check("column_sum_to_be_between", "fee", min_value=0),
        check("column_max_to_be_between", "amount", max_value=1_000_000),
        check("column_proportion_of_unique_values_to_be_between", "account", min_value=0.2, max_value=1),
    ]


def all_failing(rows):
    """Every row has a bad email, country and quantity, and its time in another spelling."""
    frame = orders(rows)
    frame["email"] = frame["email"].str.replace("@", " at ")
    frame["country"] = frame["country"].str.lower()
    frame["quantity"] = -frame["quantity"].abs()
    frame["ordered_at"] = frame["ordered_at"].str.replace("-", "/")
    return with_checks(frame)


def wide(rows, columns=300):
    rng = np.random.default_rng(1)
    makers = [
        (lambda: rng.integers(0, 1000, rows), "column_values_to_be_between", {"min_value": 0, "max_value": 998}),
        (lambda: rng.normal(50, 9, rows).round(3), "column_mean_to_be_between", {"min_value": 45, "max_value": 55}),
        (lambda: rng.choice(STATUSES, rows), "column_values_to_be_in_set", {"value_set": STATUSES}),
    ]
    plan = {f"c{n}": makers[n % 3] for n in range(columns)}
    checks = [check(kind, name, **kwargs) for name, (_, kind, kwargs) in plan.items()]
    checks += [check("column_values_to_not_be_null", name) for name in plan]
    return pd.DataFrame({name: make() for name, (make, _, _) in plan.items()}), checks


def long_text(rows):
    rng = np.random.default_rng(2)
    words = np.array(["".join(rng.choice(list("abcdefghé"), rng.integers(2, 10))) for _ in range(5000)], object)
    texts = [" ".join(rng.choice(words, rng.integers(30, 120))) + ", said " + str(n) for n in range(rows)]
    return pd.DataFrame({"id": np.arange(rows), "review": texts}), [
        check("column_values_to_be_unique", "id"),
        check("column_values_to_be_unique", "review"),
        check("column_values_to_not_be_null", "review"),
        check("column_value_lengths_to_be_between", "review", min_value=10, max_value=800),
        check("column_values_to_not_match_regex", "review", regex="<script|http://"),
    ]


def dates(rows):
    rng = np.random.default_rng(3)
    spellings = {
        "european": "%d/%m/%Y %H:%M",
        "american": "%m/%d/%Y %I:%M:%S %p",
        "named": "%d %b %Y",
        "bare": "%Y%m%d",
    }
    frame = pd.DataFrame(
        {
            name: pd.to_datetime(rng.integers(1.5e9, 1.8e9, rows), unit="s").strftime(spelling)
            for name, spelling in spellings.items()
        }
    )
    frame.loc[::997, "european"] = "30/02/2026 10:00"
    frame["bare"] = "d" + frame["bare"]  # or pandas would read it as numbers, and plain GX raise
    spellings["bare"] = "d%Y%m%d"
    return frame, [check("column_values_to_match_strftime_format", n, strftime_format=s) for n, s in spellings.items()]


def mostly_nulls(rows):
    frame, rng = orders(rows), np.random.default_rng(4)
    for name in frame.columns[2:]:
        frame[name] = frame[name].convert_dtypes().mask(rng.random(rows) < 0.9)
    return with_checks(frame)


class Workload(NamedTuple):
    label: str
    file: str
    make: Callable[[], tuple[pd.DataFrame, list]]
    repeats: int = 3
    translated: bool = False


WORKLOADS = {
    "small": Workload("10,000 orders, 40 checks", "a.csv", lambda: with_checks(orders(10_000)), 25, True),
    "large": Workload("1M orders, 40 checks", "a.csv", lambda: with_checks(orders(1_000_000)), 5, True),
    "payments": Workload("1M payments, 30 checks", "a.csv", lambda: with_payment_checks(payments(1_000_000)), 5, True),
    "failing": Workload("1M rows, every row failing", "a.csv", lambda: all_failing(1_000_000)),
    "wide": Workload("300 columns, 20,000 rows, 600 checks", "a.csv", lambda: wide(20_000)),
    "text": Workload("Long unique text, 200,000 rows", "a.csv", lambda: long_text(200_000)),
    "dates": Workload("Dates in 4 spellings, 300,000 rows", "a.csv", lambda: dates(300_000)),
    "nulls": Workload("90% nulls, 1M rows", "a.csv", lambda: mostly_nulls(1_000_000)),
    "parquet": Workload("Parquet, 1M rows", "a.parquet", lambda: with_checks(orders(1_000_000))),
    "jsonl": Workload("JSON Lines, 300,000 rows", "a.jsonl", lambda: with_checks(orders(300_000).replace("", None))),
    "excel": Workload("Excel, 30,000 rows", "a.xlsx", lambda: with_checks(orders(30_000))),
}


def write_rules(folder: Path, checks: list) -> None:
    (folder / "expectations").mkdir(parents=True, exist_ok=True)
    (folder / "expectations/suite.json").write_text(json.dumps({"name": "suite", "expectations": checks}))
    (folder / "routes.yml").write_text("routes: [{match: '*', suite: suite}]\n")


def write(workload: Workload, folder: Path) -> Path:
    """The file, in a folder that is also its config folder. One that is already there is kept."""
    path = folder / workload.file
    if not (folder / "routes.yml").exists():
        frame, checks = workload.make()
        folder.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".jsonl":
            frame.to_json(path, orient="records", lines=True)
        else:
            {".csv": frame.to_csv, ".parquet": frame.to_parquet, ".xlsx": frame.to_excel}[path.suffix](
                path, index=False
            )
        write_rules(folder, checks)
    return path
