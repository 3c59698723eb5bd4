"""The local stack's parts, with small functions in place of the app's."""

import json
import socket
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from azure.functions import HttpResponse
from azure.storage.blob import BlobServiceClient, ContentSettings
from azure.storage.queue import QueueClient

from blobgate.cli.local.azurite import run_azurite
from blobgate.cli.local.drop import DropFolder
from blobgate.cli.local.functions import Function
from blobgate.cli.local.host import BLOB_POISON, Host
from blobgate.cli.local.ports import Request, SetupError, serve
from blobgate.cli.local.web import answer
from blobgate.errors import Outage

NOON = datetime(2027, 1, 2, 12, 1, tzinfo=UTC)


@pytest.fixture
def account(storage):
    with BlobServiceClient.from_connection_string(storage) as account:
        yield account


@pytest.fixture
def data(account):
    return account.create_container("data")


def on_blob(call):
    return Function("blob", {"type": "blobTrigger", "path": "data/{name}"}, call)


def on_queue(name, call):
    return Function(name, {"type": "queueTrigger", "queueName": name}, call)


def settle(host, now=NOON, rounds=1):
    for _ in range(rounds):
        host.poll(now)
        host.wait()


def test_each_new_version_of_a_blob_is_triggered_once(storage, data):
    seen = []
    data.upload_blob("before the start.csv", b"0")
    with closing(Host([on_blob(lambda blob: seen.append(blob.download_blob().readall()))], {}, storage)) as host:
        for content in (b"1", b"2"):
            data.upload_blob("é/100% a+b #1.csv", content, overwrite=True)
            settle(host, rounds=2)
    assert seen == [b"1", b"2"]


def test_failures_are_retried_as_host_json_says_and_then_poisoned(storage, data):
    tries, poisoned = [], []

    def fail(argument):
        tries.append(getattr(argument, "dequeue_count", "blob"))
        raise Outage("away")

    functions = [on_blob(fail), on_queue("validate", fail)]
    functions += [
        on_queue(name, lambda got: poisoned.append(got.get_json())) for name in ("validate-poison", BLOB_POISON)
    ]
    with closing(Host(functions, {"extensions": {"queues": {"maxDequeueCount": 2}}}, storage)) as host:
        QueueClient.from_connection_string(storage, "validate").send_message('{"file": "data/a.csv"}')
        settle(host, rounds=4)
        data.upload_blob("b.csv", b"1")
        settle(host, rounds=4)
    assert tries == [1, 2, "blob", "blob"]
    assert poisoned[0] == {"file": "data/a.csv"}
    assert [(body["ContainerName"], body["BlobName"]) for body in poisoned[1:]] == [("data", "b.csv")]


def test_a_timer_fires_at_the_start_and_then_on_its_schedule(storage, data):
    calls, counts = [], []
    timer = Function("sweep", {"type": "timerTrigger", "schedule": "0 */5 * * * *"}, calls.append)
    with closing(Host([on_blob(print), timer], {}, storage)) as host:
        for minutes in (0, 3, 4, 5, 60):
            settle(host, NOON + timedelta(minutes=minutes))
            counts.append(len(calls))
    assert counts == [1, 1, 2, 2, 3]


def test_a_dropped_file_goes_up_whole_and_once_also_across_restarts(tmp_path, data):
    folder, ledger = tmp_path / "drop", tmp_path / "ledger.json"
    drop = DropFolder(folder, ledger, data)
    (folder / "a").mkdir()
    (folder / ".DS_Store").write_bytes(b"hidden")
    for content in (b"half", b"half and whole"):
        (folder / "a" / "é.csv").write_bytes(content)
        drop.poll()
        assert list(data.list_blobs()) == []
    drop.poll()
    assert list(data.list_blob_names()) == ["a/é.csv"]
    assert data.download_blob("a/é.csv").readall() == b"half and whole"

    data.delete_blob("a/é.csv")
    again = DropFolder(folder, ledger, data)
    again.poll()
    again.poll()
    assert list(data.list_blobs()) == []


@pytest.mark.parametrize(
    ("method", "path", "status", "body"),
    [
        ("POST", "/api/echo?name=a+b%25", 201, json.dumps([{"name": "a b%"}, "sent"]).encode()),
        ("GET", "/api/echo", 405, b"api/echo does not take GET."),
        ("GET", "/a%20b/", 200, b"<p>"),
        ("GET", "/a%20b/index.html?x=1", 200, b"<p>"),
        ("GET", "/", 404, b"no such page"),
        ("GET", "/%2e%2e/data/private.csv", 404, b"no such page"),
    ],
)
def test_one_address_serves_the_routes_and_the_site(account, data, method, path, status, body):
    data.upload_blob("private.csv", b"secret")
    web = account.create_container("$web")
    web.upload_blob("a b/index.html", b"<p>", content_settings=ContentSettings("text/html"))

    def echo(request):
        return HttpResponse(json.dumps([dict(request.params), request.get_body().decode()]), status_code=201)

    functions = [Function("echo", {"type": "httpTrigger", "route": "echo", "methods": ["POST"]}, echo)]
    response = answer(Request(method, f"http://127.0.0.1{path}", {}, b"sent"), functions, web)
    assert response.status == status and body in response.body
    assert (response.headers["Content-Type"] == "text/html") == (status == 200)


def test_a_busy_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        for starting in (serve(print, port), run_azurite(ports=(0, port))):
            with pytest.raises(SetupError, match=f"Port {port} is in use"), starting:
                pass


def test_a_missing_node_is_named(project, blobgate, monkeypatch):
    monkeypatch.setenv("PATH", str(project))
    code, said = blobgate("dev")
    assert code == 2 and said.startswith("Error: The local stack needs Node.js 20")


@pytest.mark.parametrize("command", ["dev", "demo"])
def test_outside_a_project_the_way_to_one_is_given(command, tmp_path, blobgate, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, said = blobgate(command)
    assert code == 2 and "blobgate init app" in said and list(tmp_path.iterdir()) == []
