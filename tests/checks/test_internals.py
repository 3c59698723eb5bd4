"""What the engine takes for granted of GX's insides. A failure here names what a new GX has moved."""

import inspect

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from blobgate.catalogue import CANNOT_RUN, CATALOGUE
from blobgate.checks.compile import compile_check
from blobgate.checks.gx import internals as gx
from blobgate.checks.states.fingerprints import value_prints
from blobgate.rules import Check


def compiled(kind, **kwargs):
    return compile_check(Check(f"expect_{kind}", {"column": "n"} | kwargs))


def test_a_provider_wraps_a_function_of_the_column():
    metric = compiled("column_values_to_be_between", max_value=9).row_metric
    assert list(inspect.signature(metric.core).parameters)[:2] == ["cls", "column"], "see checks/gx/metrics.py"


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
        "see checks/gx/providers.py"
    )


@given(
    st.lists(st.lists(st.text("ab\0é", max_size=2) | st.text("ab", min_size=7, max_size=90), max_size=8), min_size=1)
)
def test_a_text_has_one_fingerprint_in_any_company(chunks):
    cells = [cell for chunk in chunks for cell in chunk]
    together = value_prints(pa.chunked_array([pa.array(["pad", *chunk])[1:] for chunk in chunks]))
    assert together.tolist() == [value_prints(pa.chunked_array([[cell]]))[0] for cell in cells]
    assert len(set(together.tolist())) == len(set(cells))


def test_the_catalogue_has_every_expectation_of_gx():
    assert {name.removeprefix("expect_") for name in gx.BUILT_IN} <= CATALOGUE.keys() | CANNOT_RUN.keys()
