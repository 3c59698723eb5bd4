"""From a built wheel and from a git URL to a project that runs and can be deployed, away from the checkout."""

import os
import re
import runpy
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pathspec import GitIgnoreSpec

from blobgate import __version__
from blobgate.cli import app

ROOT = Path(__file__).parents[2]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def run(*words, cwd, path=None):
    """With `path`, Python sees that folder and the installed libraries, but no .pth file that leads to the checkout."""
    paths = {"PYTHONPATH": os.pathsep.join([str(path), sysconfig.get_path("purelib")])} if path else {}
    command = [sys.executable, *(["-S"] if path else []), *map(str, words)]
    done = subprocess.run(command, cwd=cwd, env=os.environ | paths, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip_install(source, target):
    options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--no-compile", "--target", target]
    run("-m", "pip", "install", *options, source, cwd=target.parent)
    return target


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The source distribution, unpacked."""
    folder = tmp_path_factory.mktemp("source")
    run("-m", "hatchling", "build", "--target", "sdist", "--directory", folder, cwd=ROOT)
    shutil.unpack_archive(next(folder.glob("*.tar.gz")), folder, filter="data")
    return folder / f"blobgate-{__version__}"


@pytest.fixture(scope="module")
def installed(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run("-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=source)
    return pip_install(next(folder.glob("*.whl")), folder / "site")


def test_a_project_made_from_the_wheel_lints_and_runs_the_demo(installed, tmp_path):
    assert (installed / "blobgate" / "py.typed").exists()
    run("-m", "blobgate", "init", "app", cwd=tmp_path, path=installed)
    run("-m", "blobgate", "lint", cwd=tmp_path / "app", path=installed)
    said = run("-P", "-m", "blobgate", "demo", "--port", 0, "--storage-port", 0, cwd=tmp_path / "app", path=installed)
    assert re.findall(r"Event  (\S+)  (\S+)\nPage   http://127.0.0.1:\d+/\S+", said) == [
        ("Blobgate.File.Passed", "data/trips_2026-01.csv"),
        ("Blobgate.File.Failed", "data/trips_2026-02.csv"),
    ]
    assert "38 rows" in said


@pytest.mark.skipif(not shutil.which("git"), reason="git is not on PATH")
def test_a_git_url_a_wheel_and_the_checkout_give_the_same_project(source, installed, tmp_path):
    repository = shutil.copytree(source, tmp_path / "repository")
    person = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], [*person, "commit", "--message", "All"]):
        subprocess.run(["git", *words], cwd=repository, check=True, capture_output=True)
    from_git = pip_install(f"git+{repository.as_uri()}", tmp_path / "site")
    for name, path in (("git", from_git), ("wheel", installed), ("checkout", source)):
        run("-m", "blobgate", "init", name, cwd=tmp_path, path=path)
    assert files(tmp_path / "git") == files(tmp_path / "wheel") == files(tmp_path / "checkout")


def test_what_is_deployed_of_a_new_project_stands_alone(blobgate, tmp_path):
    project, package = tmp_path / "app", tmp_path / "package"
    assert blobgate("init", project)[0] == 0
    for private in ("drop/a.csv", ".blobgate/settings.json", ".venv/pyvenv.cfg", "local.settings.json", ".env"):
        (project / private).parent.mkdir(exist_ok=True)
        (project / private).touch()
    ignored = GitIgnoreSpec.from_lines((project / ".funcignore").read_text().splitlines())
    assert all(pattern.include is not False for pattern in ignored.patterns)
    for name in ignored.match_tree_files(project, negate=True):
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(project / name, package / name)
    assert {path.name for path in package.iterdir()} == {
        "azure.yaml", "blobgate", "function_app.py", "host.json", "requirements.txt",
    }  # fmt: skip
    assert files(package / "blobgate") == files(project / "blobgate")
    code = (
        "import function_app, blobgate.service.triggers as t; print(len(function_app.app.get_functions()), t.__file__)"
    )
    count, file = run("-c", code, cwd=tmp_path, path=package).split(maxsplit=1)
    assert int(count) == 6 and file.startswith(str(package))


def test_init_overwrites_nothing_and_an_upgrade_keeps_what_is_the_users(blobgate, tmp_path):
    (tmp_path / ".gitignore").write_text("mine")
    assert "not a blobgate project" in blobgate("init", tmp_path, "--upgrade")[1]
    assert blobgate("init", tmp_path)[0] == 0
    fresh = files(tmp_path)
    theirs = dict.fromkeys(["config/routes.yml", "infra/main.parameters.json", ".gitignore"], b"mine")
    for name in (*theirs, "host.json", "blobgate/gone.py"):
        (tmp_path / name).write_text("mine")
    edited = files(tmp_path)

    code, said = blobgate("init", tmp_path)
    assert code == 2 and "already has" in said and files(tmp_path) == edited
    assert blobgate("init", tmp_path, "--upgrade")[0] == 0
    assert files(tmp_path) == fresh | theirs


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13"])
def test_the_pins_are_exact_and_meet_pyproject(python):
    def applicable(lines):
        wanted = [Requirement(line) for line in lines if not line.startswith("#")]
        machine = {"python_version": python, "python_full_version": f"{python}.0"}
        return {
            canonicalize_name(each.name): each for each in wanted if not each.marker or each.marker.evaluate(machine)
        }

    pins = applicable((ROOT / "requirements.txt").read_text().splitlines())
    assert all(re.fullmatch(r"==[\w.]+", str(pin.specifier)) for pin in pins.values())
    assert pins.items() <= applicable((ROOT / "constraints.txt").read_text().splitlines()).items()
    for name, needed in applicable(PYPROJECT["project"]["dependencies"]).items():
        assert name in pins and str(pins[name].specifier)[2:] in needed.specifier, "Run `make lock`."


def test_the_samples_are_what_their_generator_writes(tmp_path):
    runpy.run_path(ROOT / "samples" / "generate.py")["write"](tmp_path)
    assert len(files(tmp_path)) == 2 and files(tmp_path).items() <= files(ROOT / "samples").items()


@pytest.mark.parametrize("name", [command.name or command.callback.__name__ for command in app.registered_commands])
def test_each_commands_help_has_an_example(blobgate, name):
    code, said = blobgate(name, "--help")
    assert code == 0 and re.search(rf"Examples?:[\s\S]*blobgate {name}", said)


def test_help_loads_nothing_heavy():
    code = "import sys, blobgate.cli; print(*{name.partition('.')[0] for name in sys.modules})"
    assert not {"great_expectations", "pandas", "pyarrow", "pydantic", "jinja2"} & set(
        run("-c", code, cwd=ROOT).split()
    )


def test_version_and_completion(blobgate, monkeypatch):
    assert blobgate("--version") == (0, f"blobgate {__version__}\n")
    for name, value in {"_BLOBGATE_COMPLETE": "complete_bash", "COMP_WORDS": "blobgate de", "COMP_CWORD": "1"}.items():
        monkeypatch.setenv(name, value)
    assert blobgate()[1].split() == ["demo", "dev"]
