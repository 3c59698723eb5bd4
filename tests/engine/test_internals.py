"""What the engine takes for granted of GX's insides. A failure here names what a new GX has moved."""

import inspect

import pandas as pd
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from blobgate.engine import gx
from blobgate.engine.checks import compile_check
from blobgate.engine.repeats import possible_repeats
from blobgate.reading import View
from blobgate.rules import Check


def compiled(kind, **kwargs):
    return compile_check(Check(f"expect_{kind}", {"column": "n"} | kwargs))


def test_a_provider_wraps_a_function_of_the_column():
    metric = compiled("column_values_to_be_between", max_value=9).row_metric
    assert list(inspect.signature(metric.core).parameters)[:2] == ["cls", "column"], "see engine/metrics.py"


def test_settled_arguments_reach_the_metric_and_the_registry_stays_as_it_was():
    check = compiled("column_values_to_be_between", max_value=2**60 + 1)
    assert check.row_metric.configuration.metric_value_kwargs["max_value"] == 2**60 + 1, "see gx.settle"
    assert check.expectation.configuration is check.expectation.configuration, "see gx.settle"
    assert gx.CLASSES[check.check.type] is type(check.expectation).__base__, "see gx.settle"


def test_a_replaced_provider_serves_our_engine_alone():
    name = "column_values.match_strftime_format.condition"
    modules = [
        gx.registry.get_metric_provider(name, engine)[1].__module__
        for engine in (gx.Engine(), gx.PandasExecutionEngine())
    ]
    assert [module.partition(".")[0] for module in modules] == ["blobgate", "great_expectations"], (
        "see engine/providers.py"
    )


@given(
    st.lists(st.lists(st.text("ab\0é", max_size=2) | st.text("ab", min_size=7, max_size=70), max_size=8), min_size=1)
)
def test_no_repeat_escapes_the_screen(chunks):
    cells = pd.Series([cell for chunk in chunks + chunks[:1] for cell in chunk], dtype=object)
    text = pa.chunked_array([pa.array(["pad", *chunk])[1:] for chunk in chunks + chunks[:1]])
    suspects = possible_repeats([View(text, cells.notna().to_numpy())], None)
    assert set(suspects) >= set(cells.index[cells.duplicated(keep=False)])
