"""What an alert says, and sending it through Apprise."""

import logging
import re
from collections.abc import Callable
from datetime import timedelta, tzinfo
from typing import NamedTuple

from blobgate.errors import RulesError
from blobgate.report.story import tell
from blobgate.report.text import plain, shorten
from blobgate.result import Result
from blobgate.rules import Rules
from blobgate.service import blobs
from blobgate.service.events import Absence
from blobgate.service.targets import Target, Unset, targets

PATIENCE = timedelta(days=1)
_MOST_PROBLEMS = 8
_TONES = {"passed": "success", "warned": "warning", "failed": "failure", "error": "failure"}
# Full-width signs read the same, and mean nothing to Slack, Teams or a mail reader.
_LOOKALIKES = {ord(sign): ord(sign) + 0xFEE0 for sign in "@<>[]\\"}
# Where a chat would see a host, a scheme or a channel. No top-level domain has the name of these extensions.
_LINKABLE = re.compile(
    r"\.(?!(?:csv|tsv|txt|jsonl?|ndjson|xml|parquet|feather|orc|xlsx?|ods|gz)(?![\w-]))(?=[^\W\d])"
    r"|\.(?=\d+\.\d+\.\d)|:(?=[^\s\d])|[#&](?=\S)|/(?=/)",
    re.IGNORECASE,
)
log = logging.getLogger("blobgate")


class Alert(NamedTuple):
    status: str
    title: str
    body: str


def inert(text: str, length: int = 200) -> str:
    """One line that looks like `text`, and can become neither a mention nor a link."""
    return _LINKABLE.sub("\\g<0>\N{ZERO WIDTH SPACE}", shorten(plain(text), length).translate(_LOOKALIKES))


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
    return Alert(result.status if result.status in _TONES else "error", title, "\n".join(lines))


def about_absence(absence: Absence, zone: tzinfo) -> Alert:
    due, deadline = (f"{time.astimezone(zone):%Y-%m-%d %H:%M %Z}" for time in (absence.due, absence.deadline))
    title = f"Missing: {inert(absence.feed)}"
    return Alert(
        "failed", title, f"{title}\nA file {inert(absence.pattern)} was due at {due}. None came by {deadline}."
    )


def send(alert: Alert, rules: Rules, done: list[str], save: Callable[[], object]) -> bool:
    """Tell each target that is not in `done`, add it and `save`. False where one is left to try again."""
    complete = True
    for target in targets(rules):
        key = blobs.digest(target.action.kind, repr(target.action.settings))
        try:
            if key in done or not target.wants(alert.status):
                continue
            if _notify(target, alert):
                done.append(key)
                save()
                continue
            log.warning("%s did not take the alert. It will be tried again.", target.label)
        except RulesError as error:
            log.error("%s", error)
            continue
        except Unset as error:
            log.error("%s", error)
        complete = False
    return complete


def faults(rules: Rules) -> list[str]:
    """What keeps an alert of these rules from ever being sent. A setting that is not set here may well be on Azure."""
    found = []
    for target in targets(rules):
        try:
            target.wants("passed")
            target.service()
        except RulesError as error:
            found.append(str(error))
        except Unset:
            continue
    return found


def _notify(target: Target, alert: Alert) -> bool:
    from apprise import Apprise

    return bool(Apprise(target.service()).notify(alert.body, alert.title, _TONES[alert.status], body_format="text"))
