"""Checks a file against a suite written in the test."""

import io
import json
from contextlib import contextmanager

import pytest

from blobgate.gate import arrive, judge
from blobgate.rules import Checkpoint, Limits, Route, Rules, parse_suite


def expect(kind, column=None, **kwargs):
    return {"type": f"expect_{kind}", "kwargs": ({"column": column} if column else {}) | kwargs}


def rules_of(checks, limits=None, **route):
    suite = parse_suite("case", "case.json", json.dumps({"expectations": checks}).encode())
    return Rules(Route(match="*", suite="case", **route), Checkpoint((suite,)), limits=Limits(**limits or {}))


def verdict(content, *checks, name="a.csv", limits=None, sink=None, **route):
    content = content.encode() if isinstance(content, str) else content
    result = judge(io.BytesIO(content), arrive(name, len(content)), rules_of(checks, limits, **route), sink=sink)
    assert "crash" not in codes(result), result.problems
    json.dumps(result.to_dict(), allow_nan=False)
    return result


class MemorySink(dict):
    def write(self, name, data):
        self[name] = self.get(name, b"") + data

    discard = dict.clear


def split_files(content, *checks, name="a.csv", **route):
    """The good and the bad file, by their names."""
    verdict(content, *checks, name=name, sink=(sink := MemorySink()), split=True, **route)
    return sink


@contextmanager
def as_if_large(part_bytes, threads=2, state_bytes=None, disk_bytes=None):
    """Lowers the thresholds, so that a small file goes the way of a large one."""
    settings = {"reading.part.PART_BYTES": part_bytes, "runners.local.THREADS": threads}
    if state_bytes:
        settings |= {f"checks.budget.{state}_BYTES": state_bytes for state in ("KEYS", "RANKS", "COUNTS")}
    if disk_bytes:
        settings["checks.budget.DISK_BYTES"] = disk_bytes
    with pytest.MonkeyPatch.context() as patch:
        for name, value in settings.items():
            patch.setattr(f"blobgate.{name}", value)
        yield


def codes(result):
    return [problem.code for problem in result.problems]


def found(result):
    return [(problem.code, problem.lines) for problem in result.problems]


def project(folder, routes, **files):
    """A config folder. Each further keyword is a suite's name with its checks, or a path with its text."""
    (folder / "expectations").mkdir(parents=True, exist_ok=True)
    (folder / "routes.yml").write_text(routes if isinstance(routes, str) else json.dumps({"routes": routes}))
    for name, content in files.items():
        if isinstance(content, list):
            name, content = f"expectations/{name}.json", json.dumps({"name": name, "expectations": content})
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return folder
