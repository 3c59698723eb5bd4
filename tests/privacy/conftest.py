"""The service as function_app's triggers run it, and all that it lets others read."""

import json
import logging
import sys
from types import SimpleNamespace

import azure.functions as func
import pytest

import function_app
from blobgate.cli import main
from blobgate.cli.local.ports import Response, serve
from blobgate.runners.isolated.checker import Checker
from tests.service.service_rig import Rig


class Service:
    def __init__(self, rig, webhook, alerts, caplog, capfd):
        self.rig = rig
        self.webhook = webhook
        self.alerts = alerts
        self._caplog = caplog
        self._capfd = capfd

    def routes(self, *routes):
        """Each route alerts of every outcome."""
        notify = {"notify": [{"url": self.webhook, "level": "passed"}]}
        self.rig.write("routes.yml", {"routes": [route | notify for route in routes]})

    def suite(self, name):
        return json.loads((self.rig.folder / f"expectations/{name}.json").read_text(encoding="utf-8"))

    def send(self, name, content):
        """The stored result."""
        self.rig.put(name, content)
        function_app.gx_validate_blob(SimpleNamespace(container_name="data", blob_name=name))
        return self.rig.output(name)

    def ask(self, name, content):
        """The text of the HTTP answer."""
        request = func.HttpRequest("POST", "/api/validate", params={"name": name}, body=content)
        answer = function_app.gx_validate_http(request)
        assert answer.status_code == 200
        return answer.get_body().decode()

    def build_docs(self):
        assert function_app.gx_build_docs(func.HttpRequest("POST", "/api/build_docs", body=b"")).status_code == 200

    def tick(self):
        function_app.gx_sweep(None)

    def page(self, result):
        return self.rig.page(result["url"])

    def private_report(self, result):
        return self.rig.read("runs", f"{result['run_id']}/report.html").decode()

    def site(self):
        return {name: self.rig.read("$web", name).decode() for name in self.rig.names("$web")}

    def published(self):
        """Every page, event, alert and line of the log, by where it is. The log has the checking process's output."""
        return self.site() | {
            "events": json.dumps(self.rig.events),
            "alerts": json.dumps(self.alerts),
            "log": self._caplog.text + self._capfd.readouterr().err,
        }


@pytest.fixture(scope="package")
def warm_checker():
    with Checker(workers=1) as checker:
        yield checker


@pytest.fixture
def service(storage, topic, tmp_path, warm_checker, monkeypatch, caplog, capfd):
    monkeypatch.setattr("blobgate.rules.share._FRESH_SECONDS", -1)
    rig = Rig(storage, topic, tmp_path / "config", warm_checker)
    monkeypatch.setattr("blobgate.service.triggers.current", lambda: rig.cloud)
    caplog.set_level(logging.DEBUG, "blobgate")
    (rig.folder / "expectations/orders.json").unlink()
    rig.write("routes.yml", {"routes": []})
    alerts = []

    def take(request):
        alerts.append(json.loads(request.body))
        return Response(200)

    with serve(take) as webhook:
        yield Service(rig, webhook, alerts, caplog, capfd)


@pytest.fixture
def command(monkeypatch, capfd, tmp_path):
    """Runs blobgate beside the service's config folder, and gives what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")

    def run(*words, code=0):
        monkeypatch.setattr(sys, "argv", ["blobgate", *words])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capfd.readouterr()
        assert ended.value.code == code, printed
        return printed.out

    return run
