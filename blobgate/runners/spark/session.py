"""A Spark session, set up for as long as one file takes."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession

from blobgate.errors import BlobgateError

# A part ends at whichever limit comes first. It must fit into the memory of one task.
SETTINGS = {
    "spark.sql.execution.arrow.maxRecordsPerBatch": "250000",
    "spark.sql.execution.arrow.maxBytesPerBatch": str(32 << 20),
    "spark.sql.ansi.enabled": "false",
    "spark.sql.caseSensitive": "true",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
}
_LOCAL = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.memory": "2g",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    # Spark's log quotes cells. What goes wrong reaches the result in any case.
    "spark.log.level": "OFF",
}


@contextmanager
def prepared(session: Any = None) -> Iterator[Any]:
    """The session gets its own settings back afterwards, so it must serve one file at a time."""
    session = session or SparkSession.getActiveSession() or _start()
    before = {key: session.conf.get(key) for key in SETTINGS}
    try:
        for key, value in SETTINGS.items():
            session.conf.set(key, value)
        yield session
    finally:
        for key, value in before.items():
            session.conf.set(key, value)


def _start() -> Any:
    builder = SparkSession.builder.appName("blobgate")
    # Under spark-submit, the cluster and all settings are the submitter's choice.
    if "PYSPARK_GATEWAY_PORT" not in os.environ:
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        builder = builder.config(map=_LOCAL)
    try:
        return builder.getOrCreate()
    except PySparkRuntimeError:
        raise BlobgateError(
            "Spark did not start. It needs Java 17 or 21: install one, as with `apt install openjdk-17-jre-headless`, "
            "and put `java` on the PATH or set JAVA_HOME."
        ) from None
