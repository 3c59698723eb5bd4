"""Stands in for az and azd. Shares are folders, and each call is noted in calls.jsonl."""

import json
import os
import shutil
import sys
from itertools import pairwise, takewhile
from pathlib import Path

home = Path(os.environ["FAKE_AZURE"])
state = json.loads((home / "state.json").read_text())
command = " ".join(takewhile(lambda word: not word.startswith("--"), sys.argv[1:]))
options = {name: value for name, value in pairwise(sys.argv) if name.startswith("--")}
assert not os.environ.get("AZURE_STORAGE_CONNECTION_STRING")
call, answer = {"command": command, "words": sys.argv[1:]}, None

match command:
    case "azd env get-values":
        answer = state["outputs"]
    case "az deployment sub show":
        outputs = {name.swapcase(): {"value": value} for name, value in state["outputs"].items()}
        answer = {"properties": {"outputs": outputs if options["--name"] == "prod" else None}}
    case "az storage file download-batch":
        shutil.copytree(home / options["--source"], options["--destination"], dirs_exist_ok=True)
    case "az storage file upload-batch":
        source = Path(options["--source"])
        call["files"] = [path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()]
        shutil.copytree(source, home / options["--destination"], dirs_exist_ok=True)
    case "az storage file delete":
        (home / options["--share-name"] / Path(options["--path"][1:]).read_text(encoding="utf-8")).unlink()
    case "az functionapp keys list":
        answer = {"functionKeys": {"default": "host-key"}, "masterKey": "admin-key"}
    case "az functionapp config appsettings list":
        answer = [{"name": name, "value": value} for name, value in state["settings"].items()]
    case "az deployment group create":
        if state["refusals"]:
            (home / "state.json").write_text(json.dumps(state | {"refusals": state["refusals"] - 1}))
            sys.exit("ERROR: The property 'blobs_extension' doesn't exist.")
    case _:
        sys.exit(f"ERROR: {command} is not a command.")

with (home / "calls.jsonl").open("a") as calls:
    print(json.dumps(call), file=calls)
print(json.dumps(answer) if answer else "")
