import io
import json

from hypothesis import HealthCheck, given, settings

from benchmarks.feeds import as_csv
from benchmarks.learning import DRIFT
from blobgate.gate import arrive, judge
from tests.learning.samples import feeds


@settings(max_examples=40, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck))
@given(usual=feeds(), other=feeds())
def test_drift_judges_any_files(usual, other):
    history = []
    for frame in (usual * 8)[:9] + other:
        result = judge(io.BytesIO(as_csv(frame)), arrive("a.csv"), DRIFT, history)
        assert result.success, result.problems
        assert all(band.low <= band.high for band in result.bands)
        history.append(json.loads(json.dumps(result.summary, allow_nan=False)))
