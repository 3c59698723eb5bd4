"""Checkpoints: 0.x YAML, and 1.x JSON with its validation definitions."""

import re
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from os import environ
from typing import Any

from blobgate.errors import RulesError
from blobgate.rules.documents import mappings, parse_document, typed_value
from blobgate.rules.share import RuleFiles
from blobgate.rules.suggestions import suggestion
from blobgate.rules.suites import Suite, parameters_in, parse_suite

_YAML = (".yml", ".yaml")
_MOST_TEMPLATES = 10
_DEFAULT_RUN_NAME = "%Y%m%d-%H%M%S-$FILE_NAME"
# As in $FILE_NAME or ${FILE_NAME}.
_VARIABLE = re.compile(r"\$(\{)?(?P<name>FILE_NAME|ENVIRONMENT)(?(1)\})")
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
        dated = when.strftime(self.run_name_template or _DEFAULT_RUN_NAME)
        return _VARIABLE.sub(lambda found: values[found["name"]], dated)


def suite_names(share: RuleFiles) -> list[str]:
    return [_name_of(path) for path in share.files("expectations", ".json")]


def checkpoint_names(share: RuleFiles) -> list[str]:
    return sorted({_name_of(path) for path in share.files("checkpoints", ".json", *_YAML)})


def _name_of(path: str) -> str:
    """Such as `taxi.demo` for expectations/taxi/demo.json."""
    _, _, below_folder = path.partition("/")
    stem, _, _ = below_folder.rpartition(".")
    return stem.replace("/", ".")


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
        where, content = _find(share, "validation_definitions", typed_value(link, "name", str, path), ".json")
        suite_link = typed_value(_document(where, content), "suite", dict, where)
        suites.append(load_suite(share, typed_value(suite_link, "name", str, where)))
    actions = [Action(str(entry.get("type")), entry) for entry in mappings(document, "actions", path)]
    return Checkpoint(tuple(suites), actions=tuple(actions))


def _with_template(share: RuleFiles, path: str, document: dict[str, Any], depth: int = 0) -> dict[str, Any]:
    """A 0.x checkpoint inherits from the one that `template_name` names, and adds to its lists."""
    template = typed_value(document, "template_name", str, path)
    if not template:
        return document
    if depth > _MOST_TEMPLATES:
        raise RulesError(f"{path}: `template_name` leads in a circle.")
    where, content = _find(share, "checkpoints", template, *_YAML)
    base = _with_template(share, where, _document(where, content), depth + 1)
    merged = base | {key: value for key, value in document.items() if value}
    for key in ("validations", "action_list"):
        merged[key] = mappings(base, key, where) + mappings(document, key, path)
    merged["evaluation_parameters"] = parameters_in(base, where) | parameters_in(document, path)
    return merged


def _classic(share: RuleFiles, path: str, document: dict[str, Any]) -> Checkpoint:
    default_suite = typed_value(document, "expectation_suite_name", str, path)
    validations = _classic_validations(path, document)
    if default_suite and not validations:
        validations = [{}]
    suites: list[Suite] = []
    for number, validation in enumerate(validations, 1):
        name = typed_value(validation, "expectation_suite_name", str, path) or default_suite
        if not name:
            raise RulesError(f"{path}: validation {number} has no `expectation_suite_name`.")
        suite = load_suite(share, name)
        if parameters := parameters_in(document, path) | parameters_in(validation, path):
            suite = replace(suite, parameters=suite.parameters | parameters)
        # Validations that differ only in their batch are the same validation of the arriving file.
        if suite not in suites:
            suites.append(suite)
    actions = _classic_actions(path, document, validations)
    run_name_template = typed_value(document, "run_name_template", str, path) or None
    return Checkpoint(tuple(suites), run_name_template, tuple(actions))


def _classic_validations(path: str, document: dict[str, Any]) -> list[dict[str, Any]]:
    """The oldest checkpoints list `batches` in their place."""
    validations = list(mappings(document, "validations", path))
    for batch in mappings(document, "batches", path):
        names = typed_value(batch, "expectation_suite_names", list, path)
        validations += [{"expectation_suite_name": name} for name in names]
    return validations


def _classic_actions(path: str, document: dict[str, Any], validations: list[dict[str, Any]]) -> list[Action]:
    actions: list[Action] = []
    for holder in (document, *validations):
        for entry in mappings(holder, "action_list", path):
            settings = typed_value(entry, "action", dict, path)
            action = Action(str(settings.get("class_name")), settings)
            if settings and action not in actions:
                actions.append(action)
    if document.get("slack_webhook"):
        settings = {key: document.get(key) for key in ("slack_webhook", "notify_on")}
        actions.append(Action("SlackNotificationAction", settings))
    return actions
