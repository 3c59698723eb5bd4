"""JSON and YAML as plain values, with faults put in words for the rule author."""

import json
import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from blobgate.errors import RulesError

# How alike two words must be, from 0 to 1: for a slip of the hand, and for a guess where nothing is nearer.
_CLOSE = 0.75
_DISTANT = 0.5
_NEGATION = re.compile(r"(?:^|(?<=_))(?:(?:not|non|no|never)(?:_|$)|(?:not|non)(?=null))")


def parse_document(path: str, content: bytes) -> dict[str, Any]:
    try:
        if path.endswith((".yml", ".yaml")):
            document = YAML(typ="safe", pure=True).load(content)
        else:
            document = json.loads(content, object_pairs_hook=_no_repeats)
    except YAMLError as error:
        # The parser's own text quotes the line, which in a checkpoint may hold a webhook's secret.
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        why = str(getattr(error, "problem", None) or "it cannot be read as text").partition(" with value")[0]
        raise RulesError(f"{path} is not valid YAML{where}: {why}.") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise RulesError(f"{path} cannot be parsed: {error}.") from None
    if not isinstance(document, dict):
        raise RulesError(f"{path} must hold a mapping of keys to values, and is empty or holds something else.")
    return document


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"the key {max(mapping, key=keys.count)!r} is given twice in one object")
    return mapping


def part(document: dict[str, Any], key: str, kind: type, where: str) -> Any:
    """The value under `key`, or an empty one of its kind: GX writes null for whatever is not set."""
    value = document.get(key)
    if value is None:
        return kind()
    if not isinstance(value, kind):
        wanted = {"dict": "a mapping", "list": "a list", "str": "text"}[kind.__name__]
        raise RulesError(f"{where}: `{key}` must be {wanted}.")
    return value


def mappings(document: dict[str, Any], key: str, where: str) -> list[dict[str, Any]]:
    entries: list[Any] = part(document, key, list, where)
    if not all(isinstance(entry, dict) for entry in entries):
        raise RulesError(f"{where}: each entry of `{key}` must be a mapping.")
    return entries


def suggestion(word: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, with a space before it, or nothing.

    It never offers the opposite of what was written: `to_be_not_null` is not a slip for `to_be_null`.
    """
    meant = _meant(str(word), list(known))
    if meant is None:
        return ""
    return f" Did you mean `{meant}`?"


def _meant(word: str, known: list[str]) -> str | None:
    for name in known:
        if sorted(name) == sorted(word):
            return name
    if _NEGATION.search(word):
        return _negated_match(word, known)
    nearest = _nearest(word, known)
    if nearest and _NEGATION.search(nearest):
        # `to_be_outliers` is as near to `to_not_be_outliers` as a slip would be.
        return None
    return nearest


def _negated_match(word: str, known: list[str]) -> str | None:
    """The known word that denies what `word` denies, wherever either has its "not"."""
    denials = {_NEGATION.sub("", name): name for name in known if _NEGATION.search(name)}
    nearest = _nearest(_NEGATION.sub("", word), [_NEGATION.sub("", name) for name in known])
    return denials.get(nearest or "")


def _nearest(word: str, known: list[str]) -> str | None:
    abbreviations = [name for name in known if word.startswith(name)]
    close = get_close_matches(word, known, 1, _CLOSE)
    found = close or abbreviations or get_close_matches(word, known, 1, _DISTANT)
    return next(iter(found), None)
