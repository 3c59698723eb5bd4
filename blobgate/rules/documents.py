"""JSON and YAML as plain values, with faults put in words for the rule author."""

import json
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from blobgate.errors import RulesError

_KIND_WORDS: dict[type, str] = {dict: "a mapping", list: "a list", str: "text"}


def parse_document(path: str, content: bytes) -> dict[str, Any]:
    try:
        if path.endswith((".yml", ".yaml")):
            document = YAML(typ="safe", pure=True).load(content)
        else:
            document = json.loads(content, object_pairs_hook=_no_repeats)
    except YAMLError as error:
        raise _yaml_fault(path, error) from None
    except (ValueError, TypeError, RecursionError) as error:
        raise RulesError(f"{path} cannot be parsed: {error}.") from None
    if not isinstance(document, dict):
        raise RulesError(f"{path} must hold a mapping of keys to values, and is empty or holds something else.")
    return document


def _yaml_fault(path: str, error: YAMLError) -> RulesError:
    """The parser's own text quotes the line and its values, which in a checkpoint may hold a webhook's secret."""
    mark = getattr(error, "problem_mark", None)
    where = f" at line {mark.line + 1}" if mark else ""
    problem = str(getattr(error, "problem", None) or "it cannot be read as text")
    without_values = problem.partition(" with value")[0]
    return RulesError(f"{path} is not valid YAML{where}: {without_values}.")


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"the key {max(mapping, key=keys.count)!r} is given twice in one object")
    return mapping


def typed_value(document: dict[str, Any], key: str, kind: type, where: str) -> Any:
    """The value under `key`, or an empty one of its kind: GX writes null for whatever is not set."""
    value = document.get(key)
    if value is None:
        return kind()
    if not isinstance(value, kind):
        raise RulesError(f"{where}: `{key}` must be {_KIND_WORDS[kind]}.")
    return value


def mappings(document: dict[str, Any], key: str, where: str) -> list[dict[str, Any]]:
    entries: list[Any] = typed_value(document, key, list, where)
    if not all(isinstance(entry, dict) for entry in entries):
        raise RulesError(f"{where}: each entry of `{key}` must be a mapping.")
    return entries
