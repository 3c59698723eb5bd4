"""The alerts that a run or a missed delivery still owes, and when each is tried again.

This is stored, so it holds no secret. An address is kept only if its secrets are names of app settings. Any other is
kept as a digest, and looked up in the rules when it is needed.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Self

from pydantic import BaseModel

from blobgate.errors import Outage, RulesError
from blobgate.rules import Action, Config, Rules
from blobgate.service.notify import sending
from blobgate.service.notify.alerts import Alert
from blobgate.service.notify.sending import Answer
from blobgate.service.notify.targets import Target, Unset, targets

PATIENCE = timedelta(days=1)
# Between rounds. The first two go with the next sweep, and the last repeats.
_WAITS = tuple(timedelta(minutes=minutes) for minutes in (0, 0, 10, 20, 40, 80, 160))
# Each try that gets no answer may put one more copy in the channel.
_MOST_UNANSWERED = 2
log = logging.getLogger("blobgate")


class OwedAlert(BaseModel):
    label: str
    key: str
    levels: list[str]
    address: Action | None = None
    unanswered: int = 0


class OwedAlerts(BaseModel):
    waiting: list[OwedAlert] = []
    rounds: int = 0
    retry_at: datetime | None = None

    @classmethod
    def of(cls, rules: Rules, told: Callable[[Target], bool] = lambda _: False) -> Self:
        """One for each target of the rules that has not been `told`."""
        owed = cls()
        for target in targets(rules):
            if told(target):
                continue
            try:
                levels = list(target.levels())
            except RulesError as error:
                log.error("%s", error)
                continue
            address = target.address if target.holds_no_secret else None
            owed.waiting.append(OwedAlert(label=target.label, key=target.key, levels=levels, address=address))
        return owed

    def wanted(self, level: str) -> bool:
        """Drop those that do not want this level, and all but one to each address. Returns whether any is left."""
        self.waiting = list({owed.key: owed for owed in self.waiting if level in owed.levels}.values())
        return bool(self.waiting)


class Courier:
    """Sends what is owed. `save` stores the account, and raises if another worker has taken it over."""

    def __init__(self, config: Config, rules: Rules, save: Callable[[], None]) -> None:
        self._config = config
        self._rules = rules
        self._save = save

    def settle(self, alerts: OwedAlerts, alert: Alert, owed_since: datetime, now: datetime) -> bool:
        """One round, if one is due. Returns whether nothing is left to try."""
        if not alerts.wanted(alert.status):
            return True
        if alerts.retry_at and now < alerts.retry_at:
            return False
        for owed in list(alerts.waiting):
            if self._try(owed, alert):
                alerts.waiting = [other for other in alerts.waiting if other is not owed]
                self._save()
        if not alerts.waiting:
            return True
        if now - owed_since >= PATIENCE:
            for owed in alerts.waiting:
                log.error("%s could not be alerted for a day, and is given up.", owed.label)
            return True
        alerts.retry_at = now + _WAITS[min(alerts.rounds, len(_WAITS) - 1)]
        alerts.rounds += 1
        return False

    def _try(self, owed: OwedAlert, alert: Alert) -> bool:
        """Returns whether this alert needs no further try."""
        if owed.unanswered >= _MOST_UNANSWERED:
            log.error("%s never answered. The alert may have arrived, and is not sent again.", owed.label)
            return True
        target = self._target(owed)
        if target is None:
            log.warning("%s is not in the rules now. Its alert will be tried again.", owed.label)
            return False
        # Counted beforehand, for the worker may die before the answer comes.
        owed.unanswered += 1
        self._save()
        try:
            answer = sending.send(target, alert)
        except RulesError as error:
            log.error("%s", error)
            return True
        except Unset as error:
            log.error("%s", error)
            owed.unanswered -= 1
            return False
        if answer is Answer.REFUSED:
            owed.unanswered -= 1
            log.warning("%s did not take the alert. It will be tried again.", owed.label)
        elif answer is Answer.NONE:
            log.warning("%s did not answer within %g seconds.", owed.label, sending.DEADLINE_SECONDS)
        return answer is Answer.TAKEN

    def _target(self, owed: OwedAlert) -> Target | None:
        if owed.address:
            return Target(owed.label, owed.address)
        return next((target for target in self._known_targets() if target.key == owed.key), None)

    def _known_targets(self) -> Iterator[Target]:
        yield from targets(self._rules)
        with suppress(RulesError, Outage):
            for route in self._config.routing().routes:
                yield from targets(self._config.rules_of(route))
