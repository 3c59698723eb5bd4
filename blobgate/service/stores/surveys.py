"""When the sweep next lists every blob. A listing costs by the blob, so a large account is listed less often."""

from datetime import datetime, timedelta

from azure.storage.blob import ContainerClient
from pydantic import BaseModel

from blobgate.service.stores import blobs

_NAME = "_state/survey.json"
# As function_app.py schedules it.
_SWEEP_INTERVAL = timedelta(minutes=5)
# What one request can list. Each further such page puts the next listing off by one sweep.
_BLOBS_A_SWEEP = 5000
# This bounds how long a file whose trigger was lost can wait.
_LONGEST_INTERVAL = timedelta(hours=1)


class _Pause(BaseModel):
    """No listing is needed before `until`, for as long as the config share has this stamp."""

    until: datetime
    rules_stamp: str


class SurveyPlan:
    def __init__(self, runs: ContainerClient) -> None:
        self._runs = runs

    def is_due(self, now: datetime, rules_stamp: str) -> bool:
        stored = blobs.read(self._runs, _NAME)
        if stored is None:
            return True
        pause = _Pause.model_validate_json(stored.content)
        if now < pause.until and rules_stamp == pause.rules_stamp:
            return False
        self.bring_forward()
        return True

    def note_done(self, now: datetime, rules_stamp: str, blobs_listed: int) -> None:
        sweeps_to_skip = blobs_listed // _BLOBS_A_SWEEP
        if sweeps_to_skip == 0:
            return
        interval = min(_SWEEP_INTERVAL * (sweeps_to_skip + 1), _LONGEST_INTERVAL)
        # Halfway between two sweeps, since the timer fires a little early or late.
        pause = _Pause(until=now + interval - _SWEEP_INTERVAL / 2, rules_stamp=rules_stamp)
        blobs.write(self._runs, _NAME, pause.model_dump_json().encode())

    def bring_forward(self) -> None:
        """Have the next sweep list every blob."""
        blobs.remove(self._runs, _NAME)
