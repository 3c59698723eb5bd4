import json

import pytest
from azure.storage.blob import BlobServiceClient

from blobgate.report.site.listing import INDEX
from blobgate.report.site.pages import listing_in
from blobgate.rules import Config
from blobgate.runners.isolated.checker import Checker
from blobgate.service import triggers
from blobgate.service.cloud import Cloud
from blobgate.service.settings import Settings
from blobgate.service.site import Site
from tests.report.made import SUITE


class Account:
    """A site's two containers, with a log of the requests made to them."""

    def __init__(self, storage):
        self.storage = storage
        self.requests = []
        self.before = lambda request: None
        service = BlobServiceClient.from_connection_string(storage, raw_request_hook=self._hook, retry_total=0)
        self.service = service
        self.web, self.runs = service.create_container("$web"), service.create_container("runs")
        self.base_url = "https://docs.example"

    def _hook(self, request):
        self.requests.append(request.http_request)
        self.before(request.http_request)

    def site(self, **options):
        return Site(self.web, self.runs, self.base_url, b"secret", **options)

    def store(self, result):
        self.runs.upload_blob(f"{result.run_id}/result.json", result.to_json(), overwrite=True)

    def get(self, url):
        return self.web.download_blob(url.removeprefix(f"{self.base_url}/")).readall().decode()

    def page(self, name=INDEX):
        return self.get(self.site().index_url.replace(INDEX, name))

    def chain(self, name=INDEX):
        pages = []
        while name:
            pages.append(listing_in(self.page(name).encode()))
            name = pages[-1].older
        return pages

    def files(self, name=INDEX):
        return [run.file for page in self.chain(name) for run in page.runs]

    def everything(self):
        return {name: self.get(name) for name in self.web.list_blob_names()}


@pytest.fixture
def account(storage):
    made = Account(storage)
    with made.service:
        yield made


@pytest.fixture
def share(tmp_path):
    (tmp_path / "expectations").mkdir()
    (tmp_path / "expectations/orders.json").write_text(json.dumps(SUITE))
    (tmp_path / "routes.yml").write_text("routes: [{match: 'orders*', suite: orders}]")
    return Config(tmp_path)


@pytest.fixture(scope="session")
def warm():
    with Checker(workers=1) as checker:
        yield checker


@pytest.fixture
def deliver(account, topic, share, warm):
    """Takes a file through the whole service, and returns its event. `deliver.cloud` is that service."""

    def deliver(name, content):
        deliver.cloud.data.upload_blob(name, content)
        triggers.on_blob(deliver.cloud, "data", name)
        return topic.events[-1]

    settings = {
        "DATA_STORAGE": account.storage,
        "ROOT_FOLDER_PATH": str(share.folder),
        "STATIC_WEB_URL": account.base_url,
        "EVENT_GRID_ENDPOINT": topic.endpoint,
        "EVENT_GRID_KEY": topic.key,
    }
    deliver.cloud = Cloud(Settings(settings), warm, settle=0)
    deliver.cloud.prepare()
    return deliver


@pytest.fixture
def small_pages(monkeypatch):
    """Pages that split at 7 runs, so that a few dozen make a long chain."""
    monkeypatch.setattr("blobgate.report.site.listing.PAGE", 3)
