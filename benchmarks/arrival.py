"""One whole arrival on Azurite, warm, from the trigger until the event has left: 10,000 rows and 3 checks.

First blobgate beside the plain recipe, which runs in a process of its own: download, a GX file context,
`Checkpoint.run` with its docs action, the upload of the pages that changed and of the result, and the event.
Then the same arrival with 15 ms added to each storage call, as real storage is further away than Azurite.
Last, blobgate's cost, to its very last step, with few and with many stored runs. Azurite answers every request more
slowly as a container fills, so the account with few runs gets as many other blobs, and the two take turns.
"""

import argparse
import io
import multiprocessing
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch
from urllib.parse import unquote, urlsplit

from azure.core.messaging import CloudEvent
from azure.core.pipeline.transport import RequestsTransport

from benchmarks import bed
from blobgate.cli.local.azurite import run_azurite
from blobgate.cli.local.topic import run_topic
from blobgate.runners.isolated.checker import Checker
from blobgate.service import triggers
from blobgate.service.cloud import Cloud
from blobgate.service.settings import Settings
from blobgate.service.stores.runs import Judgement

WARM_UP = 3
ADDED_SECONDS = 0.015


class Call(NamedTuple):
    started: float
    method: str
    path: str


@contextmanager
def distant_storage(blob_url: str) -> Iterator[list[Call]]:
    """Delays each request to this storage, and lists it."""
    calls: list[Call] = []
    real_send = RequestsTransport.send

    def send(transport, request, **options):
        if request.url.startswith(blob_url):
            inside_account = unquote(urlsplit(request.url).path).split("/", 2)[-1]
            calls.append(Call(time.perf_counter(), request.method, inside_account))
            time.sleep(ADDED_SECONDS)
        return real_send(transport, request, **options)

    with patch.object(RequestsTransport, "send", send):
        yield calls


def measure_distant(cloud: Cloud, blob_url: str, event_left: Callable[[], float], rounds: int, bad: bool) -> None:
    """Prints the median waits, and the calls of the last arrival with the time at which each began."""
    content = bed.trips(10_000, bad)
    until_event = []
    until_end = []
    for number in range(WARM_UP + rounds):
        name = f"distant-{bad}{number}.csv"
        cloud.data.upload_blob(name, content)
        with distant_storage(blob_url) as calls:
            started = time.perf_counter()
            triggers.on_blob(cloud, "data", name)
            until_end.append(time.perf_counter() - started)
        until_event.append(event_left() - started)

    kind = "failing" if bad else "passing"
    print(f"\nA {kind} file, with {ADDED_SECONDS * 1000:.0f} ms added to each of its {len(calls)} storage calls")
    for call in calls:
        print(f"{(call.started - started) * 1000:>6.0f} ms  {call.method:<7}{call.path}")
    print(f"Median wait until the event:     {median(until_event[WARM_UP:]) * 1000:.0f} ms")
    print(f"Median wait until the last step: {median(until_end[WARM_UP:]) * 1000:.0f} ms", flush=True)


def plain_recipe(values: dict[str, str], project: str, names: list[str], keep_context: bool) -> list[float]:
    import great_expectations as gx
    import pandas as pd

    context = gx.get_context(mode="file", project_root_dir=project)
    context.variables.progress_bars = {"globally": False}
    context.variables.save()
    batch = (
        context.data_sources.add_pandas("files")
        .add_dataframe_asset("trips")
        .add_batch_definition_whole_dataframe("all")
    )
    suite = context.suites.add(gx.ExpectationSuite("trips", expectations=bed.CHECKS))
    definition = context.validation_definitions.add(gx.ValidationDefinition(name="trips", data=batch, suite=suite))
    docs = gx.checkpoint.UpdateDataDocsAction(name="docs")
    checkpoint = context.checkpoints.add(
        gx.Checkpoint(name="trips", validation_definitions=[definition], actions=[docs])
    )

    account, topic = Settings(values).data(), Settings(values).topic()
    site, uploaded, times = Path(project, "gx/uncommitted/data_docs/local_site"), {}, []
    for name in names:
        started = time.perf_counter()
        frame = pd.read_csv(io.BytesIO(account.get_blob_client("data", name).download_blob().readall()))
        if not keep_context:
            checkpoint = gx.get_context(mode="file", project_root_dir=project).checkpoints.get("trips")
        result = checkpoint.run(batch_parameters={"dataframe": frame})
        for page in site.rglob("*"):
            if page.is_file() and uploaded.get(page) != (content := page.read_bytes()):
                account.get_blob_client("$web", page.relative_to(site).as_posix()).upload_blob(content, overwrite=True)
                uploaded[page] = content
        account.get_blob_client("output", f"{name}.json").upload_blob(result.describe(), overwrite=True)
        topic.send(CloudEvent("plain", "File.Checked", subject=name, data={"success": result.success}))
        times.append(time.perf_counter() - started)
    return times


def store_runs(cloud: Cloud, count: int, like: str) -> None:
    """Results, pages and index entries, as that many arrivals would have left them."""
    model, rules = cloud.run_store.judgement(like).result, cloud.config.rules_for("a.csv")

    def store(number: int) -> None:
        when = model.validated_at + timedelta(microseconds=number + 1)
        update = {"run_id": f"{number:032x}", "file": f"data/old/{number}.csv", "validated_at": when}
        result = model.model_copy(update=update | {"url": cloud.site.page_url(update["run_id"])})
        cloud.run_store.make_final(Judgement(result))
        cloud.site.publish_run(result)
        cloud.site.record_run(result, rules)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(store, range(count)))


def add_ballast(cloud: Cloud, count: int) -> None:
    """Two blobs for each run that is not there, where its result and its page would be."""
    places = [(container, f"{number:032x}/ballast") for number in range(count) for container in ("runs", "$web")]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda place: cloud.account.get_blob_client(*place).upload_blob(b"x"), places))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--stored", type=int, default=10_000, help="0 leaves the last part out")
    parser.add_argument("--distant-only", action="store_true", help="run only the part with slower storage")
    options = parser.parse_args()
    left: list[float] = []

    with (
        TemporaryDirectory() as scratch,
        run_azurite(accounts=["ours", "plain", "distant", "few", "many"]) as azurite,
        run_topic(lambda event: left.append(time.perf_counter())) as topic,
        Checker() as checker,
    ):

        def account(name: str) -> Cloud:
            values = bed.settings(Path(scratch, name), azurite.connection_string(name), topic.endpoint, topic.key)
            cloud = Cloud(Settings(values), checker)
            cloud.prepare()
            return cloud

        def arrive(cloud: Cloud, name: str, content: bytes) -> tuple[float, float]:
            cloud.data.upload_blob(name, content)
            started = time.perf_counter()
            triggers.on_blob(cloud, "data", name)
            return left[-1] - started, time.perf_counter() - started

        def distant() -> None:
            cloud = account("distant")
            for bad in (False, True):
                measure_distant(cloud, azurite.blob_url, lambda: left[-1], options.rounds, bad)

        if options.distant_only:
            distant()
            return

        ours, plain = account("ours"), account("plain")
        print(f"{'Median, ms':<14}{'blobgate':>10}{'plain GX':>18}{'context kept':>18}")
        for label, bad in (("passing file", False), ("failing file", True)):
            content, names = bed.trips(10_000, bad), [f"{bad}{n}.csv" for n in range(WARM_UP + options.rounds)]
            topic.events.clear()
            took = median([arrive(ours, name, content)[0] for name in names][WARM_UP:])
            row = f"{label:<14}{took * 1000:>10.0f}"
            for name in names:
                plain.data.upload_blob(name, content)
            for keep in (False, True):
                with (
                    ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
                    TemporaryDirectory() as project,
                ):
                    theirs = median(
                        pool.submit(plain_recipe, plain.settings.values, project, names, keep).result()[WARM_UP:]
                    )
                row += f"{f'{theirs * 1000:.0f} ({theirs / took:.1f}x)':>18}"
            assert [event["data"]["success"] for event in topic.events] == [not bad] * 3 * len(names)
            print(row, flush=True)

        distant()

        if options.stored:
            content, clouds = bed.trips(10_000), {10: account("few"), options.stored: account("many")}
            for count, cloud in clouds.items():
                arrive(cloud, "first.csv", content)
                store_runs(cloud, count - 1, topic.events[-1]["id"])
                add_ballast(cloud, options.stored - count)
            rounds = [[arrive(cloud, f"{n}.csv", content) for cloud in clouds.values()] for n in range(options.rounds)]
            print(f"\n{'Median, ms':<22}{'10 runs':>10}{f'{options.stored:,} runs':>14}")
            for column, label in enumerate(("until the event", "until the last step")):
                few, many = (median(pair[side][column] for pair in rounds) for side in (0, 1))
                print(f"{label:<22}{few * 1000:>10.0f}{many * 1000:>14.0f} ({many / few:.2f}x)")


if __name__ == "__main__":
    main()
