"""The triggers. The service is imported on the first call, so that the host can index this file at once."""

import os

import azure.functions as func
from azurefunctions.extensions.bindings.blob import BlobClient

app = func.FunctionApp(http_auth_level=func.AuthLevel.FUNCTION)
# Flex Consumption takes only EventGrid. `func start` on Azurite needs LogsAndContainerScan.
SOURCE = func.BlobSource(os.environ.get("BLOB_TRIGGER_SOURCE") or "EventGrid")


@app.blob_trigger(arg_name="blob", path="data/{name}", connection="DATA_STORAGE", source=SOURCE)
def gx_validate_blob(blob: BlobClient) -> None:
    from blobgate.service import triggers

    triggers.on_blob(triggers.current(), blob.container_name, blob.blob_name)


@app.queue_trigger(arg_name="message", queue_name="validate", connection="DATA_STORAGE")
def gx_validate_queue(message: func.QueueMessage) -> None:
    from blobgate.service import triggers

    triggers.on_message(triggers.current(), message)


@app.queue_trigger(arg_name="message", queue_name="validate-poison", connection="DATA_STORAGE")
def gx_poison_queue(message: func.QueueMessage) -> None:
    from blobgate.service import triggers

    triggers.on_poison(triggers.current(), message)


@app.timer_trigger(arg_name="timer", schedule="0 */5 * * * *")
def gx_sweep(timer: func.TimerRequest) -> None:
    from blobgate.service import triggers

    triggers.on_timer(triggers.current())


# The answer leads to every page, so no key that a sender holds may open this.
@app.route(route="build_docs", methods=["GET", "POST"], auth_level=func.AuthLevel.ADMIN)
def gx_build_docs(req: func.HttpRequest) -> func.HttpResponse:
    from blobgate.service import triggers, web

    return web.build_docs(triggers.current())


@app.route(route="validate", methods=["POST"])
def gx_validate_http(req: func.HttpRequest) -> func.HttpResponse:
    from blobgate.service import triggers, web

    return web.validate(triggers.current(), req)
