"""blobgate lint"""

from pathlib import Path

import typer

from blobgate.cli.options import ConfigFolder
from blobgate.cli.terminal import say


def lint(config: ConfigFolder = Path("config")) -> None:
    """Find everything in the rules that could fail later. Exits with 1 if there is anything.

    \b
    Examples:
      blobgate lint
      blobgate lint --config my_gx_project
    """
    from blobgate.lint import lint as find_faults
    from blobgate.rules import Config
    from blobgate.service.notify import targets
    from blobgate.wording import counted

    folder = Config(config)
    faults = find_faults(folder, targets.faults)
    if faults:
        say(*(f"- {fault}" for fault in faults), f"{counted(len(faults), 'fault')} in {config}.")
        raise typer.Exit(1)
    routes = len(folder.routing().routes)
    suites = len(folder.suite_names())
    say(f"No faults in {config}: {counted(routes, 'route')}, {counted(suites, 'suite')}.")
