"""What `validate` prints and writes."""

import json
import shutil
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


def folder_of(out: Path, number: int, total: int, result: Result) -> Path:
    """With several files, each gets a numbered folder. `number` counts from 0."""
    if total == 1:
        return out
    return out / f"{number + 1}-{PurePosixPath(result.file).name}"


def write_run(folder: Path, result: Result, rules: Rules, row_files: list[Path]) -> None:
    from blobgate.report import problems_csv

    folder.mkdir(parents=True, exist_ok=True)
    _write_json(folder / "validation_report.json", result.to_dict())
    _write_json(folder / "expectation_suite.json", _applied(result, rules))
    (folder / "problems.csv").write_bytes(problems_csv(result))
    for file in row_files:
        shutil.move(file, folder / file.name)


def write_site(folder: Path, checked: list[tuple[Result, Rules]]) -> None:
    from blobgate.report import site_zip

    suites = [suite for _, rules in checked for suite in rules.checkpoint.suites]
    (folder / "data_site.zip").write_bytes(site_zip([result for result, _ in checked], suites))


def _applied(result: Result, rules: Rules) -> object:
    """The checks of all suites as one GX 1.x suite, with their parameters filled in."""
    suites = rules.checkpoint.suites
    checks = [entry["expectation_config"] for suite in result.validations for entry in suite["results"]]
    return {"name": suites[0].name if len(suites) == 1 else result.feed or "none", "expectations": checks}


def _write_json(path: Path, document: object) -> None:
    path.write_text(json.dumps(document, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
