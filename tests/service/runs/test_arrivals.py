import base64
import gzip
import io
import json
import logging
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from azure.storage.blob import ContentSettings
from service_rig import BAD, GOOD, check, qty

from blobgate import Outage
from blobgate.service.notify.events import Event

TAXI = Path(__file__).parents[4] / "shared" / "data" / "taxi-tutorial"


@pytest.mark.parametrize(
    ("name", "content", "status", "kind"),
    [
        ("a.csv", GOOD, "passed", "Passed"),
        ("a.csv", b"id,qty\n1,50\n", "warned", "Passed"),
        ("a.csv", BAD, "failed", "Failed"),
        ("a.csv", b"id,qty\n\xff\xfe,1\n", "failed", "Failed"),
        ("a.csv", GOOD * 100, "error", "Error"),
        ("a.dat", GOOD, "unrouted", "Error"),
    ],
)
def test_every_status_gets_a_result_a_page_and_an_event(rig, name, content, status, kind):
    rig.suite(qty(), qty(10) | {"severity": "warning"})
    rig.route(limits={"max_bytes": 1000})
    etag = rig.put(name, content)
    rig.trigger(name)

    result, [event] = rig.output(name), rig.events
    assert (result["status"], result["etag"], result["file"]) == (status, etag, f"data/{name}")
    assert result == json.loads(rig.read("runs", f"{result['run_id']}/result.json"))
    assert (event["id"], event["type"], event["subject"]) == (result["run_id"], f"Blobgate.File.{kind}", result["file"])
    assert Event.model_validate(event).data.success is result["success"]
    assert event["data"]["result_url"] == f"{rig.cloud.runs.url}/{result['run_id']}/result.json"
    assert result["run_id"] in rig.page(event["data"]["url"])
    assert name in rig.page(rig.cloud.site.index_url)
    assert (rig.names("output"), rig.open_runs()) == ([f"{name}.json"], [])


@pytest.mark.skipif(not TAXI.exists(), reason="needs ../shared/data/taxi-tutorial")
@pytest.mark.parametrize(("project", "checkpoint"), [("v2", "my_chk"), ("v3", "my_checkpoint")])
def test_the_taxi_tutorial_goes_from_blob_to_event(rig, project, checkpoint):
    shutil.copytree(TAXI / project, rig.folder, dirs_exist_ok=True)
    rig.route(checkpoint=checkpoint)
    january, february = (rig.arrive(file.name, file.read_bytes()) for file in sorted(TAXI.glob("*.csv")))

    assert (january["status"], february["status"]) == ("passed", "failed")
    assert [event["type"] for event in rig.events] == ["Blobgate.File.Passed", "Blobgate.File.Failed"]
    if project == "v3":
        [problem] = [problem for problem in february["problems"] if problem["check"].endswith("to_be_in_set")]
        assert (problem["column"], problem["count"], problem["lines"][:3]) == ("passenger_count", 1579, [16, 26, 80])


def test_each_link_opens_the_page_of_its_own_run(rig):
    names = ["in/2027/a b.csv", "100%.csv", "a%20b.csv", "a b.csv", "a+b.csv", "été/ñ 数.csv", "a#b?c&d.csv"]
    for name in [*names, "d/" * 100 + "x" * 820 + ".csv"]:
        rig.put(name, GOOD)
        rig.trigger(name)
        event = rig.events[-1]
        assert (event["subject"], event["data"]["status"]) == (f"data/{name}", "passed")
        assert event["id"] in rig.page(event["data"]["url"])
        [output] = rig.names("output", name[:900])
        assert json.loads(rig.read("output", output))["run_id"] == event["id"]
        assert len(output) <= 1024


def test_200_files_on_8_threads_each_get_their_own_verdict(rig):
    def arrive(number):
        rig.arrive(f"{number}.csv", (BAD if number % 2 else GOOD) + b"3,7\n" * number)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(arrive, range(200)))
    found = sorted((event["subject"], event["data"]["success"], event["data"]["rows"]) for event in rig.events)
    assert found == sorted((f"data/{number}.csv", number % 2 == 0, number + 2) for number in range(200))


def test_a_repeat_of_a_finished_run_reads_nothing_and_writes_nothing(rig, wire):
    rig.arrive("a.csv", GOOD)
    wire.seen.clear()
    rig.trigger("a.csv")
    assert [r.url for r in wire.seen if r.method != "HEAD" and ("/data/" in r.url or r.method != "GET")] == []
    assert len(rig.events) == 1


def test_a_deleted_output_comes_back_without_a_second_event(rig):
    result = rig.arrive("a.csv", GOOD)
    rig.cloud.account.get_blob_client("output", "a.csv.json").delete_blob()
    rig.trigger("a.csv")
    assert (rig.output("a.csv"), len(rig.events)) == (result, 1)


def test_on_request_each_change_of_rules_is_a_new_run_and_so_is_a_change_back(rig):
    first = rig.arrive("a.csv", GOOD)
    for most in (5, 100):
        rig.suite(qty(most))
        rig.revalidate("a.csv")
        rig.revalidate("a.csv")
    assert rig.statuses() == ["passed", "failed", "passed"]
    assert len({event["id"] for event in rig.events}) == 3
    assert [event["data"]["rules_version"] == first["rules_version"] for event in rig.events] == [True, False, True]
    assert rig.output("a.csv")["run_id"] == rig.events[-1]["id"]


def test_force_makes_one_new_run_for_each_message(rig):
    rig.arrive("a.csv", GOOD)
    for id in ("m1", "m1", "m2"):
        rig.tell({"file": "data/a.csv", "force": True}, id=id)
    rig.trigger("a.csv")
    assert len(rig.events) == len(rig.runs()) == 3
    assert rig.output("a.csv")["run_id"] == rig.events[-1]["id"]


def test_a_message_can_name_a_checkpoint(rig):
    rig.write("checkpoints/other.yml", {"expectation_suite_name": "orders"})
    rig.put("a.txt", BAD)
    rig.tell({"file": "data/a.txt", "checkpoint": "other"})
    assert (rig.output("a.txt")["checkpoint"], rig.statuses()) == ("other", ["failed"])


@pytest.mark.parametrize("encode", [bytes, base64.b64encode])
@pytest.mark.parametrize("key", ["eventType", "type"])
@pytest.mark.parametrize("kind", ["BlobCreated", "BlobRenamed"])
def test_storage_events_in_both_schemas_and_encodings(rig, encode, key, kind):
    rig.put("in/blobs/a%20b#.csv", GOOD)
    subject = "/blobServices/default/containers/data/blobs/in/blobs/a%20b#.csv"
    rig.tell(encode(json.dumps({key: f"Microsoft.Storage.{kind}", "subject": subject, "data": {}}).encode()))
    assert [event["subject"] for event in rig.events] == ["data/in/blobs/a%20b#.csv"]


def created(container="data", kind="BlobCreated", api="PutBlob"):
    subject = f"/blobServices/default/containers/{container}/blobs/a.csv"
    return {"eventType": f"Microsoft.Storage.{kind}", "subject": subject, "data": {"api": api}}


def test_other_messages_are_dropped_without_a_request(rig, wire, caplog):
    rig.put("a.csv", GOOD)
    wire.seen.clear()
    files = ["runs/_state/secret", "a.csv", "data/../runs/_state/secret", "data/..\\output/a.csv", "data/", 7]
    faulty = [*({"file": file} for file in files), {"file": "data/a.csv", "forse": True}, {"run": "../x"}]
    faulty += [created("output"), b"\xff", "", "[1]", "{", "[" * 10_000]
    unfinished = ("CreateFile", "SftpCreate", "SftpWrite")
    for body in [*faulty, created(kind="BlobDeleted"), *(created(api=api) for api in unfinished)]:
        rig.tell(body)
    assert wire.seen == []
    assert caplog.text.count("is dropped") == len(faulty)


def test_folders_ignored_names_and_deleted_blobs_get_no_outcome(rig):
    rig.put("dir.csv", b"", metadata={"hdi_isfolder": "true"})
    rig.put("dir/", b"")
    rig.put("a.tmp", GOOD)
    for name in ("dir.csv", "dir/", "a.tmp", "gone.csv"):
        rig.trigger(name)
    rig.wait(hours=1)
    assert (rig.sweep(), rig.events, rig.names("output")) == ([], [], [])


def test_a_blob_that_is_still_being_copied_in_is_left_alone(rig, wire):
    def pending(request, send):
        response = send()
        response.headers["x-ms-copy-status"] = "pending"
        return response

    rig.put("a.csv", GOOD)
    wire.hook = pending
    rig.trigger("a.csv")
    assert (rig.events, rig.runs()) == ([], [])


@pytest.mark.parametrize(("later", "status"), [(GOOD, "passed"), (None, "failed")])
def test_an_empty_blob_gets_time_to_be_filled(rig, delayed, later, status):
    rig.put("a.csv", b"")
    rig.trigger("a.csv")
    assert (rig.events, delayed) == ([], [300])
    if later:
        rig.put("a.csv", later)
    rig.tell(*rig.queued())
    assert rig.statuses() == [status]


def test_an_empty_blob_with_blocks_on_their_way_gets_hours(rig, delayed):
    rig.put("a.csv", b"")
    rig.cloud.data.get_blob_client("a.csv").stage_block("1", GOOD)
    rig.wait(hours=1)
    rig.trigger("a.csv")
    assert rig.events == []
    rig.wait(hours=6)
    rig.tell(*rig.queued())
    assert rig.statuses() == ["failed"]


def test_a_blob_with_a_content_encoding_is_read_as_it_was_sent(rig):
    rig.route(match="*.csv.gz")
    rig.put("a.csv.gz", gzip.compress(BAD), content_settings=ContentSettings(content_encoding="gzip"))
    rig.trigger("a.csv.gz")
    assert [problem["lines"] for problem in rig.output("a.csv.gz")["problems"]] == [[3]]


def test_a_file_past_the_size_limit_is_not_downloaded(rig, wire):
    rig.route(limits={"max_bytes": 5})
    assert [problem["code"] for problem in rig.arrive("a.csv", GOOD)["problems"]] == ["limit"]
    assert not [request for request in wire.seen if request.method == "GET" and "/data/" in request.url]


def test_the_bad_rows_are_kept_with_the_run(rig):
    rig.route(split=True)
    run = rig.arrive("a.csv", BAD)["run_id"]
    stored = {name.partition("/")[2]: rig.read("runs", name) for name in rig.names("runs", run)}
    assert stored.keys() == {"result.json", "report.html", "problems.csv", "good.csv", "bad.csv"}
    assert {name for name, content in stored.items() if b"987654" not in content} == {"good.csv"}


def test_one_log_line_a_run_and_no_value_or_secret_anywhere_public(rig, caplog):
    caplog.set_level(logging.INFO)
    rig.suite(qty(), check("column_max_to_be_between", column="qty", max_value=9))
    result = rig.arrive("a.csv", BAD)

    [line] = [json.loads(record.message) for record in caplog.records]
    assert (line["run_id"], line["status"]) == (result["run_id"], "failed")
    assert "deliver" in line["timings"]
    public = caplog.text + json.dumps(rig.events) + "".join(rig.read("$web", n).decode() for n in rig.names("$web"))
    for secret in ("987654", "987,654", rig.values["EVENT_GRID_KEY"], rig.read("runs", "_state/secret").decode()):
        assert secret not in public


def test_a_share_that_is_away_is_an_outage_and_no_verdict(rig):
    rig.put("a.csv", GOOD)
    away = rig.folder.rename(rig.folder.with_name("away"))
    with pytest.raises(Outage):
        rig.trigger("a.csv")
    away.rename(rig.folder)
    rig.trigger("a.csv")
    assert rig.statuses() == ["passed"]


def test_a_parquet_file_of_several_blocks_is_read_in_ranges_of_one_version(rig, wire):
    rows, file = 1_200_000, io.BytesIO()
    ids = np.random.default_rng(0).integers(2**62, size=rows)
    pq.write_table(pa.table({"id": ids, "qty": [1] * (rows - 1) + [0]}), file, row_group_size=300_000)
    rig.route(match="*.parquet")
    result = rig.arrive("a.parquet", file.getvalue())
    reads = [request.headers for request in wire.seen if request.method == "GET" and "/data/" in request.url]
    assert [problem["lines"] for problem in result["problems"]] == [[rows]]
    assert len(reads) > 1 and {headers["If-Match"] for headers in reads} == {f'"{result["etag"]}"'}


def test_a_feed_with_drift_is_compared_with_its_own_past(rig):
    rig.route(drift={"min_runs": 5})
    for day in range(7):
        rig.arrive(f"{day}.csv", b"id,qty\n" + b"".join(b"%d,%d\n" % (n, 1 + (n + day) % 9) for n in range(500 + day)))
    rig.tell({"file": "data/6.csv", "force": True})
    assert "drift" in {problem["code"] for problem in rig.arrive("cut.csv", GOOD)["problems"]}
    assert rig.statuses() == ["passed"] * 8 + ["warned"]
