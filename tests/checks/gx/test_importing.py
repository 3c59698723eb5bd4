import subprocess
import sys

HOST = """
import gc, sys
import blobgate.checks

assert gc.isenabled() and not gc.get_freeze_count()
assert not {"altair", "scipy.stats", "azure.identity"} & sys.modules.keys()

import great_expectations as gx
import pandas as pd
from scipy import stats

assert type(stats) is type(sys) and stats.entropy([1]) == 0
context = gx.get_context(mode="ephemeral")
batch = context.data_sources.pandas_default.read_dataframe(pd.DataFrame({"a": ["1", "2"]}))
shares = {"values": ["1", "2"], "weights": [0.5, 0.5]}
for check in (
    gx.expectations.ExpectColumnKLDivergenceToBeLessThan(column="a", partition_object=shares, threshold=0.1),
    gx.expectations.ExpectColumnValuesToMatchJsonSchema(column="a", json_schema={"type": "integer"}),
):
    assert batch.validate(check).success
"""


def test_rarely_used_libraries_wait_and_the_host_can_still_use_them_and_gx():
    done = subprocess.run([sys.executable, "-c", HOST], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
