"""Problems with a file's rows as such, and the notes on all that was tolerated in reading it."""

from collections import defaultdict

from blobgate.checks import Run
from blobgate.findings.rows import Located
from blobgate.reading.account import Skip
from blobgate.result import LINES_SHOWN, LONGEST_SHOWN, BadCells, Problem
from blobgate.wording import counted, listing

_LONE_TITLE = "A title stands again among the rows, with no header below it. Send the table without its titles."


def broken_rows(run: Run) -> list[Located]:
    found = []
    for fault, rows in sorted(run.account.broken.items(), key=lambda item: item[1].lines[0]):
        shown = [text[:LONGEST_SHOWN] for text in rows.texts[:LINES_SHOWN]]
        lines = rows.lines[:LINES_SHOWN]
        problem = Problem(code=fault.code, message=fault.message, count=rows.count, lines=lines, values=shown)
        found.append(Located(problem, BadCells(None, fault.message, rows.lines, rows.texts, rows.count)))
    return found


def missing_rows(run: Run) -> list[Problem]:
    account = run.account
    present = account.rows + account.broken_count
    if account.skipped[Skip.ROW_COUNT] and account.stated_rows != present:
        message = f"The file says that it has {counted(account.stated_rows, 'row')}, and has {present:,}."
        return [Problem(code="format", message=f"{message} Were some lost?")]
    if max(account.repeated_titles.values(), default=0) > account.skipped[Skip.HEADER]:
        return [Problem(code="header", message=_LONE_TITLE)]
    if not present and not run.plan.request.options.allow_empty:
        return [Problem(code="empty", message="The file is empty: it has no data rows.")]
    return []


def tolerated(run: Run) -> list[str]:
    """What a strict route does not accept."""
    layout = run.layout
    notes = list(layout.notes)
    for reason in Skip:
        if count := run.account.skipped[reason] + (layout.blank_rows if reason is Skip.BLANK else 0):
            notes.append(f"Skipped {counted(count, reason.value)}.")
    if len(run.header) < len(layout.header or ()):
        notes.append("Dropped the empty field at the end of each row.")
    header = run.header
    renamed = [f'"{header[place]}" for {name}' for name, place in run.binding.places.items() if header[place] != name]
    if renamed:
        notes.append(f"In the header, took {listing(renamed)}.")
    columns = defaultdict(list)
    for name, note in sorted(run.notes):
        columns[note].append(name)
    notes += [f"In {listing(names)}: {note}." for note, names in columns.items()]
    return list(dict.fromkeys(notes))


def left_out_as_stated(run: Run) -> list[str]:
    """What no check saw because the route says so."""
    notes = list(run.layout.stated_notes)
    if run.totals.skipped:
        notes.append(f"Left out {counted(len(run.totals.skipped), 'row')} of totals, after adding up the others.")
    elif run.plan.request.options.total_row == "skip" and not run.totals.lines:
        notes.append("The file has no row of totals.")
    return notes
