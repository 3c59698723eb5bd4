"""Whether an upload has finished, as far as storage lets that be known."""

from datetime import timedelta
from enum import Enum, auto

from blobgate.service.cloud import Cloud
from blobgate.service.jobs import CheckFile
from blobgate.service.stores.source import Version, has_uncommitted_blocks

# Some tools create an empty blob first, and fill it after.
EMPTY_GRACE = timedelta(minutes=5)
# How long a file that may be open is left alone after its last change.
OPEN_GRACE = timedelta(hours=6)


class UploadState(Enum):
    FINISHED = auto()
    UNDER_WAY = auto()
    # It has stood still for long enough to be judged, but the sender may yet go on with it.
    MAY_BE_OPEN = auto()


def state_of(cloud: Cloud, job: CheckFile, version: Version) -> UploadState:
    age = cloud.clock() - version.modified
    empty = version.size == 0
    if empty and age < EMPTY_GRACE and job.empty != version.etag:
        return UploadState.UNDER_WAY
    shows_no_end = not job.announces(version) and cloud.is_data_lake
    if shows_no_end or (empty and has_uncommitted_blocks(cloud.blob(job.blob))):
        return UploadState.UNDER_WAY if age < OPEN_GRACE else UploadState.MAY_BE_OPEN
    # Even after a closing event: what is appended to the file from then on does not show until it is closed again.
    if empty and cloud.is_data_lake:
        return UploadState.MAY_BE_OPEN
    return UploadState.FINISHED
