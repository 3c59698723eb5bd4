"""Check files against Great Expectations suites. Importing this loads neither GX nor pandas."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from blobgate.errors import BlobgateError, Outage, RulesError
    from blobgate.gate import Gate
    from blobgate.result import Problem, Result, Status

__version__ = "0.1.0"
__all__ = ["BlobgateError", "Gate", "Outage", "Problem", "Result", "RulesError", "Status"]

_HOMES = {
    "BlobgateError": "errors",
    "Outage": "errors",
    "RulesError": "errors",
    "Gate": "gate",
    "Problem": "result",
    "Result": "result",
    "Status": "result",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'blobgate' has no attribute {name!r}")
    return getattr(import_module(f"blobgate.{_HOMES[name]}"), name)
