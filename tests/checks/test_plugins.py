import io
from pathlib import Path

from blobgate import Gate
from blobgate.gate import arrive, judge
from blobgate.lint import lint
from blobgate.rules import Config, share
from tests.judging import expect, found, project

LUHN = (Path(__file__).parents[2] / "config/plugins/luhn.py").read_text()
CARDS = b"kind,card\na,79927398713\na,\nb,79927398710\na,79927398711\n"
CHECK = expect("column_values_to_pass_luhn_check", "card")
ROUTES = [{"match": "a*", "suite": "custom"}, {"match": "*", "suite": "plain"}]
PLAIN = [expect("column_values_to_not_be_null", "kind")]


def test_the_example_plugin_names_its_rows_and_takes_a_condition(tmp_path):
    where = expect("column_values_to_pass_luhn_check", "card", row_condition='kind == "a"')
    project(tmp_path, ROUTES, custom=[CHECK, where], plain=PLAIN, **{"plugins/expectations/luhn.py": LUHN})
    result = Gate(tmp_path).validate(CARDS, "a.csv")
    assert found(result) == [("expectation", [4, 5]), ("expectation", [5])]
    assert result.problems[0].message == "card must pass luhn check"
    assert not list(tmp_path.rglob("__pycache__"))


def test_a_subclass_that_only_sets_defaults_reads_cells_like_its_parent(tmp_path):
    source = (
        "import great_expectations.expectations as gxe\nfrom limits import MOST\n"
        "class ExpectFewItems(gxe.ExpectColumnValuesToBeBetween):\n"
        "    column: str = 'n'\n    max_value: int = MOST\n    description: str = 'A van holds six.'\n"
    )
    files = {"plugins/few.py": source, "plugins/limits.py": "MOST = 6"}
    result = Gate(project(tmp_path, ROUTES, custom=[expect("few_items")], **files)).validate(b"n\n1\nten\n7\n", "a.csv")
    assert found(result) == [("type", [3]), ("expectation", [4])]
    assert result.checks[0].description == "A van holds six."


def test_a_plugin_of_0_x_is_named_and_spares_suites_without_it(tmp_path):
    old = "from great_expectations.expectations.expectation import ColumnExpectation\n"
    gate = Gate(project(tmp_path, ROUTES, custom=[CHECK], plain=PLAIN, **{"plugins/old.py": LUHN + old}))
    result = gate.validate(CARDS, "a.csv")
    assert result.status == "error"
    assert (
        "plugins/old.py cannot be imported: ImportError: cannot import name 'ColumnExpectation'"
        in result.problems[0].message
    )
    assert gate.validate(CARDS, "b.csv").status == "passed"
    assert any("plugins/old.py" in fault for fault in lint(Config(tmp_path)))


def test_an_edited_or_deleted_plugin_takes_effect(tmp_path, monkeypatch):
    monkeypatch.setattr(share, "_FRESH_SECONDS", -1)
    gate = Gate(project(tmp_path, ROUTES, custom=[CHECK], **{"plugins/luhn.py": LUHN}))
    assert gate.validate(CARDS, "a.csv").status == "failed"
    (tmp_path / "plugins/luhn.py").write_text(LUHN.replace("% 10 == 0", "> 0"))
    assert gate.validate(CARDS, "a.csv").status == "passed"
    (tmp_path / "plugins/luhn.py").unlink()
    assert gate.validate(CARDS, "a.csv").status == "error"


def test_a_plugin_that_raises_is_an_error_that_quotes_no_cell(tmp_path):
    source = LUHN.replace("digits = str(cell)", "raise ValueError(cell)")
    result = Gate(project(tmp_path, ROUTES, custom=[CHECK], **{"plugins/luhn.py": source})).validate(CARDS, "a.csv")
    assert (result.status, result.checks[0].state) == ("error", "not_run")
    assert "79927398713" in result.problems[0].detail
    assert "79927398713" not in result.public().to_json()


LISTED = """
from pathlib import Path
import great_expectations.expectations as gxe

class ExpectKnownKinds(gxe.ExpectColumnValuesToBeInSet):
    column: str = "kind"
    value_set: list = (Path(__file__).parent / "lists" / "kinds.txt").read_text().split()
"""


def test_a_file_that_a_plugin_loads_counts_in_the_version_and_is_reloaded(tmp_path, monkeypatch):
    monkeypatch.setattr(share, "_FRESH_SECONDS", -1)
    files = {"plugins/known.py": LISTED, "plugins/lists/kinds.txt": "a"}
    gate = Gate(project(tmp_path, ROUTES, custom=[expect("known_kinds")], **files))
    before = gate.validate(CARDS, "a.csv")
    (tmp_path / "plugins/lists/kinds.txt").write_text("a b")
    after = gate.validate(CARDS, "a.csv")
    assert (before.status, after.status) == ("failed", "passed")
    assert before.rules_version != after.rules_version


def test_a_plugin_sees_the_bytes_that_its_version_stands_for(tmp_path):
    files = {"plugins/known.py": LISTED, "plugins/lists/kinds.txt": "a c"}
    rules = Config(project(tmp_path, ROUTES, custom=[expect("known_kinds")], **files)).rules_for("a.csv")
    (tmp_path / "plugins/lists/kinds.txt").write_text("a b")
    assert found(judge(io.BytesIO(CARDS), arrive("a.csv"), rules)) == [("expectation", [4])]
