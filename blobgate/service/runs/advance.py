"""The state machine of a run. Whoever meets a run calls `advance`, which does the steps that are left.

    open -> earlier run -> verdict -> copy, page, output, event -> index -> clear -> alerts -> closed

Each step is safe to repeat, so a worker may die between any two requests.
"""

from blobgate.result import Result
from blobgate.service import jobs
from blobgate.service.cloud import Cloud
from blobgate.service.names import BlobName
from blobgate.service.runs import ids, judging
from blobgate.service.runs.delivery import Delivery
from blobgate.service.runs.judging import Start
from blobgate.service.runs.record import Step
from blobgate.service.stores.runs import Claim, Judgement
from blobgate.service.stores.source import Superseded


def advance(cloud: Cloud, run_id: str, start: Start | None = None) -> Result | None:
    """Take a run as far as it can go now, and return its result if it has one. Only `start` opens a run.

    Raises Busy where another worker holds it, and Superseded where its file went away before the verdict.
    """
    with cloud.run_store.claim(run_id, start.run if start else None) as claim:
        if claim is None:
            return None
        # Only a look after the claim is sure: before it, another worker could still begin and finish the run.
        judgement = cloud.run_store.judgement(run_id)
        if judgement and judgement.opening != claim.run.opening:
            _restore_output(cloud, claim, judgement)
            claim.close()
            return judgement.result

        if judgement is None:
            # Downstream must hear of the verdicts on one version in the order that they were reached.
            if claim.run.follows:
                advance(cloud, claim.run.follows)
            start = start or judging.resume(cloud, claim.run)
            if start is None:
                _abandon(cloud, claim)
                return None
            delivery = Delivery(cloud, claim, _judge(cloud, claim, start), start)
        else:
            delivery = Delivery(cloud, claim, judgement)
            if delivery.is_overturned():
                claim.close()
                return judgement.result

        steps = {Step.EVENT: delivery.announce, Step.INDEX: delivery.index, Step.CLEAR: delivery.clear}
        for step, take in steps.items():
            if step not in claim.run.done and take():
                claim.run.done.append(step)
        if delivery.alert():
            claim.close()
        return delivery.result


def _judge(cloud: Cloud, claim: Claim, start: Start) -> Judgement:
    if start.run is not claim.run:
        # The run was opened before. What it owes must be what the rules that judge it now ask for.
        claim.run = start.run.model_copy(update={"opening": claim.run.opening, "owner": claim.run.owner})
        claim.save()
    try:
        judgement = judging.judge(cloud, claim.run_id, start)
    except Superseded:
        claim.close()
        raise
    result = judgement.result.model_copy(update={"url": cloud.site.page_url(claim.run_id)})
    return cloud.run_store.make_final(Judgement(result, judgement.fingerprint, claim.run.opening))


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
