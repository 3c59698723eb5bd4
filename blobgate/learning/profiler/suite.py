"""From the summaries of good files to a plain GX suite."""

import math
from collections.abc import Iterator, Sequence

from blobgate.learning.profiler.bounds import round_down, round_up
from blobgate.learning.profiler.column_checks import column_checks, is_in_doubt
from blobgate.learning.profiler.evidence import Evidence
from blobgate.learning.profiler.origin import marked
from blobgate.learning.statistics.bands import Range
from blobgate.learning.statistics.figures import rows_band
from blobgate.learning.statistics.summary import Summary
from blobgate.rules import Check, Suite
from blobgate.wording import counted, listing

# Feeds grow, and too many rows is a rarer fault than too few, so the upper bound is this many times the band's.
_MORE_ROWS = 1.5
_MOST_ROWS = 1e15

# Why a column has no check of its cells, or only a loose one.
_OPTIONAL = "Not in every file, and so not checked: {}."
_EMPTY = "Empty in every file, and so not checked: {}."
_UNTYPED = (
    "No type was learned for {}: the cells are of several types, or can be read in two ways. "
    "The read options `null_values`, `decimal` and `date_format` settle most such cases."
)
_OTHER = "Checked only for empty cells, as they hold neither plain text, numbers nor dates: {}."
_AMOUNTS = "Taken for text because of a currency or percent sign, so the amounts are not checked: {}."
_FREE_TEXT = "Taken for free text, with no check of what it says: {}."
_SPACED = (
    "The spaces around the heading of {} are not demanded, and for that reason neither is the order of the columns."
)
_GAPS = (_OPTIONAL, _EMPTY, _UNTYPED, _OTHER, _AMOUNTS, _FREE_TEXT, _SPACED)


def suite_of(samples: Sequence[Summary], name: str) -> Suite:
    """The suite that the samples support. They come oldest first, which is how a trend is told."""
    rows = [sample.rows for sample in samples]
    source = f"Learned from {counted(len(samples), 'file')} with {counted(sum(rows), 'row')}"
    headings = dict.fromkeys(heading for sample in samples for heading in sample.columns)
    shared = [heading for heading in headings if all(heading in sample.columns for sample in samples)]
    expected_rows = rows_band(rows, follow=False)
    checks = [*_header(samples, shared, source), _row_count(rows, expected_rows, source)]
    gaps: dict[str, list[str]] = {gap: [] for gap in _GAPS}
    gaps[_OPTIONAL] = [heading for heading in headings if heading not in shared]
    gaps[_SPACED] = [heading for heading in shared if heading != heading.strip()]
    for heading in shared:
        column = Evidence(heading, samples, source)
        learned = list(column_checks(column, feed_is_growing=expected_rows.trend > 0))
        checks += learned
        if gap := _gap(column, learned):
            gaps[gap].append(heading)
    notes = [gap.format(listing(columns, most=len(columns))) for gap, columns in gaps.items() if columns]
    return Suite(name, tuple(map(marked, checks)), notes=" ".join([f"{source}.", *notes]))


def _gap(column: Evidence, learned: list[Check]) -> str | None:
    """What to say of a column whose checks leave its content open."""
    if not column.files:
        return _EMPTY
    if column.has_amounts:
        return _AMOUNTS
    if is_in_doubt(column):
        return _UNTYPED
    if column.kind == "other":
        return _OTHER
    shapes = {shape for stats in column.files for shape in stats.shapes}
    is_pinned = any("value_set" in check.kwargs or check.kwargs.get("regex") in shapes for check in learned)
    if column.kind == "text" and not is_pinned:
        return _FREE_TEXT
    return None


def _header(samples: Sequence[Summary], shared: list[str], source: str) -> Iterator[Check]:
    """GX compares headings exactly, so one with a stray space is left out: its sender may well mend it."""
    in_every_header = [name for name in shared if all(name in sample.header for sample in samples)]
    names = [name for name in in_every_header if name == name.strip()]
    if all(sample.header == names and sample.ordered for sample in samples):
        notes = f"{source}: these columns, in this order."
        yield Check("expect_table_columns_to_match_ordered_list", {"column_list": names}, notes=notes)
        return
    if names:
        kwargs = {"column_set": names, "exact_match": all(len(sample.header) == len(names) for sample in samples)}
        yield Check("expect_table_columns_to_match_set", kwargs, notes=f"{source}: each had these columns.")
    if names != shared and all(len(sample.header) == len(shared) for sample in samples):
        notes = f"{source}: each had this many columns."
        yield Check("expect_table_column_count_to_equal", {"value": len(shared)}, notes=notes)


def _row_count(rows: list[int], expected: Range, source: str) -> Check:
    least_expected = max(1, math.floor(round_down(expected.low)))
    bounds = {"min_value": min(*rows, least_expected)}
    seen = f"{rows[0]:,} a file"
    if min(rows) < max(rows):
        seen = f"{min(rows):,} to {max(rows):,} a file"
    if expected.trend > 0:
        seen += ", and growing"
    else:
        bounds["max_value"] = math.ceil(round_up(min(_MORE_ROWS * expected.high, _MOST_ROWS)))
    return Check("expect_table_row_count_to_be_between", bounds, "warning", notes=f"{source}: {seen}.")
