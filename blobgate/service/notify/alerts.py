"""What an alert says."""

import re
from datetime import tzinfo
from typing import NamedTuple

from blobgate.report.story import tell
from blobgate.report.text import plain, shorten
from blobgate.result import Result, Status
from blobgate.service.notify.events import Absence

_MOST_PROBLEMS = 8
# Full-width signs read the same, and mean nothing to Slack, Teams or a mail reader.
_LOOKALIKES = {ord(sign): ord(sign) + 0xFEE0 for sign in "@<>[]\\"}
# Where a chat would see a host, a scheme or a channel. No top-level domain has the name of these extensions.
_LINKABLE = re.compile(
    r"\.(?!(?:csv|tsv|txt|jsonl?|ndjson|xml|parquet|feather|orc|avro|xlsx?|ods|gz)(?![\w-]))(?=[^\W\d])"
    r"|\.(?=\d+\.\d+\.\d)|:(?=[^\s\d])|[#&](?=\S)|/(?=/)",
    re.IGNORECASE,
)


class Alert(NamedTuple):
    status: str
    title: str
    body: str


def inert(text: str, length: int = 200) -> str:
    """One line that looks like `text`, and can become neither a mention nor a link."""
    return _LINKABLE.sub("\\g<0>\N{ZERO WIDTH SPACE}", shorten(plain(text), length).translate(_LOOKALIKES))


def level_of(result: Result) -> str:
    """The result's status among those that a target can ask for."""
    if result.status is Status.UNROUTED:
        return Status.ERROR.value
    return result.status.value


def about_result(result: Result) -> Alert:
    story = tell(result.public())
    title = f"{story.verdict}: {inert(result.file)}"
    findings = story.problems + story.warnings
    # Some services drop the title, and some cut the body short: so the file and the link come first.
    lines = [title, story.advice, result.url or ""]
    for finding in findings[:_MOST_PROBLEMS]:
        rows = f" ({finding.rows})" if finding.rows else ""
        sent = f" Sent: {inert(', '.join(finding.sent))}" if finding.sent else ""
        lines.append(f"{finding.number}. {inert(finding.problem.message)}{rows}{sent}")
    if len(findings) > _MOST_PROBLEMS:
        lines.append(f"The page lists {len(findings) - _MOST_PROBLEMS:,} more.")
    return Alert(level_of(result), title, "\n".join(lines))


def about_absence(absence: Absence, zone: tzinfo) -> Alert:
    due, deadline = (f"{time.astimezone(zone):%Y-%m-%d %H:%M %Z}" for time in (absence.due, absence.deadline))
    title = f"Missing: {inert(absence.feed)}"
    return Alert(
        "failed", title, f"{title}\nA file {inert(absence.pattern)} was due at {due}. None came by {deadline}."
    )
