"""The orders suite in pandera, with its own built-in checks wherever it has one."""

from collections import defaultdict

AGGREGATES = {"mean": "mean", "median": "median", "stdev": "std", "max": "max", "sum": "sum"}


def within(value, kwargs):
    return bool(kwargs.get("min_value", value) <= value <= kwargs.get("max_value", value))


def translate(pandera, checks, own):
    """`own` makes the checks that pandera lacks. Returns the schema, and each check's place in the suite."""
    columns, of_frame, options, places = defaultdict(lambda: {"nullable": True, "checks": []}), [], {}, {}
    for place, entry in enumerate(checks):
        kind, kwargs = entry["type"].removeprefix("expect_"), entry["kwargs"]
        name, made = kwargs.get("column"), None
        low, high = kwargs.get("min_value"), kwargs.get("max_value")
        if kind == "table_columns_to_match_ordered_list":
            options |= {"strict": True, "ordered": True}
            for listed in kwargs["column_list"]:
                columns[listed]["nullable"] = True
        elif kind == "compound_columns_to_be_unique":
            options["unique"] = kwargs["column_list"]
        elif kind == "column_values_to_not_be_null":
            columns[name]["nullable"] = False
        elif kind == "column_values_to_be_unique":
            columns[name]["unique"] = True
        elif kind == "column_values_to_match_regex":
            made = pandera.Check.str_contains(kwargs["regex"])
        elif kind.endswith("values_to_be_in_set"):
            made = pandera.Check.isin(kwargs["value_set"])
        elif "lengths" in kind:
            made = pandera.Check.str_length(kwargs.get("value", low), kwargs.get("value", high))
        elif kind == "column_values_to_be_between":
            made = pandera.Check.ge(low) if high is None else pandera.Check.in_range(low, high)
        else:
            made = pandera.Check(own(kind, kwargs))
        if made:
            among = columns[name]["checks"] if name else of_frame
            places[name, len(among)] = place
            among.append(made)
    columns = {name: pandera.Column(**column) for name, column in columns.items()}
    return pandera.DataFrameSchema(columns, checks=of_frame, **options), places


def runner(schema, places, read):
    from pandera.errors import SchemaErrors

    def run():
        try:
            schema.validate(read(), lazy=True)
        except SchemaErrors as found:
            return {
                places[error.schema.name, error.check_index]: len(error.failure_cases) for error in found.schema_errors
            }
        return {}

    return run


def on_pandas(path, checks):
    import pandas as pd
    import pandera.pandas as pandera

    def own(kind, k):
        if statistic := AGGREGATES.get(kind.split("_")[1]):
            return lambda column: within(getattr(column, statistic)(), k)
        ranges = k.get("quantile_ranges")
        return {
            "table_row_count_to_be_between": lambda frame: within(len(frame), k),
            "column_values_to_match_strftime_format": lambda c: pd.to_datetime(
                c, format=k["strftime_format"], errors="coerce"
            ).notna(),
            "column_pair_values_a_to_be_greater_than_b": lambda frame: frame[k["column_A"]] >= frame[k["column_B"]],
            "column_unique_value_count_to_be_between": lambda c: within(c.nunique(), k),
            "column_proportion_of_unique_values_to_be_between": lambda c: within(c.nunique() / c.count(), k),
            "column_quantile_values_to_be_between": lambda c: all(
                low <= value <= high
                for value, (low, high) in zip(c.quantile(ranges["quantiles"]), ranges["value_ranges"], strict=True)
            ),
            "column_values_to_not_match_regex": lambda c: ~c.str.contains(k["regex"]),
        }[kind]

    return runner(*translate(pandera, checks, own), lambda: pd.read_csv(path))


def on_polars(path, checks):
    import pandera.polars as pandera
    import polars as pl

    def expression(kind, k):
        column, bounds = pl.col(k.get("column", "")), (k.get("min_value", -1e300), k.get("max_value", 1e300))
        if statistic := AGGREGATES.get(kind.split("_")[1]):
            return getattr(column, statistic)().is_between(*bounds)
        if ranges := k.get("quantile_ranges"):
            pairs = zip(ranges["quantiles"], ranges["value_ranges"], strict=True)
            return pl.all_horizontal(column.quantile(quantile).is_between(*limits) for quantile, limits in pairs)
        return {
            "table_row_count_to_be_between": lambda: pl.len().is_between(*bounds),
            "column_values_to_match_strftime_format": lambda: column.str.to_datetime(
                k["strftime_format"], strict=False
            ).is_not_null(),
            "column_pair_values_a_to_be_greater_than_b": lambda: pl.col(k["column_A"]) >= pl.col(k["column_B"]),
            "column_unique_value_count_to_be_between": lambda: column.n_unique().is_between(*bounds),
            "column_proportion_of_unique_values_to_be_between": lambda: (column.n_unique() / column.count()).is_between(
                *bounds
            ),
            "column_values_to_not_match_regex": lambda: ~column.str.contains(k["regex"]),
        }[kind]()

    def own(kind, kwargs):
        holds = expression(kind, kwargs)
        if kind.startswith(("column_values", "column_pair")):
            return lambda data: data.lazyframe.select(holds)
        return lambda data: data.lazyframe.select(holds).collect().item()

    return runner(*translate(pandera, checks, own), lambda: pl.read_csv(path))
