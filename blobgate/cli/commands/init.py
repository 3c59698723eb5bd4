"""blobgate init."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from blobgate.errors import BlobgateError

PACKAGE = Path(__file__).parents[2]
# A wheel carries the project's files inside the package. In a checkout they lie beside it.
_PACKED = PACKAGE / "_template"
_OURS = (".funcignore", "azure.yaml", "function_app.py", "host.json", "infra", "requirements.txt")
_THEIRS = (".gitignore", "config", "infra/main.parameters.json", "local.settings.sample.json", "samples")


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
    theirs = dict(_files(root, *_THEIRS))
    files = dict(_files(root, *_OURS)) | dict(_files(PACKAGE.parent, PACKAGE.name))
    copy = folder / PACKAGE.name
    if upgrade:
        if not (copy / "gate.py").is_file():
            raise BlobgateError(f"{folder} is not a blobgate project, so there is nothing to upgrade.")
        if copy.samefile(PACKAGE):
            raise BlobgateError("This is the project's own copy of blobgate. Install the newer one, and run that.")
        files = {name: source for name, source in files.items() if name not in theirs}
    else:
        # A repository that is made for the project often has this one already.
        if (folder / ".gitignore").exists():
            theirs.pop(Path(".gitignore"))
            print("Kept your .gitignore. Add .azure/, .blobgate/, drop/ and local.settings.json to it.")
        files |= theirs
        if taken := sorted({name.parts[0] for name in files if (folder / name.parts[0]).exists()}):
            raise BlobgateError(
                f"{folder} already has {', '.join(taken)}. Name another folder, or add --upgrade if it is a project."
            )
    try:
        if upgrade:
            shutil.rmtree(copy)
        for name, source in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / name)
    except OSError as error:
        raise BlobgateError(f"{error.filename} cannot be written: {error.strerror}.") from None

    if upgrade:
        print(f"Upgraded {folder}. Review the changes, then run `blobgate lint` and `azd up` in it.")
    else:
        print(f"Made a project in {folder}. Its rules are in config/. In that folder:")
        print("  blobgate demo    see it work on this machine")
        print("  blobgate lint    check the rules after an edit")
        print("  azd up           deploy it to Azure")


def _files(root: Path, *names: str) -> Iterator[tuple[Path, Path]]:
    """Each file at or below the names: its path from the root, and its source."""
    for name in names:
        for source in (root / name).rglob("*") if (root / name).is_dir() else [root / name]:
            path = source.relative_to(root)
            if source.is_file() and not {"__pycache__", _PACKED.name} & set(path.parts):
                yield path, source
