import io
import re
import subprocess
import sys
from zipfile import ZipFile

from blobgate.report import site_zip
from blobgate.report.site.listing import INDEX
from blobgate.report.site.pages import suite_page
from tests.report.made import COUNTRY, rules, run
from tests.report.shown import AWKWARD, CONTROLS, words


def test_the_zip_is_flat_lists_every_run_and_has_no_dead_link():
    results = [run(number) for number in range(120)] + [run(120, feed=None)]
    with ZipFile(io.BytesIO(site_zip(results, rules().checkpoint.suites))) as archive:
        pages = {name: archive.read(name).decode() for name in archive.namelist()}
    links = {link for page in pages.values() for link in re.findall(r'<a [^>]*href="([^"]*)"', page)}
    assert links == pages.keys() and not any("/" in name for name in pages)
    assert all(result.file in words(pages[INDEX]) for result in results)


def test_a_suite_reads_as_a_contract():
    assert re.search(
        "One row for each order. 4 terms on 2 columns.*The file The number of rows must be at least 1 Columns "
        f"country {COUNTRY} Where we ship to. note note must not be empty Warning Across columns paid must equal total",
        words(suite_page(rules().checkpoint.suites[0])),
    )


def test_a_contract_gives_a_long_value_set_in_full():
    kwargs = {"column": AWKWARD, "value_set": [f"v{n}" for n in range(40)]}
    suite = {"notes": AWKWARD, "expectations": [{"type": "expect_column_values_to_be_in_set", "kwargs": kwargs}]}
    page = suite_page(rules(suite=suite).checkpoint.suites[0])
    assert "v39" in page and "<img" not in page and not CONTROLS.search(page)


def test_the_site_loads_neither_gx_nor_pandas():
    code = "import sys, blobgate.service.site; sys.exit(bool({'pandas', 'great_expectations'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
