"""Telling people, through Apprise."""

import logging
from collections.abc import Callable
from datetime import timedelta, tzinfo
from typing import NamedTuple

from blobgate.result import Result
from blobgate.rules import Rules
from blobgate.service.events import Absence

PATIENCE = timedelta(days=1)
log = logging.getLogger("blobgate")


class Alert(NamedTuple):
    level: str
    title: str


def about_result(result: Result) -> Alert:
    return Alert(result.status, result.file)


def about_absence(absence: Absence, zone: tzinfo) -> Alert:
    return Alert("failed", absence.feed)


def send(alert: Alert, rules: Rules, done: list[str], save: Callable[[], object]) -> bool:
    return True
