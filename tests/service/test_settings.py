import ipaddress
import json
import ssl
import threading
import time
import uuid
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import jwt
import pytest
from azure.core.credentials import AccessToken
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from service_rig import GOOD, SITE

from blobgate.cli.local.azurite import ACCOUNT, run_azurite
from blobgate.service.cloud import Cloud
from blobgate.service.settings import Settings, SettingsError


def account(name):
    return f"DefaultEndpointsProtocol=https;AccountName={name};AccountKey=SECRETAA;EndpointSuffix=core.windows.net"


@pytest.mark.parametrize("name", ["plain", "myblobstore", "blob"])
def test_the_prefix_rewrites_the_blob_label_alone(name):
    values = {"DATA_STORAGE": account("other"), "DATA_DOC_STORAGE": account(name), "STATIC_WEB_URL_PREFIX": "z6.web"}
    assert Settings(values).site_url() == f"https://{name}.z6.web.core.windows.net"
    assert Settings(values | {"STATIC_WEB_URL": "https://docs.test/"}).site_url() == "https://docs.test"


@pytest.mark.parametrize(
    ("values", "method", "named"),
    [
        ({}, "data", "DATA_STORAGE"),
        ({"DATA_STORAGE": "SECRET"}, "data", "DATA_STORAGE"),
        ({"DATA_STORAGE__blobServiceUri": "http://SECRET"}, "data", "DATA_STORAGE__blobServiceUri"),
        ({"DATA_STORAGE__blobServiceUri": "https://a.test"}, "queues", "DATA_STORAGE__queueServiceUri"),
        ({"DATA_STORAGE": account("a")}, "site_url", "STATIC_WEB_URL"),
        ({"EVENT_GRID_KEY": "SECRET"}, "topic", "EVENT_GRID_ENDPOINT"),
    ],
)
def test_a_faulty_setting_is_named_and_not_quoted(values, method, named):
    with pytest.raises(SettingsError, match=named) as caught:
        getattr(Settings(values, MadeUp), method)()
    assert "SECRET" not in str(caught.value)


class MadeUp:
    """A credential whose token says whom and what it is for."""

    def __init__(self, client_id):
        self.client_id = client_id

    def get_token(self, scope, **_):
        now = int(time.time())
        claims = {"aud": scope.removesuffix("/.default"), "iss": f"https://sts.windows.net/{uuid.uuid4()}/"}
        claims |= {"iat": now - 60, "nbf": now - 60, "exp": now + 3600, "appid": self.client_id}
        return AccessToken(jwt.encode(claims, "k" * 32), now + 3600)


@pytest.fixture
def certificate(tmp_path, monkeypatch):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=loopback")
    now, day = datetime.now(UTC), timedelta(days=1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    pem, files = serialization.Encoding.PEM, (tmp_path / "cert.pem", tmp_path / "key.pem")
    files[0].write_bytes(builder.add_extension(address, False).sign(key, hashes.SHA256()).public_bytes(pem))
    files[1].write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(files[0]))
    return [str(file) for file in files]


def test_managed_identity_works_for_blobs_queues_and_the_topic(rig, certificate):
    posts = []

    class Topic(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append((self.headers, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.send_response_only(200)
            self.send_header("Content-Length", "0")
            self.end_headers()

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*certificate)
    options = ["--oauth", "basic", "--cert", certificate[0], "--key", certificate[1]]
    with run_azurite(options=options) as azurite, HTTPServer(("127.0.0.1", 0), Topic) as topic:
        topic.socket = tls.wrap_socket(topic.socket, server_side=True)
        threading.Thread(target=topic.handle_request, daemon=True).start()
        values = {
            "ROOT_FOLDER_PATH": str(rig.folder),
            "STATIC_WEB_URL": SITE,
            "DATA_STORAGE__blobServiceUri": f"{azurite.blob_url}/{ACCOUNT}",
            "DATA_STORAGE__queueServiceUri": f"{azurite.queue_url}/{ACCOUNT}",
            "DATA_STORAGE__clientId": "the-app",
            "EVENT_GRID_ENDPOINT": f"https://127.0.0.1:{topic.server_port}/api/events",
        }
        rig.cloud = Cloud(Settings(values, MadeUp), rig.checker, rig.now, settle=0)
        rig.cloud.prepare()
        rig.route(on_pass={"move_to": "clean"})
        rig.put("a.csv", GOOD)
        rig.wait(minutes=3)
        rig.sweep()
        assert rig.read("clean", "a.csv") == GOOD

    [(headers, [event])] = posts
    token = jwt.decode(headers["Authorization"].removeprefix("Bearer "), options={"verify_signature": False})
    assert (token["aud"], token["appid"], event["data"]["status"]) == (
        "https://eventgrid.azure.net",
        "the-app",
        "passed",
    )
