"""From the summaries of good files to a plain GX suite."""

import math
from collections.abc import Iterator, Sequence

from blobgate.learning.profiler.columns import ColumnChecks, outward
from blobgate.learning.profiler.origin import marked
from blobgate.learning.statistics.figures import rows_band
from blobgate.learning.statistics.summary import Facts, Summary
from blobgate.rules import Check, Suite
from blobgate.wording import counted, listing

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
    source = f"Learned from {counted(len(samples), 'file')} with {counted(sum(s.rows for s in samples), 'row')}"
    seen = dict.fromkeys(column for sample in samples for column in sample.columns)
    shared = [column for column in seen if all(column in sample.columns for sample in samples)]
    rows = _row_count(samples, source)
    checks = [*_header(samples, shared, source), rows]
    gaps: dict[str, list[str]] = {gap: [] for gap in _GAPS}
    gaps[_OPTIONAL] = [column for column in seen if column not in shared]
    gaps[_SPACED] = [column for column in shared if column != column.strip()]
    for column in shared:
        learner = ColumnChecks(column, samples, source, growing="max_value" not in rows.kwargs)
        learned = list(learner.checks())
        checks += learned
        if gap := _gap(learner, learned, [sample.columns[column] for sample in samples]):
            gaps[gap].append(column)
    notes = [gap.format(listing(columns, most=len(columns))) for gap, columns in gaps.items() if columns]
    return Suite(name, tuple(map(marked, checks)), notes=" ".join([f"{source}.", *notes]))


def _gap(learner: ColumnChecks, learned: list[Check], files: list[Facts]) -> str | None:
    """What to say of a column whose checks leave its content open."""
    kinds = {facts.kind for facts in files} - {"empty"}
    if not kinds:
        return _EMPTY
    if learner.amounts:
        return _AMOUNTS
    if learner.in_doubt:
        return _UNTYPED
    if kinds == {"other"}:
        return _OTHER
    shapes = {shape for facts in files for shape in facts.shapes}
    pinned = any("value_set" in check.kwargs or check.kwargs.get("regex") in shapes for check in learned)
    if kinds == {"text"} and not pinned:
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


def _row_count(samples: Sequence[Summary], source: str) -> Check:
    rows = [sample.rows for sample in samples]
    found = rows_band(rows, follow=False)
    bounds = {"min_value": min(*rows, max(1, math.floor(outward(found.low, -1))))}
    seen = f"{min(rows):,} to {max(rows):,} a file" if min(rows) < max(rows) else f"{rows[0]:,} a file"
    if found.trend > 0:
        seen += ", and growing"
    else:
        # Feeds grow, and too many rows is a rarer fault than too few.
        bounds["max_value"] = math.ceil(outward(min(1.5 * found.high, 1e15), 1))
    return Check("expect_table_row_count_to_be_between", bounds, "warning", notes=f"{source}: {seen}.")
