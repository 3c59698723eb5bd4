"""A suite as one query that only counts, as an engineer would write it by hand in polars or in DuckDB.

Neither gives line numbers or looks at the file's structure. Each check becomes one expression: the number of failing
rows for a check on rows, and whether it holds for a check on a figure.
"""

import re

_NO_LOWER_BOUND = -(10**18)
_NO_UPPER_BOUND = 10**18


def _bounds(kwargs):
    exact = kwargs.get("value")
    if exact is not None:
        return exact, exact
    return kwargs.get("min_value", _NO_LOWER_BOUND), kwargs.get("max_value", _NO_UPPER_BOUND)


def _quantile_ranges(kwargs):
    ranges = kwargs["quantile_ranges"]
    return zip(ranges["quantiles"], ranges["value_ranges"], strict=True)


def _failures(answers):
    """From each check's answer to the form in which all contenders give theirs."""
    failures = {}
    for place, answer in enumerate(answers):
        if answer is False:
            failures[place] = None
        elif answer is not True and answer:
            failures[place] = answer
    return failures


def in_polars(path, checks):
    import polars as pl

    def run():
        rows = pl.scan_csv(path)
        header = rows.collect_schema().names()
        answers = [_polars_answer(check, header).alias(str(place)) for place, check in enumerate(checks)]
        return _failures(rows.select(answers).collect(engine="streaming").row(0))

    return run


def _polars_answer(check, header):
    import polars as pl

    kwargs = check["kwargs"]
    column = pl.col(kwargs.get("column", ""))
    low, high = _bounds(kwargs)
    match check["type"].removeprefix("expect_"):
        case "table_columns_to_match_ordered_list":
            return pl.lit(header == kwargs["column_list"])
        case "table_row_count_to_be_between":
            return pl.len().is_between(low, high)
        case "column_values_to_not_be_null":
            return column.null_count()
        case "column_values_to_be_unique":
            return column.count() - column.drop_nulls().n_unique()
        case "compound_columns_to_be_unique":
            return pl.len() - pl.struct(kwargs["column_list"]).n_unique()
        case "column_values_to_match_regex":
            return (~column.str.contains(kwargs["regex"])).sum()
        case "column_values_to_not_match_regex":
            return column.str.contains(kwargs["regex"]).sum()
        case "column_values_to_be_in_set":
            return (~column.is_in(kwargs["value_set"])).sum()
        case "column_distinct_values_to_be_in_set":
            return column.is_in(kwargs["value_set"]).all()
        case "column_value_lengths_to_be_between" | "column_value_lengths_to_equal":
            return (~column.str.len_chars().is_between(low, high)).sum()
        case "column_values_to_be_between":
            return (~column.is_between(low, high)).sum()
        case "column_values_to_match_strftime_format":
            parsed = column.str.to_datetime(kwargs["strftime_format"], strict=False)
            return (parsed.is_null() & column.is_not_null()).sum()
        case "column_pair_values_a_to_be_greater_than_b":
            return (pl.col(kwargs["column_A"]) < pl.col(kwargs["column_B"])).sum()
        case "column_unique_value_count_to_be_between":
            return column.n_unique().is_between(low, high)
        case "column_proportion_of_unique_values_to_be_between":
            return (column.n_unique() / column.count()).is_between(low, high)
        case "column_quantile_values_to_be_between":
            within = [column.quantile(quantile).is_between(*limits) for quantile, limits in _quantile_ranges(kwargs)]
            return pl.all_horizontal(within)
        case "column_stdev_to_be_between":
            return column.std().is_between(low, high)
        case kind:
            return getattr(column, _statistic(kind))().is_between(low, high)


def _statistic(kind):
    return re.fullmatch("column_(mean|median|max|sum)_to_be_between", kind)[1]


def in_duckdb(path, checks):
    import duckdb

    connection = duckdb.connect()
    header = connection.read_csv(str(path)).columns
    spelled = [check["kwargs"]["column"] for check in checks if "strftime_format" in check["kwargs"]]
    as_text = dict.fromkeys(spelled, "VARCHAR")
    answers = ", ".join(_sql_answer(check, header) for check in checks)
    query = f"SELECT {answers} FROM read_csv('{path}', types = {as_text})"
    return lambda: _failures(connection.execute(query).fetchone())


def _sql_answer(check, header):
    kwargs = check["kwargs"]
    column = kwargs.get("column")
    low, high = _bounds(kwargs)
    between = f"BETWEEN {low} AND {high}"
    match check["type"].removeprefix("expect_"):
        case "table_columns_to_match_ordered_list":
            return str(header == kwargs["column_list"])
        case "table_row_count_to_be_between":
            return f"count(*) {between}"
        case "column_values_to_not_be_null":
            return f"count(*) - count({column})"
        case "column_values_to_be_unique":
            return f"count({column}) - count(DISTINCT {column})"
        case "compound_columns_to_be_unique":
            return f"count(*) - count(DISTINCT ({', '.join(kwargs['column_list'])}))"
        case "column_values_to_match_regex":
            return f"count_if(NOT regexp_matches({column}, '{kwargs['regex']}'))"
        case "column_values_to_not_match_regex":
            return f"count_if(regexp_matches({column}, '{kwargs['regex']}'))"
        case "column_values_to_be_in_set":
            return f"count_if({column} NOT IN {tuple(kwargs['value_set'])})"
        case "column_distinct_values_to_be_in_set":
            return f"bool_and({column} IN {tuple(kwargs['value_set'])})"
        case "column_value_lengths_to_be_between" | "column_value_lengths_to_equal":
            return f"count_if(length({column}) NOT {between})"
        case "column_values_to_be_between":
            return f"count_if({column} NOT {between})"
        case "column_values_to_match_strftime_format":
            return f"count({column}) - count(try_strptime({column}, '{kwargs['strftime_format']}'))"
        case "column_pair_values_a_to_be_greater_than_b":
            return f"count_if({kwargs['column_A']} < {kwargs['column_B']})"
        case "column_unique_value_count_to_be_between":
            return f"count(DISTINCT {column}) {between}"
        case "column_proportion_of_unique_values_to_be_between":
            return f"count(DISTINCT {column}) / count({column}) {between}"
        case "column_quantile_values_to_be_between":
            quantiles = f"quantile_disc({column}, {kwargs['quantile_ranges']['quantiles']})"
            ranges = enumerate(kwargs["quantile_ranges"]["value_ranges"], 1)
            return " AND ".join(f"{quantiles}[{place}] BETWEEN {low} AND {high}" for place, (low, high) in ranges)
        case "column_stdev_to_be_between":
            return f"stddev_samp({column}) {between}"
        case kind:
            return f"{_statistic(kind)}({column}) {between}"
