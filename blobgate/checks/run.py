"""A plan on a file: as many passes as it takes for every check to have its outcome."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any, NamedTuple

from blobgate.checks.budget import Budget
from blobgate.checks.outcome import Outcome, Raised
from blobgate.checks.plan import Plan
from blobgate.checks.procedures import PROCEDURES, table
from blobgate.checks.procedures.base import CheckRun, OverLimit
from blobgate.checks.scan import Coverage, Observer, Pass, Scan
from blobgate.checks.seeing import Flaw, FlawKind
from blobgate.checks.states.base import State
from blobgate.checks.states.rows import FailingRows
from blobgate.checks.states.whole import WholeColumns
from blobgate.errors import Outage
from blobgate.reading import Layout, Projection, Source
from blobgate.reading.account import Account
from blobgate.reading.header import Binding, bind, final_header
from blobgate.reading.source import WithoutLines
from blobgate.reading.totals import Totals, find_totals
from blobgate.reading.votes import Question

# Each scan fixes the answers that the next depends on, and no answer depends on more than a few others.
_MOST_SCANS = 8
# In a large file, sorting what the states hold takes long enough to share between threads.
_ROWS_FOR_THREADS = 100_000
_CONCLUDING_THREADS = 2
_OVER_LIMIT = "it needs more of the file at once than the limit allows"


@dataclass(frozen=True)
class Run:
    """What checking one file has found. `outcomes` are in the order of the plan's checks.

    `source` has the rows that were checked, which are those of the file without its `totals`.
    """

    plan: Plan
    source: Source
    totals: Totals
    account: Account
    header: list[str]
    binding: Binding
    outcomes: list[Outcome]
    flaws: dict[Flaw, FailingRows]
    notes: set[tuple[str, str]]
    observer: Observer | None

    @property
    def layout(self) -> Layout:
        return self.source.layout

    @property
    def repeated_headings(self) -> list[str]:
        return [name for name, count in Counter(self.header).items() if count > 1 and name.strip()]

    @property
    def header_is_proven(self) -> bool:
        """Whether the header has all the rules' names, above rows that fit it.

        Any other may be a row of data, or have run into one, and so must not be quoted in public.
        """
        has_all = len(self.binding.places) == len(self.plan.request.names) > 1
        return has_all and self.account.rows > 0 and not self.account.broken


class _Progress:
    """One check on its way to an outcome. `states` are those of the pass that it waits for."""

    def __init__(self, run: CheckRun) -> None:
        self.run = run
        self.outcome = Outcome(run.compiled)
        procedure = table.vacuous if run.compiled.vacuous else PROCEDURES[run.compiled.entry.method]
        self._passes = procedure(run)
        self.states: Sequence[State] | None = next(self._passes)

    def close(self) -> None:
        self.states = None
        self._passes.close()

    def give_up(self, reason: str) -> None:
        self.outcome.not_run = reason
        self.close()

    def advance(self, raised: Raised | None) -> None:
        """Go on after a pass, in which the check may have `raised`."""
        try:
            if raised is None:
                self.states = next(self._passes)
                return
        except StopIteration as done:
            self.outcome.success, self.outcome.result = done.value.verdict
            self.outcome.failing = done.value.failing or self.outcome.failing
            self.close()
            return
        except OverLimit:
            self.outcome.over_limit = True
            self.give_up(_OVER_LIMIT)
            return
        except (MemoryError, Outage, OSError):
            raise
        except Exception as error:
            raised = Raised.of(error)
        self.outcome.raised = raised
        self.give_up("it raised an exception")


class _FirstPass(NamedTuple):
    scan: Scan
    checks: dict[int, _Progress]
    observers: Sequence[Observer]


class _Table(NamedTuple):
    """What is known of the file as a whole after a first pass."""

    account: Account
    header: list[str]
    binding: Binding


def run_plan(plan: Plan, source: Source, observe: Callable[[], Observer] | None = None) -> Run:
    """`observe` makes something that sees every part beside the checks. Raises Unreadable."""
    with ExitStack() as open_states:
        return _Runner(plan, source.layout, open_states).run(source, observe)


class _Runner:
    def __init__(self, plan: Plan, layout: Layout, open_states: ExitStack) -> None:
        self._plan = plan
        self._layout = layout
        self._open_states = open_states
        self._budget = Budget.among(plan.checks)
        self._whole = [place for place, compiled in enumerate(plan.checks) if compiled.needs_whole_columns]
        self._streamed = [place for place, compiled in enumerate(plan.checks) if not compiled.needs_whole_columns]

    def run(self, source: Source, observe: Callable[[], Observer] | None) -> Run:
        def observers() -> list[Observer]:
            makers = [observe, self._gatherer if self._whole else None]
            return [make() for make in makers if make]

        first = self._first_pass(source, self._streamed, {}, observers())
        totals = find_totals(source, first.scan.account, self._plan.request.options)
        if totals.lines:
            source = WithoutLines(source, totals.lines)
            first = self._again(first, source, {}, observers())
        first = self._until_settled(first, source, observers)
        account = first.scan.account
        account.merge(totals.account)
        header = final_header(self._layout, account, self._plan.request)
        known = _Table(account, header, bind(header, self._plan.request))

        outcomes = self._finish(first, source, known)
        scan = first.scan
        if self._whole:
            gathered = first.observers[-1]
            assert isinstance(gathered, WholeColumns)
            outcomes |= self._on_whole_columns(gathered, scan, known)
        ordered = [outcomes[place] for place in range(len(outcomes))]
        return Run(
            self._plan, source, totals, *known, ordered, scan.flaws, scan.notes, first.observers[0] if observe else None
        )

    def _gatherer(self) -> WholeColumns:
        checks = [self._plan.checks[place] for place in self._whole]
        names = frozenset(name for compiled in checks for name in compiled.needs)
        everything = any(compiled.reads_other_columns for compiled in checks)
        projection = Projection(None if everything else names)
        return WholeColumns(self._layout, projection, self._plan.rules.limits.max_held_bytes)

    def _first_pass(
        self, source: Source, places: Iterable[int], answers: Mapping[Question, Any], observers: Sequence[Observer]
    ) -> _FirstPass:
        checks = {}
        for place in places:
            progress = _Progress(CheckRun(self._plan.checks[place], self._budget, self._plan.rules.limits))
            checks[place] = self._open_states.enter_context(closing(progress))
        return _FirstPass(self._pass(source, checks, answers, observers), checks, observers)

    def _pass(
        self,
        source: Source,
        checks: Mapping[int, _Progress],
        answers: Mapping[Question, Any],
        observers: Sequence[Observer] = (),
    ) -> Scan:
        states = {place: check.states for place, check in checks.items() if check.states is not None}
        return Pass(self._plan, self._layout, states, answers, observers).over(source, self._budget.failing_cells)

    def _again(
        self, first: _FirstPass, source: Source, answers: Mapping[Question, Any], observers: Sequence[Observer]
    ) -> _FirstPass:
        for check in first.checks.values():
            check.close()
        return self._first_pass(source, first.checks, answers, observers)

    def _until_settled(self, first: _FirstPass, source: Source, observers: Callable[[], list[Observer]]) -> _FirstPass:
        """Scan again for as long as some part has read a column in another way than the whole file does."""
        for _ in range(_MOST_SCANS):
            if not first.scan.ballot.is_overturned():
                return first
            first = self._again(first, source, first.scan.ballot.answers(), observers())
        raise RuntimeError("The parts of the file never agreed on how to read it.")

    def _finish(self, first: _FirstPass, source: Source, known: _Table) -> dict[int, Outcome]:
        """Make any further passes."""

        def conclude(place: int) -> None:
            self._after_first_pass(first.checks[place], first.scan.coverage[place], known)

        if known.account.rows < _ROWS_FOR_THREADS:
            list(map(conclude, first.checks))
        else:
            with ThreadPoolExecutor(_CONCLUDING_THREADS) as pool:
                list(pool.map(conclude, first.checks))
        answers = first.scan.ballot.answers()
        while waiting := {place: check for place, check in first.checks.items() if check.states is not None}:
            scan = self._pass(source, waiting, answers)
            for place, check in waiting.items():
                check.advance(scan.coverage[place].raised)
        return {place: check.outcome for place, check in first.checks.items()}

    def _after_first_pass(self, check: _Progress, coverage: Coverage, known: _Table) -> None:
        run = check.run
        if reason := self._lacking(run, known):
            check.give_up(reason)
            return
        check.outcome.flaws = coverage.flaws
        if reason := _unreadable(run, coverage):
            check.give_up(reason)
            return
        if coverage.on_dates and run.compiled.on_dates:
            run.compiled = run.compiled.on_dates
        run.size = coverage.size
        run.filled = coverage.filled[0] if coverage.filled else 0
        run.header = known.header
        run.header_has_order = self._layout.header is not None
        run.broken_rows = known.account.broken_count
        check.advance(coverage.raised)

    def _lacking(self, run: CheckRun, known: _Table) -> str | None:
        """What the file lacks that the check needs. Another problem tells the sender so."""
        for name in run.compiled.needs:
            if name not in known.binding.places:
                return f"the file has {'more than one' if name in known.binding.repeated else 'no'} column {name}"
        may_be_empty = self._plan.request.options.allow_empty and not known.account.broken
        if not known.account.rows and not may_be_empty and (run.compiled.check.columns or run.compiled.custom):
            return "the file has no sound rows"
        return None

    def _on_whole_columns(self, gathered: WholeColumns, scan: Scan, known: _Table) -> dict[int, Outcome]:
        """Adds their flaws and notes to the `scan` of the other checks."""
        if gathered.overflowed:
            checks = self._plan.checks
            return {place: Outcome(checks[place], not_run=_OVER_LIMIT, over_limit=True) for place in self._whole}
        first = self._first_pass(gathered, self._whole, scan.ballot.answers(), [])
        first = self._until_settled(first, gathered, list)
        scan.flaws = first.scan.flaws | scan.flaws
        scan.notes |= first.scan.notes
        return self._finish(first, gathered, known)


def _unreadable(run: CheckRun, coverage: Coverage) -> str | None:
    for flaw in sorted(coverage.flaws, key=lambda flaw: flaw.column):
        if flaw.kind is FlawKind.IN_DOUBT:
            return f"the cells of {flaw.column} can be read in two ways"
    hopeless = (bad and not filled for filled, bad in zip(coverage.filled, coverage.unconverted, strict=True))
    if any(hopeless) and not run.compiled.custom:
        return "none of the cells could be read"
    return None
