"""Sending an event, with short and bounded waits. Longer outages are left to the platform's retries."""

import time

from azure.core.exceptions import HttpResponseError, ServiceRequestError, ServiceResponseError
from azure.eventgrid import EventGridPublisherClient

from blobgate.service.events import Event

WAITS = (0.2, 1.0, 3.0)


def send(topic: EventGridPublisherClient, event: Event) -> None:
    for wait in (*WAITS, None):
        try:
            topic.send(event.model_dump(mode="json"))
            return
        except (HttpResponseError, ServiceRequestError, ServiceResponseError) as error:
            status = getattr(error, "status_code", None) or 500
            if wait is None or (status < 500 and status not in (408, 429)):
                raise
            time.sleep(wait)
