import json
from types import SimpleNamespace

import pytest
from azure.core.pipeline.transport import RequestsTransport
from service_rig import Rig

from blobgate.cli.local.ports import Response, serve
from blobgate.runners.isolated.checker import Checker
from blobgate.service import jobs


@pytest.fixture(scope="session")
def checker():
    with Checker(workers=2) as warm:
        yield warm


@pytest.fixture
def rig(storage, topic, tmp_path, checker, monkeypatch):
    monkeypatch.setattr("blobgate.rules.share._FRESH_SECONDS", -1)
    monkeypatch.setattr("blobgate.service.notify.topic.WAITS", (0, 0, 0))
    return Rig(storage, topic, tmp_path / "config", checker)


@pytest.fixture
def wire(monkeypatch):
    """Every request of the Azure SDKs goes through `wire.hook(request, send)`, and is noted in `wire.seen`."""
    real = RequestsTransport.send
    wire = SimpleNamespace(seen=[], hook=lambda request, send: send())

    def send(transport, request, **options):
        wire.seen.append(request)
        return wire.hook(request, lambda: real(transport, request, **options))

    monkeypatch.setattr(RequestsTransport, "send", send)
    return wire


@pytest.fixture
def delayed(monkeypatch):
    """Messages that are sent with a delay become visible at once, and their delays are listed here."""
    real, delays = jobs.send, []

    def send(queue, job, delay=0):
        delays.extend([delay] if delay else [])
        real(queue, job)

    monkeypatch.setattr(jobs, "send", send)
    return delays


@pytest.fixture
def hook():
    """A webhook on loopback that answers with `hook.status`, and lists what it accepted in `hook.posts`."""
    hook = SimpleNamespace(posts=[], urls=[], status=200)

    def answer(request):
        hook.urls.append(request.url)
        if hook.status == 200:
            hook.posts.append(json.loads(request.body))
        return Response(hook.status)

    with serve(answer) as hook.url:
        yield hook
