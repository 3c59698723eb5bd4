"""A suite's file: what is written to it, and what is kept of the one that it replaces."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

from blobgate.errors import BlobgateError, RulesError
from blobgate.rules import Suite, parse_suite
from blobgate.rules.documents import parse_document

_MEND_FIRST = "Mend or delete that file first, as its own checks would be lost."


def suite_bytes(suite: Suite, meta: Any = None) -> bytes:
    """The suite's file. `meta` is that of the file that it replaces."""
    document = suite.to_dict()
    for check, entry in zip(suite.checks, document["expectations"], strict=True):
        if check.as_dates:
            entry["kwargs"] = entry["kwargs"] | {"parse_strings_as_datetimes": True}
    if meta:
        document["meta"] = meta
    return (json.dumps(document, indent=2) + "\n").encode()


def earlier_suite(path: Path) -> Suite | None:
    """The suite that a new one would replace. One that does not load may hold someone's work, and so raises."""
    document = _stored_document(path)
    if not document.get("expectations"):
        return None
    try:
        return parse_suite(path.stem, str(path), path.read_bytes())
    except RulesError as error:
        raise RulesError(f"{error} {_MEND_FIRST}") from None


def write_suite(path: Path, suite: Suite) -> None:
    write_whole(path, suite_bytes(suite, _stored_document(path).get("meta")))


def _stored_document(path: Path) -> dict[str, Any]:
    if not path.is_file() or not path.stat().st_size:
        return {}
    try:
        return parse_document(str(path), path.read_bytes())
    except RulesError as error:
        raise RulesError(f"{error} {_MEND_FIRST}") from None


def write_whole(path: Path, content: bytes) -> None:
    """A reader sees the old file or the new one, never a part. A link stays a link."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise BlobgateError(f"Cannot write {path}: {error.strerror}.") from None
