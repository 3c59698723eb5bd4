"""One address for the app's HTTP functions, under /api/, and for the static website."""

from urllib.parse import parse_qsl, unquote, urlsplit

from azure.core.exceptions import ResourceNotFoundError
from azure.functions import HttpRequest, HttpResponse
from azure.storage.blob import ContainerClient

from blobgate.cli.local.functions import Function
from blobgate.cli.local.host import invoke
from blobgate.cli.local.ports import Request, Response
from blobgate.service.jobs import addressable

_NOT_FOUND = Response(404, b"There is no such page. The index is at the address that /api/build_docs gives.")


def answer(request: Request, functions: list[Function], web: ContainerClient) -> Response:
    """As with `func start`, no function asks for its key."""
    address = urlsplit(request.url)
    path = unquote(address.path).removeprefix("/")
    for function in functions:
        if function.kind == "http" and path == f"api/{function.trigger['route']}":
            if request.method not in map(str, function.trigger["methods"]):
                return Response(405, f"{path} does not take {request.method}.".encode())
            query = dict(parse_qsl(address.query))
            given = HttpRequest(request.method, request.url, headers=request.headers, params=query, body=request.body)
            reply = invoke(function, given)
            if not isinstance(reply, HttpResponse):
                return Response(500)
            return Response(reply.status_code, reply.get_body(), {"Content-Type": reply.mimetype, **reply.headers})
    return _page(web, f"{path}index.html" if path.endswith("/") or not path else path)


def _page(web: ContainerClient, name: str) -> Response:
    if not addressable(name):
        return _NOT_FOUND
    try:
        blob = web.download_blob(name, decompress=False)
    except ResourceNotFoundError:
        return _NOT_FOUND
    settings = blob.properties.content_settings
    headers = {
        "Content-Type": settings.content_type,
        "Content-Encoding": settings.content_encoding,
        "Cache-Control": settings.cache_control,
    }
    return Response(200, blob.readall(), {name: value for name, value in headers.items() if value})
