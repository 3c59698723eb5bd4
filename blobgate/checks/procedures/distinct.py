"""Checks on a column's different values."""

import sys
from collections.abc import Callable
from contextlib import closing
from functools import partial

import numpy as np
import pandas as pd

from blobgate.checks.procedures.base import CheckRun, Finding, OverLimit, Passes
from blobgate.checks.seeing import Seen
from blobgate.checks.states.base import State
from blobgate.checks.states.counts import Counted, Counts, usable_values
from blobgate.checks.states.fingerprints import Prints
from blobgate.checks.states.keys import BUCKETS, Keys, Repeats, counted_prints, repeated_rows, suspect_values
from blobgate.checks.states.rows import FailingRows
from blobgate.checks.states.rowwise import holds, located_cells

# How many values outside a set GX lists.
_LISTED_BY_GX = 20


def _each_batch(run: CheckRun, confirm: Callable[[Repeats], Passes[None]]) -> Passes[int]:
    """Take the fingerprints of all rows, and `confirm` those that repeat. Returns how many rows counted."""
    buckets = BUCKETS
    counted = 0
    while buckets:
        with closing(Keys(run.budget.keys, run.budget.disk, buckets)) as keys:
            yield [keys]
            for repeats in keys.repeats(run.budget.suspects):
                yield from confirm(repeats)
        buckets = range(keys.buckets.stop, BUCKETS.stop)
        counted = keys.counted
    return counted


def _suspects(repeated: Prints) -> Counts:
    """Their number is bounded, and so it needs no budget of its own."""
    return Counts(sys.maxsize, partial(suspect_values, repeated))


def unique(run: CheckRun) -> Passes[Finding]:
    failing = FailingRows()

    def confirm(repeats: Repeats) -> Passes[None]:
        if not len(repeats.prints):
            return
        suspects = _suspects(repeats.prints)
        rows = run.row_state(partial(repeated_rows, repeats.prints, None))
        yield [suspects, rows]
        cleared = _without_repeats(run, suspects.counted())
        if len(cleared):
            # Different values had the same fingerprint.
            rows = run.row_state(partial(repeated_rows, repeats.prints, cleared))
            yield [rows]
        failing.extend(rows.failing)

    counted = yield from _each_batch(run, confirm)
    return run.on_rows(failing, counted)


def _without_repeats(run: CheckRun, suspects: Counted) -> pd.DataFrame:
    """The values that GX's own condition lets pass. It needs to see a repeated one only twice."""
    twice = np.concatenate([np.arange(len(suspects.counts)), np.flatnonzero(suspects.counts > 1)])
    values = suspects.values.take(twice).reset_index(drop=True)
    holding = holds(run.compiled, values if "column_list" in run.compiled.check.kwargs else values[0])
    return values[holding]


def distinct_count(run: CheckRun) -> Passes[Finding]:
    others = Counts(run.budget.counts, _unless_integers)
    integers = yield from _count_integers(run, beside=others)
    count = len(others.counted().counts)
    # One part's 5 may be another's 5.0.
    if others.overflowed or (count and integers):
        count = yield from _count_by_fingerprints(run)
    return Finding(run.on_figures({"column.distinct_values.count": count or integers}))


def _count_integers(run: CheckRun, beside: State) -> Passes[int]:
    """No two integers have the same fingerprint, so there is nothing to confirm."""
    buckets = BUCKETS
    count = 0
    while buckets:
        with closing(Keys(run.budget.keys, run.budget.disk, buckets, _if_integers, copies=1)) as keys:
            yield [keys, beside] if buckets == BUCKETS else [keys]
            count += sum(repeats.distinct for repeats in keys.repeats(run.budget.suspects))
        buckets = range(keys.buckets.stop, BUCKETS.stop)
    return count


def _holds_integers(seen: Seen) -> bool:
    values = seen.views[0].values
    return isinstance(values, np.ndarray) and values.dtype == np.int64


def _if_integers(seen: Seen) -> Prints:
    return counted_prints(seen) if _holds_integers(seen) else np.empty(0, np.uint64)


def _unless_integers(seen: Seen) -> Counted | None:
    return None if _holds_integers(seen) else usable_values(seen)


def _count_by_fingerprints(run: CheckRun) -> Passes[int]:
    counts = []

    def confirm(repeats: Repeats) -> Passes[None]:
        counts.append(repeats.distinct)
        if len(repeats.prints):
            suspects = _suspects(repeats.prints)
            yield [suspects]
            # One fingerprint may stand for several values.
            counts.append(len(suspects.counted().counts) - len(repeats.prints))

    yield from _each_batch(run, confirm)
    return sum(counts)


def distinct_set(run: CheckRun) -> Passes[Finding]:
    state = Counts(run.budget.counts)
    outside = run.row_state(located_cells)
    yield [state, outside]
    known = {}
    if state.overflowed:
        value_set = run.compiled.expectation.value_set
        state = Counts(sys.maxsize, partial(_listed_and_lowest, value_set))
        yield [state]
        inside = int(state.counted().values[0].isin(value_set).sum())
        known["column.distinct_values.not_in_set.count"] = (yield from _count_by_fingerprints(run)) - inside
    verdict = run.on_figures(known, state.counted().values[0])
    return Finding(verdict, None if verdict.success else outside.failing)


def _listed_and_lowest(value_set: list[object], seen: Seen) -> Counted:
    """The values of the set, and as many others as GX would list."""
    values = usable_values(seen).distinct().values
    is_listed = values[0].isin(value_set)
    others = values[~is_listed]
    lowest = others if values[0].dtype == object else others.sort_values(0)
    kept = pd.concat([values[is_listed], lowest.head(_LISTED_BY_GX)], ignore_index=True)
    return Counted(kept, np.ones(len(kept), np.int64))


def most_common(run: CheckRun) -> Passes[Finding]:
    state = Counts(run.limits.max_held_bytes)
    yield [state]
    if state.overflowed:
        raise OverLimit
    values, counts = state.counted()
    return Finding(run.on_figures({}, values[0][counts == counts.max(initial=0)]))
