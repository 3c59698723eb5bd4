"""The page, the terminal, problems.csv and JUnit XML, on made-up results."""

import io
import re
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from blobgate.report import junit_xml, private_report, problems_csv, run_page, site_zip
from blobgate.report.site.listing import Entry, Listing
from blobgate.report.site.pages import listing_in, listing_page
from blobgate.report.story import MOST_LISTED, tell
from blobgate.report.text import visible
from blobgate.result import Problem
from tests.judging import expect, verdict
from tests.report.made import COUNTRY, check, rejected, run
from tests.report.shown import AWKWARD, CONTROLS, saying, sheet, terminal, words


@pytest.mark.parametrize(
    ("code", "severity", "opening"),
    [
        (None, None, ("Accepted", "There is nothing to do. 1 check passed on 10,000 rows.")),
        ("drift", "warning", ("Accepted with warnings", "There is no need to send the file again")),
        ("quote", "critical", ("Rejected", "Fix 1 problem and send the file again.")),
        ("config", "critical", ("Not checked", "The fault is ours")),
        ("unrouted", "critical", ("Not checked", "We expect no file of this name.")),
    ],
)
def test_the_verdict_and_the_next_step_come_first(code, severity, opening):
    result = run(0, [Problem(code=code, severity=severity, message="The cause.")] if code else [])
    verdict, advice = opening
    first, second, *_ = terminal(result).splitlines()
    assert first == f"{verdict.upper()}  data/orders_00000.csv  received 2 Jan 2027, 06:12 UTC"
    assert second.startswith(advice)
    assert words(run_page(result)).startswith(
        f"Data Docs {verdict} received 2 Jan 2027, 06:12 UTC {result.file} {advice}"
    )


def test_the_terminal_and_the_page_say_the_same_in_the_same_order():
    said = [
        "Fix 2 problems and send the file again. 39 of 10,000 rows are affected.",
        "The column total is missing.",
        "line 1",
        COUNTRY,
        "38 rows",
        "lines 118, 204, 377 and 35 more",
        "2 differ only in letter case.",
        "The most frequent is de.",
        "NL␣",
        "Where we ship to.",
        "Agreed in May.",
        "note must not be empty",
        "1 not checked",
        "2 passed",
    ]
    result = rejected(show_values=True)
    for text in (terminal(result), words(run_page(result))):
        assert re.search(".*".join(map(re.escape, said)), text, re.S)


def test_a_narrow_terminal_drops_nothing():
    assert terminal(run(0, [Problem(code="format", message="§" * 300)]), width=30).count("§") == 300


def test_a_problem_gets_the_notes_of_its_own_check_among_several_alike():
    checks = [check(f"a must be {n}", "failed", columns=["a"], notes=str(n)) for n in (1, 2)]
    named = {"code": "expectation", "suite": "orders", "check": "expect_it", "column": "a"}
    story = tell(run(0, [Problem(**named, message=f"a must be {n}") for n in (2, 1)], checks=checks))
    assert [finding.check.notes for finding in story.problems] == ["2", "1"]


def test_a_check_that_fails_for_another_problems_cause_is_still_listed():
    missing = Problem(code="missing_column", message="The column a is missing.")
    result = run(0, [missing], checks=[check("the columns must be a", "failed")])
    assert "1 failed for the same causes The columns must be a" in words(run_page(result))
    assert "1 failed for the same causes" in terminal(result)


def test_places_are_called_what_they_are():
    problem = Problem(code="type", message="m", count=2, lines=[4, 9])
    assert "records 4 and 9" in terminal(run(0, [problem], place="record"))


@pytest.mark.parametrize("show_values", [False, True])
def test_values_are_public_only_where_the_route_shows_them(show_values):
    result = rejected(value="MARKED", show_values=show_values, read={"sheet": "SHEET"}, location="PLACE")
    with ZipFile(io.BytesIO(site_zip([result], []))) as archive:
        zipped = "".join(archive.read(name).decode() for name in archive.namelist())
    for public in (run_page(result), junit_xml([result]).decode(), zipped):
        assert ("MARKED" in public) == show_values
        assert "SHEET" not in public and "PLACE" not in public
    assert "Found 10,000 Allowed at least 1" in words(run_page(result))
    assert "118 country MARKED country must be" in words(private_report(result))
    assert "5 of 39 bad cells" in private_report(result)


@settings(max_examples=25)
@given(st.text(min_size=1))
@example(AWKWARD)
def test_any_text_stays_text_everywhere(text):
    def pages(result):
        made = [run_page(result), private_report(result)]
        entry = Entry.of(result, "run.html")
        for feed in (None, entry.feed):
            listing = Listing(name=Listing.head(feed), feed=feed)
            listing.add([entry])
            made.append(listing_page(listing))
            assert listing_in(made[-1].encode()) == listing
        return made

    def tags(page):
        return [tag for tag in re.findall(r"<([\w/!]+)", page) if tag not in ("br", "code", "/code")]

    result = saying(text)
    for page, tame in zip(pages(result), pages(saying("x")), strict=True):
        assert tags(page) == tags(tame)
        assert not CONTROLS.search(page.partition('id="state"')[0])
    assert not CONTROLS.search(terminal(result))
    assert ElementTree.fromstring(junit_xml([result])).get("failures") == "1"
    assert all(len(row) == 4 for row in sheet(result))


def test_rich_markup_is_shown_as_written():
    assert "[bold red]{{7*7}}:smile:<U+001B>[2J" in terminal(saying(AWKWARD))


def test_a_file_name_that_is_not_unicode_can_be_shown():
    result = run().model_copy(update={"file": "caf\udce9.csv"})
    assert "caf<U+DCE9>.csv" in terminal(result) and b"U+DCE9" in run_page(result).encode()
    assert site_zip([result], []) and junit_xml([result])


@pytest.mark.parametrize(
    ("value", "shown"),
    [("", "(empty)"), (" a b  c ", "␣a b␣␣c␣"), ("a\xa0b\u200b", "a<U+00A0>b<U+200B>"), ("a\tb\n", "a\\tb\\n")],
)
def test_nothing_hides_in_a_value(value, shown):
    assert visible(value) == shown


def test_a_long_list_is_cut_and_says_so():
    result = run(0, [Problem(code="missing_column", message=f"c{n} is missing") for n in range(MOST_LISTED + 7)])
    assert "7 more" in words(run_page(result)) and "and 7 more" in terminal(result)
    assert len(sheet(result)) == MOST_LISTED + 8


def test_problems_csv_has_every_problem_and_says_where_it_was_cut():
    *rows, notice = sheet(rejected())
    assert rows == [
        ["line", "column", "value", "reason"],
        ["1", "total", "", "The column total is missing."],
        ["9", "note", "", "note must not be empty"],
        ["118", "country", "de", COUNTRY],
        ["204", "country", "NL ", COUNTRY],
        ["377", "country", "de", COUNTRY],
        ["512", "country", "'=1+1", COUNTRY],
    ]
    assert "was cut" in notice[3] and "100,000" in notice[3] and "34 more cells" in notice[3]


def test_problems_csv_says_so_when_it_knows_only_the_first_lines():
    rows = sheet(run(0, [Problem(code="row_length", message="Too short.", count=30, lines=[2, 3])]))
    assert [row[0] for row in rows[1:]] == ["2", "3", ""] and "28 more rows" in rows[3][3]


@pytest.mark.parametrize(
    ("value", "written"),
    [
        ("=A1", "'=A1"),
        ("+1", "'+1"),
        ("-1+A1", "'-1+A1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        (" =A1", "' =A1"),
        ("\t=A1", "'\t'=A1"),
        ("a;=A1", "a;'=A1"),
        ("a\n=A1", "a\n'=A1"),
        ("-12.5", "-12.5"),
        ('say "é", twice', 'say "é", twice'),
    ],
)
def test_a_spreadsheet_runs_nothing_in_problems_csv(value, written):
    assert sheet(saying(value))[1] == ["2", written, written, written]


def test_problems_csv_marks_its_encoding_for_excel_and_says_when_it_cuts_a_value():
    assert problems_csv(saying("é")).startswith(b"\xef\xbb\xbfline,") and problems_csv(saying("e")).startswith(b"line,")
    result = verdict("a\n" + "x" * 40_000, expect("column_value_lengths_to_equal", "a", value=1))
    assert sheet(result)[1][2] == "x" * 1000 + " [cut: 40,000 characters in all]"


def test_junit_has_a_case_for_each_check_and_fails_only_what_rejects():
    crashed = run(2, [Problem(code="crash", message="It ran out of memory.")], checks=[])
    root = ElementTree.fromstring(junit_xml([run(0), rejected(1), crashed]))
    totals = [[int(e.get(key)) for key in ("tests", "failures", "errors", "skipped")] for e in (root, *root)]
    assert totals == [[8, 2, 1, 1], [1, 0, 0, 0], [6, 2, 0, 1], [1, 0, 1, 0]]
    assert "lines 118, 204, 377, 512 and 34 more" in root.find(f".//*[@name='orders: {COUNTRY}']/failure").text
