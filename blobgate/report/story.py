"""What a run has to say, in the order that a sender needs it. The page and the terminal both tell this."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from blobgate.report.text import moment, plain, size, visible
from blobgate.result import OPERATOR_CODES, CheckResult, Problem, Result, Status
from blobgate.wording import counted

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
        repeat = self.check and f"Found: {self.check.observed}."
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
    """Tells all that it is given: pass `result.public()` for anything that others can read."""
    pairs = sorted(paired(result), key=lambda pair: pair[0].severity != "critical")
    findings = [
        Finding(
            number,
            problem,
            check,
            _CAUSES.get(problem.code, "File"),
            counted(problem.count, "row") if problem.count else "",
            places(problem, result.place, _FIRST_PLACES),
            [visible(value) for value in dict.fromkeys(problem.values)][:_FIRST_VALUES],
        )
        for number, (problem, check) in enumerate(pairs, 1)
    ]
    problems = [finding for finding in findings if finding.problem.severity == "critical"]
    warnings = findings[len(problems) :]
    not_run, passed = ([c for c in result.checks if c.state == state] for state in ("not_run", "passed"))
    told = {id(check) for _, check in pairs}
    also_failed = [check for check in result.checks if check.state == "failed" and id(check) not in told]
    advice = _advice(result, len(problems), len(warnings), len(passed))
    return Story(result, _VERDICTS[result.status], advice, problems, warnings, also_failed, not_run, passed)


def paired(result: Result) -> list[tuple[Problem, CheckResult | None]]:
    """Each problem with the failed check behind it. A suite may hold one type many times, even for one column."""
    failed: dict[tuple[str | None, str | None], list[CheckResult]] = defaultdict(list)
    for check in result.checks:
        if check.state == "failed":
            failed[check.suite, check.type].append(check)

    def claim(problem: Problem) -> CheckResult | None:
        alike = failed[problem.suite, problem.check]
        worded = (check for check in alike if problem.message[1:].startswith(check.sentence[1:]))
        placed = (check for check in alike if not check.columns or problem.column in (None, *check.columns))
        if check := next(worded, None) or next(placed, None):
            alike.remove(check)
        return check

    return [(problem, claim(problem)) for problem in result.problems]


def figures(check: CheckResult) -> dict[str, str]:
    """What was observed beside what is allowed, each under its label. Nothing, where it would say nothing new."""
    if check.state == "not_run" or not check.observed or check.observed == check.allowed == "no rows":
        return {}
    by_row = check.allowed is not None and check.allowed.endswith(("no rows", "of rows"))
    return {"Failing" if by_row else "Found": check.observed} | ({"Allowed": check.allowed} if check.allowed else {})


def places(problem: Problem, place: str, most: int) -> str:
    """Such as "lines 118, 204, 377 and 35 more"."""
    if not problem.lines:
        return ""
    words = [str(line) for line in problem.lines[:most]]
    if more := max(problem.count or 0, len(problem.lines)) - len(words):
        words.append(f"{more:,} more")
    return f"{place} {words[0]}" if len(words) == 1 else f"{place}s {', '.join(words[:-1])} and {words[-1]}"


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
