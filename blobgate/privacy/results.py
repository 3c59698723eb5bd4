"""The steps of `Result.public()`."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, Any, NamedTuple

from blobgate.privacy.checks import (
    config_without_values,
    is_long,
    is_withheld,
    notes_without_values,
    sentence_without_values,
)
from blobgate.wording import as_message

if TYPE_CHECKING:
    from blobgate.result import CheckResult, Problem, Result

_ASK_THE_OPERATOR = "The values in this rule are not published. The operator of this feed can tell you what is allowed."
# The entries of `Result.read` that cannot come from a file's own words, as a sheet's name does.
_PUBLIC_READINGS = ("format", "sep", "encoding", "date_format")
# The entries of GX's result that only count rows or values.
_COUNTS = ("element_count", "missing_count", "missing_percent", "unexpected_count", "unexpected_percent")


class _Judged(NamedTuple):
    """A check, and what GX stored of it: its arguments, and what it found."""

    check: CheckResult
    stored: dict[str, Any]
    withheld: bool
    # A plugin may report what it likes, such as the list that it looks cells up in.
    hides_finding: bool

    @property
    def sentence(self) -> str:
        return sentence_without_values(self.stored["expectation_config"], self.check.columns)


def without_cell_values(result: Result) -> Result:
    """The result with nothing that came from the file's cells."""
    update = {
        "problems": [problem.model_copy(update={"values": [], "detail": None}) for problem in result.problems],
        "checks": [_without_finding(check) for check in result.checks],
        "bands": [band for band in result.bands if not band.private],
        "read": {key: value for key, value in result.read.items() if key in _PUBLIC_READINGS},
    }
    return result.model_copy(update=update)


def without_rule_values(result: Result) -> Result:
    """The result with none of the values of its withheld checks, in their sentences or anywhere else."""
    if not result.validations:
        return result.model_copy(update={"problems": list(map(_without_fault_text, result.problems))})
    stored = [entry for suite in result.validations for entry in suite["results"]]
    judged = [_judged(check, entry, result.show_values) for check, entry in zip(result.checks, stored, strict=True)]
    of_type: dict[tuple[str | None, str | None], list[_Judged]] = defaultdict(list)
    for one in judged:
        of_type[one.check.suite, one.check.type].append(one)
    entries = map(_public_entry, judged)
    update = {
        "problems": [_public_problem(problem, of_type[problem.suite, problem.check]) for problem in result.problems],
        "checks": list(map(_public_check, judged)),
        "validations": [suite | {"results": [next(entries) for _ in suite["results"]]} for suite in result.validations],
    }
    return result.model_copy(update=update)


def _judged(check: CheckResult, stored: dict[str, Any], show_values: bool) -> _Judged:
    withheld = is_withheld(stored["expectation_config"], show_values)
    hides_finding = check.custom and (withheld or not show_values or is_long(stored["result"]))
    return _Judged(check, stored, withheld, hides_finding)


def _without_finding(check: CheckResult) -> CheckResult:
    if not check.private:
        return check
    return check.model_copy(update={"observed": None, "chart": None})


def _without_fault_text(problem: Problem) -> Problem:
    """Where no check ran, an error's own text may quote any rule, and no stored check tells which."""
    if problem.code not in ("config", "crash"):
        return problem
    return problem.model_copy(update={"detail": None})


def _public_check(judged: _Judged) -> CheckResult:
    check = judged.check
    if judged.hides_finding:
        check = _without_finding(check)
    if not judged.withheld:
        return check
    notes = notes_without_values(judged.stored["expectation_config"])
    if check.state == "failed" and not notes:
        notes = _ASK_THE_OPERATOR
    update = {"sentence": judged.sentence, "notes": notes, "chart": None}
    if not _is_row_wise(judged):
        update["allowed"] = None
    return check.model_copy(update=update)


def _public_problem(problem: Problem, of_its_type: list[_Judged]) -> Problem:
    """A problem names its check only by suite, type and column, so any check that fits may be the one behind it."""
    fitting = [one for one in of_its_type if problem.column is None or problem.column in one.check.columns]
    # A problem's message is its check's sentence, at times with a capital.
    repeated = [one for one in fitting if one.check.sentence[1:] == problem.message[1:]]
    behind = repeated or fitting
    if any(one.withheld or one.hides_finding for one in behind):
        problem = problem.model_copy(update={"detail": None})
    withheld = next((one for one in behind if one.withheld), None)
    if withheld is None or problem.code == "config":
        return problem
    update: dict[str, Any] = {"message": as_message(withheld.sentence, withheld.check.columns)}
    if not _is_row_wise(withheld):
        # It names the values of the set that the file lacks.
        update["hint"] = None
    return problem.model_copy(update=update)


def _public_entry(judged: _Judged) -> dict[str, Any]:
    """GX's result of one check. A check's `meta` is the operator's own, and may hold anything."""
    config = judged.stored["expectation_config"]
    found = judged.stored["result"]
    if judged.withheld:
        config = config_without_values(config)
    if judged.withheld or judged.hides_finding:
        found = {key: value for key, value in found.items() if key in _COUNTS}
    return judged.stored | {"expectation_config": config | {"meta": {}}, "result": found}


def _is_row_wise(judged: _Judged) -> bool:
    """Such a check allows a share of rows, and its hint tells of the failing cells. Neither quotes the rule."""
    return "element_count" in judged.stored["result"] and not judged.check.custom
