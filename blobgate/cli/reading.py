"""The --read option."""

from typing import Any

from pydantic import ValidationError

from blobgate.errors import RulesError
from blobgate.rules import ReadOptions
from blobgate.rules.documents import parse_document
from blobgate.rules.routes import faults_of


def read_options(pairs: list[str], base: ReadOptions | None = None) -> ReadOptions:
    """The options that --read KEY=VALUE gives, over those of `base`. A list is written [a, b]."""
    given: dict[str, Any] = base.model_dump(exclude_unset=True) if base else {}
    for pair in pairs:
        key, _, text = pair.partition("=")
        given[key] = _list_in(text) if text.startswith("[") else text
    try:
        return ReadOptions.model_validate(given)
    except ValidationError as error:
        raise RulesError(f"--read: {' '.join(faults_of(error))}") from None


def _list_in(text: str) -> Any:
    return parse_document("--read.yml", f"value: {text}".encode())["value"]
