"""Printing in which text stays text: no name of a file, column or check can move the cursor or change the colours."""

import sys
from typing import Any, TextIO, cast

# All that a line of text needs of the control characters.
_LAYOUT = "\n\t"


class _Guarded:
    """A text stream that spells out control characters, whoever writes them: a command, Typer, a log or a traceback."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            # Typer tells a text stream from a binary one by this error.
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        self.stream.write(_spelled(text, keep=_LAYOUT))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def guard_streams() -> None:
    """Guard standard output and standard error for the rest of the process."""
    sys.stdout = cast(TextIO, _Guarded(styled(sys.stdout)))
    sys.stderr = cast(TextIO, _Guarded(styled(sys.stderr)))


def styled(stream: TextIO) -> TextIO:
    """The stream without its guard, for a writer that sends colours and makes its own text plain."""
    if isinstance(stream, _Guarded):
        return stream.stream
    return stream


def say(*lines: str) -> None:
    """Print each as exactly one line."""
    for line in lines:
        print(_spelled(line))


def warn(*lines: str) -> None:
    """Print each as exactly one line on standard error."""
    for line in lines:
        print(_spelled(line), file=sys.stderr)


def _spelled(text: str, keep: str = "") -> str:
    if text.translate(str.maketrans("", "", keep)).isprintable():
        return text
    # Imported late, as --help must not wait for the reports' libraries.
    from blobgate.report.text import plain

    return plain(text, keep)
