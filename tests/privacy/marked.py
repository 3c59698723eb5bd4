"""Files whose every cell and sheet name bears a mark, and the search for those marks."""

import io
import random
import re

import openpyxl

HEADER = ["patient", "diagnosis", "salary", "badge"]
DIAGNOSES = ["Qzxflu", "Qzxgout", "Qzxmumps"]
# A word, a salary, or the signs inside a badge.
MARKS = r"qzx|(?<![\w.])739,?\d{3}(?!\w)|~!~"


def rows(day, size=120):
    rng = random.Random(day)
    table = []
    for n in range(size):
        name = f"Qzx person {day}{'a' * n}"[:40] + chr(97 + n % 26)
        table.append([name, rng.choice(DIAGNOSES), 739_000 + rng.randrange(900), f"QZX~!~{day * 1000 + n:06d}"])
    return table


def bad_rows(day):
    """They break each set, bound and pattern that the others teach. Their marks are `own`, but for the names."""
    return [[row[0], "Ownpox", 5, "own badge"] for row in rows(day)]


def as_csv(table, header=HEADER):
    lines = [header, *table] if header else table
    return "".join(",".join(map(str, line)) + "\n" for line in lines).encode()


def as_workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, table in sheets.items():
        sheet = book.create_sheet(name)
        for row in table:
            sheet.append(row)
    packed = io.BytesIO()
    book.save(packed)
    return packed.getvalue()


def learned_bounds(suite):
    """A pattern for the suite's bounds on salary. The profiler widens them, so they bear no mark of their own."""
    bounds = [
        bound
        for check in suite["expectations"]
        for bound in (check["kwargs"].get("min_value"), check["kwargs"].get("max_value"))
        if check["kwargs"].get("column") == "salary" and bound and bound >= 10_000
    ]
    assert len(bounds) >= 4
    return "|".join(rf"(?<![\w.])({bound}|{bound:,})(?!\w)" for bound in bounds)


def found_in(texts, *patterns):
    """Each place that has a mark or one of the further patterns, with the text around the first."""
    pattern = re.compile("|".join([MARKS, *patterns]), re.IGNORECASE)
    return {
        place: text[max(0, found.start() - 80) : found.end() + 40]
        for place, text in texts.items()
        if (found := pattern.search(text))
    }
