"""A set that is too long to be a code list is shown to no sender, wherever a check holds it."""

import json

import pytest

from tests.judging import expect
from tests.privacy.marked import found_in

IDS = [f"Qzx{number}" for number in range(1000)]
FILE = b"id,n\nstranger,1\nother,2\n"
PLUGIN = """
from great_expectations.expectations import ExpectColumnValuesToBeInSet
from great_expectations.expectations.expectation import ColumnAggregateExpectation

OWN = [f"Qzx{number}" for number in range(1000)]


class ExpectColumnValuesToBeCustomers(ExpectColumnValuesToBeInSet):
    value_set: list = OWN


class ExpectColumnToBeKnown(ColumnAggregateExpectation):
    metric_dependencies = ("column.max",)
    success_keys = ("known", "raises")
    known: list = []
    raises: bool = False

    def _validate(self, metrics, runtime_configuration=None, execution_engine=None):
        if self.raises:
            raise ValueError(f"not among {self.known}")
        return {"success": False, "result": {"observed_value": self.known[:3] or OWN}}
"""
IN_IDS = {"type": "comparison", "column": {"name": "id"}, "operator": "NOT_IN", "parameter": IDS}
SPREAD = {"values": IDS, "weights": [1 / len(IDS)] * len(IDS)}
CHECKS = {
    "set": expect("column_values_to_be_in_set", "id", value_set=IDS),
    "barred set": expect("column_values_to_not_be_in_set", "id", value_set=[*IDS, "other"]),
    "distinct values": expect("column_distinct_values_to_be_in_set", "id", value_set=IDS),
    "values that must come": expect("column_distinct_values_to_contain_set", "id", value_set=IDS),
    "just these values": expect("column_distinct_values_to_equal_set", "id", value_set=IDS),
    "most common value": expect("column_most_common_value_to_be_in_set", "id", value_set=IDS),
    "pairs": expect(
        "column_pair_values_to_be_in_set", column_A="id", column_B="n", value_pairs_set=[[i, 1] for i in IDS]
    ),
    "distribution": expect("column_kl_divergence_to_be_less_than", "id", partition_object=SPREAD, threshold=0.1),
    "pattern": expect("column_values_to_match_regex", "id", regex="|".join(IDS)),
    "patterns": expect("column_values_to_match_regex_list", "id", regex_list=IDS),
    "JSON schema": expect("column_values_to_match_json_schema", "n", json_schema={"enum": IDS}),
    "condition": expect("column_values_to_be_null", "n", row_condition=IN_IDS),
    "condition as text": expect(
        "column_values_to_be_null", "n", row_condition=f"id not in {IDS}", condition_parser="pandas"
    ),
    "parameter": expect("column_values_to_be_in_set", "id", value_set={"$PARAMETER": "customers"}),
    "plugin's default": expect("column_values_to_be_customers", "id"),
    "plugin's argument": expect("column_to_be_known", "n", known=IDS),
    "plugin's own list": expect("column_to_be_known", "n"),
    "marked by hand": expect("column_values_to_be_in_set", "id", value_set=IDS[:3]) | {"meta": {"private": True}},
    "learned by GX": expect("column_values_to_be_in_set", "id", value_set=IDS[:3]) | {"meta": {"profiler_details": {}}},
}
# `show_values` does publish these.
SHORT = {"marked by hand", "learned by GX"}
FAULTY = {
    "plugin that raises": expect("column_to_be_known", "n", known=IDS, raises=True),
    "faulty schema": expect("column_values_to_match_json_schema", "n", json_schema={"type": IDS}),
    "faulty condition": expect("column_values_to_be_null", "n", row_condition=IN_IDS | {"type": "unknown"}),
}


def judge(service, checks, show_values):
    service.rig.write("plugins/customers.py", PLUGIN)
    service.rig.write("expectations/ids.json", {"expectations": checks})
    service.routes({"match": "*", "suite": "ids", "parameters": {"customers": IDS}, "show_values": show_values})
    return service.send("ids.csv", FILE)


@pytest.mark.parametrize("show_values", [False, True], ids=["", "show_values"])
@pytest.mark.parametrize("kind", CHECKS | FAULTY)
def test_no_part_of_a_long_set_is_shown(service, kind, show_values):
    result = judge(service, [(CHECKS | FAULTY)[kind]], show_values)
    assert result["status"] == ("error" if kind in FAULTY else "failed"), result["problems"]
    assert "Qzx" in service.private_report(result) or kind == "JSON schema"
    shown = found_in(service.published() | {"answer": service.ask("ids.csv", FILE)})
    if show_values and kind in SHORT:
        assert "answer" in shown
    else:
        assert shown == {}


def test_adopting_a_long_set_does_not_publish_it(service):
    judge(service, [CHECKS["set"] | {"meta": {"private": False}}], show_values=True)
    assert found_in(service.published()) == {}


def test_a_code_list_beside_a_long_set_is_still_shown(service):
    countries = [f"C{number}" for number in range(249)]
    result = judge(service, [CHECKS["set"], expect("column_values_to_be_in_set", "id", value_set=countries)], False)
    answer = json.loads(service.ask("ids.csv", FILE))
    assert [problem["message"][:29] for problem in answer["problems"]] == [
        "id must be one of the expecte",
        "id must be C0, C1, C2, C3, C4",
    ]
    assert answer["validations"][0]["results"][1]["expectation_config"]["kwargs"]["value_set"] == countries
    assert "id must be C0, C1" in service.page(result)
    assert any("C248" in page for page in service.site().values())
