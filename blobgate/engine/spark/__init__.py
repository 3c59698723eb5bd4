"""Checks on a file that Spark holds in parts. Importing this package needs pyspark.

Spark's parsers, casts and regular expressions differ from Python's. So its tasks read each part, and judge what a
row alone decides, with the code that small files go through. GX's Spark engine computes what needs the whole file.
"""

from blobgate.engine.spark.parts import read_parts
from blobgate.engine.spark.run import Judged, run_on_spark
from blobgate.engine.spark.session import prepared
from blobgate.engine.spark.source import open_source

__all__ = ["Judged", "open_source", "prepared", "read_parts", "run_on_spark"]
