"""The checks that the samples justify for one column. Each is written only where no other already implies it."""

from collections.abc import Iterator
from typing import Any

from blobgate.learning.profiler.bounds import allowing, percentages
from blobgate.learning.profiler.evidence import PROOF, Evidence, variety_check
from blobgate.learning.profiler.keys import is_key
from blobgate.learning.profiler.number_checks import number_checks
from blobgate.learning.profiler.text_checks import text_checks
from blobgate.learning.statistics.bands import Share, share_band
from blobgate.learning.statistics.categories import Categories, categories, number_of
from blobgate.learning.statistics.traits import common_shapes, moves_on
from blobgate.result import Severity
from blobgate.rules import Check

# A column with fewer different values may hold only a placeholder, such as 0, which says nothing of its type.
_TYPE_PROOF = 3
# The floor of the band for the share of empty cells, and what is added to it, divided by the number of files.
_EMPTY_FLOOR = 0.06
_EMPTY_DOUBT = 0.1
# A check that must allow this share of empty cells says nothing.
_NEARLY_ALL = 0.95


def column_checks(column: Evidence, feed_is_growing: bool) -> Iterator[Check]:
    if not column.files:
        return
    yield from _empty_cells(column)
    if not column.is_mixed and column.kind != "other":
        yield from _content(column, feed_is_growing)


def is_in_doubt(column: Evidence) -> bool:
    """Whether a column with cells gets no type, as they are of several or can be read in two ways."""
    return column.is_mixed or (column.kind == "date" and _date_type(column) is None)


def _content(column: Evidence, feed_is_growing: bool) -> Iterator[Check]:
    known = None
    if column.kind != "boolean":
        known = categories(column.files, column.planned_cells)
    unique = not known and is_key(column)
    if unique:
        yield column.check("column_values_to_be_unique", "no value came twice in a file", column.proven_severity)
    measures = column.kind == "number" and not unique and not moves_on(column.name, column.files)
    if column.kind == "number" and not measures and column.role is None:
        # Such as the year: it has few values, and the next will be a new one.
        known = None
    if type_check := _type(column, has_value_set=bool(known)):
        yield type_check

    if known:
        yield _value_set(column, known)
    elif measures:
        yield from number_checks(column, feed_is_growing)
        return
    elif column.kind == "text":
        yield from text_checks(column)
    if not unique:
        yield from variety_check(column)


def _empty_cells(column: Evidence) -> Iterator[Check]:
    shares = []
    for sample in column.samples:
        stats = sample.columns[column.name]
        if sample.rows:
            shares.append(Share(sample.rows - stats.filled + stats.unsure, sample.rows))
    if not any(share.rows for share in shares):
        yield column.check("column_values_to_not_be_null", "no cell was empty", column.proven_severity)
        return
    fewest_rows = min(share.total for share in shares)
    found = share_band(shares, fewest_rows, _EMPTY_FLOOR + _EMPTY_DOUBT / len(shares), follow=False)
    if found.high < _NEARLY_ALL:
        seen = f"{percentages(shares)} of a file's cells were empty"
        yield column.check("column_values_to_not_be_null", seen, **allowing(found.high))


def _type(column: Evidence, has_value_set: bool) -> Check | None:
    if column.kind == "number":
        return _number_type(column)
    if column.kind == "date":
        return _date_type(column)
    if column.kind == "boolean":
        return column.check("column_values_to_be_in_set", "all were true or false", "critical", value_set=[True, False])
    if column.kind == "digits" and not has_value_set:
        return _digits_type(column)
    return None


def _number_type(column: Evidence) -> Check:
    severity = _type_severity(column)
    # With one empty cell pandas reads whole numbers as floats, and plain GX goes by that.
    if column.is_whole and column.is_complete and column.total_cells >= PROOF:
        return column.check("column_values_to_be_of_type", "all were whole numbers", severity, type_="int64")
    types = ["float64", "int64"]
    return column.check("column_values_to_be_in_type_list", "all were numbers", severity, type_list=types)


def _digits_type(column: Evidence) -> Check | None:
    if not (column.is_complete and column.is_whole) or any(stats.least < 0 for stats in column.files):
        return None
    # With no width, as pandas drops the zeros before plain GX sees them.
    seen = "all were codes of digits"
    return column.check("column_values_to_match_regex", seen, _type_severity(column), regex="^[0-9]+$")


def _date_type(column: Evidence) -> Check | None:
    formats = common_shapes(column.files)
    if len(formats) == 1:
        seen = "all were written this way"
        return column.check("column_values_to_match_strftime_format", seen, "critical", strftime_format=formats[0])
    if column.is_whole:
        types = ["datetime64", "datetime", "date"]
        return column.check("column_values_to_be_in_type_list", "all were dates", "critical", type_list=types)
    return None


def _type_severity(column: Evidence) -> Severity:
    """Critical where the cells vary enough to prove that they are numbers. An id may yet gain a letter."""
    different = {value for stats in column.files for value in stats.counts or ()}
    variety = max(len(different), *(stats.distinct for stats in column.files))
    is_label = column.kind == "digits" or column.role in ("identifier", "code")
    needed = PROOF if is_label else _TYPE_PROOF
    return "critical" if variety >= needed else "warning"


def _value_set(column: Evidence, known: Categories) -> Check:
    values: set[Any] = set(known.counts)
    if column.kind != "text":
        values = {number_of(value) for value in known.counts}
    seen = f"only these values, the rarest in {min(known.counts.values()):,} of the rows"
    return column.check("column_values_to_be_in_set", seen, value_set=sorted(values), **allowing(known.unseen))
