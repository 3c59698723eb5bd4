import io
import json
import shutil
from collections import Counter

import pytest

from blobgate.gate import arrive, judge
from tests.judging import codes, rules_of

# One core, and none of the compiling that pays off only on large data.
SUBMIT = (
    "--master local[1] --driver-java-options -XX:TieredStopAtLevel=1 --conf spark.sql.shuffle.partitions=1 "
    "--conf spark.sql.codegen.wholeStage=false --conf spark.sql.adaptive.enabled=false pyspark-shell"
)
SAMPLES = ("partial_unexpected_list", "partial_unexpected_counts")


def pytest_itemcollected(item):
    # pyspark leaves the socket of each `collect` to the garbage collector.
    item.add_marker(pytest.mark.filterwarnings("ignore:unclosed <socket.socket:ResourceWarning"))


@pytest.fixture(scope="session")
def spark():
    pytest.importorskip("pyspark.sql", reason="pyspark is not installed")
    if not shutil.which("java"):
        pytest.skip("Java is not installed")
    from blobgate.runners.spark import session

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_SUBMIT_ARGS", SUBMIT)
        # Small files come in several splits and parts, as large ones do.
        patch.setitem(session.SETTINGS, "spark.sql.execution.arrow.maxRecordsPerBatch", "40")
        patch.setitem(session.SETTINGS, "spark.sql.files.maxPartitionBytes", "6000")
        with session.prepared() as started:
            pass
        yield started
        started.stop()


@pytest.fixture
def on_spark(spark, tmp_path):
    from blobgate.spark import judge_on_spark

    def check(content, *checks, name="a.csv", rules=None, **route):
        (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        result = judge_on_spark(str(path), arrive(name, path.stat().st_size), rules or rules_of(checks, **route), spark)
        json.dumps(result.to_dict(), allow_nan=False)
        return result

    return check


@pytest.fixture
def both(on_spark, tmp_path):
    """Spark's result, once it has proved to be that of pandas."""

    def check(content, *checks, name="a.csv", rules=None, **route):
        rules = rules or rules_of(checks, **route)
        result = on_spark(content, name=name, rules=rules)
        wanted = judge(io.BytesIO((tmp_path / name).read_bytes()), arrive(name), rules)
        assert "crash" not in codes(wanted)
        assert "crash" not in codes(result), result.problems[0]
        ours, theirs = (Counter(json.dumps(item, sort_keys=True) for item in comparable(r)) for r in (result, wanted))
        assert ours == theirs, "\n".join(["Only Spark:", *ours - theirs, "Only pandas:", *theirs - ours])
        return result

    return check


def comparable(result):
    """Everything that does not depend on the engine, with floats to 10 digits."""
    outcomes = [dict(outcome) for suite in result.validations for outcome in suite["results"]]
    for outcome in outcomes:
        # GX's own sample of values may be in another order. The problems have the cells as they were sent.
        outcome["result"] = {k: v for k, v in outcome["result"].items() if k not in SAMPLES}
    yield from (problem.model_dump() for problem in result.problems)
    yield from json.loads(json.dumps(outcomes), parse_float=lambda text: float(f"{float(text):.10g}"))
    yield from (check.model_dump(exclude={"chart"}) for check in result.checks)
    yield from result.cells
    yield result.model_dump(include={"status", "rows", "bad_rows", "notes", "place", "rules_version"})
    yield {key: value for key, value in result.read.items() if key != "engine"}
