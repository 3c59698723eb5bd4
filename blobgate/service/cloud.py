"""Everything that the service talks to, wired in one place. Clients are made on first use and then kept."""

import secrets
import threading
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property

from azure.core.exceptions import HttpResponseError, ResourceExistsError
from azure.eventgrid import EventGridPublisherClient
from azure.storage.blob import BlobClient, BlobServiceClient, ContainerClient
from azure.storage.queue import QueueClient

from blobgate.rules import Config
from blobgate.rules.config import WATCHED_CONTAINER
from blobgate.runners.isolated.checker import Checker
from blobgate.service.names import BlobName
from blobgate.service.settings import OUTPUT, QUEUE, RUNS, WEB, Settings
from blobgate.service.site import Site
from blobgate.service.stores import blobs
from blobgate.service.stores.history import DriftHistory
from blobgate.service.stores.outputs import Outputs
from blobgate.service.stores.runs import Clock, RunStore
from blobgate.service.stores.surveys import SurveyPlan

_SECRET = "_state/secret"


class Cloud:
    """`settle` is how long an edited file on the config share must stand still before it counts."""

    def __init__(
        self,
        settings: Settings,
        checker: Checker | None = None,
        clock: Clock = lambda: datetime.now(UTC),
        settle: float = 1,
    ) -> None:
        self.settings = settings
        self.checker = checker or Checker()
        self.clock = clock
        self.config = Config(settings.config_folder, settle)
        self._site: Site | None = None
        self._run_store: RunStore | None = None
        self._lock = threading.Lock()

    @cached_property
    def account(self) -> BlobServiceClient:
        return self.settings.data()

    @cached_property
    def data(self) -> ContainerClient:
        return self.account.get_container_client(WATCHED_CONTAINER)

    @cached_property
    def runs(self) -> ContainerClient:
        return self.account.get_container_client(RUNS)

    def blob(self, name: BlobName) -> BlobClient:
        return self.account.get_blob_client(name.container, name.path)

    @cached_property
    def outputs(self) -> Outputs:
        return Outputs(self.account)

    @cached_property
    def history(self) -> DriftHistory:
        return DriftHistory(self.runs, self.outputs)

    @cached_property
    def survey_plan(self) -> SurveyPlan:
        return SurveyPlan(self.runs)

    @property
    def run_store(self) -> RunStore:
        # Threads must share one, and cached_property does not promise that.
        with self._lock:
            self._run_store = self._run_store or RunStore(self.runs, self.clock)
            return self._run_store

    @cached_property
    def is_data_lake(self) -> bool:
        """Whether the account has a hierarchical namespace, as SFTP needs. There, an open file looks like any other."""
        with suppress(HttpResponseError):
            return bool(self.runs.get_account_information().get("is_hns_enabled"))
        # Not every credential may ask the account. Only accounts of that kind tell files from directories.
        headers: list[Mapping[str, str]] = []
        secret = self.runs.get_blob_client(_SECRET)
        secret.get_blob_properties(raw_response_hook=lambda answer: headers.append(answer.http_response.headers))
        return "x-ms-resource-type" in headers[-1]

    @cached_property
    def queue(self) -> QueueClient:
        return self.settings.queues().get_queue_client(QUEUE)

    @cached_property
    def topic(self) -> EventGridPublisherClient:
        return self.settings.topic()

    @cached_property
    def source(self) -> str:
        """What events give as their source."""
        return self.data.url.partition("?")[0]

    @property
    def site(self) -> Site:
        return self.prepare()

    def prepare(self) -> Site:
        """The first call in an account makes the site's secret, and before it whatever containers are missing."""
        with self._lock:
            if self._site is None:
                url, web = self.settings.site_url(), self.settings.docs().get_container_client(WEB)
                while not (secret := blobs.read(self.runs, _SECRET)):
                    for container in (self.data, self.account.get_container_client(OUTPUT), web, self.runs):
                        with suppress(ResourceExistsError):
                            container.create_container()
                    with suppress(ResourceExistsError):
                        self.queue.create_queue()
                    blobs.swap(self.runs, _SECRET, secrets.token_hex(32).encode(), None, kind="text/plain")
                self._site = Site(web, self.runs, url, secret.content)
            return self._site
