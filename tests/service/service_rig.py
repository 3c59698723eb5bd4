"""The service on one Azurite account, with a clock that tests can move."""

import json
import re
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from azure.core.exceptions import AzureError
from azure.functions.queue import QueueMessage

from blobgate.service import triggers
from blobgate.service.cloud import Cloud
from blobgate.service.settings import Settings

SITE = "https://site.test"
GOOD = b"id,qty\n1,5\n2,6\n"
BAD = b"id,qty\n1,5\n2,987654\n"


def check(kind, **kwargs):
    return {"type": f"expect_{kind}", "kwargs": kwargs}


def qty(most=100):
    return check("column_values_to_be_between", column="qty", min_value=1, max_value=most)


class Cut(BaseException):
    """Gets past the SDK's own retries, as an outage that outlasts them would."""


def at(wire, method, pattern, action):
    """Run `action` once, just before the first such request."""

    def hook(request, send):
        if request.method == method and re.search(pattern, request.url):
            wire.hook = lambda request, send: send()
            action()
        return send()

    wire.hook = hook


def cut():
    raise Cut


def storage_event(name, api="PutBlob", **data):
    subject = f"/blobServices/default/containers/data/blobs/{name}"
    return {"eventType": "Microsoft.Storage.BlobCreated", "subject": subject, "data": {"api": api} | data}


@contextmanager
def topic_away(wire):
    def refuse(request, send):
        if "/api/events" in request.url:
            raise AzureError("away")
        return send()

    wire.hook = refuse
    yield
    wire.hook = lambda request, send: send()


class Summarizing:
    """A checker whose summary of a file is its number of rows, and that notes the history it is given."""

    def __init__(self, checker):
        self._checker, self.histories = checker, []

    def warm_up(self):
        self._checker.warm_up()

    def check(self, stream, arrival, rules, history, sink):
        self.histories.append([summary["rows"] for summary in history])
        result = self._checker.check(stream, arrival, rules, sink=sink)
        return result.model_copy(update={"summary": {"rows": result.rows}})


class Rig:
    def __init__(self, storage, topic, folder, checker):
        self.folder, self.events, self.checker = folder, topic.events, checker
        self.values = {
            "DATA_STORAGE": storage,
            "ROOT_FOLDER_PATH": str(folder),
            "STATIC_WEB_URL": SITE,
            "EVENT_GRID_ENDPOINT": topic.endpoint,
            "EVENT_GRID_KEY": topic.key,
        }
        self.skew = timedelta(0)
        self.cloud = self.worker()
        self.cloud.prepare()
        self.suite(qty())
        self.route()

    def now(self):
        return datetime.now(UTC) + self.skew

    def wait(self, **span):
        self.skew += timedelta(**span)

    def worker(self):
        """As another process would be."""
        return Cloud(Settings(self.values), self.checker, self.now, settle=0)

    def write(self, path, content):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")

    def suite(self, *checks):
        self.write("expectations/orders.json", {"name": "orders", "expectations": checks})

    def route(self, limits=None, **options):
        route = {"match": "*.csv"} | ({} if "checkpoint" in options else {"suite": "orders"}) | options
        self.write("routes.yml", {"routes": [route], "ignore": ["*.tmp"], "limits": limits or {}})

    def put(self, name, content, **options):
        blob = self.cloud.data.get_blob_client(name)
        return blob.upload_blob(content, overwrite=True, **options)["etag"].strip('"')

    def trigger(self, name, cloud=None):
        triggers.on_blob(cloud or self.cloud, "data", name)

    def arrive(self, name, content):
        self.put(name, content)
        self.trigger(name)
        return self.output(name)

    def revalidate(self, name, **options):
        self.tell({"file": f"data/{name}"} | options)

    def touch(self, name, **metadata):
        """Sets metadata, as a consumer that marks its files does. Storage raises no event for that."""
        self.cloud.data.get_blob_client(name).set_blob_metadata(metadata or {"loaded": uuid.uuid4().hex})

    def tell(self, body, handler=triggers.on_message, id="m1", tries=1):
        body = body if isinstance(body, str | bytes) else json.dumps(body)
        handler(self.cloud, QueueMessage(id=id, body=body, dequeue_count=tries))

    def queued(self):
        """Takes the messages that are visible."""
        messages = list(self.cloud.queue.receive_messages(messages_per_page=32))
        for message in messages:
            self.cloud.queue.delete_message(message)
        return [json.loads(message.content) for message in messages]

    def sweep(self):
        """Sweeps, and handles and returns what that queued."""
        triggers.on_timer(self.cloud)
        messages = self.queued()
        for message in messages:
            self.tell(message)
        return messages

    def names(self, container, prefix=None):
        return list(self.cloud.account.get_container_client(container).list_blob_names(name_starts_with=prefix))

    def read(self, container, name):
        return self.cloud.account.get_blob_client(container, name).download_blob().readall()

    def output(self, name):
        return json.loads(self.read("output", f"{name}.json"))

    def page(self, url):
        assert url.startswith(SITE)
        return self.read("$web", urlsplit(url).path[1:]).decode()

    def runs(self):
        return [name.partition("/")[0] for name in self.names("runs") if name.endswith("/result.json")]

    def open_runs(self):
        return self.names("runs", "_state/open/")

    def statuses(self):
        return [event["data"]["status"] for event in self.events]
