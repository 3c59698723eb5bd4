"""A last row that adds up the others, as spreadsheets and reports have."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from blobgate.reading.numbers import parse_numbers
from blobgate.reading.table import Table, Wants

_LABEL = re.compile(r"\s*((grand )?totals?|sum)\s*:?\s*", re.IGNORECASE)
_IN_DOUBT = "The last row is a total of the others. Leave it out, or have `total_row` set on the route."


def without_total(table: Table, wants: Wants) -> Table:
    """Checked as data, such a row would double every sum. Dropped unasked, it would reach downstream unseen."""
    if table.typed or table.rows < 3 or wants.options.total_row == "keep" or 0 not in table.cells:
        return table
    last = np.array([table.rows - 1])
    if not _LABEL.fullmatch(label := table.cells[0].take(last).text()[0].as_py() or ""):
        return table
    texts = [cells.text() for place, cells in table.cells.items() if place]
    ends = [text[-1].as_py() or "" for text in texts]
    if not wants.options.total_row and not any(_adds_up(text, wants) for text in texts) and (any(ends) or not ends):
        return table
    rest = np.arange(table.rows - 1)
    shorter = replace(
        table, cells={at: cells.take(rest) for at, cells in table.cells.items()}, spans=[table.lines[:-1]]
    )
    if not wants.options.total_row:
        shorter.reject("ambiguous", _IN_DOUBT, int(table.lines[-1]), table.read.get("sep", ",").join([label, *ends]))
    return shorter


def _adds_up(text: pa.ChunkedArray, wants: Wants) -> bool:
    values, ok, *_ = parse_numbers(text.fill_null(""), wants.options)
    return bool(ok[-1] and ok[:-1].any() and np.isclose(float(values[:-1][ok[:-1]].sum()), float(values[-1])))
