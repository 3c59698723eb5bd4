"""Deliveries that a route's `expect` promised, and that did not come."""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice
from typing import NamedTuple
from zoneinfo import ZoneInfo

from azure.storage.blob import ContainerClient
from cronsim import CronSim
from pydantic import BaseModel

from blobgate.report.site.listing import ANY_ROUTE
from blobgate.rules import Route, Routing, Rules
from blobgate.rules.routes import Expect
from blobgate.service import first_release
from blobgate.service.cloud import Cloud
from blobgate.service.names import key_of, route_key
from blobgate.service.notify import alerts, topic
from blobgate.service.notify.events import Absence, Event
from blobgate.service.notify.owed import Courier, OwedAlerts
from blobgate.service.stores import blobs

_WATCHES = "_state/late/"
_ARRIVALS = "_state/arrivals/"
_MOST_A_SWEEP = 100
# How long a deadline waits to learn whether a changed blob is a delivery. After that, it is taken for one.
_MOST_DOUBT = timedelta(days=1)
_TICK = timedelta(seconds=1)
log = logging.getLogger("blobgate")


class Sighting(NamedTuple):
    """A file that the sweep saw. Until it is checked, it may yet turn out to be an old one whose metadata was set."""

    time: datetime
    checked: bool


# Gives the files of one route. It may have to list every blob for that.
Sightings = Callable[[], Sequence[Sighting]]


class _Miss(BaseModel):
    """The first release stored neither `event` nor `alerts`, and listed the targets that it had told in `done`."""

    due: datetime
    found: datetime
    event: Event | None = None
    alerts: OwedAlerts | None = None
    done: list[str] = []


class _Watch(BaseModel):
    """Every delivery due up to `since` has been judged. `open` holds the misses that are not fully told yet."""

    schedule: Expect
    since: datetime
    missed_last: bool = False
    open: list[_Miss] = []
    feed: str | None = None
    pattern: str | None = None
    # The route has lost its `expect`. Only the open misses are left to tell.
    ended: bool = False

    def follow(self, expect: Expect, now: datetime) -> None:
        """Start afresh under an edited schedule, but keep a delivery in its grace period that both ask for."""
        if self.schedule == expect and not self.ended:
            return
        pending = next(due_times(self.schedule, self.since), None)
        self.since = now
        self.missed_last = False
        if pending and pending <= now and not self.ended and next(due_times(expect, pending - _TICK), None) == pending:
            self.since = pending - _TICK
        self.schedule = expect
        self.ended = False

    def continues_in(self, route: Route) -> bool:
        """Whether the route is this watch's own, after an edit of its name or its pattern."""
        if self.feed is None:
            return self.schedule == route.expect
        return self.feed == route.feed or self.pattern == _pattern(route)


def note_arrival(runs: ContainerClient, key: str, modified: datetime) -> None:
    """The file itself is no lasting proof: it may be overwritten before the sweep looks."""
    blobs.write(runs, f"{_ARRIVALS}{key}/{modified.timestamp():.0f}", b"")


def due_times(expect: Expect, start: datetime, reverse: bool = False) -> Iterator[datetime]:
    """In UTC, where adding a grace period is exact. A time that the clocks skip or repeat is due once."""
    local = start.astimezone(ZoneInfo(expect.timezone))
    return (due.astimezone(UTC) for due in CronSim(expect.cron, local, reverse=reverse))


def follow_edits(cloud: Cloud, routing: Routing, now: datetime) -> None:
    """Hand each watch whose route was renamed to that route, and end those that no route asks for any more."""
    names = cloud.runs.list_blob_names(name_starts_with=_WATCHES)
    stored = {name.removeprefix(_WATCHES).removesuffix(".json") for name in names}
    routes = {route_key(route): route for route in routing.routes}
    expected = {key for key, route in routes.items() if route.expect}
    unwatched = [route for key, route in routes.items() if key in expected - stored]
    for key in sorted(stored - expected):
        watcher = _Watcher.load(cloud, key)
        if watcher is None:
            continue
        heirs = [route for route in unwatched if key not in routes and watcher.state.continues_in(route)]
        if heirs:
            heir = max(heirs, key=lambda route: route.expect == watcher.state.schedule)
            unwatched.remove(heir)
            watcher.hand_to(route_key(heir))
        else:
            watcher.end(now)


def watch(cloud: Cloud, route: Route, expect: Expect, sightings: Sightings, now: datetime) -> None:
    """Tell of each delivery whose deadline had passed by `now`."""
    key = route_key(route)
    watcher = _Watcher.load(cloud, key) or _Watcher(cloud, key, _Watch(schedule=expect, since=now))
    watcher.state.follow(expect, now)
    watcher.state.feed = route.feed
    watcher.state.pattern = _pattern(route)
    watcher.find_misses(sightings, now)
    if watcher.state.open:
        watcher.tell(cloud.config.rules_of(route), now)


def _between(opens: datetime, deadline: datetime, files: Sequence[Sighting]) -> list[Sighting]:
    return [file for file in files if opens < file.time <= deadline]


def _pattern(route: Route) -> str:
    return route.match or route.regex or ""


class _Watcher:
    """One route's watch, and its place in storage. Only the sweep writes there, and only one sweep runs at a time."""

    def __init__(self, cloud: Cloud, key: str, state: _Watch) -> None:
        self.state = state
        self._cloud = cloud
        self._key = key

    @classmethod
    def load(cls, cloud: Cloud, key: str) -> "_Watcher | None":
        stored = blobs.read(cloud.runs, f"{_WATCHES}{key}.json")
        return cls(cloud, key, _Watch.model_validate_json(stored.content)) if stored else None

    def save(self) -> None:
        blobs.write(self._cloud.runs, f"{_WATCHES}{self._key}.json", self.state.model_dump_json().encode())

    def hand_to(self, key: str) -> None:
        for time in self._notes().values():
            note_arrival(self._cloud.runs, key, time)
        _Watcher(self._cloud, key, self.state).save()
        self._delete()

    def end(self, now: datetime) -> None:
        self.state.ended = True
        self.state.open = [miss for miss in self.state.open if miss.event]
        self.tell(Rules(), now)
        if not self.state.open:
            self._delete()

    def find_misses(self, sightings: Sightings, now: datetime) -> None:
        state = self.state
        grace = timedelta(minutes=state.schedule.grace_minutes)
        notes = self._notes()
        noted = [Sighting(time, checked=True) for time in notes.values()]
        outdated = None
        for due in islice(due_times(state.schedule, state.since), _MOST_A_SWEEP):
            deadline = due + grace
            if deadline > now:
                break
            previous = next(due_times(state.schedule, due, reverse=True))
            opens = previous + grace
            if state.missed_last:
                # A file that comes soon after a miss is that delivery, late, and must not hide the next miss.
                opens = max(opens, previous + (due - previous) / 2)
            came = _between(opens, deadline, noted) or _between(opens, deadline, sightings())
            if came and not any(file.checked for file in came) and now - deadline < _MOST_DOUBT:
                break
            state.since = due
            state.missed_last = not came
            if not came:
                state.open.append(_Miss(due=due, found=now))
            outdated = previous
        self.save()
        for name, time in notes.items():
            if outdated and time <= outdated:
                blobs.remove(self._cloud.runs, name)

    def tell(self, rules: Rules, now: datetime) -> None:
        """Send each open miss's event, and then its alerts."""
        for miss in self.state.open:
            miss.event = miss.event or self._event(miss.due)
            if miss.alerts is None:
                miss.alerts = OwedAlerts.of(rules, partial(first_release.was_told, done=miss.done))
        self.save()
        courier = Courier(self._cloud.config, rules, self.save)
        for miss in list(self.state.open):
            assert miss.event and isinstance(miss.event.data, Absence) and miss.alerts
            if "event" not in miss.done:
                self._cloud.site.record_missing(miss.event.data.feed, miss.due, self.state.pattern or ANY_ROUTE)
                topic.send(self._cloud.topic, miss.event)
                log.warning(json.dumps({"blobgate": "missing"} | miss.event.data.model_dump(mode="json")))
                miss.done.append("event")
                self.save()
            alert = alerts.about_absence(miss.event.data, ZoneInfo(self.state.schedule.timezone))
            if courier.settle(miss.alerts, alert, miss.found, now):
                self.state.open.remove(miss)
            self.save()

    def _event(self, due: datetime) -> Event:
        deadline = due + timedelta(minutes=self.state.schedule.grace_minutes)
        absence = Absence(feed=self.state.feed or "", pattern=self.state.pattern or "", due=due, deadline=deadline)
        return Event(
            id=key_of(self._key, due.timestamp()),
            source=self._cloud.source,
            type="Blobgate.File.Missing",
            subject=absence.feed,
            time=deadline,
            data=absence,
        )

    def _notes(self) -> dict[str, datetime]:
        folder = f"{_ARRIVALS}{self._key}/"
        names = self._cloud.runs.list_blob_names(name_starts_with=folder)
        return {name: datetime.fromtimestamp(int(name.removeprefix(folder)), UTC) for name in names}

    def _delete(self) -> None:
        if self.state.feed and self.state.pattern:
            self._cloud.site.release_missing(self.state.feed, self.state.pattern)
        for name in (*self._notes(), f"{_WATCHES}{self._key}.json"):
            blobs.remove(self._cloud.runs, name)
