"""What a run has to say, in the order that a sender needs it. The page and the terminal both tell this."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from blobgate.report.text import moment, plain, size, visible
from blobgate.result import OPERATOR_CODES, CheckResult, Problem, Result, Status
from blobgate.rules.sentences import NO_ROWS, is_about_rows
from blobgate.wording import counted, listing

MOST_LISTED = 500
_FIRST_PLACES = 3
_FIRST_VALUES = 6

_VERDICTS = {
    Status.PASSED: "Accepted",
    Status.WARNED: "Accepted with warnings",
    Status.FAILED: "Rejected",
    Status.ERROR: "Not checked",
    Status.UNROUTED: "Not checked",
}
_CAUSES = {
    **dict.fromkeys(OPERATOR_CODES, "Set-up"),
    **dict.fromkeys(("header", "missing_column"), "Header"),
    **dict.fromkeys(("ambiguous", "type"), "Types"),
    "expectation": "Values",
    "drift": "Drift",
}
# Other entries of `Result.read`, such as a sheet's name, may come from the file itself.
_SAFE_READINGS = {"format": "Format", "sep": "Separator", "encoding": "Encoding", "date_format": "Date format"}
_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", " ": "space"}


class Paired(NamedTuple):
    """A problem, and the failed check behind it, if any."""

    problem: Problem
    check: CheckResult | None


class Finding(NamedTuple):
    """A problem in words, with the failed check that it stands for, if any."""

    number: int
    problem: Problem
    check: CheckResult | None
    cause: str
    rows: str
    places: str
    sent: list[str]

    @property
    def remarks(self) -> list[str]:
        """The hint and the detail, unless they only repeat the check's figure."""
        repeat = f"Found: {self.check.observed}." if self.check else None
        return [remark for remark in (self.problem.hint, self.problem.detail) if remark and remark != repeat]


@dataclass(frozen=True)
class Story:
    result: Result
    verdict: str
    advice: str
    problems: list[Finding]
    warnings: list[Finding]
    also_failed: list[CheckResult]
    not_run: list[CheckResult]
    passed: list[CheckResult]

    @property
    def received(self) -> str:
        return f"received {moment(self.result.validated_at)}"

    @property
    def facts(self) -> dict[str, str]:
        result = self.result
        readings = {label: str(result.read[key]) for key, label in _SAFE_READINGS.items() if result.read.get(key)}
        facts = {
            "Status": result.status.value,
            "Rows": None if result.rows is None else f"{result.rows:,}",
            "Size": None if result.size is None else size(result.size),
            **{label: _SEPARATORS.get(reading, reading) for label, reading in readings.items()},
            "Feed": result.feed,
            "Suites": ", ".join(dict.fromkeys(check.suite for check in result.checks)),
            "Run name": result.run_name,
            "Run id": result.run_id,
        }
        return {label: plain(fact) for label, fact in facts.items() if fact}


def tell(result: Result) -> Story:
    """The story of a run. It tells all that it is given: pass `result.public()` for anything that others can read."""
    critical_first = sorted(paired(result), key=lambda pair: pair.problem.severity != "critical")
    findings = [_finding(number, pair, result.place) for number, pair in enumerate(critical_first, 1)]
    problems = [finding for finding in findings if finding.problem.severity == "critical"]
    warnings = findings[len(problems) :]
    passed = [check for check in result.checks if check.state == "passed"]
    told = {id(finding.check) for finding in findings}
    return Story(
        result=result,
        verdict=_VERDICTS[result.status],
        advice=_advice(result, len(problems), len(warnings), len(passed)),
        problems=problems,
        warnings=warnings,
        also_failed=[check for check in result.checks if check.state == "failed" and id(check) not in told],
        not_run=[check for check in result.checks if check.state == "not_run"],
        passed=passed,
    )


def _finding(number: int, pair: Paired, place: str) -> Finding:
    problem = pair.problem
    different_values = list(dict.fromkeys(problem.values))
    return Finding(
        number=number,
        problem=problem,
        check=pair.check,
        cause=_CAUSES.get(problem.code, "File"),
        rows=counted(problem.count, "row") if problem.count else "",
        places=places(problem, place, _FIRST_PLACES),
        sent=[visible(value) for value in different_values[:_FIRST_VALUES]],
    )


def paired(result: Result) -> list[Paired]:
    """Each problem with the failed check behind it. No check is given to two problems."""
    unclaimed: dict[tuple[str | None, str | None], list[CheckResult]] = defaultdict(list)
    for check in result.checks:
        if check.state == "failed":
            unclaimed[check.suite, check.type].append(check)
    pairs = []
    for problem in result.problems:
        alike = unclaimed[problem.suite, problem.check]
        behind = _check_behind(problem, alike)
        if behind:
            alike.remove(behind)
        pairs.append(Paired(problem, behind))
    return pairs


def _check_behind(problem: Problem, alike: list[CheckResult]) -> CheckResult | None:
    """A suite may hold one type many times, even for one column. In a stored result only the sentence tells which."""
    for check in alike:
        # The first letter may have become a capital.
        if problem.message[1:].startswith(check.sentence[1:]):
            return check
    for check in alike:
        if not check.columns or problem.column is None or problem.column in check.columns:
            return check
    return None


def figures(check: CheckResult) -> dict[str, str]:
    """What was observed beside what is allowed, each under its label. Nothing, where it would say nothing new."""
    if check.state == "not_run" or not check.observed or check.observed == check.allowed == NO_ROWS:
        return {}
    label = "Failing" if is_about_rows(check.allowed) else "Found"
    labelled = {label: check.observed}
    if check.allowed:
        labelled["Allowed"] = check.allowed
    return labelled


def places(problem: Problem, place: str, most: int) -> str:
    """Such as "lines 118, 204, 377 and 35 more"."""
    if not problem.lines:
        return ""
    words = [str(line) for line in problem.lines[:most]]
    total = max(problem.count or 0, len(problem.lines))
    if total > len(words):
        words.append(f"{total - len(words):,} more")
    noun = place if len(words) == 1 else f"{place}s"
    return f"{noun} {listing(words, most=len(words))}"


def _advice(result: Result, problems: int, warnings: int, passed: int) -> str:
    affected = ""
    if result.bad_rows and result.rows and result.bad_rows <= result.rows:
        verb = "is" if result.bad_rows == 1 else "are"
        affected = f" {result.bad_rows:,} of {counted(result.rows, 'row')} {verb} affected."
    match result.status:
        case Status.PASSED:
            rows = "" if result.rows is None else f" on {counted(result.rows, 'row')}"
            return f"There is nothing to do. {counted(passed, 'check')} passed{rows}."
        case Status.WARNED:
            return f"There is no need to send the file again, but look at {counted(warnings, 'warning')}.{affected}"
        case Status.FAILED:
            return f"Fix {counted(problems, 'problem')} and send the file again.{affected}"
        case Status.ERROR:
            return "The fault is ours, not the sender's. The operator of this feed must act before there is a verdict."
        case Status.UNROUTED:
            return "We expect no file of this name. Check the name, or ask the operator to add a route for it."
