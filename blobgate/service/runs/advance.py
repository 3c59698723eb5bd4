"""The state machine of a run. Whoever meets a run calls `advance`, which does the steps that are left.

    open -> earlier run -> verdict -> copy, page, output, event -> index -> clear -> alerts -> closed

Each step is safe to repeat, so a worker may die between any two requests.
"""

from concurrent.futures import Future
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from blobgate.result import Result
from blobgate.service import jobs
from blobgate.service.cloud import Cloud
from blobgate.service.names import BlobName
from blobgate.service.overlap import meanwhile, side_by_side
from blobgate.service.runs import ids, judging
from blobgate.service.runs.delivery import Delivery
from blobgate.service.runs.judging import Start
from blobgate.service.runs.record import Step
from blobgate.service.stores.runs import Claim, Judgement
from blobgate.service.stores.source import Superseded

# A verdict that is reached ahead of need. It is dropped, with any error, if the run turns out to have one.
Draft = Future[Judgement]


def advance(cloud: Cloud, run_id: str, start: Start | None = None) -> Result | None:
    """Take a run as far as it can go now, and return its result if it has one. Only `start` opens a run.

    Raises Busy where another worker holds it, and Superseded where its file went away before the verdict.
    """
    with cloud.run_store.claim(run_id, start.run if start else None) as claim:
        if claim is None:
            return None
        # Only a look after the claim is sure: before it, another worker could still begin and finish the run.
        with _draft(cloud, claim, start) as draft:
            stored = _stored_judgement(cloud, claim)
        if stored is None:
            return _judge_and_deliver(cloud, claim, start, draft)
        if stored.result.run_id == claim.run.first_release_id:
            return _give_way(cloud, claim, stored.result.run_id, start)
        if stored.opening != claim.run.opening:
            _restore_output(cloud, claim, stored)
            claim.close()
            return stored.result
        delivery = Delivery(cloud, claim, stored)
        if delivery.is_overturned():
            claim.close()
            return stored.result
        return _deliver(claim, delivery)


def _draft(cloud: Cloud, claim: Claim, start: Start | None) -> AbstractContextManager[Draft | None]:
    """Judge a file that has a head start, if we have just opened its run. One that was open may be judged already."""
    if start and start.download and start.run is claim.run:
        return meanwhile(partial(judging.judge, cloud, claim.run_id, start))
    return nullcontext()


def _stored_judgement(cloud: Cloud, claim: Claim) -> Judgement | None:
    """The run's own, or else that of the first release's run on the same version."""
    run_ids = filter(None, (claim.run_id, claim.run.first_release_id))
    found = side_by_side(*(partial(cloud.run_store.judgement, run_id) for run_id in run_ids))
    return next(filter(None, found), None)


def _judge_and_deliver(cloud: Cloud, claim: Claim, start: Start | None, draft: Draft | None) -> Result | None:
    # Downstream must hear of the verdicts on one version in the order that they were reached.
    if claim.run.follows:
        advance(cloud, claim.run.follows)
    start = start or judging.resume(cloud, claim.run)
    if start is None:
        _abandon(cloud, claim)
        return None
    judgement = _judge(cloud, claim, start, draft)
    return _deliver(claim, Delivery(cloud, claim, judgement, start))


def _judge(cloud: Cloud, claim: Claim, start: Start, draft: Draft | None) -> Judgement:
    if start.run is not claim.run:
        # The run was opened before. What it owes must be what the rules that judge it now ask for.
        claim.run = start.run.model_copy(update={"opening": claim.run.opening, "owner": claim.run.owner})
        claim.save()
    try:
        judgement = draft.result() if draft else judging.judge(cloud, claim.run_id, start)
    except Superseded:
        claim.close()
        raise
    result = judgement.result.model_copy(update={"url": cloud.site.page_url(claim.run_id)})
    return cloud.run_store.make_final(Judgement(result, judgement.fingerprint, claim.run.opening))


def _deliver(claim: Claim, delivery: Delivery) -> Result:
    steps = {Step.EVENT: delivery.announce, Step.INDEX: delivery.index, Step.CLEAR: delivery.clear}
    for step, take in steps.items():
        if step not in claim.run.done and take():
            claim.run.done.append(step)
    if delivery.alert():
        claim.close()
    return delivery.result


def _give_way(cloud: Cloud, claim: Claim, first_release_id: str, start: Start | None) -> Result | None:
    """The first release has judged this version, so its run is the one to finish."""
    if start:
        run = start.run.model_copy(update={"first_release_id": None})
        start = Start(run, start.rules, start.sight)
    result = advance(cloud, first_release_id, start)
    claim.close()
    return result


def _abandon(cloud: Cloud, claim: Claim) -> None:
    """The run's version needs no verdict any more. Its message may still stand for a newer one."""
    if claim.run.job:
        jobs.send(cloud.queue, claim.run.job)
    claim.close()


def _restore_output(cloud: Cloud, claim: Claim, judgement: Judgement) -> None:
    """The run was finished before this claim was made, so only `output` can be missing: someone may delete it."""
    while later := cloud.run_store.judgement(ids.after(judgement.result.run_id)):
        judgement = later
    cloud.outputs.put(BlobName.parse(judgement.result.file), claim.run.entry(judgement.result, judgement.fingerprint))
