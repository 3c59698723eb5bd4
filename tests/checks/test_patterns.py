import re

import pytest

from tests.judging import expect, verdict

CELLS = ["ab", "ab\n", "ab\n\n", "ab\nc", "ab$", "ab\\", "b", "é1"]


@pytest.mark.parametrize("pattern", ["^ab$", "c|b$", "(?m)b$", r"b\$", r"b\\$", "b[$]", r"\d$", "(?i)B$", "(b$)"])
def test_an_end_anchor_means_what_it_means_to_python(pattern):
    content = "id,text\n" + "".join(f'{place},"{cell}"\n' for place, cell in enumerate(CELLS))
    result = verdict(content, expect("column_values_to_match_regex", "text", regex=pattern))
    listed = result.validations[0]["results"][0]["result"]["partial_unexpected_list"]
    assert listed == [cell for cell in CELLS if not re.search(pattern, cell)]
