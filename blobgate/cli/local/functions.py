"""The functions that a project's function_app.py registers."""

import runpy
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from blobgate.cli.local.ports import SetupError


class Function(NamedTuple):
    name: str
    trigger: dict[str, Any]  # the binding, as the Functions host is told of it
    call: Callable[[Any], Any]

    @property
    def kind(self) -> str:
        return str(self.trigger["type"]).removesuffix("Trigger")


def check_project(project: Path) -> None:
    for name in ("function_app.py", "host.json"):
        if not (project / name).is_file():
            raise SetupError(f"There is no {name} here. Go to a project's folder, or make one: blobgate init app")


def load_functions(project: Path) -> list[Function]:
    app = runpy.run_path(str(project / "function_app.py"))["app"]
    return [
        Function(found.get_function_name(), found.get_trigger().get_dict_repr(), found.get_user_function())
        for found in app.get_functions()
    ]
