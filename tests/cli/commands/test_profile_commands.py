import json
import shutil
from pathlib import Path

import pytest

from benchmarks.feeds import as_csv
from benchmarks.learning import FEEDS
from blobgate import Gate
from blobgate.rules import Config

SAMPLES = ["invoices_2027-01.csv", "invoices_2027-02.csv"]
POSITIVE = '[{"type": "ExpectColumnValuesToBeBetween", "kwargs": {"column": "price", "min_value": %s}}]'


@pytest.fixture
def command(blobgate, monkeypatch, tmp_path):
    """Runs blobgate in the folder of the samples."""
    monkeypatch.chdir(tmp_path)
    return blobgate


@pytest.fixture(autouse=True)
def project(tmp_path):
    shutil.copytree(Path(__file__).parents[3] / "config", tmp_path / "config")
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


SUITE = Path("config/expectations/invoices.json")


def edit_suite(change):
    document = json.loads(SUITE.read_text())
    change(document)
    SUITE.write_text(json.dumps(document))
    return document


def the_check(document, kind, column):
    [found] = [c for c in document["expectations"] if (c["type"], c["kwargs"].get("column")) == (kind, column)]
    return found


@pytest.mark.parametrize("again", [["add", "--force"], ["profile", "--out", SUITE]])
def test_learning_anew_keeps_what_the_operator_wrote_edited_or_adopted(command, again):
    written = {"type": "expect_column_max_to_be_between", "kwargs": {"column": "price", "max_value": 10**9}}
    conditional = {
        "type": "expect_column_values_to_not_be_null",
        "kwargs": {"column": "price", "row_condition": "hours > 1", "condition_parser": "pandas"},
    }

    def change(document):
        the_check(document, "expect_column_values_to_be_in_set", "status")["meta"]["private"] = False
        the_check(document, "expect_column_values_to_be_between", "price")["kwargs"]["min_value"] = -7
        document["expectations"] += [written, conditional]
        document |= {"suite_parameters": {"most": 3}, "notes": "From the billing team.", "meta": {"owner": "billing"}}

    command("add", *SAMPLES)
    before = edit_suite(change)
    code, printed = command(*again, *SAMPLES, "invoices_2027-03.csv")
    after = json.loads(SUITE.read_text())

    kept = [check for check in after["expectations"] if "from 3 files" not in check.get("notes", "")]
    assert code == 0 and len(after["expectations"]) > 20
    assert sorted(map(str, (check["kwargs"] for check in kept))) == sorted(
        str(check["kwargs"])
        for check in (
            the_check(before, "expect_column_values_to_be_in_set", "status"),
            the_check(before, "expect_column_values_to_be_between", "price"),
            written,
            conditional,
        )
    )
    assert the_check(after, "expect_column_values_to_be_in_set", "status")["meta"]["private"] is False
    assert the_check(after, "expect_column_values_to_be_between", "price")["meta"]["private"] is True
    assert all(after[key] == before[key] for key in ("suite_parameters", "notes", "meta"))
    assert printed.count("Kept, as you wrote") == 4 and "the highest value of price" in printed


def test_learning_anew_names_each_check_of_the_first_release_that_it_replaces(command):
    def change(document):
        for check in document["expectations"]:
            del check["meta"]
        the_check(document, "expect_column_values_to_be_between", "price")["kwargs"]["min_value"] = -7

    command("add", *SAMPLES)
    edit_suite(change)
    printed = command("add", *SAMPLES, "--force")[1]
    [replaced] = [line for line in printed.splitlines() if line.startswith(("Replaced", "Kept"))]
    assert replaced.startswith("Replaced, with any edit that you made to it: price must be between -7 and")


def test_learning_anew_names_a_column_that_was_left_out_before(command):
    command("add", *SAMPLES, "--exclude", "hours")
    assert "Checked from now on" not in command("add", *SAMPLES, "--force", "--exclude", "hours")[1]
    assert "Checked from now on, unless you give --exclude: hours\n" in command("add", *SAMPLES, "--force")[1]


def test_a_suite_that_does_not_load_is_not_overwritten(command):
    command("add", *SAMPLES)
    SUITE.write_text(SUITE.read_text()[:-20])
    before = stored()
    for again in (["add", "--force"], ["profile", "--out", SUITE]):
        assert command(*again, *SAMPLES)[0] == 2 and stored() == before


def table(name, header, row, rows=100):
    Path(name).write_text("\n".join([header, *map(row, range(rows))]).lstrip("\n") + "\n", encoding="utf-8")
    return name


@pytest.mark.parametrize(
    ("column", "cell", "later", "status"),
    [
        ("parent_id", lambda n: 0, "A17", "warned"),
        ("discount", lambda n: 0, "0.5", "warned"),
        ("branch_code", lambda n: f"00{n % 4}", "X1", "warned"),
        ("parent_id", lambda n: n * 7 % 61, "A17", "failed"),
        ("seats", lambda n: n % 6, "0.5", "failed"),
    ],
)
def test_a_type_is_critical_only_where_the_cells_vary_enough(command, column, cell, later, status):
    assert command("add", table("seats_1.csv", f"n,{column}", lambda n: f"{n},{cell(n)}"))[0] == 0
    table("seats_2.csv", f"n,{column}", lambda n: f"{n},{later if n == 9 else cell(n)}")
    assert Gate("config").validate("seats_2.csv").status == status


@pytest.mark.parametrize(
    ("header", "status"),
    [("n,town ,size", "passed"), ("n,town,size", "passed"), ("n,city,size", "failed"), ("n,town,size,more", "failed")],
)
def test_a_space_after_a_heading_is_not_demanded(command, header, status):
    def row(n):
        return f"{n},{'AB'[n % 2]},{n % 7}"

    assert '"town "' in command("add", table("towns_1.csv", "n,town ,size", row))[1]
    table("towns_2.csv", header, lambda n: row(n) + ",x" * header.endswith("more"))
    assert Gate("config").validate("towns_2.csv").status == status


def test_add_says_what_it_left_unchecked(command):
    def row(n):
        return f'{n},"£{1200 + 37 * n:,}.00",{n % 90}%,,words and {"more " * (n % 9)}words {n},{"AB"[n % 2]}'

    printed = command("add", table("fees_1.csv", "n,fee,rate,spare,story,kind", row))[1]
    assert "the amounts are not checked: fee and rate." in printed
    assert "Empty in every file, and so not checked: spare." in printed
    assert "free text, with no check of what it says: story." in printed


def test_the_shape_of_small_amounts_does_not_reject_a_large_one(command):
    command("add", table("fees_1.csv", "n,fee", lambda n: f"{n},${100 + n}.50"))
    table("fees_2.csv", "n,fee", lambda n: f'{n},"${950 + n // 2 * 2:,}.50"')
    assert Gate("config").validate("fees_2.csv").status == "warned"


@pytest.mark.parametrize(
    ("header", "row", "learned"),
    [
        ("", lambda n: f"Person {n},{52000 + n},2027-01-{n % 28 + 1:02d}", False),
        ("", lambda n: f"{['Ann', 'Bo', 'Cy'][n % 3]} Q{'x' * n},{['flu', 'gout'][n % 2]}", False),
        ("", lambda n: f"p{n}@example.org,words {'and ' * n}", False),
        ("country,2019,2020", lambda n: f"C{n},{n * 31},{n * 37}", True),
        ("article,36,38,40", lambda n: f"A{n},{n},{n % 50},{n % 60}", True),
        ("ID,town", lambda n: f"{['DE', 'FR'][n % 2]},{['Ulm', 'Pau'][n % 2]}", True),
    ],
)
def test_a_row_of_data_is_never_learned_as_the_names_of_columns(command, header, row, learned):
    code, printed = command("add", table("people_1.csv", header, row))
    assert (code == 0, "looks like data" in printed) == (learned, not learned)


def test_a_file_with_no_header_is_learned_once_its_columns_are_named(command):
    sample = table("people_1.csv", "", lambda n: f"Person {n},{52000 + n}")
    assert command("add", sample, "--read", "columns=[person, salary]")[0] == 0
