import pytest

from blobgate.learning.profiler.naming import feed_glob, feed_name


@pytest.mark.parametrize(
    ("names", "name", "glob"),
    [
        (["yellow_trips_2019-01.csv"], "yellow_trips", "yellow_trips_*.csv"),
        (["Orders20270102T0600Z.CSV.gz"], "orders", "orders*.csv.gz"),
        (["2027-01-02_s3_costs.parquet"], "s3_costs", "*_s3_costs.parquet"),
        (["stock_jan.xlsx", "stock_feb.xlsx"], "stock", "stock_*.xlsx"),
        (["sales_north_01.csv", "sales_south_01.tsv"], "sales", "sales_*"),
        (["prices [eu].csv"], "prices_eu", "prices [[]eu]*.csv"),
        (["01.csv", "02.csv"], None, None),
    ],
)
def test_names_and_globs(names, name, glob):
    assert (feed_name(names), feed_glob(names)) == (name, glob)
