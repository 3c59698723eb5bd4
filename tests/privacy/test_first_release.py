"""What version 0.1.0 learned, stored and published. `released/write.py` made it, with that version."""

import gzip
import json
from pathlib import Path

import pytest

from tests.privacy.marked import as_csv, bad_rows, found_in, learned_bounds

STORED = json.loads(gzip.decompress((Path(__file__).parent / "released/stored.json.gz").read_bytes()))
RESULTS = {
    result["file"]: result
    for result in (json.loads(text) for name, text in STORED["runs"].items() if name.endswith("/result.json"))
}
BOUNDS = learned_bounds(json.loads(STORED["config"]["expectations/patients.json"]))
KL_DIVERGENCE = r"0\.6931"


@pytest.fixture
def rules(service):
    for path, text in STORED["config"].items():
        service.rig.write(path, text)


@pytest.fixture
def history(service, rules):
    for container in ("runs", "$web"):
        for name, text in STORED[container].items():
            blob = service.rig.cloud.account.get_blob_client(container, name)
            blob.upload_blob(text.encode("latin-1"), overwrite=True)
    service.rig.cloud = service.rig.worker()


def test_its_suite_publishes_no_value(service, rules):
    service.routes({"match": "patients_*", "checkpoint": "patients"})
    result = service.send("patients_9.csv", as_csv(bad_rows(9)))
    answer = service.ask("patients_9.csv", as_csv([["Some one", "cold", 5, "none"]]))
    assert found_in(service.published() | {"answer": answer}, BOUNDS) == {}
    assert "diagnosis must be one of the expected values" in service.page(result)


def test_a_check_of_its_suite_can_be_adopted(service, rules):
    suite = service.suite("patients")
    next(check for check in suite["expectations"] if "value_set" in check["kwargs"])["meta"] = {"private": False}
    service.rig.write("expectations/patients.json", suite)
    assert "Qzxflu, Qzxgout or Qzxmumps" in service.page(service.send("patients_9.csv", as_csv(bad_rows(9))))


@pytest.mark.parametrize("cause", ["build_docs", "tick"])
def test_its_pages_lose_their_values_and_keep_their_addresses(service, history, cause):
    (service.rig.folder / "expectations/retired.json").unlink()
    before = service.site()
    leaking = found_in(before, BOUNDS, KL_DIVERGENCE)
    assert all(any(kind in name for name in leaking) for kind in ("runs/", "index", "feed-", "suite-retired"))

    getattr(service, cause)()

    assert found_in(service.published(), BOUNDS, KL_DIVERGENCE) == {}
    assert service.site().keys() >= before.keys()
    assert all(result["run_id"] in service.page(result) for result in RESULTS.values())
    assert "diagnosis must be one of the expected values" in service.page(RESULTS["data/patients_bad.csv"])
    assert service.rig.events == []
