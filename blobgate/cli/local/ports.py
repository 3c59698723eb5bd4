"""HTTP servers that only this machine can reach."""

import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

from blobgate.errors import BlobgateError

LOOPBACK = "127.0.0.1"


class SetupError(BlobgateError):
    """Something on this machine is missing or in the way. The message says what to do."""


class Request(NamedTuple):
    method: str
    url: str
    headers: Mapping[str, str]  # with names in small letters
    body: bytes


class Response(NamedTuple):
    status: int
    body: bytes = b""
    headers: Mapping[str, str] = {"Content-Type": "text/plain; charset=utf-8"}


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    # On Windows this option would let two servers share a port.
    allow_reuse_address = not hasattr(socket, "SO_EXCLUSIVEADDRUSE")
    answer: Callable[[Request], Response]


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        url = f"http://{LOOPBACK}:{self.server.server_port}{self.path}"
        response = self.server.answer(Request(self.command, url, headers, body))
        self.send_response(response.status)
        for name, value in {**response.headers, "Content-Length": str(len(response.body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.body)

    do_POST = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not worth a line each."""


def busy(port: int) -> SetupError:
    return SetupError(f"Port {port} is in use. Stop the program that holds it, or see --help for other ports.")


@contextmanager
def serve(answer: Callable[[Request], Response], port: int = 0) -> Iterator[str]:
    """Answer requests on threads, and yield the address. Port 0 takes any free one."""
    try:
        server = _Server((LOOPBACK, port), _Handler)
    except OSError:
        raise busy(port) from None
    server.answer = answer
    with server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://{LOOPBACK}:{server.server_port}"
        finally:
            server.shutdown()
