"""Bringing the share on Azure in line with a local config folder."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from blobgate.cli.deploy.deployment import REPLACED, SHARE, Deployment
from blobgate.rules import bundles
from blobgate.rules.share import Share

# The rest of a GX project stays here: uncommitted/ holds secrets.
_FOLDERS = ("plugins", "expectations", "validation_definitions", "checkpoints")


class _Difference(NamedTuple):
    """The files that are new or changed here, and those that are only on the share."""

    changed: dict[str, bytes]
    stale: dict[str, bytes]


class Push:
    """The app reads a bundle of the new rules for as long as the share's own files are being replaced."""

    def __init__(self, azure: Deployment, scratch: Path) -> None:
        self._azure = azure
        self._scratch = scratch
        self._stamp = datetime.now(UTC)

    def send(self, config: Path, prune: bool) -> None:
        ours = _rules(config)
        share = self._scratch / "share"
        share.mkdir()
        self._azure.download_rules(share)
        theirs = _rules(share)
        changed, stale = _difference(ours, theirs)
        removed = stale if prune else {}
        staying = {} if prune else stale
        # At first, those of pushes that were cut short.
        bundle_paths = [f"{bundles.FOLDER}/{path.name}" for path in sorted(share.glob(f"{bundles.FOLDER}/*"))]

        if changed or removed:
            leaving = {name.lower() for name in changed | removed}
            self._keep({name: content for name, content in theirs.items() if name.lower() in leaving})
            bundle_path = bundles.path_at(self._stamp)
            self._upload("bundle", {bundle_path: bundles.pack(ours | staying)}, SHARE)
            bundle_paths.append(bundle_path)
        if changed:
            self._upload("changed", changed, SHARE)
        for name in changed:
            print(f"Pushed {name}")
        for name in removed:
            self._azure.delete_rule(name, self._scratch)
            print(f"Removed {name}")
        for name in staying:
            print(f"{name} is only on the share. --prune removes it.")
        for path in bundle_paths:
            self._azure.delete_rule(path, self._scratch)

    def _keep(self, earlier: Mapping[str, bytes]) -> None:
        if earlier:
            folder = f"{self._stamp:%Y%m%dT%H%M%SZ}"
            self._upload("replaced", {f"{folder}/{name}": content for name, content in earlier.items()}, REPLACED)
            print(f"Kept the earlier versions in the share {REPLACED}, under {folder}.")

    def _upload(self, step: str, files: Mapping[str, bytes], share: str) -> None:
        folder = self._scratch / step
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        self._azure.upload(folder, share)


def _difference(ours: dict[str, bytes], theirs: dict[str, bytes]) -> _Difference:
    # Azure Files ignores letter case: removing Orders.json would remove orders.json.
    their_content = {name.lower(): content for name, content in theirs.items()}
    our_names = {name.lower() for name in ours}
    return _Difference(
        changed={name: content for name, content in ours.items() if content != their_content.get(name.lower())},
        stale={name: content for name, content in theirs.items() if name.lower() not in our_names},
    )


def _rules(folder: Path) -> dict[str, bytes]:
    """The files that the app reads."""
    if not any(folder.iterdir()):
        return {}
    share = Share(folder)
    names = [name for subfolder in _FOLDERS for name in share.files(subfolder, "")]
    contents = {name: share.read(name) for name in [*names, "routes.yml"]}
    return {name: content for name, content in contents.items() if content is not None}
