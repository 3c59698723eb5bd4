"""The two HTTP functions. An error's text goes to the log, and never to the caller."""

import io
import json
import logging
import uuid
from dataclasses import replace

import azure.functions as func

from blobgate.errors import BlobgateError, RulesError
from blobgate.result import Arrival
from blobgate.rules.config import WATCHED_CONTAINER
from blobgate.service import jobs
from blobgate.service.cloud import Cloud
from blobgate.service.stores import blobs

# Azure cuts an HTTP call off after 230 s.
BUILD_SECONDS = 60.0
CHECK_SECONDS = 180.0
log = logging.getLogger("blobgate")


def rebuild(cloud: Cloud, cursor: str | None) -> bool:
    """Rebuild the site for a while, and queue what is left. True where nothing is."""
    cursor = cloud.site.rebuild(cloud.config, cursor, BUILD_SECONDS)
    if cursor is not None:
        jobs.send(cloud.queue, jobs.BuildDocs(docs=cursor))
    return cursor is None


def withdraw_values(cloud: Cloud) -> None:
    """Rebuild the site if it shows values that are private today: after an upgrade, or an edit of `show_values`."""
    try:
        routing = cloud.config.routing()
    except RulesError:
        return
    if cloud.site.begin_withdrawal(routing, cloud.clock()):
        log.info("The site is rebuilt, to take off values that are now private.")
        rebuild(cloud, None)


def build_docs(cloud: Cloud) -> func.HttpResponse:
    try:
        with blobs.outages():
            if rebuild(cloud, None):
                return _answer(200, f"Docs (re)built: {cloud.site.index_url}", "text/plain")
            return _answer(202, f"Docs are being rebuilt in the background: {cloud.site.index_url}", "text/plain")
    except BlobgateError as error:
        return _unavailable(error)


def validate(cloud: Cloud, request: func.HttpRequest) -> func.HttpResponse:
    """The status is 200 for every verdict. The result may quote the caller's own file, and no other."""
    name = request.params.get("name", "").removeprefix(f"{WATCHED_CONTAINER}/")
    if not jobs.addressable(name):
        return _error(400, "Give the name that the file would be delivered under, as in ?name=orders.csv.")
    if request.params.keys() - {"name", "code", "clientId"}:
        return _error(400, "The only parameter is `name`. The routes decide which rules apply.")
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        return _error(415, "Send the file itself as the body, not a form. With curl, use --data-binary @file.")
    body = request.get_body()
    arrival = Arrival(run_id=uuid.uuid4().hex, validated_at=cloud.clock(), file=name, size=len(body))
    try:
        rules = cloud.config.rules_for(name)
        if rules.limits.max_seconds > CHECK_SECONDS:
            hurried = replace(rules, limits=rules.limits.model_copy(update={"max_seconds": CHECK_SECONDS}))
        else:
            hurried = rules
        result = cloud.checker.check(io.BytesIO(body), arrival, hurried)
    except BlobgateError as error:
        return _unavailable(error)
    line = result.model_dump(mode="json", include={"run_id", "status", "file", "size", "rows", "feed", "timings"})
    log.info(json.dumps({"blobgate": "http"} | line))
    answer = result.public(own_file=True).model_copy(update={"rules_version": rules.version})
    return _answer(200, answer.to_json())


def _answer(status: int, body: str, kind: str = blobs.JSON) -> func.HttpResponse:
    headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
    return func.HttpResponse(body, status_code=status, mimetype=kind, headers=headers)


def _error(status: int, message: str) -> func.HttpResponse:
    return _answer(status, json.dumps({"error": message}))


def _unavailable(error: BlobgateError) -> func.HttpResponse:
    log.error("An HTTP call failed: %s", error)
    return _error(503, "The service cannot do this now. Try again later; the app's log gives the cause.")
