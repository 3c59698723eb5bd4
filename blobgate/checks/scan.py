"""One pass over a file: every check that still needs one, on every part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from blobgate.checks.outcome import Raised
from blobgate.checks.plan import Plan
from blobgate.checks.seeing import Flaw, PartColumns
from blobgate.checks.states.base import State
from blobgate.checks.states.rows import FailingRows, Found
from blobgate.errors import Outage
from blobgate.reading import Context, Layout, Part, Projection, Source
from blobgate.reading.account import Account
from blobgate.reading.votes import Ballot, Question


class Observer(Protocol):
    """Something besides the checks that wants to see each part, like a state."""

    @property
    def projection(self) -> Projection: ...

    def scan(self, part: Part) -> Any: ...

    def merge(self, scanned: Any) -> None: ...


@dataclass
class Coverage:
    """What one check was able to see. `filled` and `unconverted` have an entry for each of its columns."""

    size: int = 0
    filled: list[int] = field(default_factory=list)
    unconverted: list[bool] = field(default_factory=list)
    flaws: set[Flaw] = field(default_factory=set)
    on_dates: bool = False
    raised: Raised | None = None

    def merge(self, other: "Coverage") -> None:
        self.size += other.size
        if not self.filled:
            self.filled = other.filled
            self.unconverted = other.unconverted
        elif other.filled:
            self.filled = [ours + theirs for ours, theirs in zip(self.filled, other.filled, strict=True)]
            self.unconverted = [
                ours or theirs for ours, theirs in zip(self.unconverted, other.unconverted, strict=True)
            ]
        self.flaws |= other.flaws
        self.on_dates |= other.on_dates
        self.raised = self.raised or other.raised


@dataclass
class Scan:
    """What a pass has found, besides what is in its states. `coverage` goes by each check's place in the plan."""

    account: Account = field(default_factory=Account)
    ballot: Ballot = field(default_factory=Ballot)
    coverage: dict[int, Coverage] = field(default_factory=dict)
    flaws: dict[Flaw, FailingRows] = field(default_factory=dict)
    notes: set[tuple[str, str]] = field(default_factory=set)


class _ScannedCheck(NamedTuple):
    coverage: Coverage
    states: list[Any]


class _ScannedPart(NamedTuple):
    account: Account
    ballot: Ballot
    checks: dict[int, _ScannedCheck]
    flaws: dict[Flaw, Found]
    notes: set[tuple[str, str]]
    observed: list[Any]


@dataclass(frozen=True)
class Pass:
    """`states` go by each check's place in the plan. `answers` are those that earlier passes have fixed."""

    plan: Plan
    layout: Layout
    states: Mapping[int, Sequence[State]]
    answers: Mapping[Question, Any]
    observers: Sequence[Observer] = ()

    def over(self, source: Source, failing_cells: int) -> Scan:
        projection = Projection(frozenset(name for place in self.states for name in self.plan.checks[place].needs))
        for observer in self.observers:
            projection |= observer.projection
        scan = Scan(coverage={place: Coverage() for place in self.states})
        for part in source.map(self._scan, projection):
            self._merge(part, scan, failing_cells)
        return scan

    def _scan(self, part: Part) -> _ScannedPart:
        request = self.plan.request
        ballot = Ballot(self.answers)
        columns = PartColumns(part, self.plan, Context(self.layout, request.options, ballot))
        checks = {}
        for place, finished in self.plan.schedule:
            # A plugin gives its verdict on the part itself, even on an empty one.
            if place in self.states and (len(part) or self.plan.checks[place].needs_whole_columns):
                checks[place] = self._scan_check(place, columns)
            columns.release(finished)
        observed = [observer.scan(part) for observer in self.observers]
        return _ScannedPart(part.account, ballot, checks, columns.flaws, columns.notes, observed)

    def _scan_check(self, place: int, columns: PartColumns) -> _ScannedCheck:
        compiled = self.plan.checks[place]
        coverage = Coverage()
        columns.limit_cells(compiled.needs)
        try:
            seen = columns.seen_by(compiled)
            coverage.size = seen.size
            coverage.filled = [view.filled for view in seen.views]
            coverage.unconverted = [view.bad is not None and bool(view.bad.any()) for view in seen.views]
            coverage.flaws = seen.flaws
            coverage.on_dates = seen.compiled is not compiled
            return _ScannedCheck(coverage, [state.scan(seen) for state in self.states[place]])
        except (MemoryError, Outage):
            raise
        except Exception as error:
            coverage.raised = Raised.of(error)
            return _ScannedCheck(coverage, [])

    def _merge(self, part: _ScannedPart, scan: Scan, failing_cells: int) -> None:
        offset = scan.account.rows
        scan.account.merge(part.account)
        self.plan.request.limit_columns(len(scan.account.fields))
        scan.ballot.merge(part.ballot)
        scan.notes |= part.notes
        for flaw, found in part.flaws.items():
            scan.flaws.setdefault(flaw, FailingRows(failing_cells)).add(found, offset)
        for place, check in part.checks.items():
            scan.coverage[place].merge(check.coverage)
            for state, scanned in zip(self.states[place], check.states, strict=False):
                state.merge(scanned, offset)
        for observer, scanned in zip(self.observers, part.observed, strict=True):
            observer.merge(scanned)
