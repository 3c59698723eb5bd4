"""Damaged files: a broken row is named by its line, and no bytes at all make the reader crash."""

import csv
import io
import random
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blobgate.reading import part
from tests.judging import MemorySink, expect, verdict
from tests.reading.test_spellings import CHECKS, WRITERS

CELLS = st.sampled_from(["a", "12", "", "x y", "a,b", 'say "hi"', "two\nlines", "é"])
ROWS = st.lists(st.tuples(st.just("k"), CELLS, CELLS, st.sampled_from(["z", "z,", '"'])), min_size=2, max_size=40)


def first_fault(text):
    """The line of the first row that strict csv, with a count of the fields, refuses."""
    reader, line = csv.reader(io.StringIO(text, newline=""), strict=True), 1
    try:
        for row in reader:
            if row and len(row) != 4:
                return line
            line = reader.line_num + 1
    except csv.Error:
        return line
    return None


@settings(max_examples=400)
@given(
    ROWS, st.sampled_from(["add", "lose", "quote"]), st.sampled_from(["\n", "\r\n"]), st.randoms(), st.integers(40, 400)
)
def test_a_damaged_row_is_caught_at_its_line(rows, damage, end, rng, block):
    csv.writer(sink := io.StringIO(), lineterminator=end).writerows([list("abcd"), *rows])
    text = sink.getvalue()
    at = rng.choice([at for at in range(9, len(text)) if text[at] == ","])
    text = text[:at] + {"add": ",,", "lose": "", "quote": ',"'}[damage] + text[at + 1 :]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(part, "PART_BYTES", block)
        result = verdict(text, expect("column_values_to_not_be_null", "a"), expect("column_to_exist", "d"))
    lines = [line for problem in result.problems if problem.code in ("quote", "row_length") for line in problem.lines]
    assert min(lines, default=None) == first_fault(text)


@pytest.mark.parametrize("name", WRITERS)
def test_any_bytes_get_a_verdict(name):
    rng = random.Random(name)
    sound = WRITERS[name]([(n, "0001", n, 1234.56, date(2026, 3, 25), "a,b") for n in range(5)])
    sound = sound if isinstance(sound, bytes) else sound.encode()
    scraps = [
        b'"',
        b",",
        b"\n",
        b"\r",
        b"\0",
        b"\xff",
        b"{",
        b"]",
        b"<a>",
        b"\\ud800",
        b"1e999",
        b"-",
        b"9" * 400,
        b" ",
    ]
    for _ in range(40):
        content = sound
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(content) + 1)
            content = rng.choice(
                [
                    content[:at],
                    content[:at] + rng.choice(scraps) + content[at:],
                    content[:at] + rng.randbytes(1) + content[at + 1 :],
                    content[:at] + content[at + rng.randint(1, 30) :],
                ]
            )
        result = verdict(content, *CHECKS, name=name, split=True, sink=MemorySink())
        assert result.status != "error" or result.problems[0].code == "limit", (content, result.problems)
