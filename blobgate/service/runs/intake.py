"""From a message about a file to the run that it stands for, if it stands for any."""

import logging
from dataclasses import replace

from blobgate.errors import Outage
from blobgate.result import Problem
from blobgate.rules import Rules
from blobgate.service import first_release, jobs
from blobgate.service.cloud import Cloud
from blobgate.service.jobs import Cause, CheckFile
from blobgate.service.runs import ids, judging, uploads
from blobgate.service.runs.advance import advance
from blobgate.service.runs.judging import Start, rules_for
from blobgate.service.runs.record import Run, Step
from blobgate.service.runs.uploads import UploadState
from blobgate.service.stores.outputs import Latest, Sight, Upload
from blobgate.service.stores.runs import HOLD, Busy
from blobgate.service.stores.source import Superseded, Version

_OUT_OF_TRIES = Problem(
    code="crash",
    message="The file could not be checked in all the tries it had: the file or the rules could not be read, or the "
    "worker died. The app's log gives the cause. The sweep will try the file again.",
)
log = logging.getLogger("blobgate")


def check(cloud: Cloud, job: CheckFile) -> None:
    """Give the file's current version its outcome, or see to it that a later message does."""
    if rules := rules_for(cloud.config, job):
        if rules.fault is None:
            cloud.checker.warm_up()
        _Intake(cloud, job, rules).run()


def give_up(cloud: Cloud, job: CheckFile) -> None:
    """Give a file with no outcome the status `error`. Its rules are not the real ones, so the sweep retries."""
    try:
        rules = rules_for(cloud.config, job)
    except Outage:
        rules = Rules()
    if rules:
        _Intake(cloud, job, replace(rules, fault=_OUT_OF_TRIES)).run()
        cloud.survey_plan.bring_forward()


def is_due_again(latest: Latest, rules: Rules) -> bool:
    """Whether a file is judged again with nobody asking: it has no verdict yet, and its rules have changed since."""
    routes_are_broken = rules.route is None and rules.fault is not None and rules.fault.code == "config"
    return latest.is_error and not routes_are_broken and not first_release.judged_by(latest, rules)


class _Intake:
    def __init__(self, cloud: Cloud, job: CheckFile, rules: Rules) -> None:
        cloud.prepare()
        self._cloud = cloud
        self._rules = rules
        self._out_of_tries = rules.fault is _OUT_OF_TRIES
        self._sight: Sight = cloud.outputs.look(job.blob)
        self._etag_of_event = job.etag
        self._job = job.pinned_to(self._sight.version)

    def run(self) -> None:
        try:
            self._decide()
        except Busy:
            # The holder may be dead, and this message its last trace.
            jobs.send(self._cloud.queue, self._job, HOLD.total_seconds())
        except Superseded:
            jobs.send(self._cloud.queue, self._job)

    def _decide(self) -> None:
        latest, version = self._sight
        if version and not (latest and self._is_judged(latest, version)):
            self._first_run(version)
        elif version and latest and self._wants_another_run(latest):
            self._later_run(latest, version)
        elif latest and latest.run_id:
            # That run may have steps left, even where its move has deleted the blob already.
            advance(self._cloud, latest.run_id)

    def _is_judged(self, latest: Latest, version: Version) -> bool:
        """A new ETag is a new delivery if storage announces an upload, or if the content differs."""
        if version.etag == latest.etag:
            return True
        fingerprint = latest.fingerprint
        if fingerprint is None:
            return False
        if self._job.announces(version) and not self._may_be_a_repeat(latest):
            return False
        if version.etag == latest.seen:
            return True
        if not fingerprint.matches(self._cloud.blob(self._job.blob), version):
            return False
        self._cloud.outputs.note_same_content(self._job.blob, latest, version)
        return True

    def _may_be_a_repeat(self, latest: Latest) -> bool:
        """Whether an upload's event can be the one that led to this output."""
        if self._etag_of_event:
            return self._etag_of_event in (latest.etag, latest.upload.etag)
        # The blob trigger names no version, but the host calls it again for as long as a step fails.
        run = self._cloud.run_store.open_run(latest.run_id)
        return run is not None and Step.CLEAR not in run.done

    def _wants_another_run(self, latest: Latest) -> bool:
        if self._out_of_tries:
            return False
        if self._job.cause is Cause.REQUEST and self._rules.fault and not latest.is_error:
            log.error("%s is not checked again, and keeps its verdict. %s", self._job.file, self._rules.fault.message)
            return False
        if self._job.force:
            return latest.run_id != ids.forced(self._job, latest.upload.etag)
        if self._job.cause is Cause.REQUEST:
            return not first_release.judged_by(latest, self._rules)
        return is_due_again(latest, self._rules)

    def _first_run(self, version: Version) -> None:
        state = uploads.state_of(self._cloud, self._job, version)
        if state is UploadState.UNDER_WAY:
            self._look_again_later(version)
            return
        upload = Upload(version.etag, version.modified, state is UploadState.MAY_BE_OPEN)
        run = Run.of(self._job, version.etag, upload)
        run_id = ids.first(self._job.file, version.etag)
        first_release_id = first_release.run_id(self._job.file, version.etag, self._rules)
        if self._job.force and not self._out_of_tries:
            run.follows = first_release_id if self._cloud.run_store.judgement(first_release_id) else run_id
            self._begin(ids.forced(self._job, version.etag), run)
        else:
            run.first_release_id = first_release_id
            self._begin(run_id, run)

    def _later_run(self, latest: Latest, version: Version) -> None:
        run_id = ids.forced(self._job, latest.upload.etag) if self._job.force else ids.after(latest.run_id)
        self._begin(run_id, Run.of(self._job, version.etag, latest.upload, follows=latest.run_id))

    def _look_again_later(self, version: Version) -> None:
        """Once, for an empty blob. Any longer wait is left to the file's next event and to the sweep."""
        if version.size == 0 and self._job.cause is not Cause.SWEEP and self._job.empty != version.etag:
            later = self._job.model_copy(update={"empty": version.etag})
            jobs.send(self._cloud.queue, later, uploads.EMPTY_GRACE.total_seconds())

    def _begin(self, run_id: str, run: Run) -> None:
        run.take_duties_from(self._rules)
        with judging.head_start(self._cloud, Start(run, self._rules, self._sight)) as start:
            result = advance(self._cloud, run_id, start)
        is_plain_request = self._job.cause is Cause.REQUEST and not self._job.force and not self._out_of_tries
        if is_plain_request and result and result.rules_version != self._rules.version:
            # The run had been judged already, by other rules than this request is about.
            jobs.send(self._cloud.queue, self._job)
