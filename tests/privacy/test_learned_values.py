"""Marked cells, sheet names and learned values through the whole service: none is shown to another."""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest

from blobgate import Gate
from tests.privacy.marked import HEADER, as_csv, as_workbook, bad_rows, found_in, learned_bounds, rows

ROUTE = {"match": "patients_*", "checkpoint": "patients"}
SAMPLES = [f"patients_{day}.csv" for day in range(3)]
BAD = as_csv(bad_rows(9))
# Another sender's file, which has no mark at all.
STRANGER = as_csv([[f"Some one {n}", "cold", 5, "none"] for n in range(120)])


@pytest.fixture
def samples(command):
    for day, name in enumerate(SAMPLES):
        Path(name).write_bytes(as_csv(rows(day)))


@pytest.fixture
def bounds(service, command, samples):
    """Adds the feed, and gives the pattern of its learned bounds."""
    command("add", *SAMPLES)
    service.routes(ROUTE)
    return learned_bounds(service.suite("patients"))


def adopt(service, column):
    suite = service.suite("patients")
    for check in suite["expectations"]:
        if check["kwargs"].get("column") == column:
            check["meta"]["private"] = False
    service.rig.write("expectations/patients.json", suite)


def test_a_learned_feed_with_drift_publishes_no_value(service, bounds):
    service.routes(ROUTE | {"drift": {"min_runs": 3}})
    table = [HEADER, *rows(6)]
    drifted = [[name, "Qzxnew" if n % 2 else known, *rest] for n, (name, known, *rest) in enumerate(rows(7))]
    files = {f"patients_{day}.csv": as_csv(rows(day)) for day in range(4)} | {
        "patients_drifted.csv": as_csv(drifted),
        "patients_bad.csv": BAD,
        "patients_headerless.csv": as_csv(rows(5), header=None),
        "patients_one.xlsx": as_workbook(Qzxcover=[["Qzx title"]], Qzxsheet=table),
        "patients_two.xlsx": as_workbook(Qzxsheet=table, Qzxcopy=table),
        "patients_damaged.parquet": BAD,
    }
    results = {name: service.send(name, content) for name, content in files.items()}

    assert "drift" in {problem["code"] for problem in results["patients_drifted.csv"]["problems"]}
    assert "Qzxsheet" in json.dumps(results["patients_one.xlsx"])
    assert len(service.alerts) == len(service.rig.events) == len(files)
    assert found_in(service.published(), bounds, "ownpox") == {}
    service.build_docs()
    assert found_in(service.site(), bounds, "ownpox") == {}


def test_the_sender_learns_what_to_mend_and_the_operator_learns_all(service, bounds):
    result = service.send("patients_bad.csv", BAD)
    page = service.page(result)
    for told in (page, service.alerts[0]["message"]):
        assert "diagnosis must be one of the expected values" in told
        assert "salary must be within the expected range, in at least 95.8% of rows" in told
        assert "badge must have the expected pattern" in told
    assert "lines 2, 3, 4 and 117 more" in page and "The operator of this feed can tell you" in page
    private = service.private_report(result)
    assert "diagnosis must be Qzxflu, Qzxgout or Qzxmumps" in private and "~!~" in private


def test_a_caller_gets_its_own_cells_back_and_no_others(service, bounds):
    answer = service.ask("patients_x.csv", STRANGER)
    assert found_in({"answer": answer} | service.published(), bounds) == {}
    result = json.loads(answer)
    assert ["cold"] * 20 in [problem["values"] for problem in result["problems"]]
    assert len(result["validations"][0]["results"]) == len(service.suite("patients")["expectations"])
    assert found_in({"unreadable": service.ask("patients_x.parquet", STRANGER)}, bounds) == {}


def test_adopting_a_check_publishes_its_values_alone(service, bounds):
    adopt(service, "diagnosis")
    service.send("patients_bad.csv", BAD)
    texts = service.published() | {"answer": service.ask("patients_x.csv", STRANGER)}
    told = "diagnosis must be Qzxflu, Qzxgout or Qzxmumps"
    places = {place.split("/")[-1].split("-")[0] for place, text in texts.items() if told in text}
    assert {"suite", "alerts", "answer"} < places and any(told in texts[name] for name in texts if "runs/" in name)
    others = {
        place: text.replace("Qzxflu", "").replace("Qzxgout", "").replace("Qzxmumps", "")
        for place, text in texts.items()
    }
    assert found_in(others, bounds) == {}


def test_show_values_publishes_learned_values_until_it_is_taken_off(service, bounds):
    service.routes(ROUTE | {"show_values": True})
    kept = service.send("patients_bad.csv", BAD)
    expired = service.send("patients_old.csv", BAD)
    service.rig.cloud.runs.delete_blob(f"{expired['run_id']}/result.json")
    service.tick()
    for text in (service.page(kept), service.page(expired), service.ask("patients_x.csv", STRANGER)):
        assert "Qzxgout" in text and "~!~" in text
    assert "Ownpox" in service.page(kept)

    service.routes(ROUTE)
    service.tick()
    assert found_in(service.site(), bounds, "ownpox") == {}
    assert "diagnosis must be one of the expected values" in service.page(kept)
    assert "This page was withdrawn" in service.page(expired)

    # With nothing left to take off, the next sweep writes no page.
    page = service.rig.cloud.account.get_blob_client("$web", kept["url"].split("/", 3)[3])
    written = page.get_blob_properties().etag
    service.tick()
    assert page.get_blob_properties().etag == written


def test_a_learned_check_stays_private_when_its_notes_are_rewritten(service, bounds):
    suite = service.suite("patients")
    for check in suite["expectations"]:
        if check["meta"].get("private"):
            check["notes"] = f"We saw {check['kwargs']}."
    service.rig.write("expectations/patients.json", suite)
    service.send("patients_bad.csv", BAD)
    assert found_in(service.published() | {"answer": service.ask("patients_x.csv", STRANGER)}, bounds) == {}


def test_the_files_of_auto_that_are_passed_on_hold_no_value(command, samples):
    command("validate", *SAMPLES, "--auto", "--out", "first", "--junit", "first.xml")
    learned = next(Path("first").glob("*/expectation_suite.json"))
    Path("bad.csv").write_bytes(BAD)
    printed = command(
        "validate", "bad.csv", "--suite", str(learned), "--out", "second", "--junit", "second.xml", code=1
    )

    texts = {}
    for run in ("first", "second"):
        with ZipFile(f"{run}/data_site.zip") as site:
            texts |= {f"{run} {name}": site.read(name).decode() for name in site.namelist()}
        texts[run] = Path(f"{run}.xml").read_text(encoding="utf-8")
    assert found_in(texts, learned_bounds(json.loads(learned.read_text(encoding="utf-8"))), "ownpox") == {}
    assert "diagnosis must be one of the expected values" in texts["second"]
    assert "diagnosis must be Qzxflu, Qzxgout or Qzxmumps" in printed


def test_the_public_copy_of_a_result_has_no_sheet_name(service, bounds):
    result = Gate(service.rig.folder).validate(as_workbook(Qzxsheet=[HEADER, *bad_rows(1)]), name="patients_1.xlsx")
    assert result.read["sheet"] == "Qzxsheet"
    assert found_in({"public": result.public().to_json()}, bounds, "ownpox") == {}


@pytest.mark.parametrize("named", [[], ["Kind"]], ids=["no column named", "one cell like a name"])
def test_drift_never_quotes_a_first_row_that_may_be_data(service, named):
    checks = [{"type": "expect_table_row_count_to_be_between", "kwargs": {"min_value": 1}}]
    checks += [{"type": "expect_column_to_exist", "kwargs": {"column": name}} for name in named]
    service.rig.write("expectations/any.json", {"expectations": checks})
    service.routes({"match": "*", "suite": "any", "drift": {"min_runs": 3}})
    for day in range(4):
        service.send(f"{day}.csv", as_csv(rows(day), header=["QZXALICE", "Qzxflu", 739001, "Kind"]))
    result = service.send("4.csv", as_csv(bad_rows(4), header=["QZXBOB", "Qzxflu", 739001, "Kind"]))

    assert found_in(service.published()) == {}
    assert "this one lacks 1 column" in service.page(result)
    assert "column 2 is stuck on one value" in service.page(result)
    assert "QZXALICE" in service.private_report(result) and "That is Qzxflu." in service.private_report(result)


def test_a_kl_check_tells_nothing_of_how_the_cells_are_spread(service):
    spread = {"values": ["a", "b"], "weights": [0.5, 0.5]}
    kwargs = {"column": "kind", "partition_object": spread, "threshold": 0.01}
    service.rig.write(
        "expectations/kl.json",
        {"expectations": [{"type": "expect_column_kl_divergence_to_be_less_than", "kwargs": kwargs}]},
    )
    service.routes({"match": "*", "suite": "kl"})
    result = service.send("kinds.csv", b"kind\n" + b"a\n" * 817 + b"b\n" * 183)

    # The two shares, and the divergence from which they follow.
    figures = r"0\.817\b|0\.183\b|0\.2172"
    assert found_in({"private": service.private_report(result)}, figures)
    assert found_in(service.site() | {"alerts": json.dumps(service.alerts)}, figures) == {}
