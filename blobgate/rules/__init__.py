"""Routes, checkpoints and suites: files in, plain typed values out. Nothing here imports GX or pandas."""

from blobgate.rules.checkpoints import Action, Checkpoint
from blobgate.rules.config import Config, Plugins, Rules
from blobgate.rules.routes import Limits, ReadOptions, Route, Routing
from blobgate.rules.sentences import allowed, sentence
from blobgate.rules.suites import Check, Suite, parse_check, parse_suite

__all__ = [
    "Action",
    "Check",
    "Checkpoint",
    "Config",
    "Limits",
    "Plugins",
    "ReadOptions",
    "Route",
    "Routing",
    "Rules",
    "Suite",
    "allowed",
    "parse_check",
    "parse_suite",
    "sentence",
]
