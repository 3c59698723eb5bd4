import json

import azure.functions as func
import pytest
from service_rig import BAD, GOOD

from blobgate.service import web


def post(rig, body, headers=None, **params):
    request = func.HttpRequest("POST", "/api/validate", params=params, headers=headers, body=body)
    response = web.validate(rig.cloud, request)
    return response.status_code, json.loads(response.get_body())


def test_the_http_check_answers_with_the_result_and_stores_nothing(rig, wire):
    rules = rig.cloud.config.rules_for("a.csv")
    for body, name, status in [(GOOD, "a.csv", "passed"), (BAD, "data/a.csv", "failed"), (b"", "a.csv", "failed")]:
        code, result = post(rig, body, name=name, code="key")
        assert (code, result["status"], result["url"], result["rules_version"]) == (200, status, None, rules.version)
    assert post(rig, GOOD, name="a.dat")[1]["status"] == "unrouted"
    assert wire.seen == []


def test_the_http_check_refuses_what_it_cannot_take(rig):
    assert post(rig, GOOD)[0] == 400
    assert post(rig, GOOD, name="a.csv", checkpoint="lenient")[0] == 400
    assert post(rig, GOOD, {"Content-Type": "multipart/form-data; boundary=x"}, name="a.csv")[0] == 415
    rig.folder.rename(rig.folder.with_name("away"))
    code, answer = post(rig, GOOD, name="a.csv")
    assert code == 503 and str(rig.folder) not in answer["error"]


@pytest.mark.parametrize(("seconds", "code"), [(60, 200), (0, 202)])
def test_build_docs_restores_every_page_at_once_or_through_the_queue(rig, monkeypatch, seconds, code):
    monkeypatch.setattr(web, "BUILD_SECONDS", seconds)
    results = [rig.arrive(f"{number}.csv", BAD) for number in range(3)]
    for name in rig.names("$web"):
        rig.cloud.account.get_blob_client("$web", name).delete_blob()

    response = web.build_docs(rig.worker())
    while messages := rig.queued():
        rig.tell(*messages)
    words, _, url = response.get_body().decode().partition(": ")
    assert (response.status_code, words == "Docs (re)built") == (code, code == 200)
    assert all(result["run_id"] in rig.page(result["url"]) for result in results)
    assert all(f"{number}.csv" in rig.page(url) for number in range(3))
