import re

import pytest

from tests.judging import expect, verdict

CELLS = ["ab", "ab\n", "ab\n\n", "ab\nc", "ab$", "ab\\", "b", "é1"]
ENDS = ["^ab$", "c|b$", "(?m)b$", r"b\$", r"b\\$", "b[$]", r"\d$", "(?i)B$", "(b$)"]
GROUPS = ["^(a|é)(?P<rest>[b(1])$", r"\(|(b)\$", "(?i:(A))(?!b\n)"]


@pytest.mark.parametrize("pattern", ENDS + GROUPS)
def test_a_pattern_means_what_it_means_to_python(pattern):
    content = "id,text\n" + "".join(f'{place},"{cell}"\n' for place, cell in enumerate(CELLS))
    result = verdict(content, expect("column_values_to_match_regex", "text", regex=pattern))
    listed = result.validations[0]["results"][0]["result"]["partial_unexpected_list"]
    assert listed == [cell for cell in CELLS if not re.search(pattern, cell)]
