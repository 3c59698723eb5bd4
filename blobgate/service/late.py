"""Deliveries that a route's `expect` promised, and that did not come."""

import json
import logging
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

from azure.storage.blob import ContainerClient
from cronsim import CronSim
from pydantic import BaseModel

from blobgate.rules import Route
from blobgate.rules.routes import Expect
from blobgate.service import alerts, blobs, topic
from blobgate.service.cloud import Cloud
from blobgate.service.events import Absence, Event

_MOST_A_SWEEP = 100
log = logging.getLogger("blobgate")


class _Miss(BaseModel):
    due: datetime
    found: datetime
    done: list[str] = []


class _Watch(BaseModel):
    """Every delivery due up to `since` has been judged. `open` holds the misses that are not fully told yet."""

    schedule: Expect
    since: datetime
    missed_last: bool = False
    open: list[_Miss] = []


def key(route: Route) -> str:
    """Routes that share a checkpoint share a feed's name, yet each has its own deliveries."""
    return blobs.digest(route.feed, route.match, route.regex)


def note_arrival(runs: ContainerClient, route: Route | None, modified: datetime) -> None:
    """The file itself is no lasting proof: it may be moved or overwritten before the sweep looks."""
    if route and route.expect:
        blobs.write(runs, f"_state/arrivals/{key(route)}/{modified.timestamp():.0f}", b"")


def due_times(expect: Expect, start: datetime, reverse: bool = False) -> Iterator[datetime]:
    """In UTC, where adding a grace period is exact. A time that the clocks skip or repeat is due once."""
    local = start.astimezone(ZoneInfo(expect.timezone))
    return (due.astimezone(UTC) for due in CronSim(expect.cron, local, reverse=reverse))


def watch(cloud: Cloud, route: Route, expect: Expect, waiting: list[datetime], now: datetime) -> None:
    """Tell of each delivery whose deadline had passed by `now`. `waiting` has the times of files not yet checked."""
    name, folder = f"_state/late/{key(route)}.json", f"_state/arrivals/{key(route)}/"
    grace = timedelta(minutes=expect.grace_minutes)
    stored = blobs.read(cloud.runs, name)
    state = _Watch.model_validate_json(stored.content) if stored else _Watch(schedule=expect, since=now)
    if state.schedule != expect:
        state = _Watch(schedule=expect, since=now, open=state.open)

    def save() -> None:
        blobs.write(cloud.runs, name, state.model_dump_json().encode())

    listing = cloud.runs.list_blob_names(name_starts_with=folder)
    notes = {note: datetime.fromtimestamp(int(note.removeprefix(folder)), UTC) for note in listing}
    arrivals = [*notes.values(), *waiting]
    for due in islice(due_times(expect, state.since), _MOST_A_SWEEP):
        if due + grace > now:
            break
        previous = next(due_times(expect, due, reverse=True))
        # A file that comes soon after a miss is that delivery, late, and must not hide the next miss.
        opens = previous + max(grace, (due - previous) / 2 if state.missed_last else grace)
        state.since, state.missed_last = due, not any(opens < time <= due + grace for time in arrivals)
        if state.missed_last:
            state.open.append(_Miss(due=due, found=now))
        for note in [note for note, time in notes.items() if time <= previous]:
            blobs.remove(cloud.runs, note)
            del notes[note]
    save()

    for miss in list(state.open):
        absence = Absence(
            feed=route.feed, pattern=route.match or route.regex or "", due=miss.due, deadline=miss.due + grace
        )
        if "event" not in miss.done:
            cloud.site.record_missing(route.feed, miss.due)
            event = Event(
                id=blobs.digest(key(route), miss.due.timestamp()),
                source=cloud.source,
                type="Blobgate.File.Missing",
                subject=route.feed,
                time=absence.deadline,
                data=absence,
            )
            topic.send(cloud.topic, event)
            log.warning(json.dumps({"blobgate": "missing"} | absence.model_dump(mode="json")))
            miss.done.append("event")
            save()
        alert = alerts.about_absence(absence, ZoneInfo(expect.timezone))
        if alerts.send(alert, cloud.config.rules_of(route), miss.done, save) or now - miss.found > alerts.PATIENCE:
            state.open.remove(miss)
            save()
