"""Reading a whole column of times at once agrees with Python's strptime on every cell."""

import re
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blobgate.reading.convert.layouts import parse_times, screen

FORMATS = [
    "%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%d/%m/%y", "%m/%d/%Y %I:%M %p", "%Y%m%d", "%Y%m%d%H%M", "%d %b %Y",
    "%B %d, %Y", "%Y-%m-%dT%H:%M:%S.%f%z", "%Y-%m", "%H:%M", "%Y-%j", "%Y年%m月%d日", "%d.%m.%Y %% [%H]", "%y%m%d",
]  # fmt: skip
EDITS = st.lists(st.tuples(st.integers(0, 40), st.sampled_from([*"0123456789 -:+tZ\t٣\xa0", "", "60"])), max_size=2)
TIMES = st.datetimes(datetime(1000, 1, 2), datetime(9999, 12, 30), timezones=st.just(UTC))


def python_reads(cell, spelling):
    try:
        moment = datetime.strptime(cell, spelling)
        return np.datetime64((moment.astimezone(UTC) if moment.tzinfo else moment).replace(tzinfo=None), "us")
    except (ValueError, OverflowError):
        return None


@pytest.mark.parametrize("spelling", FORMATS)
@settings(max_examples=40)
@given(st.lists(st.tuples(TIMES, EDITS, st.booleans()), min_size=1, max_size=15))
def test_every_cell_is_read_as_python_reads_it(spelling, drafts):
    cells = []
    for moment, edits, unpadded in drafts:
        cell = re.sub(r"\b0(\d)\b", r"\1", moment.strftime(spelling)) if unpadded else moment.strftime(spelling)
        for at, text in edits:
            cell = cell[: at % len(cell)] + text + cell[at % len(cell) + 1 :]
        cells.append(cell)
    times = parse_times(pa.chunked_array([pa.array(["pad", *cells])[1:]]), spelling)
    ours = [value if ok else None for value, ok in zip(times.values, times.ok, strict=True)]
    assert ours == [python_reads(cell, spelling) for cell in cells]


def test_plain_cells_are_settled_without_python():
    cells = ["2027-01-31", "2027-1-5", "2027-02-30", "2100-02-29", "2000-02-29", "31/01/2027"]
    times = screen(pa.chunked_array([cells]), "%Y-%m-%d")
    assert times.ok.tolist() == [True, True, False, False, True, False]
    assert not times.open.any()
