"""Copies of plugins/ on the local disk, which no later edit of the config folder can change."""

import os
import stat
import tempfile
from pathlib import Path

from blobgate.errors import Outage
from blobgate.rules import Plugins

_OWNER_ONLY = 0o700


def copy_of(plugins: Plugins) -> Path:
    """A folder that holds the plugins' files. Processes share it, so those that are killed leave no pile behind."""
    try:
        folder = _private_home() / plugins.digest
        for path, content in plugins.sources:
            _ensure(folder / path, content)
    except OSError as error:
        raise Outage(f"The plugins cannot be copied to the temporary folder: {error.strerror}.") from error
    return folder


def _private_home() -> Path:
    """Where the temporary folder is shared, another user may have taken the name first."""
    if not hasattr(os, "getuid"):
        return Path(tempfile.gettempdir(), "blobgate-plugins")
    home = Path(tempfile.gettempdir(), f"blobgate-plugins-{os.getuid()}")
    home.mkdir(_OWNER_ONLY, exist_ok=True)
    found = home.lstat()
    if found.st_uid == os.getuid() and found.st_mode == stat.S_IFDIR | _OWNER_ONLY:
        return home
    return Path(tempfile.mkdtemp(prefix="blobgate-plugins-"))


def _ensure(file: Path, content: bytes) -> None:
    if file.is_file() and file.read_bytes() == content:
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    # Another process may be reading the file already, so it appears whole or not at all.
    with tempfile.NamedTemporaryFile(dir=file.parent, prefix=".", delete=False) as draft:
        draft.write(content)
    Path(draft.name).replace(file)
