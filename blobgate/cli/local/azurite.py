"""Azurite, the Azure Storage emulator: installed once for each user, and run on loopback."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from blobgate.cli.local.ports import LOOPBACK, SetupError, busy

# The emulator's published account, which `UseDevelopmentStorage=true` and Storage Explorer know. It is no secret.
ACCOUNT = "devstoreaccount1"
KEY = "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw=="

_PINS = Path(__file__).with_name("npm")
_NEEDS_NODE = "The local stack needs Node.js 20 or newer, and `{}` is not on PATH. Install it from https://nodejs.org."
# Azurite saves its data on SIGTERM, which Windows cannot send. The end of its input works everywhere, and also
# comes when this process is killed, so that Azurite never outlives it.
_LAUNCH = """
process.stdout.on('error', () => {});
process.stdin.on('end', () => process.emit('SIGTERM') || process.exit()).resume();
require(process.argv[1]);
"""


@dataclass(frozen=True)
class Azurite:
    blob_url: str
    queue_url: str
    key: str

    def connection_string(self, account: str = ACCOUNT) -> str:
        return (
            f"DefaultEndpointsProtocol={self.blob_url.partition(':')[0]};AccountName={account};AccountKey={self.key};"
            f"BlobEndpoint={self.blob_url}/{account};QueueEndpoint={self.queue_url}/{account};"
        )


def _program(name: str) -> str:
    if found := shutil.which(name):
        return found
    raise SetupError(_NEEDS_NODE.format(name))


def install() -> Path:
    """The folder of the pinned Azurite. The first call fetches it with npm."""
    digest = hashlib.sha256((_PINS / "package-lock.json").read_bytes()).hexdigest()[:12]
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "blobgate" / f"azurite-{digest}"
    if not home.exists():
        command = [_program("npm"), "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        print(f"Installing Azurite into {home}. This happens once.", file=sys.stderr)
        home.parent.mkdir(parents=True, exist_ok=True)
        # Moved into place only when whole, so that neither Ctrl-C nor a second installer leaves half of it.
        with tempfile.TemporaryDirectory(dir=home.parent) as scratch:
            draft = Path(shutil.copytree(_PINS, Path(scratch, "azurite"), copy_function=shutil.copyfile))
            npm = subprocess.run(command, cwd=draft, capture_output=True, text=True, errors="replace")
            if npm.returncode:
                raise SetupError(f"npm could not install Azurite:\n{npm.stderr.strip()}")
            if not home.exists():
                draft.rename(home)
    return home / "node_modules" / "azurite"


@contextmanager
def run_azurite(
    folder: Path | None = None,
    ports: tuple[int, int] = (0, 0),
    accounts: Sequence[str] = (ACCOUNT,),
    key: str = KEY,
    options: Sequence[str] = (),
) -> Iterator[Azurite]:
    """Keeps its data in `folder`, or in memory. `ports` are for blobs and queues, and 0 takes any free one."""
    command = [_program("node"), "-e", _LAUNCH, "--", str(install() / "dist" / "src" / "azurite.js")]
    command += ["--silent", "--skipApiVersionCheck", "--disableTelemetry", *options]
    command += ["--location", str(folder)] if folder else ["--inMemoryPersistence"]
    for service, port in zip(("blob", "queue", "table"), (*ports, 0), strict=True):
        command += [f"--{service}Host", LOOPBACK, f"--{service}Port", str(port)]
    with subprocess.Popen(
        command,
        env=os.environ | {"AZURITE_ACCOUNTS": ";".join(f"{account}:{key}" for account in accounts)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        # Ctrl-C must not reach it: the functions that are running still need their storage.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    ) as process:
        assert process.stdin and process.stdout
        drain = threading.Thread(target=deque, args=(process.stdout, 0), daemon=True)
        try:
            urls = _addresses(process.stdout)
            drain.start()
            yield Azurite(urls["Blob"], urls["Queue"], key)
        finally:
            process.stdin.close()
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                process.kill()
            if drain.is_alive():
                drain.join()


def _addresses(output: Iterator[str]) -> dict[str, str]:
    urls, said = {}, ""
    for line in output:
        said += line
        if found := re.search(r"Azurite (\w+) service is successfully listening at (\S+)", line):
            urls[found[1]] = found[2]
        if "Table" in urls:  # the last to start
            return urls
    if taken := re.search(r"EADDRINUSE.*:(\d+)", said):
        raise busy(int(taken[1]))
    raise SetupError(f"Azurite did not start. It needs Node.js 20 or newer, and said:\n{said.strip()}")
