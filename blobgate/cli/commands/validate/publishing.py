"""What `validate --publish` adds: finding the blob that each file stands for."""

import typer

from blobgate.cli.commands.validate.files import LocalFile
from blobgate.errors import BlobgateError
from blobgate.report.text import plain
from blobgate.rules.config import WATCHED_CONTAINER
from blobgate.service.cloud import Cloud
from blobgate.service.names import BlobName
from blobgate.service.runs.publish import Publication, blob_at
from blobgate.service.settings import Settings


class Publisher:
    """Works with the settings of the environment."""

    def __init__(self) -> None:
        self._cloud = Cloud(Settings())

    def routed_name(self, files: list[str], name: str | None) -> str | None:
        """The path inside the watched container, where --name or the blob's own address gives it."""
        if name:
            return BlobName.within(WATCHED_CONTAINER, name).path
        addressed = [blob for file in files if (blob := blob_at(self._cloud, file))]
        if not addressed:
            return None
        if len(files) > 1:
            raise BlobgateError("--publish takes one blob's address at a time.")
        return addressed[0].path

    def pin(self, source: LocalFile) -> Publication:
        publication = Publication(self._cloud, source.location, source.name)
        if publication.version is None:
            notice = f"There is no blob {publication.blob}, so no blob gets this outcome. --name gives a blob's path."
            typer.echo(plain(notice), err=True)
        return publication
