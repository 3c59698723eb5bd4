"""What drift finds: a figure that has moved, in words."""

from typing import NamedTuple

from blobgate.checks.states.rows import FailingRows
from blobgate.result import Band


class DriftSignal(NamedTuple):
    """A figure that is out of the ordinary. `figure` is what the history remembers it by.

    `message` and `hint` are public, and `detail` is not. A signal with no message is remembered, but not told.
    """

    figure: str
    message: str | None
    column: str | None = None
    hint: str | None = None
    detail: str | None = None
    rows: FailingRows | None = None


class Watched(NamedTuple):
    """What has moved, and the band of each figure, whether it has moved or not."""

    signals: list[DriftSignal]
    bands: list[Band]


def compared(what: str) -> str:
    return f"Compared with recent files, {what}."
