"""Results as JUnit XML: a test suite for each file, a test case for each check."""

from collections import Counter
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from blobgate.report.story import paired, places
from blobgate.report.text import plain
from blobgate.result import LINES_SHOWN, OPERATOR_CODES, Problem, Result
from blobgate.wording import counted

_TOTALS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_xml(results: Iterable[Result]) -> bytes:
    """CI systems show this to many, so it holds cell values only where the route shows them. Warnings pass."""
    root = Element("testsuites", name="blobgate")
    root.extend([_suite(result.public()) for result in results])
    for element in (root, *root):
        tags = Counter(child.tag for child in element.iter())
        element.attrib |= {total: str(tags[tag]) for total, tag in _TOTALS.items()}
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document


def _suite(result: Result) -> Element:
    file = plain(result.file)
    seconds = f"{sum(result.timings.values()):.3f}"
    suite = Element("testsuite", name=file, timestamp=f"{result.validated_at:%Y-%m-%dT%H:%M:%S}", time=seconds)
    pairs = paired(result)
    problem_of = {id(check): problem for problem, check in pairs if check}
    for problem, check in pairs:
        if check is None:
            _mark(SubElement(suite, "testcase", classname=file, name=plain(problem.message)), problem, result)
    for check in result.checks:
        case = SubElement(suite, "testcase", classname=file, name=plain(f"{check.suite}: {check.sentence}"))
        if id(check) in problem_of:
            _mark(case, problem_of[id(check)], result)
        elif check.state == "not_run":
            SubElement(case, "skipped", message=plain(check.observed or "not run"))
        elif check.state == "failed" and check.severity == "critical":
            SubElement(case, "failure", message=plain(check.sentence), type="expectation")
    return suite


def _mark(case: Element, problem: Problem, result: Result) -> None:
    message = plain(problem.message)
    if problem.severity == "critical":
        tag = "error" if problem.code in OPERATOR_CODES else "failure"
        mark = SubElement(case, tag, message=message, type=problem.code)
    else:
        mark = SubElement(case, "system-out")
        message = f"{problem.severity.capitalize()}: {message}"
    rows = counted(problem.count, "row") if problem.count else None
    lines = [message, problem.hint, problem.detail, rows, places(problem, result.place, LINES_SHOWN)]
    mark.text = "\n".join(plain(line) for line in lines if line)
