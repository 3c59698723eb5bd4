"""Has the installed GX write one of the projects in this folder: `python write.py`, under GX 0.18 or 1.x."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ |= {"GX_ANALYTICS_ENABLED": "false", "GE_USAGE_STATS": "false"}

import great_expectations as gx
import pandas as pd

HERE = Path(__file__).parent


def classic(context, frame):
    from great_expectations.profile.user_configurable_profiler import UserConfigurableProfiler

    asset = context.sources.add_pandas("files").add_dataframe_asset("parcels")
    request = asset.build_batch_request(dataframe=frame)
    profiled = UserConfigurableProfiler(context.get_validator(batch_request=request)).build_suite()
    profiled.expectation_suite_name = "parcels.profiled"
    profiled.meta.pop("citations", None)
    context.add_expectation_suite(expectation_suite=profiled)

    context.add_expectation_suite("parcels.written")
    validator = context.get_validator(batch_request=request, expectation_suite_name="parcels.written")
    validator.set_evaluation_parameter("heaviest", 1)
    validator.interactive_evaluation = False
    validator.expect_column_values_to_be_between("weight", 0, {"$PARAMETER": "heaviest"})
    validator.expect_column_values_to_not_be_null("note", row_condition='kind=="fragile"', condition_parser="pandas")
    validator.expect_column_values_to_be_between(
        "items",
        max_value=1,
        row_condition='col("kind")=="letter"',
        condition_parser="great_expectations__experimental__",
    )
    validator.expect_column_values_to_be_increasing("day", parse_strings_as_datetimes=True)
    validator.expect_column_pair_values_a_to_be_greater_than_b("weight", "items", or_equal=True, mostly=0.5)
    validator.save_expectation_suite(discard_failed_expectations=False)
    context.add_checkpoint(
        name="parcels",
        run_name_template="%Y-$FILE_NAME",
        evaluation_parameters={"heaviest": 30},
        validations=[{"expectation_suite_name": name} for name in ("parcels.profiled", "parcels.written")],
    )


def modern(context, frame):
    import great_expectations.expectations as gxe
    from great_expectations.expectations.row_conditions import Column

    asset = context.data_sources.add_pandas("files").add_dataframe_asset("parcels")
    batch = asset.add_batch_definition_whole_dataframe("whole")
    small = (Column("kind") == "letter") & (Column("weight") < 5)
    suites = {
        "shape": [
            gxe.ExpectTableColumnsToMatchOrderedList(column_list=list(frame.columns)),
            gxe.ExpectColumnValuesToBeUnique(column="id", notes="The courier's own number."),
        ],
        "values": [
            gxe.ExpectColumnValuesToBeBetween(column="weight", max_value={"$PARAMETER": "heaviest"}),
            gxe.ExpectColumnValuesToBeBetween(column="items", max_value=1, row_condition=small),
            gxe.ExpectColumnValuesToBeBetween(column="day", min_value="2026-03-01", max_value="2026-03-06"),
            gxe.ExpectColumnValuesToNotBeNull(column="note", mostly=0.9, severity="warning", description="Add a note"),
        ],
    }
    definitions = []
    for name, checks in suites.items():
        suite = context.suites.add(gx.ExpectationSuite(name, checks, suite_parameters={"heaviest": 30}))
        definitions.append(
            context.validation_definitions.add(gx.ValidationDefinition(name=name, data=batch, suite=suite))
        )
    actions = [gx.checkpoint.UpdateDataDocsAction(name="docs")]
    context.checkpoints.add(gx.Checkpoint(name="parcels", validation_definitions=definitions, actions=actions))


if __name__ == "__main__":
    old = gx.__version__.startswith("0.")
    with TemporaryDirectory() as root:
        context = gx.get_context(mode="file", project_root_dir=root)
        (classic if old else modern)(context, pd.read_csv(HERE / "parcels.csv"))
        for folder in ("expectations", "checkpoints", "validation_definitions"):
            if (written := Path(context.root_directory, folder)).is_dir():
                target = HERE / ("gx_0_18" if old else "gx_1") / folder
                shutil.copytree(written, target, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
