"""Comparing each file with its feed's recent accepted files."""

from blobgate.learning.drift.compare import compare
from blobgate.learning.drift.sample import Sample

__all__ = ["Sample", "compare"]
