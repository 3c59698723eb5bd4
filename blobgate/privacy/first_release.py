"""Results that version 0.1.0 stored, which have a file's own words in fields that are public today.

They are published again by each rebuild of the site. Their sentences can no longer change, so here alone a
sentence is known by its words.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from blobgate.result import CheckResult, Problem, Result

_KL_DIVERGENCE = "expect_column_kl_divergence_to_be_less_than"
_CHOSEN_SHEET = re.compile(r'^Read the sheet ".*", the only one|(?<=: )Read the sheet ".*", the only one', re.DOTALL)
_FITTING_SHEETS = re.compile(r"^Several sheets fit: .*\. Send one", re.DOTALL)
_CHANGED_HEADER = re.compile(r"^Compared with recent files, this one (lacks|also has) the column")
_NAMING_ARGUMENTS = ("column", "column_A", "column_B", "column_list", "column_set")


def marked_as_today(result: Result) -> Result:
    """The result with the names of sheets and of unproven columns, and KL figures, where they count as private."""
    named = _named_columns(result)
    update = {
        "notes": list(map(_without_sheet_names, result.notes)),
        "problems": [_problem(problem, named) for problem in result.problems],
        "checks": list(map(_check, result.checks)),
        "bands": [band for band in result.bands if band.column is None or band.column in named],
    }
    return result.model_copy(update=update)


def _named_columns(result: Result) -> set[str]:
    names: set[str] = set()
    for suite in result.validations:
        for entry in suite["results"]:
            for argument in _NAMING_ARGUMENTS:
                given = entry["expectation_config"]["kwargs"].get(argument, [])
                names.update(given if isinstance(given, list) else [given])
    return names


def _without_sheet_names(text: str) -> str:
    text = _CHOSEN_SHEET.sub("Read the only sheet", text)
    return _FITTING_SHEETS.sub("Several sheets fit. Send one", text)


def _problem(problem: Problem, named: set[str]) -> Problem:
    if problem.check == _KL_DIVERGENCE:
        return problem.model_copy(update={"hint": None})
    if problem.code != "drift":
        return problem.model_copy(update={"message": _without_sheet_names(problem.message)})
    if _CHANGED_HEADER.match(problem.message):
        message = "Compared with recent files, this one has other columns."
    elif problem.column is not None and problem.column not in named:
        message = "Compared with recent files, a column that the suite does not name has changed."
    else:
        return problem
    return problem.model_copy(update={"message": message, "column": None})


def _check(check: CheckResult) -> CheckResult:
    if check.type != _KL_DIVERGENCE or check.state == "not_run":
        return check
    return check.model_copy(update={"private": True})
