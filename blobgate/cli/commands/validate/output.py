"""What `validate` prints and writes."""

import json
import shutil
import sys
from pathlib import Path, PurePosixPath

from blobgate.cli.terminal import styled
from blobgate.result import Result
from blobgate.rules import Rules, Suite


class Output:
    """Takes the result of each file in turn. It imports a report's libraries only where it makes that report."""

    def __init__(self, as_json: bool, folder: Path | None, junit: Path | None, total: int) -> None:
        self._as_json = as_json
        self._folder = folder
        self._junit = junit
        self._total = total
        self._count = 0
        self._results: list[Result] = []
        self._suites: list[Suite] = []
        self.exit_code = 0

    def add(self, result: Result, rules: Rules, row_files: list[Path]) -> None:
        self._count += 1
        self.exit_code = max(self.exit_code, result.status.exit_code)
        if self._folder:
            _write_run(self._folder / self._subfolder(result), result, rules, row_files)
            self._suites += rules.checkpoint.suites
        if self._folder or self._junit:
            self._results.append(result)
        if self._as_json:
            _print_json(result)
        else:
            _print_text(result, after_another=self._count > 1)

    def _subfolder(self, result: Result) -> str:
        """With several files, each gets a numbered folder."""
        if self._total == 1:
            return ""
        return f"{self._count}-{PurePosixPath(result.file).name}"

    def finish(self) -> None:
        """Write what covers all the files."""
        if self._folder:
            from blobgate.report import site_zip

            (self._folder / "data_site.zip").write_bytes(site_zip(self._results, self._suites))
        if self._junit:
            from blobgate.report import junit_xml

            self._junit.parent.mkdir(parents=True, exist_ok=True)
            self._junit.write_bytes(junit_xml(self._results))


def _print_json(result: Result) -> None:
    from blobgate.report.text import plain_json

    print(plain_json(result.to_json()), flush=True)


def _print_text(result: Result, after_another: bool) -> None:
    from rich.console import Console

    from blobgate.report import render_terminal

    console = Console(file=styled(sys.stdout))
    if after_another:
        console.print()
    console.print(render_terminal(result))


def _write_run(folder: Path, result: Result, rules: Rules, row_files: list[Path]) -> None:
    from blobgate.report import problems_csv

    folder.mkdir(parents=True, exist_ok=True)
    _write_json(folder / "validation_report.json", result.to_dict())
    _write_json(folder / "expectation_suite.json", _applied(result, rules))
    (folder / "problems.csv").write_bytes(problems_csv(result))
    for file in row_files:
        shutil.move(file, folder / file.name)


def _applied(result: Result, rules: Rules) -> object:
    """The checks of all suites as one GX 1.x suite, with their parameters filled in."""
    suites = rules.checkpoint.suites
    checks = [entry["expectation_config"] for suite in result.validations for entry in suite["results"]]
    if len(suites) == 1:
        name = suites[0].name
    else:
        name = result.feed or "none"
    return {"name": name, "expectations": checks}


def _write_json(path: Path, document: object) -> None:
    path.write_text(json.dumps(document, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
