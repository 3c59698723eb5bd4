"""Checks of a deployment from outside, with its settings and the caller's own access. Each says how to mend."""

import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from http.client import HTTPException
from itertools import islice
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.request import urlopen

from azure.core.exceptions import AzureError, ClientAuthenticationError, ResourceNotFoundError
from azure.core.messaging import CloudEvent
from azure.storage.blob import ContainerClient

from blobgate.errors import BlobgateError
from blobgate.result import Result
from blobgate.rules import Config
from blobgate.rules.config import WATCHED_CONTAINER
from blobgate.service.cloud import Cloud
from blobgate.service.names import PROBE_FOLDER, BlobName
from blobgate.service.notify.targets import InVault, Unset, targets
from blobgate.service.runs.record import Step
from blobgate.service.settings import OUTPUT, QUEUE, RUNS, TIMEOUTS, WEB, SettingInVault
from blobgate.service.stores import blobs
from blobgate.service.stores.outputs import output_name
from blobgate.service.sweep import QUIET

TEST_EVENT = "Blobgate.Doctor.Test"
DEAD_LETTERS = "dead-letters"
POISON_QUEUE = f"{QUEUE}-poison"
PROBE_PATIENCE = timedelta(minutes=4)
_BLOB_ROLE, _QUEUE_ROLE = "Storage Blob Data Contributor", "Storage Queue Data Contributor"
_LOG = "The app's log in Application Insights gives the cause."


class Finding(NamedTuple):
    subject: str
    ok: bool
    text: str


class _Wrong(BlobgateError):
    """The message is the finding."""


def examine(cloud: Cloud) -> Iterator[Finding]:
    """Leaves nothing behind but one event of the type TEST_EVENT."""
    yield _finding("storage", "DATA_STORAGE", _BLOB_ROLE, partial(_storage, cloud))
    yield _finding("queues", "DATA_STORAGE", _QUEUE_ROLE, partial(_queues, cloud))
    yield _finding("site", "DATA_DOC_STORAGE", _BLOB_ROLE, partial(_site, cloud))
    yield _finding("topic", "EVENT_GRID_ENDPOINT", "EventGrid Data Sender", partial(_topic, cloud))


def alert_settings(config: Config, values: Mapping[str, str]) -> Finding:
    """For rules that pass lint, which cannot know what is set on Azure."""
    unset = []
    found = [target for route in config.routing().routes for target in targets(config.rules_of(route))]
    for target in found:
        try:
            target._replace(app_settings=values).service()
        except InVault:
            continue
        except Unset as error:
            unset.append(f"{error} Add it to the app's settings.")
    return Finding("alerts", not unset, "\n".join(unset) or "Every setting that they name is set.")


def probe(cloud: Cloud, name: str, content: bytes, wait: Callable[[float], None] = time.sleep) -> Iterator[Finding]:
    """The app treats the file like any other, twice: a name with "#" takes the way through the queue."""
    for subject, folder, subscription in (
        ("probe by trigger", PROBE_FOLDER, "blobgate-created"),
        ("probe by queue", f"{PROBE_FOLDER}#", "blobgate-created-with-hash"),
    ):
        trip = partial(_round_trip, cloud, f"{folder}{uuid.uuid4().hex}/{name}", content, subscription, wait)
        yield (finding := _finding(subject, "DATA_STORAGE", _BLOB_ROLE, trip))
        if not finding.ok:
            return


def _finding(subject: str, setting: str, role: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(subject, True, check())
    except SettingInVault as error:
        return Finding(subject, True, f"Not checked. {error}")
    except BlobgateError as error:
        return Finding(subject, False, str(error))
    except AzureError as error:
        return Finding(subject, False, _advice(error, setting, role))


def _advice(error: AzureError, setting: str, role: str) -> str:
    """The SDK's own text is left out, because it can quote a signed address."""
    if (response := getattr(error, "response", None)) is None:
        if isinstance(error, ClientAuthenticationError):
            return "You are not signed in to Azure. Run `az login`."
        return f"There is no answer from the address in {setting}. Check that setting, and your network."
    code = response.headers.get("x-ms-error-code") or response.reason
    said = f"Azure answered {response.status_code} {code}."
    if code == "AuthorizationFailure":
        return f"{said} Add your IP address to the account's firewall, or correct the key in {setting}."
    if response.status_code in (401, 403):
        return f"{said} Correct the key if one is set. If none is, you need the role {role}, which can take minutes."
    if response.status_code >= 500 or response.status_code == 429:
        return f"{said} That is an outage: try again later."
    return f"{said} Check {setting}, and run `azd provision` to put back what is missing."


def _private(container: ContainerClient) -> None:
    name = container.container_name
    try:
        public = container.get_container_properties().public_access
    except ResourceNotFoundError:
        raise _Wrong(f"The container {name} is missing. Run `azd provision`, or create it.") from None
    if public:
        raise _Wrong(f"Anyone can read the container {name} directly. Set its anonymous access level to Private.")


@contextmanager
def _scratch(container: ContainerClient, folder: str) -> Iterator[str]:
    """A blob that holds its own name."""
    name = f"{folder}doctor-{uuid.uuid4().hex}.txt"
    blobs.write(container, name, name.encode(), "text/plain")
    try:
        yield name
    finally:
        blobs.remove(container, name)


def _fetch(url: str) -> bytes:
    try:
        with urlopen(url, timeout=30) as page:
            return bytes(page.read())
    except HTTPError as error:
        error.close()
        if error.code == 403:
            raise _Wrong("The site refuses this machine. Add its IP address to the site's allow-list.") from None
        raise _Wrong(
            f"The site answers {error.code} for a page that is in {WEB}. Turn on the account's static website, "
            "and set STATIC_WEB_URL to its primary web endpoint."
        ) from None
    except (OSError, HTTPException, ValueError):
        raise _Wrong("There is no answer from the site's address. Check STATIC_WEB_URL, and your network.") from None


def _storage(cloud: Cloud) -> str:
    for name in (WATCHED_CONTAINER, OUTPUT, RUNS):
        _private(cloud.account.get_container_client(name))
    with _scratch(cloud.runs, "_state/"), suppress(ResourceNotFoundError):
        if any(islice(cloud.account.get_container_client(DEAD_LETTERS).list_blob_names(), 1)):
            raise _Wrong(
                f"The container {DEAD_LETTERS} holds storage events that never reached the app. The sweep finds "
                "their files. Run `blobgate connect` to renew the subscriptions, then empty the container."
            )
    return f"{WATCHED_CONTAINER}, {OUTPUT} and {RUNS} are there and private, and the account takes writes."


def _queues(cloud: Cloud) -> str:
    try:
        waiting = cloud.queue.get_queue_properties().approximate_message_count
    except ResourceNotFoundError:
        raise _Wrong(f"The queue {QUEUE} is missing. Run `azd provision`, or create it.") from None
    # The host makes a poison queue when it first needs one.
    with suppress(ResourceNotFoundError), cloud.settings.queues().get_queue_client(POISON_QUEUE) as queue:
        if stuck := queue.get_queue_properties().approximate_message_count:
            raise _Wrong(f"Messages that ran out of tries are waiting in {POISON_QUEUE}: {stuck}. {_LOG}")
    return f"{QUEUE} has {waiting} waiting, and its poison queue is empty."


def _site(cloud: Cloud) -> str:
    url, web = cloud.settings.site_url(), cloud.settings.docs().get_container_client(WEB)
    with _scratch(web, "") as name:
        if _fetch(f"{url}/{name}") != name.encode():
            raise _Wrong(f"{url} serves something else than this account's {WEB}. Correct STATIC_WEB_URL.")
    if web.get_container_properties().public_access == "container":
        raise _Wrong(f"Anyone can list {WEB}, and so find every page. Set its anonymous access level to Private.")
    return f"{url} serves what is written to {WEB}."


def _topic(cloud: Cloud) -> str:
    try:
        cloud.topic.send(CloudEvent("blobgate/doctor", TEST_EVENT, data={}), retry_total=0, **TIMEOUTS)
    except AzureError as error:
        if getattr(error, "status_code", None) == 400:
            raise _Wrong("It refuses CloudEvents. Make a topic with the input schema CloudEventSchemaV1_0.") from None
        raise
    return f"It took a {TEST_EVENT} event."


def _round_trip(cloud: Cloud, name: str, content: bytes, subscription: str, wait: Callable[[float], None]) -> str:
    started = cloud.clock()
    blob = BlobName(WATCHED_CONTAINER, name)
    blobs.write(cloud.data, name, content, "application/octet-stream")
    try:
        result = _delivered(cloud, blob, wait)
    finally:
        blobs.remove(cloud.data, name)
        blobs.remove(cloud.account.get_container_client(OUTPUT), output_name(blob))
    mend = f"Run `blobgate connect` to renew the subscription {subscription}."
    if result is None:
        raise _Wrong(f"No result came. {mend} If that does not help, the app cannot run. {_LOG}")
    if result.status.exit_code == 2:
        raise _Wrong(f"The app answered, with the status {result.status}: {result.problems[0].message}")
    if result.validated_at - started > QUIET:
        raise _Wrong(f"The result came so late that the sweep may have found the file, and not its event. {mend}")
    _fetch(result.url or "")
    return f"{result.status.capitalize()}, and its event was sent. {result.url}"


def _delivered(cloud: Cloud, blob: BlobName, wait: Callable[[float], None]) -> Result | None:
    deadline, latest = cloud.clock() + PROBE_PATIENCE, None
    while cloud.clock() < deadline:
        if latest := cloud.outputs.latest(blob):
            run = cloud.run_store.open_run(latest.run_id)
            if run is None or Step.EVENT in run.done:
                return cloud.outputs.result(blob)
        wait(0.5)
    if latest:
        raise _Wrong(f"The file was judged, but the app could not send its event. {_LOG}")
    return None
