"""For each method of the catalogue, the passes that take a check from a file's parts to GX's verdict."""

from collections.abc import Callable
from functools import partial

from blobgate.catalogue import Method
from blobgate.checks.procedures import distinct, rows, statistics, table
from blobgate.checks.procedures.base import CheckRun, Finding, Passes
from blobgate.checks.states import rowwise

PROCEDURES: dict[Method, Callable[[CheckRun], Passes[Finding]]] = {
    Method.HEADER: table.header,
    Method.COLUMN_COUNT: table.header,
    Method.ROW_COUNT: table.counts_only,
    Method.FILLED_SHARE: table.counts_only,
    Method.FILLED: partial(rows.row_wise, rowwise.empty_cells),
    Method.EMPTY: partial(rows.row_wise, rowwise.filled_cells),
    Method.CELLS: partial(rows.row_wise, rowwise.each_cell),
    Method.ROWS: partial(rows.row_wise, rowwise.each_row),
    Method.DISTINCT_ROWS: partial(rows.row_wise, rowwise.each_distinct_row),
    Method.ROW_SUMS: partial(rows.row_wise, rowwise.each_row_sum),
    Method.TYPES: rows.types,
    Method.ORDER: rows.order,
    Method.PLUGIN: rows.plugin,
    Method.Z_SCORES: statistics.z_scores,
    Method.OUTLIERS: statistics.outliers,
    Method.EXTREME: statistics.extreme,
    Method.MOMENTS: statistics.moments,
    Method.RANKS: statistics.ranks,
    Method.DIVERGENCE: statistics.divergence,
    Method.UNIQUE: distinct.unique,
    Method.DISTINCT_COUNT: distinct.distinct_count,
    Method.DISTINCT_SET: distinct.distinct_set,
    Method.MOST_COMMON: distinct.most_common,
}
