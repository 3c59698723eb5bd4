import json
import subprocess
import sys

import pytest

from blobgate.errors import BlobgateError
from blobgate.learning import merge, parse_defined
from tests.learning.samples import learned, on


def test_a_defined_check_replaces_its_like(tmp_path):
    suite = learned(tmp_path, "small")
    entries = [
        {"type": "ExpectColumnValuesToBeBetween", "kwargs": {"column": "price", "min_value": 1}},
        {"type": "expect_column_max_to_be_between", "kwargs": {"column": "hours", "max_value": 99}},
    ]
    (tmp_path / "mine.json").write_text(json.dumps(entries))
    defined = parse_defined(json.dumps(entries))
    assert defined == parse_defined(str(tmp_path / "mine.json"))
    merged = merge(suite, defined, exclude=["vat"])
    assert on(merged, "price") == on(suite, "price") | {"values_to_be_between": defined[0]}
    assert on(merged, "hours") == on(suite, "hours") | {"max_to_be_between": defined[1]}
    assert on(merged, "vat") == {}


@pytest.mark.parametrize(
    ("text", "said"), [("[{", "not valid JSON"), ("[1]", "list of checks"), ("[{}]", "no `type`"), ("gone", "No such")]
)
def test_a_faulty_definition_is_explained(text, said):
    with pytest.raises(BlobgateError, match=said):
        parse_defined(text)


def test_definitions_load_neither_gx_nor_pandas():
    code = "import sys, blobgate.learning.define; print({'pandas', 'great_expectations'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
