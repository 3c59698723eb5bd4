"""Problems with the header. Its names are quoted in public only once it is proven to be a header."""

from blobgate.catalogue import Method
from blobgate.checks import Outcome, Run
from blobgate.checks.plan import header_names
from blobgate.reading.request import fold
from blobgate.result import LINES_SHOWN, Problem, Severity, worst
from blobgate.wording import counted, listing, with_capital

_NO_HEADER = "Is the header row missing, or is this another kind of file?"
_TWICE = "The header has {} more than once. Give each column a name of its own."


def header_problems(run: Run) -> list[Problem]:
    lines = [run.layout.header_line] if run.layout.header_line else []
    found = f"The file has {listing(run.header)}."
    missing = _missing_columns(run)
    if len(missing) > 1 and not run.binding.places:
        message = f"The file has none of the expected columns: {listing(missing)}. {_NO_HEADER}"
        severity = worst(*missing.values())
        return [Problem(code="missing_column", severity=severity, message=message, lines=lines, detail=found)]
    problems = _repeated_headings(run, lines)
    for name, severity in missing.items():
        message = f"The column {name} is missing."
        problems.append(
            Problem(code="missing_column", severity=severity, column=name, message=message, lines=lines, detail=found)
        )
    for suite, outcome in zip(run.plan.suite_names, run.outcomes, strict=True):
        if _failed_on_header(outcome) and (how := _difference(run, outcome)):
            sentence = outcome.compiled.sentence
            problems.append(
                Problem(
                    code="expectation",
                    severity=outcome.compiled.check.severity,
                    message=f"{with_capital(sentence)}. {how}",
                    lines=lines or _records_with(run, _extra_columns(run, outcome)),
                    detail=None if run.header_is_proven else found,
                    suite=suite,
                    check=outcome.compiled.check.type,
                )
            )
    return problems


def _failed_on_header(outcome: Outcome) -> bool:
    return outcome.compiled.entry.method is Method.HEADER and not outcome.success


def _is_missing(run: Run, name: str) -> bool:
    return name not in run.binding.places and name not in run.binding.repeated


def _missing_columns(run: Run) -> dict[str, Severity]:
    """Each is as severe as the checks that need it."""
    missing: dict[str, Severity] = {}
    for outcome in run.outcomes:
        compiled = outcome.compiled
        for name in header_names(compiled.check) if _failed_on_header(outcome) else compiled.needs:
            if _is_missing(run, name):
                missing[name] = worst(missing.get(name, "info"), compiled.check.severity)
    return missing


def _repeated_headings(run: Run, lines: list[int]) -> list[Problem]:
    named = sorted(run.binding.repeated)
    problems = [Problem(code="header", column=name, lines=lines, message=_TWICE.format(name)) for name in named]
    others = [name for name in run.repeated_headings if name not in named]
    if others and run.header_is_proven:
        problems.append(Problem(code="header", lines=lines, message=_TWICE.format(listing(others))))
    elif others:
        detail = f"Repeated: {listing(others)}."
        problems.append(Problem(code="header", lines=lines, message=_TWICE.format("a name"), detail=detail))
    return problems


def _extra_columns(run: Run, outcome: Outcome) -> list[str]:
    """Those that the check does not allow."""
    check = outcome.compiled.check
    if "column" in check.kwargs or not check.kwargs.get("exact_match", True):
        return []
    wanted = {run.binding.places.get(name) for name in header_names(check)}
    repeated = set(map(fold, run.binding.repeated))
    return [name for place, name in enumerate(run.header) if place not in wanted and fold(name) not in repeated]


def _records_with(run: Run, names: list[str]) -> list[int]:
    """Where records name their own fields, the first that have one of these."""
    return sorted({line for name in names for line in run.account.fields.get(name, ())})[:LINES_SHOWN]


def _difference(run: Run, outcome: Outcome) -> str | None:
    """How the header differs, or None where a missing column, which has its own problem, is all there is."""
    check = outcome.compiled.check
    wanted = header_names(check)
    places = {name: run.binding.places[name] for name in wanted if name in run.binding.places}
    parts = [
        f'has "{_visible(run.header[place])}" where "{_visible(name)}" is wanted'
        for name, place in places.items()
        if run.header[place] != name
    ]
    if extra := _extra_columns(run, outcome):
        parts.append(f"also has {listing(extra) if run.header_is_proven else counted(len(extra), 'other column')}")
    order = list(places.values())
    if run.layout.header is not None and order:
        if "column_list" in check.kwargs and order != sorted(order):
            parts.append("has the columns in another order")
        if order[0] != check.kwargs.get("column_index", order[0]):
            parts.append(f"has it in place {order[0] + 1}")
    if parts:
        return f"The header {listing(parts)}."
    return None if any(_is_missing(run, name) for name in wanted) else "It differs."


def _visible(name: str) -> str:
    return "".join(sign if sign.isprintable() else f"<U+{ord(sign):04X}>" for sign in name)
