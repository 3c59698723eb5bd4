"""Digests that are stored, and so must come out the same in every release."""

import hashlib
import json
from collections.abc import Mapping, Set
from datetime import date, time


def digest_of(document: object) -> str:
    """The SHA-256 of a document's canonical JSON: sorted keys, no spaces, and ASCII alone."""
    return hashlib.sha256(_text(document).encode()).hexdigest()


def _text(value: object) -> str:
    return json.dumps(_plain(value), sort_keys=True, separators=(",", ":"))


def _plain(value: object) -> object:
    """YAML has more types than JSON. Each is tagged, so that a date and its spelling stay two values."""
    if isinstance(value, Mapping):
        if all(isinstance(key, str) for key in value):
            return {key: _plain(item) for key, item in value.items()}
        return {"$pairs": sorted(_text(pair) for pair in value.items())}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Set):
        return {"$set": sorted(map(_text, value))}
    if isinstance(value, date | time):
        return {"$time": value.isoformat()}
    if isinstance(value, bytes):
        return {"$sha256": hashlib.sha256(value).hexdigest()}
    if value is None or isinstance(value, str | int | float):
        return value
    return {"$text": str(value)}
