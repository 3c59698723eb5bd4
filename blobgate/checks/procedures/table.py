"""Checks that need only the header, or the counts that every pass takes anyway."""

from blobgate.checks.gx.verdicts import Verdict
from blobgate.checks.plan import header_names
from blobgate.checks.procedures.base import CheckRun, Finding, Passes


def vacuous(run: CheckRun) -> Passes[Finding]:
    yield []
    return Finding(Verdict(True, {}))


def counts_only(run: CheckRun) -> Passes[Finding]:
    yield []
    # A broken row is still a row, but whether it meets a condition cannot be told.
    counts_rows = not run.compiled.needs
    return Finding(run.on_figures({"table.row_count": run.size + (run.broken_rows if counts_rows else 0)}))


def header(run: CheckRun) -> Passes[Finding]:
    yield []
    names = run.header if run.header_has_order else _in_wanted_order(run)
    return Finding(run.on_figures({"table.columns": names}))


def _in_wanted_order(run: CheckRun) -> list[str]:
    """The fields of a record have no order, so any that the check wants is theirs."""
    wanted = [name for name in header_names(run.compiled.check) if name in run.header]
    others = [name for name in run.header if name not in wanted]
    place = run.compiled.check.kwargs.get("column_index", 0)
    return others[:place] + wanted + others[place:]
