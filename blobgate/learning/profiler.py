"""From the summaries of good files to a plain GX suite."""

import math
from collections.abc import Iterator, Sequence

from blobgate.learning.columns import ColumnChecks, outward
from blobgate.learning.figures import rows_band
from blobgate.learning.summary import Summary
from blobgate.rules import Check, Suite
from blobgate.rules.sentences import counted, listing


def suite_of(samples: Sequence[Summary], name: str) -> Suite:
    """`samples` are oldest first, which is how a trend is told."""
    source = f"Learned from {counted(len(samples), 'file')} with {counted(sum(s.rows for s in samples), 'row')}"
    seen = dict.fromkeys(column for sample in samples for column in sample.columns)
    shared = [column for column in seen if all(column in sample.columns for sample in samples)]
    checks, rows = list(_header(samples, shared, source)), _row_count(samples, source)
    untyped = []
    for column in shared:
        learner = ColumnChecks(column, samples, source, growing="max_value" not in rows.kwargs)
        checks += learner.checks()
        untyped += [column] * learner.in_doubt
    checks.insert(bool(checks and not checks[0].columns), rows)
    notes = [f"{source}."]
    if optional := [column for column in seen if column not in shared]:
        notes.append(f"Not in every file, and so not checked: {listing(optional)}.")
    if untyped:
        notes.append(
            f"No type was learned for {listing(untyped)}: the cells are of several types, or can be read in two ways. "
            "The read options `null_values`, `decimal` and `date_format` settle most such cases."
        )
    return Suite(name, tuple(checks), notes=" ".join(notes))


def _header(samples: Sequence[Summary], shared: list[str], source: str) -> Iterator[Check]:
    names = [name for name in shared if all(name in sample.header for sample in samples)]
    if all(sample.header == names and sample.ordered for sample in samples):
        notes = f"{source}: these columns, in this order."
        yield Check("expect_table_columns_to_match_ordered_list", {"column_list": names}, notes=notes)
    elif names:
        kwargs = {"column_set": names, "exact_match": all(len(sample.header) == len(names) for sample in samples)}
        yield Check("expect_table_columns_to_match_set", kwargs, notes=f"{source}: each had these columns.")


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
