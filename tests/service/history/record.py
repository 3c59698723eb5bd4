"""Records 0.1.0.zip: all that release 0.1.0 (commit 508ea3d) stored while it served a few feeds.

Run it with that commit's code first on the path:

    git worktree add ../released 508ea3d
    PYTHONPATH=../released python tests/service/history/record.py

The archive holds the rules, the events that were sent, and Azurite's own files, which keep every ETag and time.
"""

import json
import os
import shutil
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from blobgate import Outage
from blobgate.cli.local.azurite import run_azurite
from blobgate.cli.local.ports import Response, serve
from blobgate.runners.isolated.checker import Checker
from blobgate.service import triggers
from blobgate.service.cloud import Cloud
from blobgate.service.settings import Settings

GOOD = b"id,qty\n1,5\n2,6\n"
WARNED = b"id,qty\n1,50\n"
BAD = b"id,qty\n1,5\n2,987654\n"
ROUTES = """
routes:
  - match: "orders_*.csv"
    checkpoint: orders
    on_pass: {copy_to: clean}
    on_fail: {move_to: quarantine}
    notify: ["${TEAM_HOOK}", "${SENDER_HOOK}"]
  - regex: 'stock_(?P<site>[a-z]+)\\.txt'
    suite: orders
    name: stock
    parameters: {most: 100, since: 2027-01-01}
    read: {format: csv, sep: ";", encoding: utf-8, null_values: [n/a]}
    show_values: true
  - {match: "north_*.csv", suite: sales, drift: {min_runs: 5}, expect: {cron: "CRON"}}
  - {match: "south_*.csv", suite: sales, drift: {min_runs: 5}}
  - {match: "daily.csv", suite: sales, name: daily, drift: true}
  - {match: "broken_*.csv", suite: broken}
ignore: ["*.tmp"]
limits: {max_bytes: 100000}
"""


def between(most, **more):
    kwargs = {"column": "qty", "min_value": 1, "max_value": most}
    return {"type": "expect_column_values_to_be_between", "kwargs": kwargs} | more


def write_rules(folder, due):
    orders = [between(100, meta={"owner": "Zoë"}), between(10.5, severity="warning", description="A van holds ten.")]
    files = {
        "routes.yml": ROUTES.replace("CRON", f"{due.minute} {due.hour} * * *"),
        "checkpoints/orders.yml": "expectation_suite_name: orders\nevaluation_parameters: {since: 2027-01-01}\n",
        "expectations/orders.json": json.dumps({"name": "orders", "expectations": orders, "notes": "Daily."}),
        "expectations/sales.json": json.dumps({"name": "sales", "expectations": [between(100)]}),
        "expectations/broken.json": '{"expectations": [',
        "plugins/sizes.py": "MOST = 100\n",
        "plugins/sizes.txt": "small\nlarge\n",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def sales(rows):
    return b"id,qty\n" + b"".join(b"%d,%d\n" % (row, 1 + row % 9) for row in range(rows))


def serve_feeds(cloud, world):
    def arrive(name, content):
        cloud.data.upload_blob(name, content, overwrite=True)
        with suppress(Outage):
            triggers.on_blob(cloud, "data", name)

    cloud.prepare()
    triggers.on_timer(cloud)
    arrive("orders_passed.csv", GOOD)
    arrive("orders_warned.csv", WARNED)
    arrive("orders_failed.csv", BAD)
    arrive("orders_large.csv", GOOD * 10_000)
    arrive("stock_leeds.txt", BAD.replace(b",", b";"))
    arrive("broken_1.csv", GOOD)
    arrive("unrouted.dat", GOOD)
    for day in range(5):
        arrive(f"north_{day}.csv", sales(500 + day))
        arrive(f"south_{day}.csv", sales(20 + day))
    for day in range(8):
        arrive("daily.csv", sales(300 + day))

    world.refused = "/sender"
    arrive("orders_owed_alert.csv", BAD)
    world.refused = "/topic"
    arrive("orders_owed_event.csv", BAD)


def main():
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    world = SimpleNamespace(events=[], refused="nothing")

    def answer(request):
        if world.refused in request.url:
            return Response(401)
        if "/topic" in request.url:
            world.events += json.loads(request.body)
        return Response(200)

    with TemporaryDirectory() as scratch, serve(answer) as address, Checker() as checker:
        folder = Path(scratch)
        due = datetime.now(UTC).replace(second=0, microsecond=0) + timedelta(hours=1)
        write_rules(folder / "config", due)
        os.environ.update(TEAM_HOOK=f"{address}/team", SENDER_HOOK=f"{address}/sender")
        (folder / "storage").mkdir()
        with run_azurite(folder / "storage") as azurite:
            settings = {
                "DATA_STORAGE": azurite.connection_string(),
                "ROOT_FOLDER_PATH": str(folder / "config"),
                "STATIC_WEB_URL": "https://site.test",
                "EVENT_GRID_ENDPOINT": f"{address}/topic",
                "EVENT_GRID_KEY": "key",
            }
            cloud = Cloud(Settings(settings), checker, settle=0)
            serve_feeds(cloud, world)
            facts = {"index": cloud.site.index_url, "due": due.isoformat(), "events": world.events}
        for table in (folder / "storage").glob("*.json"):
            table.write_text(json.dumps(json.loads(table.read_bytes()) | {"filename": table.name}))
        (folder / "facts.json").write_text(json.dumps(facts, indent=1))
        shutil.make_archive(str(Path(__file__).with_name("0.1.0")), "zip", folder)


if __name__ == "__main__":
    main()
