"""The steps after a verdict. Each does what the run's record says, and not what the rules say by now."""

import json
import logging
import time
from contextlib import suppress
from functools import cached_property

from blobgate.errors import Outage, RulesError
from blobgate.result import Result, Status
from blobgate.rules import Rules
from blobgate.service import first_release
from blobgate.service.cloud import Cloud
from blobgate.service.names import BlobName
from blobgate.service.notify import alerts, late, topic
from blobgate.service.notify.events import Event
from blobgate.service.notify.owed import PATIENCE, Courier, OwedAlerts
from blobgate.service.overlap import side_by_side
from blobgate.service.runs.judging import Start
from blobgate.service.runs.record import Duties, Step
from blobgate.service.stores import transfer
from blobgate.service.stores.runs import Claim, Judgement

_NO_VERDICT = (Status.ERROR, Status.UNROUTED)
_MANY_ROUTES = 200
log = logging.getLogger("blobgate")


class Delivery:
    """Each step returns whether it is done. `start` is what the file has just been judged by, if it has."""

    def __init__(self, cloud: Cloud, claim: Claim, judgement: Judgement, start: Start | None = None) -> None:
        self._cloud = cloud
        self._claim = claim
        self._run = claim.run
        self._judgement = judgement
        self._start = start
        # A result that was made from a local file is about no blob.
        self._blob = BlobName.parse(self.result.file) if self.result.etag else None
        if self._run.duties is None:
            self._run.duties = self._duties_of_first_release()

    @property
    def result(self) -> Result:
        return self._judgement.result

    def is_overturned(self) -> bool:
        """Whether a later verdict on this version stands, while nothing of this one has left: no event and no copy."""
        if self._blob is None or Step.EVENT in self._run.done or self.result.location:
            return False
        latest = self._cloud.outputs.latest(self._blob)
        return latest is not None and latest.run_id != self._run.follows and latest.overtook(self.result)

    def announce(self) -> bool:
        """Send the event, once all that it points to exists."""
        started = time.perf_counter()
        cloud = self._cloud
        side_by_side(self._publish, self._note_arrival)
        fingerprint = self._judgement.fingerprint
        sha256 = (fingerprint.sha256 or None) if fingerprint else None
        result_url = cloud.run_store.result_url(self.result.run_id)
        topic.send(cloud.topic, Event.of(self.result, cloud.source, result_url, sha256))
        _log(self.result, time.perf_counter() - started)
        return True

    def index(self) -> bool:
        """List the run on the site, and add its file to drift's history."""
        if self._run.duties is None:
            return False
        side_by_side(self._list_on_site, self._remember_for_drift)
        return True

    def clear(self) -> bool:
        """Delete the source of a move."""
        way = self._run.transfer(self.result.status)
        if not (self._blob and way and way.move_to and self.result.location):
            return True
        try:
            if self._run.may_be_open:
                raise transfer.Kept("no event has said that its upload is finished")
            if transfer.remove_source(self._cloud.account, self._checked(self._blob)):
                self._cloud.outputs.note_moved(self._blob, self.result.run_id)
        except transfer.Kept as reason:
            log.warning("Run %s copied its file, which cannot be deleted: %s.", self.result.run_id, reason)
        return True

    def alert(self) -> bool:
        duties = self._run.duties
        if duties is None:
            return False
        if not duties.alerts.wanted(alerts.level_of(self.result)):
            return True
        courier = Courier(self._cloud.config, self._rules, self._claim.save)
        alert = alerts.about_result(self.result)
        return courier.settle(duties.alerts, alert, self.result.validated_at, self._cloud.clock())

    @property
    def _origin(self) -> str:
        return self._run.origin or self.result.etag or self.result.run_id

    @cached_property
    def _rules(self) -> Rules:
        """For the suites' pages, and for addresses that may not be stored. Neither is worth holding a run back."""
        if self._start:
            return self._start.rules
        checkpoint = self._run.job.checkpoint if self._run.job else None
        with suppress(Outage):
            rules = self._cloud.config.rules_for(self._blob.path if self._blob else self.result.file, checkpoint)
            if rules.route and rules.route.feed == self.result.feed:
                return rules
        return Rules()

    def _checked(self, blob: BlobName) -> transfer.Checked:
        return transfer.Checked(blob, self.result.etag or "", self._origin, self._judgement.fingerprint)

    def _note_arrival(self) -> None:
        if self._run.duties and self._run.duties.schedule:
            late.note_arrival(self._cloud.runs, self._run.duties.schedule, self._run.modified)

    def _publish(self) -> None:
        # The page and the output both say where the copy is.
        self._copy()
        side_by_side(self._write_output, self._write_page)

    def _write_page(self) -> None:
        self._cloud.site.publish_run(self.result)

    def _write_output(self) -> None:
        if self._blob:
            sight = self._start.sight if self._start else None
            self._cloud.outputs.put(self._blob, self._run.entry(self.result, self._judgement.fingerprint), sight)

    def _list_on_site(self) -> None:
        # The index takes longer to write with each feed, and a file that passed calls for nobody's attention.
        if self.result.status is Status.PASSED and self._has_many_feeds():
            self._cloud.site.record_run_for_later(self.result, self._rules)
        else:
            self._cloud.site.record_run(self.result, self._rules)

    def _has_many_feeds(self) -> bool:
        try:
            return len(self._cloud.config.routing().routes) > _MANY_ROUTES
        except (Outage, RulesError):
            return False

    def _remember_for_drift(self) -> None:
        place = self._run.duties.drift if self._run.duties else None
        if place and self.result.status not in _NO_VERDICT:
            self._cloud.history.remember(place, self.result, self._origin, self._run.modified)

    def _copy(self) -> None:
        way = self._run.transfer(self.result.status)
        is_a_placeholder = self._run.may_be_open and self.result.size == 0
        if self._blob is None or way is None or self.result.location or is_a_placeholder:
            return
        location = transfer.copy(self._cloud.account, self._checked(self._blob), way.copy_to or way.move_to or "")
        if location:
            self._judgement = self._cloud.run_store.add_location(self._judgement, location)

    def _duties_of_first_release(self) -> Duties | None:
        """That release stored none, so they come from today's rules. None while those are worth waiting for."""
        rules = self._rules
        unknown = rules.route is None or rules.fault is not None
        patient = self._cloud.clock() - self.result.validated_at < PATIENCE
        if unknown and patient and self.result.status not in _NO_VERDICT:
            return None
        duties = Duties.of(rules)
        duties.alerts = OwedAlerts.of(rules, lambda target: first_release.was_told(target, self._run.done))
        if duties.drift:
            self._cloud.history.open(duties.drift, self._cloud.config)
        if duties.schedule:
            late.note_arrival(self._cloud.runs, duties.schedule, self._run.modified)
        return duties


def _log(result: Result, delivery_seconds: float) -> None:
    line = result.model_dump(mode="json", include={"run_id", "status", "file", "etag", "size", "rows", "feed"})
    line["codes"] = sorted({problem.code for problem in result.problems})
    line["timings"] = {step: round(took, 4) for step, took in (result.timings | {"deliver": delivery_seconds}).items()}
    level = logging.ERROR if result.status in _NO_VERDICT else logging.INFO
    log.log(level, json.dumps({"blobgate": "run"} | line))
