"""Sending an event, with short and bounded waits. Longer outages are left to the platform's retries."""

import logging
import time

from azure.core.exceptions import HttpResponseError, ServiceRequestError, ServiceResponseError
from azure.eventgrid import EventGridPublisherClient

from blobgate.service.notify.events import Event
from blobgate.service.settings import TIMEOUTS

WAITS = (0.2, 1.0, 3.0)
# The SDK obeys the options of a request, yet warns of each one as an unknown part of the event.
logging.getLogger("azure.eventgrid").setLevel(logging.ERROR)


def send(topic: EventGridPublisherClient, event: Event) -> None:
    for wait in (*WAITS, None):
        try:
            # The SDK's own retries skip a 429, and obey a Retry-After of any length.
            topic.send(event.model_dump(mode="json"), retry_total=0, **TIMEOUTS)
            return
        except (HttpResponseError, ServiceRequestError, ServiceResponseError) as error:
            status = getattr(error, "status_code", None) or 500
            if wait is None or (status < 500 and status not in (408, 429)):
                raise
            time.sleep(wait)
