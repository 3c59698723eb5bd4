"""A run as terminal text. Everything goes in as `Text`, which Rich never reads as markup."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from blobgate.report.story import MOST_LISTED, Finding, Story, figures, tell
from blobgate.report.text import plain
from blobgate.result import Result, Status
from blobgate.rules.sentences import NO_ROWS
from blobgate.wording import counted

_COLOURS = {Status.PASSED: "green", Status.WARNED: "yellow", Status.FAILED: "red"}


def render_terminal(result: Result) -> RenderableType:
    """Shows the cell values that the result holds. Pass `result.public()` where the text goes to a log."""
    story = tell(result)
    colour = _COLOURS.get(result.status, "magenta")
    verdict = (story.verdict.upper(), f"bold {colour}")
    parts: list[RenderableType] = [
        Text.assemble(verdict, "  ", (plain(result.file), "bold"), "  ", (story.received, "dim")),
        Text(story.advice),
    ]
    findings = story.problems + story.warnings
    if findings:
        parts += [Text(), _table(findings[:MOST_LISTED])]
        if len(findings) > MOST_LISTED:
            parts.append(Text(f"and {len(findings) - MOST_LISTED:,} more"))
    if result.notes:
        parts += [Text(), *(Text(f"Note: {plain(note)}", "dim") for note in result.notes)]
    if result.checks:
        parts += [Text(), Text(_tally(story), "dim")]
    return Group(*parts)


def _tally(story: Story) -> str:
    counts = [counted(len(story.warnings), "warning"), f"{len(story.not_run):,} not checked"]
    if story.also_failed:
        counts.append(f"{len(story.also_failed):,} failed for the same causes")
    counts.append(f"{len(story.passed):,} passed")
    return ", ".join(counts)


def _table(findings: list[Finding]) -> Table:
    table = Table.grid(padding=(0, 1))
    table.add_column(justify="right", no_wrap=True)
    table.add_column(overflow="fold")
    table.add_column(justify="right", no_wrap=True)
    for finding in findings:
        problem = finding.problem
        label = "" if problem.severity == "critical" else f"{problem.severity.capitalize()}: "
        text = Text.assemble((label, "yellow"), (plain(problem.message), "bold"))
        for line in _particulars(finding):
            text.append(f"\n{plain(line)}")
        table.add_row(Text(f"{finding.number}."), text, Text(f"  {finding.rows}"))
    return table


def _particulars(finding: Finding) -> Iterator[str]:
    check = finding.check
    if finding.places:
        yield finding.places
    yield from finding.remarks
    if labelled := _figures(finding):
        yield "; ".join(f"{label.lower()} {figure}" for label, figure in labelled.items())
    if finding.sent:
        yield f"sent as {' | '.join(finding.sent)}"
    if check:
        yield from (check.description or "").splitlines()
        yield from (check.notes or "").splitlines()


def _figures(finding: Finding) -> dict[str, str]:
    if not finding.check:
        return {}
    if finding.rows and finding.check.allowed == NO_ROWS:
        # Where no row may fail, the count beside the sentence is the figure.
        return {}
    return figures(finding.check)
