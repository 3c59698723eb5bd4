"""Who is told: a route's `notify` and a checkpoint's actions, as Apprise services. No message quotes an address."""

import logging
import os
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from blobgate.errors import BlobgateError, RulesError
from blobgate.rules import Action, Rules
from blobgate.rules.digests import digest_of
from blobgate.service.settings import is_vault_reference

if TYPE_CHECKING:
    from apprise import NotifyBase

# Its records and urllib3's quote addresses, and the address of a webhook is its secret.
logging.getLogger("apprise").disabled = True
logging.getLogger("urllib3").setLevel(logging.ERROR)

_SETTING = re.compile(r"\$\{(\w+)\}|^\$(\w+)$")
_STATUSES = ("passed", "warned", "failed", "error")
_NOTIFY_ON = {
    "all": _STATUSES,
    "success": _STATUSES[:2],
    "info": _STATUSES[1:],
    "warning": _STATUSES[1:],
    "failure": _STATUSES[2:],
    "critical": _STATUSES[2:],
}
_KINDS = {
    "SlackNotificationAction": "slack",
    "MicrosoftTeamsNotificationAction": "microsoft",
    "EmailAction": "email",
    "APINotificationAction": "api",
}
_ALWAYS_DONE = {
    "StoreValidationResultAction", "StoreEvaluationParametersAction", "StoreSuiteParametersAction",
    "StoreMetricsAction", "UpdateDataDocsAction", "update_data_docs", "NoOpAction",
}  # fmt: skip
# The keys that make up an address: those that can hold a secret, and the others.
_SECRET_KEYS = ("url", "slack_webhook", "slack_token", "teams_webhook", "microsoft_teams_webhook", "sender_password")
_PLAIN_KEYS = (
    "slack_channel", "smtp_address", "smtp_port", "sender_login", "sender_alias", "receiver_emails", "use_tls",
    "use_ssl",
)  # fmt: skip


class Unset(BlobgateError):
    """An address names a setting that is not set here."""


class InVault(Unset):
    """An address names a setting that is a Key Vault reference, which only Azure can resolve."""


class Target(NamedTuple):
    """An action, or a `notify` entry in the form of one. `label` says which, for messages."""

    label: str
    action: Action
    app_settings: Mapping[str, str] = os.environ

    @property
    def address(self) -> Action:
        """The action with nothing but where it sends to."""
        given = self.action.settings
        kind = _KINDS.get(self.action.kind, self.action.kind)
        return Action(kind, {key: given[key] for key in (*_SECRET_KEYS, *_PLAIN_KEYS) if given.get(key)})

    @property
    def key(self) -> str:
        """Stands for the address where that may not be stored."""
        return digest_of({"kind": self.address.kind, "settings": self.address.settings})

    @property
    def holds_no_secret(self) -> bool:
        """Whether each part that could be a secret is wholly the name of an app setting."""
        given = self.address.settings
        return all(_SETTING.fullmatch(str(given[key])) for key in _SECRET_KEYS if key in given)

    def levels(self) -> tuple[str, ...]:
        """The statuses that it wants to hear of. Raises RulesError."""
        level = str(self.action.settings.get("notify_on") or "all")
        if level in _NOTIFY_ON:
            return _NOTIFY_ON[level]
        if level in _STATUSES:
            return _STATUSES[_STATUSES.index(level) :]
        raise RulesError(f"{self.label}: `notify_on` must be one of {', '.join(_NOTIFY_ON)}.")

    def service(self) -> "NotifyBase":
        """Raises RulesError or Unset. It makes no request."""
        from apprise import Apprise
        from apprise.plugins import N_MGR

        unusable = RulesError(f"{self.label} does not give an address that Apprise can send to.")
        # A misspelt scheme shows even where the rest of the address is a setting that is not set here.
        scheme = re.match(r"(?!https?:)(\w+)://", str(self.action.settings.get("url")))
        if scheme and scheme[1].lower() not in N_MGR:
            raise unusable
        kind = _KINDS.get(self.action.kind, self.action.kind)
        url = self._url(kind)
        try:
            service = Apprise.instantiate(url)
            if service is None and url.startswith(("https://", "http://")):
                service = Apprise.instantiate(_webhook(url, chat=kind in ("slack", "microsoft")))
        except ValueError:
            service = None
        if service is None:
            raise unusable
        return service

    def _url(self, kind: str) -> str:
        if kind in ("notify", "api"):
            return self._text("url")
        if kind == "microsoft":
            return self._text("teams_webhook", "microsoft_teams_webhook")
        if kind == "slack" and self.action.settings.get("slack_token"):
            return f"slack://{quote(self._text('slack_token'))}/{quote(self._text('slack_channel'))}"
        if kind == "slack":
            return self._text("slack_webhook")
        if kind == "email":
            return self._mail()
        raise RulesError(f"{self.label} cannot be run here. Remove it, and give the route a `notify` URL in its place.")

    def _mail(self) -> str:
        given, host = self.action.settings, self._text("smtp_address")
        query = {"smtp": host, "from": self._text("sender_alias", "sender_login"), "to": self._text("receiver_emails")}
        query["mode"] = "ssl" if given.get("use_ssl") else "starttls" if given.get("use_tls") else "insecure"
        if given.get("sender_login") and given.get("sender_password"):
            query |= {"user": self._text("sender_login"), "pass": self._text("sender_password")}
        return f"mailto://{host}:{self._text('smtp_port')}?{urlencode(query, quote_via=quote)}"

    def _text(self, *keys: str) -> str:
        """The first of the keys that is given, with its settings filled in."""

        def setting(found: re.Match[str]) -> str:
            name = found[1] or found[2]
            value = self.app_settings.get(name)
            if not value:
                raise Unset(f"{self.label} needs the setting {name}, which is not set.")
            if is_vault_reference(value):
                raise InVault(f"{self.label} needs the setting {name}, whose Key Vault reference is not resolved.")
            return value

        for key in keys:
            if value := self.action.settings.get(key):
                return _SETTING.sub(setting, str(value)).strip()
        raise RulesError(f"{self.label} has no `{keys[0]}`.")


def targets(rules: Rules) -> list[Target]:
    found = [
        Target(f"`notify` entry {number} of {route.feed}", Action("notify", {"url": to.url, "notify_on": to.level}))
        for route in filter(None, [rules.route])
        for number, to in enumerate(route.notify, 1)
    ]
    where = f" of checkpoint {rules.route.checkpoint}" if rules.route else ""
    actions = [action for action in rules.checkpoint.actions if action.kind not in _ALWAYS_DONE]
    return found + [Target(f"The action {action.kind}{where}", action) for action in actions]


def faults(rules: Rules) -> list[str]:
    """What keeps an alert of these rules from ever being sent. A setting that is not set here may well be on Azure."""
    found = []
    for target in targets(rules):
        try:
            target.levels()
            target.service()
        except RulesError as error:
            found.append(str(error))
        except Unset:
            continue
    return found


def _webhook(url: str, chat: bool) -> dict[str, Any]:
    """A plain JSON post. Whatever stands in for Slack or Teams reads the key `text`, and refuses unknown ones."""
    parts = urlsplit(url)
    if not parts.hostname:
        raise ValueError
    return {
        "schema": "json",
        "secure": parts.scheme == "https",
        "host": parts.hostname,
        "port": parts.port,
        "user": unquote(parts.username or "") or None,
        "password": unquote(parts.password or "") or None,
        "fullpath": parts.path,
        "params": dict(parse_qsl(parts.query)),
        "payload": {"message": "text", "version": "", "type": "", "attachments": ""} if chat else {},
    }
