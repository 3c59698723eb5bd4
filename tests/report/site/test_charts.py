from hypothesis import given
from hypothesis import strategies as st

from blobgate.report.site import charts
from blobgate.report.site.listing import Entry
from blobgate.result import Band, Chart
from tests.report.made import run


@given(st.lists(st.tuples(st.floats(), st.none() | st.floats(), st.none() | st.floats()), min_size=1, max_size=5))
def test_a_chart_stays_in_its_box(rows):
    observed, low, high = zip(*rows, strict=True)
    for row in charts.spread(Chart(labels=["x"] * len(rows), observed=observed, low=low, high=high)):
        assert all(0 <= x <= 100 for x in (row.dot, row.start, row.end))


def test_the_figure_that_left_its_band_is_drawn_first_however_many_are_watched():
    steady = [Band(label=f"share {n}", value=5, low=0, high=10, private=False) for n in range(40)]
    moved = Band(label="moved", value=20, low=0, high=10, private=False)
    hidden = Band(label="mean", value=99, low=0, high=10)
    runs = [Entry.of(run(n, bands=bands), str(n)) for n, bands in enumerate([steady, [*steady, hidden, moved]])]
    first, *rest = charts.bands(runs)
    assert (first.label, first.latest, first.outliers) == ("moved", "20, outside 0 to 10", "M75.0 6.0h0")
    assert all(series.label.startswith("share") and not series.outliers for series in rest)
