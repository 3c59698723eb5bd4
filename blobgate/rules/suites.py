"""Expectation suites from GX 0.13 to 1.x, brought to the 1.x form."""

import json
import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, get_args

from blobgate.catalogue import CATALOGUE, PLUGIN, ColumnUse, Entry
from blobgate.errors import RulesError
from blobgate.result import Severity
from blobgate.rules.digests import digest_of
from blobgate.rules.documents import mappings, parse_document, part, suggestion

_CHECK_KEYS = {"type", "expectation_type", "kwargs", "meta", "severity", "description", "notes"}
_BOOKKEEPING_KEYS = {"id", "ge_cloud_id", "success_on_last_run", "expectation_context", "rendered_content"}
# Arguments that steer how GX runs or reports a check, and have no say in whether it holds.
_IDLE_ARGUMENTS = {
    "allow_cross_type_comparisons", "auto", "batch_id", "catch_exceptions", "id", "include_config",
    "output_strftime_format", "profiler_config", "rendered_content", "result_format",
}  # fmt: skip
COLUMN_ARGUMENTS = ("column", "column_A", "column_B", "column_list")


@dataclass(frozen=True)
class Check:
    """One expectation. `as_dates` is 0.x's parse_strings_as_datetimes."""

    type: str
    kwargs: dict[str, Any]
    severity: Severity = "critical"
    description: str | None = None
    notes: str | None = None
    meta: dict[str, Any] = field(default_factory=dict)
    as_dates: bool = False

    @cached_property
    def kind(self) -> str:
        return self.type.removeprefix("expect_")

    @property
    def entry(self) -> Entry:
        """Its row in the catalogue. A type that is not there can only be a plugin's."""
        return CATALOGUE.get(self.kind, PLUGIN)

    @cached_property
    def columns(self) -> list[str]:
        """The columns whose cells it reads. A check on the header alone has none."""
        if self.entry.use is ColumnUse.NONE:
            return []
        given = [self.kwargs.get(key) for key in COLUMN_ARGUMENTS]
        names = [name for value in given for name in (value if isinstance(value, list) else [value])]
        return [name for name in names if isinstance(name, str)]

    def to_dict(self) -> dict[str, Any]:
        """As GX 1.x writes it."""
        words = {"description": self.description, "notes": self.notes, "meta": self.meta}
        config = {"type": self.type, "kwargs": self.kwargs, "severity": self.severity}
        return config | {key: value for key, value in words.items() if value}


@dataclass(frozen=True)
class Suite:
    name: str
    checks: tuple[Check, ...]
    parameters: dict[str, Any] = field(default_factory=dict)
    notes: str | None = None

    @cached_property
    def digest(self) -> str:
        """Of the suite as its file states it, so that no name inside blobgate has a say."""
        # GX 1.x has no form for this argument of 0.x, so `to_dict` leaves it out.
        as_dates = [number for number, check in enumerate(self.checks, 1) if check.as_dates]
        return digest_of({"suite": self.to_dict(), "parse_strings_as_datetimes": as_dates})

    def to_dict(self) -> dict[str, Any]:
        """As GX 1.x writes it."""
        extras = {"suite_parameters": self.parameters, "notes": self.notes}
        document = {"name": self.name, "expectations": [check.to_dict() for check in self.checks]}
        return document | {key: value for key, value in extras.items() if value}


@lru_cache(maxsize=256)
def parse_suite(name: str, path: str, content: bytes) -> Suite:
    """`name` serves where the file gives none. `path` is for messages."""
    document = parse_document(path, content)
    entries = mappings(document, "expectations", path)
    if not entries:
        raise RulesError(f"{path} has no expectations, so it would pass every file. Add at least one.")
    return Suite(
        name=part(document, "name", str, path) or part(document, "expectation_suite_name", str, path) or name,
        checks=tuple(parse_check(entry, f"{path}, check {n}") for n, entry in enumerate(entries, 1)),
        parameters=part(document, "evaluation_parameters", dict, path) | part(document, "suite_parameters", dict, path),
        notes=_text(document.get("notes") or part(document, "meta", dict, path).get("notes")),
    )


def parse_check(entry: dict[str, Any], where: str) -> Check:
    for key in entry.keys() - _CHECK_KEYS - _BOOKKEEPING_KEYS:
        hint = suggestion(key, _CHECK_KEYS) or " The expectation's arguments go under `kwargs`."
        raise RulesError(f"{where}: `{key}` is not a known key.{hint}")
    name = part(entry, "type", str, where) or part(entry, "expectation_type", str, where)
    if not name:
        raise RulesError(f"{where} has no `type`.")
    kind = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()

    kwargs = {key: value for key, value in part(entry, "kwargs", dict, where).items() if key not in _IDLE_ARGUMENTS}
    outer = {key: kwargs.pop(key, None) or entry.get(key) for key in ("severity", "description", "notes", "meta")}
    as_dates = bool(kwargs.pop("parse_strings_as_datetimes", False))
    if "exact_match" in kwargs and kwargs["exact_match"] is None:
        kwargs["exact_match"] = False
    if kwargs.get("condition_parser") == "python":
        kwargs["condition_parser"] = "pandas"
    # A null value_set has a meaning of its own. Every other null stands for the default.
    kwargs = {key: value for key, value in kwargs.items() if value is not None or key in ("value_set", "type_list")}

    severity: Any = str(outer["severity"] or "critical").lower()
    if severity not in get_args(Severity):
        raise RulesError(f"{where} ({kind}): `severity` must be critical, warning or info.")
    meta = part(outer, "meta", dict, where)
    notes = _text(outer["notes"] or meta.get("notes"))
    return Check(kind, kwargs, severity, _text(outer["description"]), notes, meta, as_dates)


def _text(notes: Any) -> str | None:
    """GX takes notes as text, a list of texts, or a mapping with `content`."""
    if isinstance(notes, dict):
        notes = notes.get("content")
    if isinstance(notes, list):
        notes = "\n".join(map(str, notes))
    return (notes if isinstance(notes, str) else json.dumps(notes)) if notes else None
