"""Small files with the right outcome for each.

A case has `file` (a name), its `text` (or else it lies in files/), `checks` (each `is` an expectation type without
"expect_"), optional `read` options and `route` keys, and what must come out: `status`, and optionally `rows`, `lines`
(all that the problems name), `codes` (of the problems, in order) and `says` (in some problem, hint or note).
"""

import tomllib
from pathlib import Path

import pytest

from blobgate import Gate
from tests.judging import codes, expect, project

FOLDER = Path(__file__).with_name("cases")
CASES = {}
for file in sorted(FOLDER.glob("*.toml")):
    CASES |= tomllib.loads(file.read_text("utf-8"))


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_case(case, tmp_path):
    checks = [expect(check["is"], **{k: v for k, v in check.items() if k != "is"}) for check in case["checks"]]
    route = case.get("route", {"match": "*"}) | {"suite": "case", "read": case.get("read", {})}
    project(tmp_path, [route], case=checks)
    name = case.get("file", "a.csv")
    content = case["text"].encode(case.get("encoding", "utf-8")) if "text" in case else FOLDER / "files" / name
    result = Gate(tmp_path).validate(content, name)

    lines = sorted({line for problem in result.problems for line in problem.lines})
    seen = {"status": result.status, "rows": result.rows, "lines": lines, "codes": codes(result)}
    wanted = {key: case[key] for key in seen if key in case}
    assert {key: seen[key] for key in wanted} == wanted, result.problems
    words = " ".join([f"{problem.message} {problem.hint}" for problem in result.problems] + result.notes)
    assert case.get("says", "").lower() in words.lower()
