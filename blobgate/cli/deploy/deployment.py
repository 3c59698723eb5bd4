"""A deployment on Azure, as the az command line sees it."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from blobgate.errors import BlobgateError

SHARE = "config"
REPLACED = "replaced"
_SECONDS_TO_BUILD_THE_SITE = 240
_INSTALL = {"az": "https://aka.ms/azure-cli", "azd": "https://aka.ms/azd"}
OUTPUTS = (
    "AZURE_SUBSCRIPTION_ID", "AZURE_RESOURCE_GROUP", "BLOBGATE_APP", "BLOBGATE_APP_URL", "BLOBGATE_RULES_ACCOUNT",
    "BLOBGATE_DATA_SUBSCRIPTION", "BLOBGATE_DATA_GROUP", "BLOBGATE_DATA_ACCOUNT", "BLOBGATE_SYSTEM_TOPIC",
)  # fmt: skip
SUBSCRIPTION_PARAMETERS = {
    "subscriptionId": "AZURE_SUBSCRIPTION_ID",
    "appGroup": "AZURE_RESOURCE_GROUP",
    "appName": "BLOBGATE_APP",
    "accountName": "BLOBGATE_DATA_ACCOUNT",
    "systemTopicName": "BLOBGATE_SYSTEM_TOPIC",
}


class ToolError(BlobgateError):
    """az, azd or the app was asked, and refused."""


def _run(program: str, command: str, *arguments: str) -> Any:
    path = shutil.which(program)
    if not path:
        raise BlobgateError(f"`{program}` is not on PATH. Install it from {_INSTALL[program]}.")
    # az would prefer these, from the environment or from its own config, to the account that is named.
    environment = os.environ | {f"AZURE_STORAGE_{name}": "" for name in ("CONNECTION_STRING", "KEY", "SAS_TOKEN")}
    words = [path, *command.split(), *arguments, "--output", "json"]
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", env=environment)
    if done.returncode:
        raise ToolError(f"`{program} {command}` failed: {(done.stderr or done.stdout).strip()}")
    return json.loads(done.stdout.strip() or "null")


class Deployment:
    """Found by the outputs of infra/main.bicep: those of the named deployment, or else azd's current environment."""

    def __init__(self, name: str | None) -> None:
        if name:
            outputs = _run("az", "deployment sub show", "--name", name)["properties"].get("outputs") or {}
            # Resource Manager changes the letter case of an output's name.
            self.outputs = {key.upper(): output["value"] for key, output in outputs.items()}
        elif os.environ.keys() >= set(OUTPUTS):
            # Inside a hook of `azd up --environment X`, where X need not be the current environment.
            self.outputs = dict(os.environ)
        else:
            self.outputs = _run("azd", "env get-values")
        if not self.outputs.keys() >= set(OUTPUTS):
            where = f"The deployment {name}" if name else "azd's current environment"
            raise BlobgateError(f"{where} has no blobgate in it. Run `azd up` first, or see --deployment.")

    def _az(self, command: str, *arguments: str, subscription: str = "AZURE_SUBSCRIPTION_ID") -> Any:
        return _run("az", command, *arguments, "--subscription", self.outputs[subscription], "--only-show-errors")

    def _app(self, command: str) -> Any:
        group = self.outputs["AZURE_RESOURCE_GROUP"]
        app = self.outputs["BLOBGATE_APP"]
        return self._az(f"functionapp {command}", "--resource-group", group, "--name", app)

    def _files(self, command: str, *arguments: str) -> None:
        self._az(f"storage file {command}", *arguments, "--account-name", self.outputs["BLOBGATE_RULES_ACCOUNT"])

    def settings(self) -> dict[str, str]:
        return {setting["name"]: setting["value"] or "" for setting in self._app("config appsettings list")}

    def build_docs(self) -> str:
        from urllib.request import Request, urlopen

        request = Request(f"{self.outputs['BLOBGATE_APP_URL']}/api/build_docs", method="POST")
        key = self._app("keys list").get("masterKey") or ""
        request.add_unredirected_header("x-functions-key", key)
        try:
            with urlopen(request, timeout=_SECONDS_TO_BUILD_THE_SITE) as answer:
                return str(answer.read().decode().strip())
        except OSError as error:
            raise ToolError(f"The app could not build the site: {error}. Its log gives the cause.") from None

    def download_rules(self, folder: Path) -> None:
        self._files("download-batch", "--source", SHARE, "--destination", str(folder), "--no-progress")

    def upload(self, folder: Path, share: str) -> None:
        self._files("upload-batch", "--source", str(folder), "--destination", share, "--no-progress")

    def delete_rule(self, name: str, scratch: Path) -> None:
        # On Windows az is a batch file, whose arguments the shell reads. In a file, the name stays text.
        (scratch / "name").write_text(name, encoding="utf-8")
        self._files("delete", "--share-name", SHARE, "--path", f"@{scratch / 'name'}")

    def subscribe(self, template: Path) -> None:
        self._az(
            "deployment group create",
            *("--name", self.outputs["BLOBGATE_APP"], "--resource-group", self.outputs["BLOBGATE_DATA_GROUP"]),
            *("--template-file", str(template), "--parameters"),
            *(f"{parameter}={self.outputs[output]}" for parameter, output in SUBSCRIPTION_PARAMETERS.items()),
            subscription="BLOBGATE_DATA_SUBSCRIPTION",
        )
