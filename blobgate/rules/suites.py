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
from blobgate.rules.documents import mappings, parse_document, typed_value
from blobgate.rules.suggestions import suggestion

_CHECK_KEYS = {"type", "expectation_type", "kwargs", "meta", "severity", "description", "notes"}
_BOOKKEEPING_KEYS = {"id", "ge_cloud_id", "success_on_last_run", "expectation_context", "rendered_content"}
# Arguments that steer how GX runs or reports a check, and have no say in whether it holds.
_IDLE_ARGUMENTS = {
    "allow_cross_type_comparisons", "auto", "batch_id", "catch_exceptions", "id", "include_config",
    "output_strftime_format", "profiler_config", "rendered_content", "result_format",
}  # fmt: skip
COLUMN_ARGUMENTS = ("column", "column_A", "column_B", "column_list")
# GX takes these among a check's arguments, or beside them.
_ABOUT_THE_CHECK = ("severity", "description", "notes", "meta")
# Here a null has a meaning of its own. Every other null stands for the default.
_NULLABLE_ARGUMENTS = ("value_set", "type_list")
_CAMEL_CASE_JOINT = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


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
        names: list[Any] = []
        for key in COLUMN_ARGUMENTS:
            given = self.kwargs.get(key)
            names += given if isinstance(given, list) else [given]
        return [name for name in names if isinstance(name, str)]

    @property
    def named_columns(self) -> list[str]:
        """The columns that it is about: those that it reads, or the one whose presence it demands."""
        if self.kind == "column_to_exist":
            return [str(self.kwargs.get("column"))]
        return self.columns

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
    """A suite from its file. `name` serves where the file gives none, and `path` is for messages."""
    document = parse_document(path, content)
    entries = mappings(document, "expectations", path)
    if not entries:
        raise RulesError(f"{path} has no expectations, so it would pass every file. Add at least one.")
    own_name = typed_value(document, "name", str, path) or typed_value(document, "expectation_suite_name", str, path)
    return Suite(
        name=own_name or name,
        checks=tuple(parse_check(entry, f"{path}, check {number}") for number, entry in enumerate(entries, 1)),
        parameters=parameters_in(document, path),
        notes=_text(document.get("notes") or typed_value(document, "meta", dict, path).get("notes")),
    )


def parameters_in(document: dict[str, Any], where: str) -> dict[str, Any]:
    """The parameters of a suite, a checkpoint or a validation, under the name of either version of GX."""
    classic = typed_value(document, "evaluation_parameters", dict, where)
    modern = typed_value(document, "suite_parameters", dict, where)
    return {**classic, **modern}


def parse_check(entry: dict[str, Any], where: str) -> Check:
    for key in entry.keys() - _CHECK_KEYS - _BOOKKEEPING_KEYS:
        hint = suggestion(key, _CHECK_KEYS) or " The expectation's arguments go under `kwargs`."
        raise RulesError(f"{where}: `{key}` is not a known key.{hint}")
    name = typed_value(entry, "type", str, where) or typed_value(entry, "expectation_type", str, where)
    if not name:
        raise RulesError(f"{where} has no `type`.")
    name = _CAMEL_CASE_JOINT.sub("_", name).lower()

    given = dict(typed_value(entry, "kwargs", dict, where))
    about = {key: given.pop(key, None) or entry.get(key) for key in _ABOUT_THE_CHECK}
    as_dates = bool(given.pop("parse_strings_as_datetimes", False))
    severity: Any = str(about["severity"] or "critical").lower()
    if severity not in get_args(Severity):
        raise RulesError(f"{where} ({name}): `severity` must be critical, warning or info.")
    meta = typed_value(about, "meta", dict, where)
    return Check(
        type=name,
        kwargs=_modern_arguments(given),
        severity=severity,
        description=_text(about["description"]),
        notes=_text(about["notes"] or meta.get("notes")),
        meta=meta,
        as_dates=as_dates,
    )


def _modern_arguments(given: dict[str, Any]) -> dict[str, Any]:
    """The arguments that have a say in the verdict, as GX 1.x takes them."""
    kwargs = {key: value for key, value in given.items() if key not in _IDLE_ARGUMENTS}
    if "exact_match" in kwargs and kwargs["exact_match"] is None:
        kwargs["exact_match"] = False
    if kwargs.get("condition_parser") == "python":
        kwargs["condition_parser"] = "pandas"
    return {key: value for key, value in kwargs.items() if value is not None or key in _NULLABLE_ARGUMENTS}


def _text(notes: Any) -> str | None:
    """GX takes notes as text, a list of texts, or a mapping with `content`."""
    if isinstance(notes, dict):
        notes = notes.get("content")
    if isinstance(notes, list):
        notes = "\n".join(map(str, notes))
    if not notes:
        return None
    return notes if isinstance(notes, str) else json.dumps(notes)
