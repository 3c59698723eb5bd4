"""Problems with the header. Its names are quoted in public only once it is proven to be a header."""

from blobgate.engine import Outcome, Run
from blobgate.engine.program import header_names, worst
from blobgate.reading.table import fold
from blobgate.result import Problem, Severity
from blobgate.rules.sentences import counted, listing

_NO_HEADER = "Is the header row missing, or is this another kind of file?"


def is_on_header(outcome: Outcome) -> bool:
    check = outcome.compiled.check
    return not outcome.compiled.custom and (check.kind.startswith("table_columns") or check.kind == "column_to_exist")


def header_problems(run: Run) -> list[Problem]:
    binding, table = run.data.binding, run.data.table
    lines = [table.header_line] if table.header_line else []
    missing: dict[str, Severity] = {}
    for outcome in run.outcomes:
        compiled = outcome.compiled
        for name in header_names(compiled.check) if is_on_header(outcome) and not outcome.success else compiled.needs:
            if name not in binding.places and name not in binding.repeated:
                missing[name] = worst(missing.get(name, "info"), compiled.check.severity)

    found = f"The file has {listing(table.header)}."
    if len(missing) > 1 and not binding.places:
        message = f"The file has none of the expected columns: {listing(missing)}. {_NO_HEADER}"
        severity = worst(*missing.values())
        return [Problem(code="missing_column", severity=severity, message=message, lines=lines, detail=found)]
    problems = [*binding.problems]
    for name, severity in missing.items():
        message = f"The column {name} is missing."
        problems.append(
            Problem(code="missing_column", severity=severity, column=name, message=message, lines=lines, detail=found)
        )
    for suite, outcome in zip(run.program.suite_names, run.outcomes, strict=True):
        if is_on_header(outcome) and not outcome.success and (how := _difference(run, outcome)):
            check, sentence = outcome.compiled.check, outcome.compiled.sentence
            problems.append(
                Problem(
                    code="expectation",
                    severity=check.severity,
                    message=f"{sentence[0].upper()}{sentence[1:]}. {how}",
                    lines=lines,
                    detail=None if binding.proven else found,
                    suite=suite,
                    check=check.type,
                )
            )
    return problems


def _difference(run: Run, outcome: Outcome) -> str | None:
    """How the header differs, or None where a missing column, which has its own problem, is all there is."""
    binding, header, check = run.data.binding, run.data.table.header, outcome.compiled.check
    wanted = header_names(check)
    parts = [
        f'has "{header[place]}" where "{name}" is wanted'
        for name in wanted
        if (place := binding.places.get(name)) is not None and header[place] != name
    ]
    known = set(map(fold, wanted))
    extra = [name for name in header if fold(name) not in known]
    if extra and check.kind != "column_to_exist" and check.kwargs.get("exact_match", True):
        parts.append(f"also has {listing(extra) if binding.proven else counted(len(extra), 'other column')}")
    places = [binding.places[name] for name in wanted if name in binding.places]
    if "column_list" in check.kwargs and places != sorted(places):
        parts.append("has the columns in another order")
    if places and places[0] != check.kwargs.get("column_index", places[0]):
        parts.append(f"has it in place {places[0] + 1}")
    if parts:
        return f"The header {listing(parts)}."
    return (
        None if any(name not in binding.places and name not in binding.repeated for name in wanted) else "It differs."
    )


def header_notes(run: Run) -> list[str]:
    header = run.data.table.header
    renamed = [
        f'"{header[place]}" for {name}' for name, place in run.data.binding.places.items() if header[place] != name
    ]
    return [f"In the header, took {listing(renamed)}."] if renamed else []
