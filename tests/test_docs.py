"""The examples in the README and the manual work as they are written. The service's are in its own tests."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from blobgate.rules.routes import ReadOptions, Route, parse_routing

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page.read_text("utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


@pytest.fixture
def project(tmp_path, monkeypatch):
    for folder in ("config", "samples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")


def blobgate(line):
    return subprocess.run(
        [sys.executable, "-m", *shlex.split(line, comments=True)], capture_output=True, encoding="utf-8"
    )


def test_the_readme_shows_real_output(project):
    def timeless(text):
        return [re.sub(r"received .*", "", line).split() for line in text.splitlines()]

    command, _, shown = examples("README.md", "text")[0].partition("\n")
    assert timeless(blobgate(command.removeprefix("$ ")).stdout) == timeless(shown)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, "console")])
def test_the_commands_succeed(page, project):
    for line in "".join(examples(page, "console")).splitlines():
        done = blobgate(line)
        assert done.returncode == 0, (line, done.stdout, done.stderr)


def test_the_python_examples_run(project, capsys):
    exec(*examples("routes-and-reading.md", "python"), {})
    assert "fare must be a number [77]" in capsys.readouterr().out
    exec(*examples("profiling-and-drift.md", "python"), {})
    assert "'type': 'expect_" in capsys.readouterr().out


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, "yaml")])
def test_the_routes_load(page):
    assert all(parse_routing(routes.encode()).routes for routes in examples(page, "yaml"))


def test_every_key_of_a_route_is_described():
    assert [
        key
        for key in (*Route.model_fields, *ReadOptions.model_fields)
        if f"`{key}`" not in PAGES["routes-and-reading.md"]
    ] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    folder = ROOT if page == "README.md" else ROOT / "docs"
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = folder / (path or page)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], anchor
