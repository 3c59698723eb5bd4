"""Bringing the share on Azure in line with a local config folder."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

from blobgate.cli.deploy.deployment import REPLACED, SHARE, Deployment
from blobgate.rules import bundles
from blobgate.rules.share import Share

# The rest of a GX project stays here: uncommitted/ holds secrets.
_PARTS = ("plugins", "expectations", "validation_definitions", "checkpoints", "routes.yml")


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
        # Azure Files ignores letter case: removing Orders.json would remove orders.json.
        their_content = {name.lower(): content for name, content in theirs.items()}
        our_names = {name.lower() for name in ours}
        changed = [name for name in ours if ours[name] != their_content.get(name.lower())]
        stale = [name for name in theirs if name.lower() not in our_names]
        removed = stale if prune else []
        # Those of pushes that were cut short.
        in_the_way = [f"{bundles.FOLDER}/{path.name}" for path in sorted(share.glob(f"{bundles.FOLDER}/*"))]

        if changed or removed:
            leaving = {name.lower() for name in changed + removed}
            self._keep({name: content for name, content in theirs.items() if name.lower() in leaving})
            staying = {name: theirs[name] for name in stale if name not in removed}
            bundle = bundles.path_at(self._stamp)
            self._upload("bundle", {bundle: bundles.pack(ours | staying)}, SHARE)
            in_the_way.append(bundle)
        if changed:
            self._upload("changed", {name: ours[name] for name in changed}, SHARE)
            print(*(f"Pushed {name}" for name in changed), sep="\n")
        for name in stale:
            if prune:
                self._azure.delete_rule(name, self._scratch)
                print(f"Removed {name}")
            else:
                print(f"{name} is only on the share. --prune removes it.")
        for bundle in in_the_way:
            self._azure.delete_rule(bundle, self._scratch)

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


def _rules(folder: Path) -> dict[str, bytes]:
    """The files that the app reads."""
    if not any(folder.iterdir()):
        return {}
    share = Share(folder)
    names = [name for part in _PARTS for name in ([part] if part == "routes.yml" else share.files(part, ""))]
    return {name: content for name in names if (content := share.read(name)) is not None}
