import json
import weakref
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchmarks.feeds import as_csv
from benchmarks.learning import FEEDS
from blobgate.errors import BlobgateError
from blobgate.gate import arrive, judge
from blobgate.learning import learn
from blobgate.learning.profiler import samples
from blobgate.learning.profiler.suite_file import suite_bytes
from blobgate.rules import ReadOptions, Rules, parse_suite
from tests.learning.samples import feeds, learned, on, written

TAXI = Path(__file__).parents[4] / "shared/data/taxi-tutorial"


def problems(suite, path, options=None):
    """Of the suite as it is read back from its file."""
    stored = parse_suite("feed", "feed.json", suite_bytes(suite))
    with path.open("rb") as stream:
        return judge(stream, arrive(path.name), Rules.of(stored, options)).problems


@pytest.mark.skipif(not TAXI.is_dir(), reason="The taxi samples are not beside the project.")
def test_january_flags_the_passenger_count_of_february():
    january, february = sorted(TAXI.glob("*.csv"))
    suite = learn([january], "taxi")
    assert problems(suite, january) == []
    found = {problem.column: problem for problem in problems(suite, february)}
    assert (found["passenger_count"].count, found["passenger_count"].lines[:3]) == (1579, [16, 26, 80])
    # In February, 6% of the trips have an extra that January hardly had.
    assert found.keys() <= {"passenger_count", "extra"}


@pytest.mark.parametrize("feed", FEEDS)
def test_the_suite_passes_in_plain_gx(tmp_path, feed):
    import great_expectations as gx

    suite = learned(tmp_path, feed, days=3)
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}
    source = context.data_sources.add_pandas("files").add_dataframe_asset("feed")
    batch = source.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": pd.read_csv(tmp_path / "1.csv")})
    result = batch.validate(gx.ExpectationSuite(**json.loads(suite_bytes(suite))))
    assert [failed.expectation_config for failed in result.results if not failed.success] == []
    assert len(result.results) == len(suite.checks)


def test_structure_is_critical_and_statistics_warn(tmp_path):
    suite = learned(tmp_path, "seasonal")
    severities = {name: {kind: c.severity[0] for kind, c in on(suite, name).items()} for name in ("receipt", "price")}
    assert severities["receipt"] == {
        "values_to_not_be_null": "c",
        "values_to_be_unique": "c",
        "values_to_match_regex": "c",
    }
    assert {kind for kind, severity in severities["price"].items() if severity == "c"} == {
        "values_to_not_be_null",
        "values_to_be_in_type_list",
    }
    assert {"values_to_be_between", "median_to_be_between", "stdev_to_be_between"} <= severities["price"].keys()
    assert on(suite, "sold_on")["values_to_match_strftime_format"].kwargs["strftime_format"] == "%Y-%m-%d"
    assert all(check.notes.startswith("Learned from 6 files with") for check in suite.checks)


def test_a_value_set_needs_no_length_pattern_or_range(tmp_path):
    suite = learned(tmp_path, "small")
    assert on(suite, "status").keys() == {
        "values_to_not_be_null",
        "values_to_be_in_set",
        "unique_value_count_to_be_between",
    }
    assert on(suite, "vat")["values_to_be_in_set"].kwargs["value_set"] == [0, 0.09, 0.21]
    assert "values_to_be_between" not in on(suite, "vat")


@pytest.mark.parametrize("days", [1, 6])
def test_what_moves_on_by_nature_gets_no_bounds(tmp_path, days):
    suite = learned(tmp_path, "growing", days)
    for name in ("event", "created", "account_no", "served_total"):
        assert not any(word in kind for kind in on(suite, name) for word in ("s_to_be_between", "median", "in_set"))


def test_periods_and_what_one_file_has_throughout_get_no_set(tmp_path):
    frame = pd.DataFrame(
        {"region": "north", "year": 2026, "label": ["2026-01", "2026-02"] * 100, "month": ["May", "June"] * 100}
    )
    assert not any("in_set" in check.kind for check in learn(written(tmp_path, frame), "feed").checks)


def test_no_free_text_or_identifier_is_copied(tmp_path):
    few = {
        "email": ["ann@example.org", "bob@example.org"],
        "sent_to": ["ann@example.org", "bob@example.org"],
        "customer_name": ["Annabel", "Roberta"],
        "customer_id": [73519, 88211],
        "card": ["DE44500105175407324931", "NL91ABNA0417164300"],
        "said": ["please leave the parcel with the neighbour", "ring twice as the bell is broken"],
    }
    frame = pd.DataFrame({name: values * 100 for name, values in few.items()})
    text = suite_bytes(learn(written(tmp_path, frame, frame, frame), "feed")).decode()
    assert [value for values in few.values() for value in values if str(value) in text] == []


def test_a_counter_in_a_sheet_is_a_key(tmp_path):
    frames = [pd.DataFrame({"line": range(size)}) for size in (50, 60)]
    checks = on(learn(written(tmp_path, *frames, suffix="xlsx"), "feed"), "line")
    assert checks.keys() == {"values_to_not_be_null", "values_to_be_unique", "values_to_be_of_type"}


def test_notes_give_no_value_away(tmp_path):
    suite = learn(written(tmp_path, pd.DataFrame({"salary": [7301, 7302.5, *range(7310, 7390)][::-1] * 2})), "feed")
    assert "median_to_be_between" in on(suite, "salary")
    assert not any("73" in check.notes for check in suite.checks)


def test_ids_that_only_happen_not_to_repeat_are_not_called_unique(tmp_path):
    ids = np.random.default_rng(1).choice(50_000, 40, replace=False)
    assert "values_to_be_unique" not in on(learn(written(tmp_path, pd.DataFrame({"shop_id": ids})), "feed"), "shop_id")


def test_a_counter_may_gain_a_digit(tmp_path):
    early, late = (pd.DataFrame({"ticket": [f"T-{n}" for n in range(at, at + 99)]}) for at in (900, 9990))
    paths = written(tmp_path, early, late)
    assert problems(learn(paths[:1], "feed"), paths[1]) == []


def test_dates_in_doubt_get_no_format_until_it_is_settled(tmp_path):
    paths = written(tmp_path, "on,n\n01/02/2027,1\n03/02/2027,2\n", "on,n\n13/02/2027,1\n")
    doubtful = learn(paths[:1], "feed")
    assert "values_to_match_strftime_format" not in on(doubtful, "on") and "date_format" in doubtful.notes
    for suite in (learn(paths, "feed"), learn(paths[:1], "feed", options=ReadOptions(date_format="%d/%m/%Y"))):
        assert on(suite, "on")["values_to_match_strftime_format"].kwargs["strftime_format"] == "%d/%m/%Y"


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "jsonl"])
def test_other_formats(tmp_path, suffix):
    frames = [FEEDS["small"].file(3, day) for day in range(4)]
    if suffix != "jsonl":
        frames = [
            frame.assign(issued=pd.to_datetime(frame.issued, dayfirst=True), paid=frame.vat > 0) for frame in frames
        ]
    *good, halved = written(tmp_path, *frames, frames[0].assign(price=frames[0].price / 100), suffix=suffix)
    suite = learn(good, "feed")
    assert [problems(suite, path) for path in good] == [[]] * 4
    assert {problem.column for problem in problems(suite, halved)} == {"price"}


@pytest.mark.parametrize(
    "texts",
    [
        ["a,b\n1,x\n"],
        ['a\n""\n'],
        [",a\n0,1\n1,2\n"],
        ["a,b\n1,2\n", "b,a\n1,2\n"],
        ["a,b\n1,2\n", "A,b,c\n1,2,3\n"],
        ["a,b\n1,2\n", "c,d\n1,2\n"],
        ["a;b\n1,5;1.234\n2,5;2.345\n"],
        ['a,b\n"1,234",99999999999999999999999\n"2,345",1e300\n'],
    ],
)
def test_odd_samples_pass_their_own_suite(tmp_path, texts):
    paths = written(tmp_path, *texts)
    suite = learn(paths, "feed")
    assert [problems(suite, path) for path in paths] == [[]] * len(paths)


@settings(max_examples=120, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck))
@given(frames=feeds(), trim=st.booleans())
def test_every_sample_passes(tmp_path, frames, trim):
    paths, options = written(tmp_path, *frames), ReadOptions(trim=trim)
    suite = learn(paths, "feed", options=options)
    assert [problem for path in paths for problem in problems(suite, path, options)] == []


@pytest.mark.parametrize("title", ["Weekly stock\n\n", "Weekly stock,,\n,,\n"])
def test_title_rows_are_not_taken_for_the_header(tmp_path, title):
    (path,) = written(tmp_path, f"{title}item,count,price\nbolt,1,2.5\nnut,2,0.5\n")
    suite = learn([path], "feed")
    assert suite.checks[0].kwargs == {"column_list": ["item", "count", "price"]}
    assert problems(suite, path) == []


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "is empty"),
        ("a,b\n", "no data rows"),
        ("a,b\n1,2\n3\n", "line 3. Each row must have 2 fields"),
        ('a,b\n1,"2\n', "quote"),
        ("a,a\n1,2\n", "more than once"),
    ],
)
def test_an_unsound_sample_is_refused(tmp_path, text, said):
    with pytest.raises(BlobgateError, match=rf"0\.csv.*{said}"):
        learn(written(tmp_path, text), "feed")


def test_an_empty_sample_counts_where_the_route_allows_it(tmp_path):
    frame, options = FEEDS["small"].file(1, 0), ReadOptions(allow_empty=True)
    paths = written(tmp_path, frame, frame.head(0))
    assert [problems(learn(paths, "feed", options=options), path, options) for path in paths] == [[], []]


def test_one_file_is_in_memory_at_a_time(tmp_path, monkeypatch):
    tables, read = [], samples.read_table

    def watched(*arguments):
        assert [table() for table in tables] == [None] * len(tables)
        tables.append(weakref.ref((table := read(*arguments)).rows))
        return table

    monkeypatch.setattr(samples, "read_table", watched)
    learned(tmp_path, "skewed", days=3)
    assert len(tables) == 3


def test_an_excluded_column_is_not_even_named(tmp_path):
    (path,) = written(tmp_path, as_csv(FEEDS["small"].file(1, 0)).decode())
    suite = learn([path], "feed", ["supplier"])
    assert b"supplier" not in suite_bytes(suite) and problems(suite, path) == []
    with pytest.raises(BlobgateError, match="Did you mean `supplier`"):
        learn([path], "feed", ["suplier"])
