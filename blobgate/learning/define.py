"""Checks that the user defines, merged into a learned or a written suite."""

import json
from collections.abc import Collection, Hashable, Iterable
from dataclasses import replace
from pathlib import Path

from blobgate.errors import RulesError
from blobgate.rules import Check, Suite, parse_check
from blobgate.rules.suggestions import suggestion

_EXAMPLE = '[{"type": "expect_column_values_to_not_be_null", "kwargs": {"column": "id"}}]'


def parse_defined(text_or_path: str) -> list[Check]:
    """A JSON list of `{type, kwargs}`, or one such object, given inline or as the path of a file."""
    inline = text_or_path.lstrip().startswith(("[", "{"))
    where = "--define" if inline else text_or_path
    try:
        entries = json.loads(text_or_path if inline else Path(text_or_path).read_bytes())
    except OSError as error:
        raise RulesError(f"--define must be JSON such as {_EXAMPLE}, or a file of it: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise RulesError(f"{where} is not valid JSON: {error}.") from None
    if not isinstance(entries, list):
        entries = [entries]
    if not all(isinstance(entry, dict) for entry in entries):
        raise RulesError(f"{where} must be a list of checks, such as {_EXAMPLE}.")
    return [parse_check(entry, f"{where}, check {number}") for number, entry in enumerate(entries, 1)]


def merge(suite: Suite, defined: Iterable[Check], exclude: Collection[str] = ()) -> Suite:
    """A defined check takes the place of the suite's checks of its type on its columns. Others go at the end.

    `exclude` drops the suite's checks that read those columns, and never a defined check. None may be left.
    """
    waiting: dict[Hashable, list[Check]] = {}
    for check in defined:
        waiting.setdefault(_subject(check), []).append(check)
    replaced = set(waiting)
    checks = []
    for check in suite.checks:
        if _subject(check) in replaced:
            checks += waiting.pop(_subject(check), [])
        elif not any(name in exclude for name in check.named_columns):
            checks.append(check)
    checks += [check for rest in waiting.values() for check in rest]
    return replace(suite, checks=tuple(checks))


def require_columns(exclude: Iterable[str], known: Collection[str]) -> None:
    """A misspelled name would leave in the very column that was meant to stay out."""
    for name in exclude:
        if name not in known:
            raise RulesError(f"There is no column `{name}` to exclude.{suggestion(name, known)}")


def _subject(check: Check) -> Hashable:
    return check.type, frozenset(check.named_columns)
