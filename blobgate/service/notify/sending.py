"""One try at one alert, through Apprise, that is over by its deadline whatever the other end does."""

import threading
from collections import defaultdict
from enum import Enum, auto

from blobgate.service.notify.alerts import Alert
from blobgate.service.notify.targets import Target

DEADLINE_SECONDS = 15.0
# A try that is past its deadline cannot be stopped, so each address may tie up only this many threads.
_MOST_AT_ONCE = 32
_TONES = {"passed": "success", "warned": "warning", "failed": "failure", "error": "failure"}

_slots: defaultdict[str, threading.Semaphore] = defaultdict(lambda: threading.Semaphore(_MOST_AT_ONCE))
_slots_lock = threading.Lock()


class Answer(Enum):
    TAKEN = auto()
    REFUSED = auto()
    # The alert may well have arrived.
    NONE = auto()


def send(target: Target, alert: Alert) -> Answer:
    """Raises RulesError or Unset where the target has no usable address."""
    from apprise import Apprise

    service = target.service()
    # Apprise reports its own time-out as a refusal, which would be repeated without end. Ours must come first.
    service.socket_read_timeout = 2 * DEADLINE_SECONDS
    with _slots_lock:
        slots = _slots[target.key]
    if not slots.acquire(blocking=False):
        return Answer.REFUSED
    answers = [Answer.NONE]

    def notify() -> None:
        try:
            taken = Apprise(service).notify(alert.body, alert.title, _TONES[alert.status], body_format="text")
            answers.append(Answer.TAKEN if taken else Answer.REFUSED)
        finally:
            slots.release()

    thread = threading.Thread(target=notify, daemon=True)
    thread.start()
    thread.join(DEADLINE_SECONDS)
    return answers[-1]
