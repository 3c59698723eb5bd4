"""An Event Grid topic, as far as the SDK that publishes to it can tell."""

import json
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from blobgate.cli.local.ports import Request, Response, serve

Event = dict[str, Any]
MAX_BYTES = 1024 * 1024


@dataclass(frozen=True)
class Topic:
    endpoint: str
    key: str
    events: list[Event]


@contextmanager
def run_topic(on_event: Callable[[Event], None] = lambda event: None) -> Iterator[Topic]:
    """Each event is in `events`, and `on_event` has returned, before its publisher gets an answer."""
    key = secrets.token_urlsafe()
    events: list[Event] = []

    def answer(request: Request) -> Response:
        if request.headers.get("aeg-sas-key") != key:
            return Response(401, b"The key is not this topic's.")
        if len(request.body) > MAX_BYTES:
            return Response(413, b"The events are too large.")
        for event in json.loads(request.body):
            on_event(event)
            events.append(event)
        return Response(200)

    with serve(answer) as address:
        yield Topic(f"{address}/api/events", key, events)
