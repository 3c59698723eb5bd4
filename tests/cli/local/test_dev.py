"""blobgate dev as a user runs it: a process of its own, with the real function_app.py."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from urllib.request import urlopen

import psutil
import pytest
from azure.storage.blob import BlobServiceClient
from azure.storage.queue import QueueClient

from blobgate.cli.local.functions import Function
from blobgate.cli.local.host import Host

DEV = [sys.executable, "-m", "blobgate", "dev", "--port", "0", "--storage-port", "0"]
pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")


class Dev(subprocess.Popen):
    def line(self, start):
        """The last word of the next line that starts so."""
        said = []
        for line in self.stdout:
            said.append(line)
            if line.strip().startswith(start):
                return line.split()[-1]
        raise AssertionError("".join(said))


@contextmanager
def running():
    with Dev(DEV, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", start_new_session=True) as dev:
        guard = threading.Timer(240, dev.kill)  # ends a test that would hang
        guard.start()
        try:
            dev.index = dev.line("Docs (re)built")
            dev.line("Storage")
            yield dev
        finally:
            guard.cancel()
            dev.kill()


def fetch(url, body=None):
    with urlopen(url, body) as page:
        return page.read().decode()


def test_dev_serves_every_trigger_keeps_its_data_and_stops_all_it_started(project, blobgate):
    good, bad = sorted((project / "samples").glob("*.csv"))
    with running() as dev:
        (project / "drop" / "été 100%+").mkdir()
        shutil.copy(bad, project / "drop" / "été 100%+")
        dev.line("Event  Blobgate.File.Failed  data/été 100%+/trips_2026-02.csv")
        page = dev.line("Page")
        assert "passenger_count" in fetch(page)

        values = json.loads((project / ".blobgate" / "settings.json").read_bytes())["Values"]
        url = values["STATIC_WEB_URL"]
        assert json.loads(fetch(f"{url}/api/validate?name={good.name}", good.read_bytes()))["status"] == "passed"
        with QueueClient.from_connection_string(values["DATA_STORAGE"], "validate") as queue:
            queue.send_message(json.dumps({"file": f"data/été 100%+/{bad.name}", "force": True}))
        assert dev.line("Page") != page

        code, said = blobgate("doctor", "--settings", ".blobgate/settings.json", "--probe", good)
        assert code == 0, said
        assert blobgate("dev") == (2, "Error: blobgate is already running in this folder. Stop that one first.\n")

        children = psutil.Process(dev.pid).children(recursive=True)
        os.killpg(dev.pid, signal.SIGINT)  # as a terminal does
        assert "Traceback" not in dev.stdout.read()
        assert dev.wait() == 0
        assert len(children) > 1 and not any(child.is_running() for child in children)

    with running() as dev:
        new_url = dev.index.rsplit("/", 2)[0]
        assert "passenger_count" in fetch(page.replace(url, new_url))
        assert bad.name in fetch(dev.index)
        dev.terminate()
        assert dev.wait() == 0


def test_the_local_host_raises_a_trigger_for_each_upload_and_none_for_metadata(storage):
    calls = []
    blob = Function("on_blob", {"type": "blobTrigger", "path": "data/{name}"}, calls.append)
    with BlobServiceClient.from_connection_string(storage) as account:
        file = account.create_container("data").get_blob_client("a.csv")

        def upload():
            file.upload_blob(b"a\n1\n", overwrite=True)

        counts = []
        with closing(Host([blob], {}, storage)) as host:
            for change in (upload, upload, lambda: file.set_blob_metadata({"loaded": "yes"}), upload):
                change()
                host.poll(datetime.now(UTC))
                host.wait()
                counts.append(len(calls))
    assert counts == [1, 2, 2, 3]
