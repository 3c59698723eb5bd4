"""From the app's settings to SDK clients. Nothing here makes a request, and no message quotes a setting's value."""

import os
from collections.abc import Callable, Mapping
from typing import Any, TypeVar
from urllib.parse import urlsplit

from azure.core.credentials import AzureKeyCredential, TokenCredential
from azure.eventgrid import EventGridPublisherClient
from azure.identity import DefaultAzureCredential, ManagedIdentityCredential
from azure.storage import blob, queue

from blobgate.errors import BlobgateError

OUTPUT, RUNS, WEB, QUEUE = "output", "runs", "$web", "validate"
_PREFIXES = ("ROOT_FOLDER_PATH", "DATA_STORAGE", "DATA_DOC_STORAGE", "STATIC_WEB_URL", "EVENT_GRID_", "IDENTITY_")
TIMEOUTS: dict[str, Any] = {"connection_timeout": 10, "read_timeout": 30}
# The SDK's own waits start at 15 s. Ours are up to 2 s each; after three the platform retries the message.
_BACKOFF: dict[str, Any] = {"backoff": 1, "retry_total": 3, "random_jitter_range": 1}
Client = TypeVar("Client", blob.BlobServiceClient, queue.QueueServiceClient)


class SettingsError(BlobgateError):
    """An app setting is missing or malformed. The operator must act."""


class SettingInVault(SettingsError):
    """An app setting is a Key Vault reference that has not been resolved."""


def is_vault_reference(value: str) -> bool:
    """An app with access to the vault sees such a setting as the secret itself. All others see the reference."""
    return value.lower().startswith("@microsoft.keyvault(")


class Settings:
    """A snapshot of the settings. Each method makes a new client, so keep what it returns.

    `identity` makes the credential for a client id, which is None for the system-assigned identity.
    """

    def __init__(
        self, values: Mapping[str, str] = os.environ, identity: Callable[[str | None], TokenCredential] | None = None
    ) -> None:
        # Windows gives the names of environment variables in capitals.
        self.values = {key.upper(): values[key] for key in values if key.upper().startswith(_PREFIXES) and values[key]}
        self._identity = identity or self._azure_identity

    @property
    def config_folder(self) -> str:
        return self._get("ROOT_FOLDER_PATH") or "config"

    def data(self) -> blob.BlobServiceClient:
        """The account with the containers `data`, `output` and `runs`."""
        return self._blobs("DATA_STORAGE")

    def docs(self) -> blob.BlobServiceClient:
        """The account that hosts the site."""
        own = any(key.startswith("DATA_DOC_STORAGE") for key in self.values)
        return self._blobs("DATA_DOC_STORAGE" if own else "DATA_STORAGE")

    def queues(self) -> queue.QueueServiceClient:
        return self._client(queue.QueueServiceClient, "DATA_STORAGE", "queue", queue.LinearRetry(**_BACKOFF))

    def topic(self) -> EventGridPublisherClient:
        """Send with `topic.send`: this client ignores any retry or time-out option given here."""
        endpoint = self._required("EVENT_GRID_ENDPOINT", "the address of the Event Grid topic")
        key = self._get("EVENT_GRID_KEY")
        credential = AzureKeyCredential(key) if key else self._identity(self._get("DATA_STORAGE__clientId"))
        return EventGridPublisherClient(endpoint, credential)

    def site_url(self) -> str:
        """The static website's address, with no slash at its end."""
        if prefix := "STATIC_WEB_URL" not in self.values and self._get("STATIC_WEB_URL_PREFIX"):
            # The first label is the account's name, which may itself hold or be "blob".
            account, *labels = (urlsplit(self.docs().url).hostname or "").split(".")
            if "blob" not in labels:
                raise SettingsError("The site's account has no `blob` label in its host. Set STATIC_WEB_URL.")
            labels[labels.index("blob")] = prefix.strip(".")
            return f"https://{'.'.join([account, *labels])}"
        url = self._required("STATIC_WEB_URL", "the static website's address (or set STATIC_WEB_URL_PREFIX)")
        if not url.startswith(("https://", "http://")):
            raise SettingsError("STATIC_WEB_URL must start with https://.")
        return url.rstrip("/")

    def _get(self, name: str) -> str | None:
        value = self.values.get(name.upper())
        if value and is_vault_reference(value):
            raise SettingInVault(f"The setting {name} is a Key Vault reference, which only the app can resolve.")
        return value

    def _required(self, name: str, meaning: str) -> str:
        value = self._get(name)
        if value is None:
            raise SettingsError(f"The setting {name} is missing. Set it to {meaning}.")
        return value

    def _blobs(self, name: str) -> blob.BlobServiceClient:
        return self._client(blob.BlobServiceClient, name, "blob", blob.LinearRetry(**_BACKOFF))

    def _client(self, kind: type[Client], name: str, service: str, retries: Any) -> Client:
        options = {"retry_policy": retries, **TIMEOUTS}
        uri = f"{name}__{service}ServiceUri"
        address = self._get(uri)
        try:
            if name in self.values or address is None:
                return kind.from_connection_string(
                    self._required(name, f"a connection string, or set {uri}"), **options
                )
            return kind(address, self._identity(self._get(f"{name}__clientId")), **options)
        except ValueError:
            wrong = f"{name} is not a connection string" if name in self.values else f"{uri} is not an https address"
            raise SettingsError(f"The setting {wrong} of a storage account's {service} service.") from None

    def _azure_identity(self, client_id: str | None) -> TokenCredential:
        # Azure sets IDENTITY_ENDPOINT for an app. Elsewhere it is a person at a terminal, signed in with `az login`.
        if "IDENTITY_ENDPOINT" in self.values:
            return ManagedIdentityCredential(client_id=client_id)
        return DefaultAzureCredential(managed_identity_client_id=client_id)
