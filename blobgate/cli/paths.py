"""What the paths on a command line stand for."""

from pathlib import Path

from blobgate.errors import BlobgateError


def require_file(path: Path) -> None:
    if path.is_dir():
        raise BlobgateError(f"{path} is a folder. Name the files in it.")
    if not path.is_file():
        raise BlobgateError(f"{path} is not there.")


def project_of(suite: Path) -> Path | None:
    """The GX project that a suite's file lies in, if any."""
    for folder in suite.absolute().parents:
        if folder.name == "expectations":
            return folder.parent
    return None
