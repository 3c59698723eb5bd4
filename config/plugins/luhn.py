"""An example of a custom expectation. A suite uses it by name:

{"type": "expect_column_values_to_pass_luhn_check", "kwargs": {"column": "card_number"}}
"""

from great_expectations.execution_engine import PandasExecutionEngine
from great_expectations.expectations.expectation import ColumnMapExpectation
from great_expectations.expectations.metrics import ColumnMapMetricProvider, column_condition_partial


def passes_luhn(cell):
    digits = str(cell)
    if not (digits.isascii() and digits.isdigit()):
        return False
    weighted = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(value - 9 * (value > 9) for value in weighted) % 10 == 0


class ColumnValuesPassLuhn(ColumnMapMetricProvider):
    condition_metric_name = "column_values.pass_luhn"

    @column_condition_partial(engine=PandasExecutionEngine)
    def _pandas(cls, column, **kwargs):
        return column.map(passes_luhn).astype(bool)


class ExpectColumnValuesToPassLuhnCheck(ColumnMapExpectation):
    """The last digit is the check digit of the others, as in card numbers and IMEIs."""

    map_metric = "column_values.pass_luhn"
