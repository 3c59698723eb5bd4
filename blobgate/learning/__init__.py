"""Profiling and drift. Both work from one small summary of each file. Importing this loads neither GX nor pandas."""

from collections.abc import Collection, Iterable
from pathlib import Path

from blobgate.learning.define import merge, parse_defined
from blobgate.rules import ReadOptions, Suite

__all__ = ["learn", "merge", "parse_defined"]


def learn(paths: Iterable[Path], name: str, exclude: Collection[str] = (), options: ReadOptions | None = None) -> Suite:
    """A suite that every sample passes. Raises BlobgateError for a sample that cannot be read in full."""
    from blobgate.learning.profiler.samples import read_samples
    from blobgate.learning.profiler.suite import suite_of

    return suite_of(read_samples(paths, exclude, options or ReadOptions()), name)
