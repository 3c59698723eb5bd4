"""Checkpoints: 0.x YAML, and 1.x JSON with its validation definitions."""

import re
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from os import environ
from typing import Any

from blobgate.errors import RulesError
from blobgate.rules.documents import mappings, parse_document, part, suggestion
from blobgate.rules.share import RuleFiles
from blobgate.rules.suites import Suite, parse_suite

_YAML = (".yml", ".yaml")
_document = lru_cache(maxsize=256)(parse_document)


@dataclass(frozen=True)
class Action:
    """A checkpoint action as written. `kind` is its 0.x `class_name` or its 1.x `type`."""

    kind: str
    settings: dict[str, Any] = field(repr=False)


@dataclass(frozen=True)
class Checkpoint:
    suites: tuple[Suite, ...]
    run_name_template: str | None = None
    actions: tuple[Action, ...] = ()

    def run_name(self, file: str, when: datetime) -> str:
        """The template with its strftime codes filled in first, so that a file's name stays text.

        Run names are public, so ENVIRONMENT is the only setting that a template can read.
        """
        values = {"FILE_NAME": file, "ENVIRONMENT": environ.get("ENVIRONMENT", "")}
        dated = when.strftime(self.run_name_template or "%Y%m%d-%H%M%S-$FILE_NAME")
        return re.sub(r"\$(\{)?(FILE_NAME|ENVIRONMENT)(?(1)\})", lambda found: values[found[2]], dated)


def suite_names(share: RuleFiles) -> list[str]:
    return [_name_of(path) for path in share.files("expectations", ".json")]


def checkpoint_names(share: RuleFiles) -> list[str]:
    return sorted({_name_of(path) for path in share.files("checkpoints", ".json", *_YAML)})


def _name_of(path: str) -> str:
    return path.partition("/")[2].rpartition(".")[0].replace("/", ".")


def _find(share: RuleFiles, folder: str, name: str, *suffixes: str) -> tuple[str, bytes]:
    """GX stores the name `taxi.demo` as taxi/demo.json."""
    paths = [f"{folder}/{stem}{suffix}" for stem in (name.replace(".", "/"), name) for suffix in suffixes]
    for path in paths:
        if (content := share.read(path)) is not None:
            return path, content
    hint = suggestion(name, map(_name_of, share.files(folder, *suffixes)))
    raise RulesError(f"{paths[0]} is not in the config folder. Add it, or correct the name `{name}`.{hint}")


def load_suite(share: RuleFiles, name: str) -> Suite:
    return parse_suite(name, *_find(share, "expectations", name, ".json"))


def load_checkpoint(share: RuleFiles, name: str) -> Checkpoint:
    path, content = _find(share, "checkpoints", name, ".json", *_YAML)
    document = _document(path, content)
    if "validation_definitions" in document:
        checkpoint = _modern(share, path, document)
    else:
        checkpoint = _classic(share, path, _with_template(share, path, document))
    if not checkpoint.suites:
        raise RulesError(f"{path} names no suite, so it would pass every file. Add a validation.")
    return checkpoint


def _modern(share: RuleFiles, path: str, document: dict[str, Any]) -> Checkpoint:
    suites = []
    for link in mappings(document, "validation_definitions", path):
        where, content = _find(share, "validation_definitions", part(link, "name", str, path), ".json")
        suite_link = part(_document(where, content), "suite", dict, where)
        suites.append(load_suite(share, part(suite_link, "name", str, where)))
    actions = [Action(str(entry.get("type")), entry) for entry in mappings(document, "actions", path)]
    return Checkpoint(tuple(suites), actions=tuple(actions))


def _with_template(share: RuleFiles, path: str, document: dict[str, Any], depth: int = 0) -> dict[str, Any]:
    """A 0.x checkpoint inherits from the one that `template_name` names, and adds to its lists."""
    if not (template := part(document, "template_name", str, path)):
        return document
    if depth > 10:
        raise RulesError(f"{path}: `template_name` leads in a circle.")
    where, content = _find(share, "checkpoints", template, *_YAML)
    base = _with_template(share, where, _document(where, content), depth + 1)
    merged = base | {key: value for key, value in document.items() if value}
    for key in ("validations", "action_list"):
        merged[key] = mappings(base, key, where) + mappings(document, key, path)
    merged["evaluation_parameters"] = _parameters(base, where) | _parameters(document, path)
    return merged


def _parameters(document: dict[str, Any], path: str) -> dict[str, Any]:
    return {**part(document, "evaluation_parameters", dict, path), **part(document, "suite_parameters", dict, path)}


def _classic(share: RuleFiles, path: str, document: dict[str, Any]) -> Checkpoint:
    default = part(document, "expectation_suite_name", str, path)
    validations = mappings(document, "validations", path)
    for batch in mappings(document, "batches", path):
        names = part(batch, "expectation_suite_names", list, path)
        validations = validations + [{"expectation_suite_name": name} for name in names]

    suites: list[Suite] = []
    actions: list[Action] = []
    for number, validation in enumerate(validations or ([{}] if default else []), 1):
        if not (name := part(validation, "expectation_suite_name", str, path) or default):
            raise RulesError(f"{path}: validation {number} has no `expectation_suite_name`.")
        suite = load_suite(share, name)
        if parameters := _parameters(document, path) | _parameters(validation, path):
            suite = replace(suite, parameters=suite.parameters | parameters)
        # Validations that differ only in their batch are the same validation of the arriving file.
        if suite not in suites:
            suites.append(suite)
    for holder in (document, *validations):
        for entry in mappings(holder, "action_list", path):
            settings = part(entry, "action", dict, path)
            if settings and (action := Action(str(settings.get("class_name")), settings)) not in actions:
                actions.append(action)
    if document.get("slack_webhook"):
        settings = {key: document.get(key) for key in ("slack_webhook", "notify_on")}
        actions.append(Action("SlackNotificationAction", settings))
    return Checkpoint(tuple(suites), part(document, "run_name_template", str, path) or None, tuple(actions))
