"""A run's first step: the verdict on one version of a file."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from blobgate import outcome
from blobgate.errors import RulesError
from blobgate.result import Arrival
from blobgate.rules import Config, Rules
from blobgate.runners.isolated.seekable import BLOCK
from blobgate.service.cloud import Cloud
from blobgate.service.jobs import CheckFile
from blobgate.service.runs.record import Run
from blobgate.service.stores.fingerprints import Fingerprint
from blobgate.service.stores.outputs import Sight
from blobgate.service.stores.rows import RowFiles
from blobgate.service.stores.runs import Judgement
from blobgate.service.stores.source import BlobStream, Version


class Start(NamedTuple):
    """What it takes to open a run and judge its file.

    `made` is a verdict that was reached elsewhere, and `download` a file that has a head start.
    """

    run: Run
    rules: Rules
    sight: Sight | None
    made: Judgement | None = None
    download: BlobStream | None = None


def rules_for(config: Config, job: CheckFile) -> Rules | None:
    """None where routes.yml ignores the name."""
    with suppress(RulesError):
        if config.routing().ignores(job.blob.path):
            return None
    return config.rules_for(job.blob.path, job.checkpoint)


@contextmanager
def head_start(cloud: Cloud, start: Start) -> Iterator[Start]:
    """Begin to download a small file while its run is being claimed.

    Such a file is also judged before it is sure that the run needs a verdict. So it must cost little to do that in
    vain, and nothing may come of it: `split` writes files, and a run that follows another must wait for that one.
    """
    job = start.run.job
    assert job and start.sight and start.sight.version
    version = start.sight.version
    rules = start.rules
    is_read = rules.fault is None and 0 < version.size <= rules.limits.max_bytes
    writes_files = rules.route is not None and rules.route.split
    if not is_read or version.size > BLOCK or writes_files or start.run.follows:
        yield start
        return
    with BlobStream(cloud.blob(job.blob), version) as download:
        download.begin()
        yield start._replace(download=download)


def resume(cloud: Cloud, run: Run) -> Start | None:
    """For a run whose worker died before the verdict. None where there is nothing left to judge."""
    if run.job is None:
        return None
    rules = rules_for(cloud.config, run.job)
    if rules is None:
        return None
    sight = cloud.outputs.look(run.job.blob)
    latest, version = sight
    if version is None or version.etag != run.etag:
        return None
    judged_meanwhile = latest and latest.etag == run.etag and latest.run_id != run.follows
    if judged_meanwhile and not run.job.force:
        return None
    renewed = run.model_copy()
    renewed.take_duties_from(rules)
    return Start(renewed, rules, sight)


def judge(cloud: Cloud, run_id: str, start: Start) -> Judgement:
    """Raises Superseded."""
    if start.made:
        return start.made
    job = start.run.job
    assert job and start.sight and start.sight.version
    version = start.sight.version
    arrival = Arrival(run_id=run_id, validated_at=cloud.clock(), file=job.file, etag=version.etag, size=version.size)
    blob = start.download or BlobStream(cloud.blob(job.blob), version)
    with io.BufferedReader(blob) as stream:
        if refusal := outcome.refusal(arrival, start.rules):
            sha256 = blob.sha256() if _is_worth_hashing(version, start.rules) else None
            return Judgement(refusal, Fingerprint.of(version, sha256))
        history = []
        if start.run.duties and (place := start.run.duties.drift):
            history = cloud.history.before(place, job.file, start.run.origin or version.etag, cloud.config)
        with RowFiles(cloud.runs, run_id) as rows:
            result = cloud.checker.check(stream, arrival, start.rules, history, rows)
            rows.commit()
        return Judgement(result, Fingerprint.of(version, blob.sha256()))


def _is_worth_hashing(version: Version, rules: Rules) -> bool:
    """A file that is refused unread is downloaded only if nothing else could tell its content again."""
    could_not_be_read = rules.fault is not None and rules.fault.code == "crash"
    return version.md5 is None and version.size <= rules.limits.max_bytes and not could_not_be_read
