"""Where the good and the bad rows of a route with `split` go, a piece at a time."""

from pathlib import Path
from typing import Protocol


class Sink(Protocol):
    def write(self, name: str, data: bytes) -> None:
        """Add to the end of a file, such as good.csv."""

    def discard(self) -> None:
        """Forget all that was written: the check did not get to its end."""


class FolderSink:
    """Files in a folder that holds nothing else."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def write(self, name: str, data: bytes) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / name).open("ab") as file:
            file.write(data)

    def files(self) -> list[Path]:
        return sorted(self.folder.glob("*"))

    def discard(self) -> None:
        for file in self.files():
            file.unlink()
