"""Knowing again what release 0.1.0 stored. Its digests were of Python's `repr`, which is spelt out here for good."""

import hashlib
from collections.abc import Collection, Mapping
from typing import Any

from blobgate.result import Status
from blobgate.rules import Check, Route, Rules, Suite
from blobgate.service.names import key_of
from blobgate.service.notify.targets import Target
from blobgate.service.stores.outputs import Latest

# The options of that release, in its order and with its defaults. An option at its default did not count.
_ROUTE: dict[str, Any] = {
    "checkpoint": None, "suite": None, "name": None, "parameters": {}, "read": {}, "show_values": False,
    "split": False, "drift": None,
}  # fmt: skip
_READ = {
    "format": None, "sep": None, "encoding": "utf-8", "columns": None, "widths": None, "sheet": None, "decimal": None,
    "thousands": None, "date_format": None, "null_values": None, "total_row": None, "trim": False,
    "allow_empty": False, "strict": False,
}  # fmt: skip
_DRIFT = {"severity": "warning", "window": 30, "min_runs": 8, "exclude": []}
_LIMITS = {
    "max_bytes": 2_000_000_000, "max_unpacked_bytes": 4_000_000_000, "max_columns": 20_000,
    "max_cell_bytes": 10_000_000, "max_depth": 64, "max_seconds": 600,
}  # fmt: skip
_UNROUTED = "No route in routes.yml matches the file's name. Rename the file, or add a route for it."


def judged_by(latest: Latest, rules: Rules) -> bool:
    """Whether these are the rules behind an output, whichever release wrote it."""
    if latest.rules_version == rules.version or latest.rules_version == rules_version(rules):
        return True
    # That release's version of faulty rules covered the fault's wording, which may have changed since.
    still_faulty = rules.fault is not None and rules.fault.code == "config"
    return still_faulty and latest.is_from_first_release and latest.status == Status.ERROR


def run_id(file: str, etag: str, rules: Rules) -> str:
    """Of a version's first run."""
    return key_of(file, etag, rules_version(rules), False)


def was_told(target: Target, done: Collection[str]) -> bool:
    return key_of(target.action.kind, repr(target.action.settings)) in done


def rules_version(rules: Rules) -> str:
    fault = None
    if rules.fault:
        fault = _UNROUTED if rules.fault.code == "unrouted" else rules.fault.message
    parts = [
        _route(rules.route) if rules.route else None,
        [_sha256(_suite(suite)) for suite in rules.checkpoint.suites],
        rules.groups,
        tuple((path, content) for path, content in rules.plugins.sources if path.endswith(".py")),
        _options(rules.limits.model_dump(exclude_unset=True), _LIMITS),
        fault,
    ]
    return _sha256(repr(parts))[:16]


def _route(route: Route) -> dict[str, Any]:
    given = route.model_dump(include=set(_ROUTE), exclude_unset=True)
    given["read"] = _options(given.get("read", {}), _READ)
    if route.drift:
        given["drift"] = _options(given["drift"], _DRIFT)
    return _options(given, _ROUTE)


def _options(given: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are not at their defaults. One that is newer than that release makes the rules differ."""
    known = {key: given[key] for key, default in defaults.items() if given.get(key, default) != default}
    return known | {key: value for key, value in given.items() if key not in defaults}


def _suite(suite: Suite) -> str:
    checks = ", ".join(map(_check, suite.checks))
    if len(suite.checks) == 1:
        checks += ","
    return f"Suite(name={suite.name!r}, checks=({checks}), parameters={suite.parameters!r}, notes={suite.notes!r})"


def _check(check: Check) -> str:
    return (
        f"Check(type={check.type!r}, kwargs={check.kwargs!r}, severity={check.severity!r}, "
        f"description={check.description!r}, notes={check.notes!r}, meta={check.meta!r}, as_dates={check.as_dates!r})"
    )


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()
