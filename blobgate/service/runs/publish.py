"""`blobgate validate --publish`: a verdict that was reached on another machine, delivered like any other."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit

from blobgate.errors import BlobgateError
from blobgate.result import Result
from blobgate.rules import Rules
from blobgate.rules.config import WATCHED_CONTAINER
from blobgate.runners.isolated.seekable import BLOCK
from blobgate.service import first_release, jobs
from blobgate.service.cloud import Cloud
from blobgate.service.names import BlobName
from blobgate.service.runs import ids
from blobgate.service.runs.advance import advance
from blobgate.service.runs.judging import Start
from blobgate.service.runs.record import Run
from blobgate.service.stores import blobs
from blobgate.service.stores.fingerprints import Fingerprint
from blobgate.service.stores.outputs import Latest, Upload
from blobgate.service.stores.rows import RowFiles
from blobgate.service.stores.runs import Busy, Judgement
from blobgate.service.stores.source import BlobStream, Superseded, Version, current_version


def blob_at(cloud: Cloud, url: str) -> BlobName | None:
    """The watched blob that a URL of Spark's names, as in abfss://data@account.dfs.core.windows.net/a.csv."""
    parts = urlsplit(url)
    account = (parts.hostname or "").partition(".")[0]
    if parts.username == WATCHED_CONTAINER and account == cloud.account.account_name:
        return BlobName(WATCHED_CONTAINER, unquote(parts.path).removeprefix("/"))
    return None


class Publication:
    """Make it before the file is checked: it pins the version of `data/<name>` that the verdict will be about.

    Raises BlobgateError where that blob is another file than the one at `location`.
    """

    def __init__(self, cloud: Cloud, location: str, name: str) -> None:
        self._cloud = cloud
        self.blob = BlobName(WATCHED_CONTAINER, name)
        self.version: Version | None = None
        self._sha256: str | None = None
        self._row_files: Sequence[Path] = ()
        with blobs.outages():
            cloud.prepare()
            if jobs.addressable(name):
                self.version = current_version(cloud.blob(self.blob))
            if self.version and blob_at(cloud, location) != self.blob:
                self._sha256 = self._prove_same_bytes(Path(location), self.version)

    def deliver(self, result: Result, rules: Rules, row_files: Sequence[Path] = ()) -> Result:
        """Returns the result with its page and its location. `row_files` are those of `split`. Raises Outage."""
        self._row_files = row_files
        try:
            with blobs.outages():
                if self.version:
                    return self._deliver_for_blob(result, rules, self.version)
                upload = Upload(result.run_id, result.validated_at, may_be_open=False)
                return self._advance(Run.of(None, None, upload), Judgement(result), rules)
        except Busy:
            raise BlobgateError(f"The app is working on {self.blob} just now. Try again in a minute.") from None

    def _prove_same_bytes(self, file: Path, version: Version) -> str:
        if file.is_file() and file.stat().st_size == version.size:
            with file.open("rb") as local:
                sha256 = hashlib.file_digest(local, "sha256").hexdigest()
            with suppress(Superseded), BlobStream(self._cloud.blob(self.blob), version) as stream:
                if stream.sha256() == sha256:
                    return sha256
        raise BlobgateError(
            f"{self.blob} is not the file that you gave, so it cannot get that file's verdict. Download it again, give "
            "Spark the blob's own abfss:// address, or name another blob with --name."
        )

    def _deliver_for_blob(self, result: Result, rules: Rules, version: Version) -> Result:
        latest, current = self._cloud.outputs.look(self.blob)
        if current is None or current.etag != version.etag:
            raise BlobgateError(f"{self.blob} was replaced or removed during the check. Nothing was published.")
        if latest and version.etag in (latest.etag, latest.seen):
            if standing := self._standing_verdict(latest, rules):
                return standing
            run = Run.of(None, version.etag, latest.upload, follows=latest.run_id)
        else:
            upload = Upload(version.etag, version.modified, may_be_open=self._cloud.is_data_lake)
            run = Run.of(None, version.etag, upload, follows=ids.first(str(self.blob), version.etag))
        pinned = {"file": str(self.blob), "etag": version.etag, "size": version.size}
        # The time orders the verdicts on one version, and the app may have given its error while this check ran.
        result = result.model_copy(update=pinned | {"validated_at": self._cloud.clock()})
        return self._advance(run, Judgement(result, Fingerprint.of(version, self._sha256)), rules)

    def _standing_verdict(self, latest: Latest, rules: Rules) -> Result | None:
        """One that these rules have given the blob already, and that must not be announced a second time."""
        if latest.is_error or not first_release.judged_by(latest, rules):
            return None
        return advance(self._cloud, latest.run_id) or self._cloud.outputs.result(self.blob)

    def _advance(self, run: Run, made: Judgement, rules: Rules) -> Result:
        run.take_duties_from(rules)
        if run.duties and run.duties.drift:
            self._cloud.history.open(run.duties.drift, self._cloud.config)
        with RowFiles(self._cloud.runs, made.result.run_id) as rows:
            for path in self._row_files:
                with path.open("rb") as file:
                    for piece in iter(partial(file.read, BLOCK), b""):
                        rows.write(path.name, piece)
            rows.commit()
        return advance(self._cloud, made.result.run_id, Start(run, rules, None, made)) or made.result
