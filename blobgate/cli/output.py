"""What `validate` prints and writes."""

import json
import sys
from collections.abc import Callable
from itertools import count
from pathlib import Path, PurePosixPath

from blobgate.cli.terminal import styled
from blobgate.result import Result
from blobgate.rules import Rules


def printer(as_json: bool) -> Callable[[Result], None]:
    if as_json:
        return _print_json
    from rich.console import Console

    from blobgate.report import render_terminal

    console = Console(file=styled(sys.stdout))
    shown = count()

    def show(result: Result) -> None:
        if next(shown):
            console.print()
        console.print(render_terminal(result))

    return show


def _print_json(result: Result) -> None:
    from blobgate.report.text import plain_json

    print(plain_json(result.to_json()), flush=True)


def write_folder(folder: Path, checked: list[tuple[Result, Rules]]) -> None:
    """The site covers all files. With several, the other files go in a numbered folder for each."""
    from blobgate.report import problems_csv, site_zip

    for number, (result, rules) in enumerate(checked, 1):
        place = folder / f"{number}-{PurePosixPath(result.file).name}" if len(checked) > 1 else folder
        place.mkdir(parents=True, exist_ok=True)
        _write_json(place / "validation_report.json", result.to_dict())
        _write_json(place / "expectation_suite.json", _applied(result, rules))
        (place / "problems.csv").write_bytes(problems_csv(result))
        if result.split:
            (place / f"good.{result.split.extension}").write_bytes(result.split.good)
            (place / f"bad.{result.split.extension}").write_bytes(result.split.bad)
    suites = [suite for _, rules in checked for suite in rules.checkpoint.suites]
    (folder / "data_site.zip").write_bytes(site_zip([result for result, _ in checked], suites))


def _applied(result: Result, rules: Rules) -> object:
    """The checks of all suites as one GX 1.x suite, with their parameters filled in."""
    suites = rules.checkpoint.suites
    checks = [entry["expectation_config"] for suite in result.validations for entry in suite["results"]]
    return {"name": suites[0].name if len(suites) == 1 else result.feed or "none", "expectations": checks}


def _write_json(path: Path, document: object) -> None:
    path.write_text(json.dumps(document, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
