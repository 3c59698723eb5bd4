"""Every expectation that runs on files: how it is computed, how it sees its columns, and how it is put in words."""

from enum import Enum, auto
from typing import NamedTuple


class Method(Enum):
    """How a check's metrics are computed from a file's parts. `checks.procedures` has the code of each."""

    HEADER = auto()
    COLUMN_COUNT = auto()
    ROW_COUNT = auto()
    # Whether a cell is missing and which type it holds are facts of reading, where GX would ask pandas.
    FILLED = auto()
    EMPTY = auto()
    FILLED_SHARE = auto()
    TYPES = auto()
    # GX's own condition judges each cell, each row of several columns, or each different such row.
    CELLS = auto()
    ROWS = auto()
    DISTINCT_ROWS = auto()
    # The same, with near misses added up in decimal.
    ROW_SUMS = auto()
    # GX's condition again, with what it needs to know of other rows.
    ORDER = auto()
    UNIQUE = auto()
    Z_SCORES = auto()
    OUTLIERS = auto()
    # One figure of a column. Sums are exact, where GX would add floats.
    EXTREME = auto()
    MOMENTS = auto()
    RANKS = auto()
    DISTINCT_SET = auto()
    DISTINCT_COUNT = auto()
    MOST_COMMON = auto()
    DIVERGENCE = auto()
    PLUGIN = auto()


class ColumnUse(Enum):
    """What a check takes a column's cells for."""

    NONE = auto()
    TEXT = auto()
    NUMBER = auto()
    DATE = auto()
    TIME = auto()
    BOOLEAN = auto()
    # Only whether a cell is filled.
    PRESENCE = auto()
    # What most cells are, so that they can be put in order.
    ORDER = auto()
    # As written, unless the rules make the column numbers or dates.
    IDENTITY = auto()
    # Numbers if all cells are, and else text.
    NATURAL = auto()
    # Numbers where cells are, and else text.
    MIXED = auto()
    # The check is itself about the type.
    TYPE = auto()
    # One of the above, by the kind of value in the check's arguments.
    AS_BOUNDS = auto()
    AS_SET = auto()
    AS_PAIRS = auto()
    AS_PARTITION = auto()


class Figure(Enum):
    """What a check observes. Only a `VALUE` and `QUANTILES` can give cells away."""

    NONE = auto()
    ROWS = auto()
    COLUMNS = auto()
    COUNT = auto()
    SHARE = auto()
    SET = auto()
    VALUE = auto()
    QUANTILES = auto()


class Locator(NamedTuple):
    """The row-wise check that finds the rows behind a failure, and the arguments that it takes over."""

    kind: str
    arguments: tuple[str, ...]


class Entry(NamedTuple):
    """`sentence` has the check's arguments, and `bare_sentence` is for readers who may not see their values."""

    method: Method
    use: ColumnUse
    figure: Figure
    sentence: str
    bare_sentence: str | None = None
    locator: Locator | None = None


# By the expectation's type without "expect_".
CATALOGUE = {
    "column_to_exist": Entry(
        Method.HEADER, ColumnUse.NONE, Figure.NONE, "the file must have the column {column}{position}"
    ),
    "table_column_count_to_be_between": Entry(
        Method.COLUMN_COUNT, ColumnUse.NONE, Figure.COUNT, "the number of columns must be {range}"
    ),
    "table_column_count_to_equal": Entry(
        Method.COLUMN_COUNT, ColumnUse.NONE, Figure.COUNT, "the number of columns must be {value}"
    ),
    "table_columns_to_match_ordered_list": Entry(
        Method.HEADER, ColumnUse.NONE, Figure.COLUMNS, "the columns must be {all_columns}, in that order"
    ),
    "table_columns_to_match_set": Entry(
        Method.HEADER, ColumnUse.NONE, Figure.COLUMNS, "the columns must {be_or_include} {all_columns}"
    ),
    "table_row_count_to_be_between": Entry(
        Method.ROW_COUNT,
        ColumnUse.NONE,
        Figure.COUNT,
        "the number of rows must be {range}",
        "the number of rows must be within the expected range",
    ),
    "table_row_count_to_equal": Entry(
        Method.ROW_COUNT, ColumnUse.NONE, Figure.COUNT, "the number of rows must be {value}"
    ),
    "column_values_to_not_be_null": Entry(
        Method.FILLED, ColumnUse.PRESENCE, Figure.ROWS, "{column} must not be empty", "{columns} must not be empty"
    ),
    "column_values_to_be_null": Entry(
        Method.EMPTY, ColumnUse.PRESENCE, Figure.ROWS, "{column} must be empty", "{columns} must be empty"
    ),
    "column_values_to_be_unique": Entry(
        Method.UNIQUE,
        ColumnUse.IDENTITY,
        Figure.ROWS,
        "{column} must not repeat a value",
        "{columns} must not repeat a value",
    ),
    "column_values_to_be_between": Entry(
        Method.CELLS,
        ColumnUse.AS_BOUNDS,
        Figure.ROWS,
        "{column} must be {range}",
        "{columns} must be within the expected range",
    ),
    "column_type_to_be": Entry(Method.TYPES, ColumnUse.TYPE, Figure.NONE, "{column} must hold {types}"),
    "column_values_to_be_in_set": Entry(
        Method.CELLS,
        ColumnUse.AS_SET,
        Figure.ROWS,
        "{column} must be {any_value}",
        "{columns} must be one of the expected values",
    ),
    "column_values_to_not_be_in_set": Entry(
        Method.CELLS,
        ColumnUse.AS_SET,
        Figure.ROWS,
        "{column} must not be {any_value}",
        "{columns} must not be one of the barred values",
    ),
    "column_values_to_be_of_type": Entry(Method.TYPES, ColumnUse.TYPE, Figure.ROWS, "{column} must hold {types}"),
    "column_values_to_be_in_type_list": Entry(Method.TYPES, ColumnUse.TYPE, Figure.ROWS, "{column} must hold {types}"),
    "column_values_to_be_increasing": Entry(
        Method.ORDER, ColumnUse.ORDER, Figure.ROWS, "{column} must {rise} from row to row"
    ),
    "column_values_to_be_decreasing": Entry(
        Method.ORDER, ColumnUse.ORDER, Figure.ROWS, "{column} must {fall} from row to row"
    ),
    "column_values_to_be_dateutil_parseable": Entry(
        Method.CELLS, ColumnUse.TEXT, Figure.ROWS, "{column} must be a date or time"
    ),
    "column_values_to_be_json_parseable": Entry(
        Method.CELLS, ColumnUse.TEXT, Figure.ROWS, "{column} must be valid JSON"
    ),
    "column_values_to_match_json_schema": Entry(
        Method.CELLS,
        ColumnUse.TEXT,
        Figure.ROWS,
        "{column} must be JSON that fits the agreed schema",
        "{columns} must be JSON that fits the agreed schema",
    ),
    "column_values_to_match_strftime_format": Entry(
        Method.CELLS, ColumnUse.TEXT, Figure.ROWS, "{column} must look like {example}"
    ),
    "column_values_to_match_regex": Entry(
        Method.CELLS,
        ColumnUse.TEXT,
        Figure.ROWS,
        "{column} must match the pattern {regex}",
        "{columns} must have the expected pattern of letters, digits and signs",
    ),
    "column_values_to_not_match_regex": Entry(
        Method.CELLS,
        ColumnUse.TEXT,
        Figure.ROWS,
        "{column} must not match the pattern {regex}",
        "{columns} must not match the barred pattern",
    ),
    "column_values_to_match_regex_list": Entry(
        Method.CELLS,
        ColumnUse.TEXT,
        Figure.ROWS,
        "{column} must match {any_or_all} of the patterns {regexes}",
        "{columns} must have an expected pattern of letters, digits and signs",
    ),
    "column_values_to_not_match_regex_list": Entry(
        Method.CELLS,
        ColumnUse.TEXT,
        Figure.ROWS,
        "{column} must match none of the patterns {regexes}",
        "{columns} must match none of the barred patterns",
    ),
    "column_value_lengths_to_be_between": Entry(
        Method.CELLS,
        ColumnUse.TEXT,
        Figure.ROWS,
        "{column} must be {range} characters long",
        "{columns} must be of the expected length",
    ),
    "column_value_lengths_to_equal": Entry(
        Method.CELLS,
        ColumnUse.TEXT,
        Figure.ROWS,
        "{column} must be {value} characters long",
        "{columns} must be of the expected length",
    ),
    "column_value_z_scores_to_be_less_than": Entry(
        Method.Z_SCORES,
        ColumnUse.NUMBER,
        Figure.ROWS,
        "{column} must be under {threshold} standard deviations {side} its mean",
    ),
    "column_values_to_not_be_outliers": Entry(
        Method.OUTLIERS, ColumnUse.NUMBER, Figure.ROWS, "{column} must have no outliers"
    ),
    "column_distinct_values_to_be_in_set": Entry(
        Method.DISTINCT_SET,
        ColumnUse.AS_SET,
        Figure.SET,
        "{column} must be {any_value}",
        "{columns} must be one of the expected values",
        Locator("column_values_to_be_in_set", ("value_set",)),
    ),
    "column_distinct_values_to_contain_set": Entry(
        Method.DISTINCT_SET,
        ColumnUse.AS_SET,
        Figure.SET,
        "{column} must hold each of {every_value} at least once",
        "{columns} must hold each of the expected values at least once",
    ),
    "column_distinct_values_to_equal_set": Entry(
        Method.DISTINCT_SET,
        ColumnUse.AS_SET,
        Figure.SET,
        "{column} must hold each of {every_value}, and nothing else",
        "{columns} must hold each of the expected values, and nothing else",
        Locator("column_values_to_be_in_set", ("value_set",)),
    ),
    "column_most_common_value_to_be_in_set": Entry(
        Method.MOST_COMMON,
        ColumnUse.AS_SET,
        Figure.VALUE,
        "the most common value of {column} must be {any_value}",
        "the most common value of {columns} must be one of those expected",
    ),
    "column_min_to_be_between": Entry(
        Method.EXTREME,
        ColumnUse.AS_BOUNDS,
        Figure.VALUE,
        "the lowest value of {column} must be {range}",
        "the lowest value of {columns} must be within the expected range",
        Locator("column_values_to_be_between", ("min_value", "strict_min")),
    ),
    "column_max_to_be_between": Entry(
        Method.EXTREME,
        ColumnUse.AS_BOUNDS,
        Figure.VALUE,
        "the highest value of {column} must be {range}",
        "the highest value of {columns} must be within the expected range",
        Locator("column_values_to_be_between", ("max_value", "strict_max")),
    ),
    "column_mean_to_be_between": Entry(
        Method.MOMENTS,
        ColumnUse.NUMBER,
        Figure.VALUE,
        "the mean of {column} must be {range}",
        "the mean of {columns} must be within the expected range",
    ),
    "column_median_to_be_between": Entry(
        Method.RANKS,
        ColumnUse.NUMBER,
        Figure.VALUE,
        "the median of {column} must be {range}",
        "the median of {columns} must be within the expected range",
    ),
    "column_stdev_to_be_between": Entry(
        Method.MOMENTS,
        ColumnUse.NUMBER,
        Figure.VALUE,
        "the standard deviation of {column} must be {range}",
        "the values of {columns} must vary as much as expected",
    ),
    "column_sum_to_be_between": Entry(
        Method.MOMENTS,
        ColumnUse.NUMBER,
        Figure.VALUE,
        "the sum of {column} must be {range}",
        "the sum of {columns} must be within the expected range",
    ),
    "column_unique_value_count_to_be_between": Entry(
        Method.DISTINCT_COUNT,
        ColumnUse.IDENTITY,
        Figure.COUNT,
        "the number of different values in {column} must be {range}",
        "{columns} must have as many different values as expected",
    ),
    "column_proportion_of_unique_values_to_be_between": Entry(
        Method.DISTINCT_COUNT,
        ColumnUse.IDENTITY,
        Figure.SHARE,
        "the share of different values in {column} must be {shares}",
        "{columns} must have the expected share of different values",
    ),
    "column_proportion_of_non_null_values_to_be_between": Entry(
        Method.FILLED_SHARE,
        ColumnUse.PRESENCE,
        Figure.SHARE,
        "the share of filled cells in {column} must be {shares}",
        "{columns} must have the expected share of filled cells",
    ),
    "column_quantile_values_to_be_between": Entry(
        Method.RANKS,
        ColumnUse.NUMBER,
        Figure.QUANTILES,
        "the percentiles of {column} must lie in their ranges: {quantiles}",
        "the percentiles of {columns} must lie in the expected ranges",
    ),
    "column_kl_divergence_to_be_less_than": Entry(
        Method.DIVERGENCE,
        ColumnUse.AS_PARTITION,
        Figure.VALUE,
        "{column} must be spread as agreed, within a KL divergence of {threshold}",
        "{columns} must be spread as agreed",
    ),
    "column_pair_values_a_to_be_greater_than_b": Entry(
        Method.ROWS, ColumnUse.ORDER, Figure.ROWS, "{column_A} must be {greater} {column_B}"
    ),
    "column_pair_values_to_be_equal": Entry(
        Method.ROWS, ColumnUse.NATURAL, Figure.ROWS, "{column_A} must equal {column_B}"
    ),
    "column_pair_values_to_be_in_set": Entry(
        Method.DISTINCT_ROWS,
        ColumnUse.AS_PAIRS,
        Figure.ROWS,
        "{column_A} and {column_B} together must be {any_pair}",
        "{columns} together must be one of the expected pairs",
    ),
    "compound_columns_to_be_unique": Entry(
        Method.UNIQUE, ColumnUse.IDENTITY, Figure.ROWS, "no two rows may have the same {columns}"
    ),
    "multicolumn_sum_to_equal": Entry(
        Method.ROW_SUMS,
        ColumnUse.NUMBER,
        Figure.ROWS,
        "{columns} must add up to {sum_total}",
        "{columns} must add up to the expected total",
    ),
    "multicolumn_values_to_be_equal": Entry(Method.ROWS, ColumnUse.NATURAL, Figure.ROWS, "{columns} must be equal"),
    "select_column_values_to_be_unique_within_record": Entry(
        Method.DISTINCT_ROWS, ColumnUse.NATURAL, Figure.ROWS, "{columns} must differ from each other"
    ),
}
PLUGIN = Entry(Method.PLUGIN, ColumnUse.NATURAL, Figure.VALUE, "")

_NEEDS_SQL = "GX runs it only on a database. Use a regex check or a plugin in its place."
_UNFINISHED = "GX 1.x has no working version of it. Remove it, or write it as a plugin."
# The other expectations that GX has or had, each with why it cannot run.
CANNOT_RUN = {
    "column_values_to_match_like_pattern": _NEEDS_SQL,
    "column_values_to_match_like_pattern_list": _NEEDS_SQL,
    "column_values_to_not_match_like_pattern": _NEEDS_SQL,
    "column_values_to_not_match_like_pattern_list": _NEEDS_SQL,
    "query_results_to_match_comparison": _NEEDS_SQL,
    "table_row_count_to_equal_other_table": _NEEDS_SQL,
    "unexpected_rows_expectation": _NEEDS_SQL,
    "column_bootstrapped_ks_test_p_value_to_be_greater_than": _UNFINISHED,
    "column_chisquare_test_p_value_to_be_greater_than": _UNFINISHED,
    "column_pair_cramers_phi_value_to_be_less_than": _UNFINISHED,
    "column_parameterized_distribution_ks_test_p_value_to_be_greater_than": _UNFINISHED,
    "multicolumn_values_to_be_unique": _UNFINISHED,
}
