"""blobgate init."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from blobgate.errors import BlobgateError

PACKAGE = Path(__file__).parents[2]
# A wheel carries the project's files inside the package. In a checkout they lie beside it.
_PACKED = PACKAGE / "_template"
# An upgrade replaces ours, and leaves theirs as they are.
_OURS = (".funcignore", "azure.yaml", "function_app.py", "host.json", "infra", "requirements.txt")
_THEIRS = (".gitignore", "config", "infra/main.parameters.json", "local.settings.sample.json", "samples")

# The source of each file, by its path in the project.
_Files = dict[Path, Path]


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", file_okay=False, help="Made if it is not there.")],
    upgrade: Annotated[
        bool,
        typer.Option(
            "--upgrade",
            help="Replace a project's code, pins and Bicep with this version's. Its rules and parameters stay.",
        ),
    ] = False,
) -> None:
    """Make a project that is ready to run and to deploy.

    It holds its own copy of blobgate, so deploying it needs no package index that has blobgate.

    \b
    Examples:
      blobgate init app
      blobgate init . --upgrade
    """
    root = _PACKED if _PACKED.is_dir() else PACKAGE.parent
    ours = _files(root, *_OURS) | _files(PACKAGE.parent, PACKAGE.name)
    theirs = _files(root, *_THEIRS)
    try:
        if upgrade:
            _upgrade(folder, ours, theirs)
        else:
            _create(folder, ours, theirs)
    except OSError as error:
        raise BlobgateError(f"{error.filename} cannot be written: {error.strerror}.") from None


def _create(folder: Path, ours: _Files, theirs: _Files) -> None:
    files = ours | theirs
    # A repository that is made for the project often has this one already.
    if (folder / ".gitignore").exists():
        del files[Path(".gitignore")]
        print("Kept your .gitignore. Add .azure/, .blobgate/, drop/ and local.settings.json to it.")
    top_names = {path.parts[0] for path in files}
    taken = sorted(name for name in top_names if (folder / name).exists())
    if taken:
        raise BlobgateError(
            f"{folder} already has {', '.join(taken)}. Name another folder, or add --upgrade if it is a project."
        )
    _copy(files, folder)
    print(f"Made a project in {folder}. Its rules are in config/. In that folder:")
    print("  blobgate demo    see it work on this machine")
    print("  blobgate lint    check the rules after an edit")
    print("  azd up           deploy it to Azure")


def _upgrade(folder: Path, ours: _Files, theirs: _Files) -> None:
    own_copy = folder / PACKAGE.name
    if not (own_copy / "gate.py").is_file():
        raise BlobgateError(f"{folder} is not a blobgate project, so there is nothing to upgrade.")
    if own_copy.samefile(PACKAGE):
        raise BlobgateError("This is the project's own copy of blobgate. Install the newer one, and run that.")
    shutil.rmtree(own_copy)
    _copy({path: source for path, source in ours.items() if path not in theirs}, folder)
    print(f"Upgraded {folder}. Review the changes, then run `blobgate lint` and `azd up` in it.")


def _copy(files: _Files, folder: Path) -> None:
    for path, source in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / path)


def _files(root: Path, *names: str) -> _Files:
    """Each file at or below the names."""
    files = {}
    for name in names:
        top = root / name
        sources = top.rglob("*") if top.is_dir() else [top]
        for source in sources:
            path = source.relative_to(root)
            if source.is_file() and {"__pycache__", _PACKED.name}.isdisjoint(path.parts):
                files[path] = source
    return files
