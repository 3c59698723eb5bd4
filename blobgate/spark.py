"""A file that is too large for one machine: the same rules, the same code and the same Result, by way of Spark."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from blobgate.errors import BlobgateError
from blobgate.gate import check_source
from blobgate.outcome import conclude
from blobgate.result import Arrival, Problem, Result
from blobgate.rules import Rules
from blobgate.sinks import Sink

_LONGEST_CAUSE = 300


def judge_on_spark(
    location: str, arrival: Arrival, rules: Rules, session: Any = None, sink: Sink | None = None
) -> Result:
    """`location` is a local path or a URL that Spark can read. `arrival.file` gives the format.

    Without a `session` it takes the active one, or starts one. Raises BlobgateError where pyspark or Java is missing.
    The limits on a file's bytes and on time do not apply. On a route with `split`, the rows go to `sink`.
    """
    if not find_spec("pyspark"):
        raise BlobgateError("The Spark engine needs pyspark. Install it with `pip install 'pyspark>=4,<4.2'`.")
    from blobgate.checks import compile_rules
    from blobgate.findings import unread
    from blobgate.runners.spark import open_source, prepared

    if rules.fault:
        return conclude(arrival, rules, [rules.fault])
    if ":/" not in location:
        location = str(Path(location).absolute())
    with prepared(session) as spark:
        try:
            return check_source(
                lambda request: open_source(spark, location, arrival.file, request), arrival, rules, sink=sink
            )
        except Exception as error:
            message = f"Spark could not read or check the file ({type(error).__name__})."
            problem = Problem(code="crash", message=message, detail=_cause(error))
    return conclude(arrival, rules, [problem], **unread(compile_rules(rules)))


def _cause(error: Exception) -> str:
    """The innermost reason, from among the stack traces of two languages."""
    lines = [line for line in str(error).splitlines() if line.strip() and not line[0].isspace()]
    return "".join(lines[-1:]).removeprefix("Caused by: ")[:_LONGEST_CAUSE]
