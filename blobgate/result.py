"""The outcome of checking one file.

Fields marked *private* can hold cell values. So can the sentence of a private check, such as a learned one, and the
message that repeats it. `Result.public()` is the one place that removes them.
"""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal, NamedTuple, get_args

from pydantic import BaseModel, ConfigDict, Field

from blobgate.privacy.first_release import marked_as_today
from blobgate.privacy.results import without_cell_values, without_rule_values

# Results of this version keep all of a file's own words in private fields. Version 1 did not.
PRIVACY_VERSION = 2
LINES_SHOWN = 20
MAX_BAD_CELLS = 100_000
# In characters: of a cell among the bad cells, and of one beside its problem.
LONGEST_VALUE = 1000
LONGEST_SHOWN = 200

Severity = Literal["critical", "warning", "info"]

# In the order that reports list them: the operator's faults, then file, header, types and values.
Code = Literal[
    "unrouted", "config", "limit", "crash",
    "empty", "format", "encoding", "quote", "row_length", "tolerated",
    "header", "missing_column",
    "ambiguous", "type",
    "expectation", "drift",
]  # fmt: skip
OPERATOR_CODES = frozenset({"unrouted", "config", "limit", "crash"})


class Status(StrEnum):
    """From best to worst."""

    PASSED = "passed"
    WARNED = "warned"
    FAILED = "failed"
    ERROR = "error"
    UNROUTED = "unrouted"

    @property
    def success(self) -> bool:
        return self in (Status.PASSED, Status.WARNED)

    @property
    def exit_code(self) -> int:
        """0 where the file is accepted, 1 where its sender must act, and 2 where the operator must."""
        if self.success:
            return 0
        if self is Status.FAILED:
            return 1
        return 2


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)


class Problem(_Value):
    """One thing that is wrong. `message` and `hint` may quote the rules, and never quote the file."""

    code: Code
    severity: Severity = "critical"
    column: str | None = None
    message: str
    count: int | None = Field(default=None, description="How many rows have it, where it is about rows.")
    lines: list[int] = Field(default=[], description="The first 20 places: lines, sheet rows or record numbers.")
    hint: str | None = Field(default=None, description="What the data proves about the cause.")
    suite: str | None = None
    check: str | None = Field(default=None, description="The expectation type.")
    values: list[str] = Field(default=[], description="Private. The cells at `lines`, as sent.")
    detail: str | None = Field(default=None, description="Private. A further sentence that may quote the file.")


class Chart(_Value):
    """A distribution check's figures, one entry a label. `low` equals `high` where one value is expected."""

    labels: list[str]
    observed: list[float]
    low: list[float | None]
    high: list[float | None]


class CheckResult(_Value):
    """One expectation in words, and how it went."""

    suite: str
    type: str
    columns: list[str] = []
    sentence: str
    description: str | None = None
    notes: str | None = None
    severity: Severity = "critical"
    state: Literal["passed", "failed", "not_run"]
    allowed: str | None = None
    observed: str | None = None
    chart: Chart | None = None
    private: bool = Field(default=True, description="Whether `observed` and `chart` can give cell values away.")
    custom: bool = Field(default=False, description="Whether a plugin defines it.")


class Band(_Value):
    """One figure that drift watches, with the range that recent files led it to expect."""

    label: str
    column: str | None = None
    value: float
    low: float
    high: float
    private: bool = True


class BadCells(NamedTuple):
    """Private. The cells of one problem. `total` exceeds `len(lines)` where MAX_BAD_CELLS cut the list."""

    column: str | None
    reason: str
    lines: list[int]
    values: list[str]
    total: int


def cut_value(value: str) -> str:
    """A cell as a result holds it, so that a few huge ones do not make the result huge."""
    if len(value) <= LONGEST_VALUE:
        return value
    return f"{value[:LONGEST_VALUE]} [cut: {len(value):,} characters in all]"


class Arrival(_Value):
    """Which file a run is about, known before any of it is read."""

    run_id: str
    validated_at: datetime
    file: str
    etag: str | None = None
    size: int | None = None


class Result(Arrival):
    """The verdict on one version of one file under one version of its rules."""

    schema_version: Literal[1] = 1
    privacy_version: int = Field(default=1, description="From 2 on, only private fields quote the file.")
    run_name: str
    rows: int | None = None
    bad_rows: int = Field(default=0, description="Rows that at least one problem names.")
    feed: str | None = Field(default=None, description="The route's name. By default that of its checkpoint or suite.")
    checkpoint: str | None = None
    rules_version: str | None = Field(
        default=None, description="A digest of the route, suites and plugins that judged it."
    )
    status: Status
    success: bool
    url: str | None = Field(default=None, description="The run's page.")
    location: str | None = Field(default=None, description="Where `on_pass` or `on_fail` put the file.")
    show_values: bool = False
    read: dict[str, Any] = Field(default={}, description="How the file was read. A sheet's name is private.")
    place: Literal["line", "row", "record"] = Field(default="line", description="What the numbers in `lines` count.")
    notes: list[str] = Field(default=[], description="What was tolerated. Never holds a cell value.")
    problems: list[Problem] = []
    checks: list[CheckResult] = []
    validations: list[dict[str, Any]] = Field(
        default=[], description="Private. GX's own suite results, in SUMMARY form."
    )
    bands: list[Band] = []
    summary: dict[str, Any] | None = Field(default=None, description="Private. What drift remembers of this file.")
    timings: dict[str, float] = Field(default={}, description="Seconds spent on each step.")

    # This travels with the object, but is no part of its JSON.
    cells: list[BadCells] = Field(default=[], exclude=True, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON values: no NaN or Infinity."""
        return self.model_dump(mode="json")

    def to_json(self) -> str:
        return self.model_dump_json()

    def public(self, *, own_file: bool = False) -> "Result":
        """A copy for the website, an alert or a log: no cell values unless the route shows them, and no long sets.

        With `own_file` the reader is the one who sent the file. The copy then keeps that file's cells and GX's
        results, and still has nothing that came from another file.
        """
        result = without_rule_values(self)
        if not self.show_values and not own_file:
            if self.privacy_version < PRIVACY_VERSION:
                result = marked_as_today(result)
            result = without_cell_values(result)
        update: dict[str, Any] = {"summary": None, "cells": []}
        if not own_file:
            update["validations"] = []
        return result.model_copy(update=update)


def worst(*severities: Severity) -> Severity:
    return min(severities, key=get_args(Severity).index)


def status_of(problems: Iterable[Problem]) -> Status:
    status = Status.PASSED
    for problem in problems:
        if problem.code in OPERATOR_CODES:
            return Status.UNROUTED if problem.code == "unrouted" else Status.ERROR
        if problem.severity == "critical":
            status = Status.FAILED
        elif status is Status.PASSED:
            status = Status.WARNED
    return status
