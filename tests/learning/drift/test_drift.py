import io
import json

import numpy as np
import pandas as pd
import pytest

from benchmarks.feeds import as_csv
from benchmarks.learning import FEEDS, Score, trial
from blobgate.gate import arrive, judge
from blobgate.learning.drift.wording import change
from blobgate.rules import Check, Checkpoint, Route, Rules, Suite


def orders(day, size=600):
    rng = np.random.default_rng(day)
    return pd.DataFrame(
        {
            "id": day * 10_000 + np.arange(size),
            "price": rng.gamma(9, 5, size).round(2),
            "status": rng.choice(["paid", "open", "void"], size, p=[0.6, 0.3, 0.1]),
            "name": [f"Person {word}" for word in rng.integers(0, 9999, size)],
            "zip": [f"{code:05d}" for code in rng.integers(0, 99999, size)],
            "day": f"2027-01-{day % 28 + 1:02d}",
        }
    )


class Feed:
    """Keeps the history as the service does: the summaries of accepted files, by way of JSON."""

    def __init__(self, days=0, **drift):
        suite = Suite("any", tuple(Check("expect_column_to_exist", {"column": name}) for name in ("id", "day")))
        self.rules = Rules(Route(match="*", suite="any", drift=drift), Checkpoint((suite,)))
        self.history = []
        assert [said for day in range(days) for said in self.says(orders(day))] == []

    def send(self, frame, name="a.csv"):
        content = frame if isinstance(frame, bytes) else as_csv(frame)
        result = judge(io.BytesIO(content), arrive(name), self.rules, self.history)
        assert result.status != "error", result.problems
        if result.success:
            self.history.append(json.loads(json.dumps(result.summary, allow_nan=False)))
        return result

    def says(self, frame):
        return [p.message.removeprefix("Compared with recent files, ") for p in self.send(frame).problems]


def halved(day):
    return orders(day).assign(price=lambda frame: frame.price / 2)


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda f: f.assign(price=f.price / 2), "the mean of price fell by half."),
        (lambda f: f.assign(price=f.price * 100), "the mean of price rose to about 100 times the usual."),
        (lambda f: f.assign(price=45 + (f.price - 45) / 4), "the spread of price fell by 7"),
        (lambda f: f.assign(price=45.0), "price is stuck on one value."),
        (
            lambda f: f.assign(price=f.price.mask(f.index < 240)),
            "the share of empty cells in price rose from 0% to 40%.",
        ),
        (lambda f: f.assign(price=f.name), "price holds text in place of numbers."),
        (lambda f: f.assign(status=f.status.mask(f.index == 3, "lost")), "status has a new value."),
        (
            lambda f: f.assign(status=f.status.mask(f.index < 300, "void")),
            "the share of one value in status rose from 10%",
        ),
        (lambda f: f.assign(name=f.name.str.upper()), "the share of cells in name that have a small letter fell"),
        (lambda f: f.assign(day="13.01.2027"), "day has cells that are written in another way."),
        (lambda f: f.assign(zip=f.zip.astype(int)), "zip has lost the zeros at the start of its codes."),
        (lambda f: f.head(200), "the number of rows fell by 67%."),
        (lambda f: f.drop(columns="status"), "this one lacks the column status."),
        (lambda f: f.assign(vat=1), "this one also has the column vat."),
        (lambda f: f[f.columns[::-1]], "the columns are in another order."),
        (lambda f: orders(8), "The content is the same as that of the file accepted 2 files ago."),
    ],
)
def test_says_what_moved(damage, said):
    (message,) = Feed(10).says(damage(orders(10)))
    assert message.startswith(said)


def test_warns_by_default_and_can_reject():
    assert Feed(8).send(halved(8)).status == "warned"
    assert Feed(8, severity="critical").send(halved(8)).status == "failed"


def test_is_quiet_until_there_is_enough_history():
    result = Feed(7).send(halved(7))
    assert (result.problems, result.bands) == ([], [])
    assert Feed(3, min_runs=3).says(halved(3))


def test_one_bad_file_does_not_excuse_the_next():
    feed = Feed(10)
    assert [bool(feed.says(make(day))) for day, make in enumerate([halved, orders, halved], 10)] == [True, False, True]


@pytest.mark.parametrize(
    "changed",
    [
        halved,
        lambda day: orders(day, 3000),
        lambda day: orders(day).replace({"void": "cancelled"}),
        lambda day: orders(day).drop(columns="name"),
        lambda day: orders(day).assign(price=lambda frame: frame.name),
        lambda day: orders(9),
    ],
)
def test_adapts_to_a_lasting_change(changed):
    feed = Feed(10)
    assert [bool(feed.says(changed(day))) for day in range(10, 50)] == [True] * 3 + [False] * 37


def test_the_old_level_is_forgotten_in_time():
    feed = Feed(10)
    for day in range(10, 18):
        feed.send(halved(day))
    assert feed.says(orders(18)) == ["the mean of price doubled."]


def test_follows_growth_and_still_sees_a_short_file():
    feed = Feed()
    assert [said for day in range(40) for said in feed.says(orders(day, int(300 * 1.05**day)))] == []
    assert feed.says(orders(40, int(150 * 1.05**40))) == ["the number of rows fell by half."]


def test_an_excluded_column_is_neither_watched_nor_remembered():
    feed = Feed(8, exclude=["Price"])
    assert feed.says(halved(8)) == feed.says(orders(9).drop(columns="price")) == []
    assert "price" not in feed.history[0]["columns"]


def test_a_file_that_differs_in_one_letter_is_not_the_same():
    feed, frame = Feed(8), orders(7)
    frame.loc[300, "name"] = frame.loc[300, "name"].replace("s", "z")
    assert feed.says(frame) == []


def test_a_new_value_is_located_and_stays_private():
    frame = halved(10)
    frame.loc[[3, 5], "status"] = "secret"
    result = Feed(10).send(frame)
    problem = next(problem for problem in result.problems if problem.column == "status")
    assert (problem.code, problem.count, problem.lines, problem.values) == ("drift", 2, [5, 7], ["secret"] * 2)
    assert [word for word in ("secret", "paid", "Person", "Mean of") if word in result.public().to_json()] == []
    assert {b.label for b in result.bands if not b.low <= b.value <= b.high} <= {"Mean of price", "Spread of price"}
    assert next(band.value < band.low for band in result.bands if band.label == "Mean of price")
    assert "Number of rows" in [band.label for band in result.public().bands]


def test_a_data_row_in_place_of_the_header_is_not_quoted():
    result = Feed(8).send(as_csv(orders(8)).partition(b"\n")[2])
    assert "Person" not in result.public().to_json()


def test_the_summary_is_small_whatever_the_file_and_holds_no_free_text():
    small, large = (json.dumps(Feed().send(orders(0, size)).summary) for size in (30, 60_000))
    assert len(large) < 1.3 * len(small) < 4000
    assert "Person" not in small


def test_typed_formats():
    def parquet(frame):
        return frame.assign(day=pd.to_datetime(frame.day), tags=[["a"]] * 600, ok=frame.id % 2 > 0).to_parquet()

    feed = Feed()
    results = [feed.send(parquet(frame), "a.parquet") for frame in [*map(orders, range(8)), halved(8), orders(7)]]
    assert [len(result.problems) for result in results] == [0] * 8 + [1, 1]


@pytest.mark.parametrize(
    "text", ["id,day\n", "id,day,price\n1,,\n", "id,day,price,price\n1,2,3,4\n", "id,day\n1\n2,3\n"]
)
def test_odd_files_are_judged_and_remembered(text):
    feed = Feed(8)
    assert feed.send(text.encode()).problems
    assert feed.says(orders(9)) == []


def test_a_column_of_codes_that_held_words_for_a_while():
    feed, codes = Feed(), {"paid": 1, "open": 2, "void": 3}
    for day in range(9):
        feed.send(orders(day).replace(codes) if day >= 3 else orders(day))
    assert feed.says(orders(9).replace(codes | {"void": 4})) == ["status has a new value."]


def test_words_for_a_change():
    said = [change(value, 10) for value in (13, 20, 31, 7, 0.1, 0, -1)]
    assert said[:4] == ["rose by 30%", "doubled", "rose to about 3 times the usual", "fell by 30%"]
    assert said[4:] == ["fell to about 1/100 of the usual", "fell by 100%", "fell below its usual range"]


def test_a_small_run_of_the_benchmark_meets_its_targets():
    profiler, drift = Score(), Score()
    for feed in FEEDS.values():
        trial(feed, 500, 14, 10, profiler, drift)
    assert profiler.on_target and drift.on_target, (profiler, drift)
