import json
import shutil
from pathlib import Path

import pytest

from benchmarks.feeds import as_csv
from benchmarks.learning import FEEDS
from blobgate import Gate
from blobgate.learning.naming import feed_glob, feed_name
from blobgate.learning.routes_file import with_route
from blobgate.rules import Config

SAMPLES = ["invoices_2027-01.csv", "invoices_2027-02.csv"]
POSITIVE = '[{"type": "ExpectColumnValuesToBeBetween", "kwargs": {"column": "price", "min_value": %s}}]'


@pytest.fixture(autouse=True)
def project(tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "config", tmp_path / "config")
    for day, name in enumerate([*SAMPLES, "invoices_2027-03.csv"]):
        (tmp_path / name).write_bytes(as_csv(FEEDS["small"].file(2, day)))


def stored():
    return {path: path.read_bytes() for path in Path("config").rglob("*") if path.is_file()}


def routes(text):
    Path("config/routes.yml").write_text(text)


def test_profile_prints_the_suite_alone(command):
    code, printed = command("profile", *SAMPLES, "--exclude", "hours", "--define", POSITIVE % 0)
    suite = json.loads(printed)
    assert (code, suite["name"]) == (0, "invoices") and "hours" not in printed
    assert next(c["kwargs"] for c in suite["expectations"] if c["type"] == "expect_column_values_to_be_between") == {
        "column": "price",
        "min_value": 0,
    }


def test_profile_names_a_stored_suite_after_its_file(command):
    assert command("profile", *SAMPLES, "--out", "config/expectations/bills.json")[0] == 0
    assert Config("config").suite("bills").name == "bills"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--out", SAMPLES[0]], "one of the samples"),
        (["--out", "config"], "must name a file"),
        (["--define", '[{"type": "expect_column_to_exsit", "kwargs": {}}]'], "Did you mean `expect_column_to_exist`"),
        (["gone.csv"], "Cannot read gone.csv"),
        (["--read", "seperator=;"], "not a known key"),
    ],
)
def test_profile_refuses(command, words, said):
    code, printed = command("profile", *SAMPLES, *words)
    assert code == 2 and said in printed


def test_add_makes_a_working_feed_and_keeps_every_line(command):
    before = Path("config/routes.yml").read_text().splitlines()
    assert command("add", *SAMPLES, "--drift", "--read", "trim=true")[0] == 0
    added = ['  - match: "invoices_*.csv"', '    checkpoint: "invoices"', '    read: {"trim": true}', "    drift: true"]
    after = Path("config/routes.yml").read_text().splitlines()
    assert [line for line in after if line not in before] == added and len(after) == len(before) + 4
    result = Gate("config").validate("invoices_2027-03.csv")
    assert (result.status, result.checkpoint, bool(result.summary)) == ("passed", "invoices", True)
    assert command("lint")[0] == 0


def test_add_starts_a_config_folder(command):
    assert command("add", *SAMPLES, "--config", "new/config")[0] == 0
    assert Gate("new/config").validate(SAMPLES[0]).status == "passed"
    assert Path("new/config/routes.yml").read_text().startswith("# Which rules")


def test_add_goes_ahead_of_a_catch_all(command):
    routes('routes:\n- match: "trips_*"\n  checkpoint: trips\n# All the rest\n- match: "*.csv"\n  suite: trips\n')
    assert "goes ahead" in command("add", *SAMPLES)[1]
    assert [route.match for route in Config("config").routing().routes] == ["trips_*", "invoices_*.csv", "*.csv"]
    assert '# All the rest\n- match: "*.csv"' in Path("config/routes.yml").read_text()


@pytest.mark.parametrize(
    ("text", "words", "said"),
    [
        (None, ["--name", "trips"], "already there"),
        (None, ["--name", "../up"], "letters, digits"),
        (None, ["--match", "bills_*.csv"], "does not match the sample"),
        (None, ["--define", POSITIVE % 10**9], "would not pass"),
        ("routes: []\nignore: ['*-02.csv']", [], "never be checked"),
        ("routes: [{match: 'invoices_*.csv', suite: trips}]", ["--force"], "would take all the files of route 1"),
        ("routes: [{regex: 'inv.*', suite: trips}]", [], "already belong to route 1"),
        ("routes: [{match: '*', suite: trips}]\nlimits: {max_bytes: 9}", [], "the limit is 9"),
        ("routes: [", [], "not valid YAML"),
    ],
)
def test_add_refuses_and_writes_nothing(command, text, words, said):
    if text:
        routes(text)
    before = stored()
    code, printed = command("add", *SAMPLES, *words)
    assert code == 2 and said in printed
    assert stored() == before


def test_force_replaces_the_suite_alone(command):
    command("add", SAMPLES[0])
    with Path("config/checkpoints/invoices.yml").open("a") as checkpoint:
        checkpoint.write("# edited\n")
    before = stored()
    assert command("add", *SAMPLES)[0] == 2 and stored() == before
    assert command("add", *SAMPLES, "--force")[0] == 0
    assert [path.name for path, content in stored().items() if content != before[path]] == ["invoices.json"]


def test_a_route_for_a_folder(command):
    Path("bills").mkdir()
    shutil.copy(SAMPLES[0], "bills/01.csv")
    assert "share no word" in command("add", "bills/01.csv")[1]
    assert command("add", "bills/01.csv", "--name", "bills", "--match", "bills/*.csv")[0] == 0
    assert Gate("config").validate("bills/01.csv").feed == "bills"


@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize(
    "text",
    [
        "# top\nroutes:\n    -   match: a  # one\n        suite: a\n        # two\n\n# three\nignore: [x]",
        "ignore: [x]  # one\r\nroutes:\r\n-\r\n  match: a\r\n  suite: a\r\n",
        "\ufeff---\nroutes:\n  - {match: a, suite: a}  # one\n...\n",
        "routes:\n  - match: a\n    suite: a\n    notify:\n      - json://localhost  # one",
        "# top\nroutes: [{match: a, suite: a}]  # one\n",
        '{"routes": [{"match": "a", "suite": "a"}]}',
    ],
)
def test_any_layout_keeps_its_comments(text, place):
    edited = with_route(text.encode(), {"match": "b #*", "checkpoint": "2027"}, place).decode()
    assert all(comment in edited for comment in ("# top", "# one", "# two", "# three") if comment in text)
    assert "b #*" in edited and ("\r\n" not in text or edited.count("\n") == edited.count("\r\n"))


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
