"""A file's parts in Spark's tasks. Spark fetches and cuts the file, and our own readers and checks do the rest."""

from blobgate.runners.spark.session import prepared
from blobgate.runners.spark.source import open_source

__all__ = ["open_source", "prepared"]
