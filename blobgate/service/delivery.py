"""From a verdict to its stored result, page, copy, event and alerts. Every step is safe to repeat."""

import json
import logging
import time

from azure.core.exceptions import HttpResponseError

from blobgate import report
from blobgate.result import Result, Status
from blobgate.rules import Rules
from blobgate.rules.config import WATCHED_CONTAINER
from blobgate.service import alerts, blobs, history, late, topic, transfer
from blobgate.service.claims import Claim, Record
from blobgate.service.cloud import Cloud
from blobgate.service.events import Event
from blobgate.service.outputs import Latest
from blobgate.service.source import Version

log = logging.getLogger("blobgate")


def load(cloud: Cloud, run_id: str) -> Result | None:
    stored = blobs.read(cloud.runs, f"{run_id}/result.json")
    return Result.model_validate_json(stored.content) if stored else None


def store(cloud: Cloud, result: Result) -> Result:
    """Make the verdict final, and return it. Where another worker was first, that one's verdict stands."""
    folder = result.run_id
    result = result.model_copy(update={"url": cloud.site.page_url(folder)})
    # These cannot be made again from result.json, so they go first.
    if result.problems:
        page = report.private_report(result).encode()
        blobs.write(cloud.runs, f"{folder}/report.html", page, "text/html; charset=utf-8")
        blobs.write(cloud.runs, f"{folder}/problems.csv", report.problems_csv(result), "text/csv; charset=utf-8")
    if split := result.split:
        for name, rows in (("good", split.good), ("bad", split.bad)):
            blobs.write(cloud.runs, f"{folder}/{name}.{split.extension.lstrip('.')}", rows, "application/octet-stream")
    if blobs.swap(cloud.runs, f"{folder}/result.json", result.to_json().encode(), None):
        return result
    return load(cloud, folder) or result


def deliver(
    cloud: Cloud, claim: Claim, result: Result, rules: Rules, seen: tuple[Latest | None, Version | None] | None = None
) -> None:
    """Do the steps that are left for a stored result. The claim stays open while an alert is still to be sent."""
    started, record = time.perf_counter(), claim.record
    name = result.file.removeprefix(f"{WATCHED_CONTAINER}/")
    way = record.on_pass if result.success else record.on_fail if result.status is Status.FAILED else None

    if "event" not in record.done:
        if way and result.etag and not result.location:
            source = cloud.data.get_blob_client(name)
            location = transfer.copy(cloud.account, source, result.etag, way.copy_to or way.move_to or "")
            result = result.model_copy(update={"location": location})
            blobs.write(cloud.runs, f"{result.run_id}/result.json", result.to_json().encode())
        cloud.site.publish_run(result)
        if name != result.file:
            cloud.outputs.put(name, result, record.modified, seen)
        result_url = blobs.address(cloud.runs.get_blob_client(f"{result.run_id}/result.json"))
        topic.send(cloud.topic, Event.of(result, cloud.source, result_url))
        record.done.append("event")
        _log(result, time.perf_counter() - started)

    if "index" not in record.done:
        history.remember(cloud.runs, rules.route, result, record.modified)
        late.note_arrival(cloud.runs, rules.route, record.modified)
        cloud.site.record_run(result, rules)
        record.done.append("index")

    alerted = alerts.send(alerts.about_result(result), rules, record.done, claim.save)
    if way and way.move_to and result.location:
        _clear(cloud, name, result)
    if not alerted and cloud.clock() - result.validated_at < alerts.PATIENCE:
        return
    if not alerted:
        log.error("An alert for run %s failed for a day, and is given up.", result.run_id)
    claim.close()


def publish(cloud: Cloud, result: Result, rules: Rules) -> Result:
    """Deliver a result that was made elsewhere, and return it with its page's address. Raises Outage.

    It goes to `output` only if its `file` is data/<name> and no other version than its `etag` is there.
    The file is neither copied nor moved.
    """
    with blobs.outages(), cloud.claims.turn(result.run_id):
        cloud.prepare()
        claim = cloud.claims.begin(result.run_id, Record(modified=result.validated_at))
        with claim.kept():
            result = store(cloud, result)
            deliver(cloud, claim, result, rules)
    return result


def _clear(cloud: Cloud, name: str, result: Result) -> None:
    try:
        blobs.remove(cloud.data, name, result.etag)
    except HttpResponseError as error:
        # A lease, a snapshot or a retention policy: someone means the blob to stay.
        if error.status_code not in (409, 412):
            raise
        log.warning("Run %s copied its file, which cannot be deleted (HTTP %s).", result.run_id, error.status_code)


def _log(result: Result, delivery: float) -> None:
    line = result.model_dump(mode="json", include={"run_id", "status", "file", "etag", "size", "rows", "feed"})
    line["codes"] = sorted({problem.code for problem in result.problems})
    line["timings"] = {step: round(took, 4) for step, took in (result.timings | {"deliver": delivery}).items()}
    log.log(logging.ERROR if result.status.exit_code == 2 else logging.INFO, json.dumps({"blobgate": "run"} | line))
