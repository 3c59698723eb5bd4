"""From a file's name to a run: which version, which rules, and whether anything is left to do."""

import io
from dataclasses import replace
from datetime import timedelta

from azure.core.exceptions import HttpResponseError

from blobgate import outcome
from blobgate.errors import Outage, RulesError
from blobgate.result import Arrival, Problem, Result
from blobgate.rules import Config, Rules
from blobgate.rules.config import WATCHED_CONTAINER
from blobgate.service import blobs, delivery, history, jobs
from blobgate.service.claims import HOLD, Busy, Record
from blobgate.service.cloud import Cloud
from blobgate.service.jobs import CheckFile
from blobgate.service.outputs import Latest
from blobgate.service.source import BlobStream, Superseded, Version

EMPTY_GRACE = timedelta(minutes=5)
UPLOAD_GRACE = timedelta(hours=6)
_OUT_OF_TRIES = Problem(
    code="crash",
    message="The file could not be checked in all the tries it had: the file or the rules could not be read, or the "
    "worker died. The app's log gives the cause. The sweep will try the file again.",
)


def ignored(config: Config, name: str) -> bool:
    try:
        return config.routing().ignores(name)
    except RulesError:
        return False


def check(cloud: Cloud, job: CheckFile) -> None:
    """Give the file's current version its outcome, or see to it that a later message does."""
    if not ignored(cloud.config, job.name):
        _arrive(cloud, job, cloud.config.rules_for(job.name, job.checkpoint))


def give_up(cloud: Cloud, job: CheckFile) -> None:
    """Give a file with no verdict the outcome `error`. Its rules are not the real ones, so the sweep retries."""
    try:
        if ignored(cloud.config, job.name):
            return
        rules = cloud.config.rules_for(job.name, job.checkpoint)
    except Outage:
        rules = Rules()
    latest, version = cloud.outputs.look(job.name)
    if version is None:
        return
    # A verdict that only lacks its event, or that an earlier run gave, must not be buried under an error.
    run_id = _run_id(job, version, rules, latest)
    if delivery.load(cloud, run_id):
        finish(cloud, run_id)
    elif not latest or latest.version != version.etag:
        _arrive(cloud, job, replace(rules, fault=_OUT_OF_TRIES))


def finish(cloud: Cloud, run_id: str) -> None:
    """Take up an open run, whatever has become of its file and its rules."""
    try:
        with cloud.claims.turn(run_id):
            if not (claim := cloud.claims.find(run_id)):
                return
            job = claim.record.job
            if result := delivery.load(cloud, run_id):
                name = result.file.removeprefix(f"{WATCHED_CONTAINER}/")
                rules = cloud.config.rules_for(name, job.checkpoint if job else result.checkpoint)
                with cloud.claims.take(claim).kept():
                    if (latest := cloud.outputs.latest(name)) and latest.overtook(result):
                        # Its event would come last, and downstream would act on a verdict that no longer stands.
                        claim.close()
                    else:
                        delivery.deliver(cloud, claim, result, rules)
                return
            cloud.claims.take(claim).save(timedelta(0))
    except Busy:
        return
    if job:
        check(cloud, job)
    # If that was this run, the claim has changed and this does nothing. If not, this run has been overtaken.
    claim.close()


def _run_id(job: CheckFile, version: Version, rules: Rules, latest: Latest | None) -> str:
    if job.force or not latest or latest.version != version.etag:
        return blobs.digest(job.file, version.etag, rules.version, job.force)
    # Following on from the last run makes a return to earlier rules a new run too, with an event that counts.
    return latest.run_id if latest.rules == rules.version else blobs.digest(latest.run_id, rules.version)


def _arrive(cloud: Cloud, job: CheckFile, rules: Rules) -> None:
    cloud.prepare()
    latest, version = cloud.outputs.look(job.name)
    if version is None:
        # A move deletes the blob one step before its run is closed.
        if latest and latest.run_id:
            finish(cloud, latest.run_id)
    elif version.size == 0 and _may_be_filled(cloud, job, version):
        jobs.send(cloud.queue, job.model_copy(update={"empty": version.etag}), EMPTY_GRACE.total_seconds())
    else:
        run_id = _run_id(job, version, rules, latest)
        try:
            with cloud.claims.turn(run_id):
                _run(cloud, job, rules, run_id, latest, version)
        except Busy:
            # The holder may be dead, and this message its last trace.
            jobs.send(cloud.queue, job, HOLD.total_seconds())
        except Superseded:
            jobs.send(cloud.queue, job)


def _may_be_filled(cloud: Cloud, job: CheckFile, version: Version) -> bool:
    age = cloud.clock() - version.modified
    if job.empty != version.etag and age < EMPTY_GRACE:
        return True
    try:
        return age < UPLOAD_GRACE and bool(cloud.data.get_blob_client(job.name).get_block_list("uncommitted")[1])
    except HttpResponseError as error:
        # Gone, or a kind of blob that has no blocks.
        if error.status_code not in (400, 404, 409):
            raise
        return False


def _run(cloud: Cloud, job: CheckFile, rules: Rules, run_id: str, latest: Latest | None, version: Version) -> None:
    if result := delivery.load(cloud, run_id):
        if not (claim := cloud.claims.find(run_id)):
            if not latest or latest.version != version.etag:
                cloud.outputs.put(job.name, result, version.modified)
            return
        cloud.claims.take(claim)
    else:
        on_pass, on_fail = (rules.route.on_pass, rules.route.on_fail) if rules.route else (None, None)
        claim = cloud.claims.begin(run_id, Record(job=job, modified=version.modified, on_pass=on_pass, on_fail=on_fail))
    with claim.kept():
        if result is None:
            arrival = Arrival(
                run_id=run_id, validated_at=cloud.clock(), file=job.file, etag=version.etag, size=version.size
            )
            try:
                result = delivery.store(cloud, _judge(cloud, job, arrival, rules, version))
            except Superseded:
                claim.close()
                raise
        delivery.deliver(cloud, claim, result, rules, (latest, version))


def _judge(cloud: Cloud, job: CheckFile, arrival: Arrival, rules: Rules, version: Version) -> Result:
    if refusal := outcome.refusal(arrival, rules):
        return refusal
    recent = history.recent(cloud.runs, rules.route, arrival)
    with io.BufferedReader(BlobStream(cloud.data.get_blob_client(job.name), version)) as stream:
        return cloud.checker.check(stream, arrival, rules, recent)
