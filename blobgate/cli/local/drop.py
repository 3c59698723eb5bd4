"""The drop folder: what is copied into it is uploaded."""

import json
from contextlib import suppress
from pathlib import Path

from azure.storage.blob import ContainerClient


class DropFolder:
    """Leaves the files where they are. `ledger` remembers what went up, so that a restart sends nothing twice."""

    def __init__(self, folder: Path, ledger: Path, container: ContainerClient) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._ledger, self._container = folder, ledger, container
        self._sent: dict[str, str] = json.loads(ledger.read_bytes()) if ledger.exists() else {}
        self._earlier: dict[str, str] = {}

    def poll(self) -> None:
        """Uploads each new or changed file that has stood still since the last poll: the others are being copied."""
        stamps = self._stamps()
        for name, stamp in stamps.items():
            if stamp == self._earlier.get(name) != self._sent.get(name):
                # It may be gone by now, and Windows refuses to open a file that is being written.
                with suppress(FileNotFoundError, PermissionError), (self._folder / name).open("rb") as file:
                    self._container.upload_blob(name, file, overwrite=True)
                    self._remember(name, stamp)
        self._earlier = stamps

    def _remember(self, name: str, stamp: str) -> None:
        self._sent[name] = stamp
        draft = self._ledger.with_suffix(".new")
        draft.write_text(json.dumps(self._sent))
        draft.replace(self._ledger)

    def _stamps(self) -> dict[str, str]:
        stamps = {}
        for path in sorted(self._folder.rglob("*")):
            name = path.relative_to(self._folder).as_posix()
            with suppress(FileNotFoundError):
                if path.is_file() and "/." not in f"/{name}":  # .DS_Store, and the drafts of editors and rsync
                    stat = path.stat()
                    stamps[name] = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
        return stamps
