"""The site in Chromium, served from Azurite on loopback."""

import io
import shutil
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect, sync_playwright

from blobgate.cli.local.ports import serve
from blobgate.cli.local.web import answer
from blobgate.report import private_report, site_zip
from blobgate.result import Band, Problem
from tests.report.made import COUNTRY, SENT, START, rejected, rules, run

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")

AWKWARD = "data/été 100%+/<img src=x onerror=alert(1)>" + "long" * 40 + ".csv"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=CHROMIUM)
        yield launched
        launched.close()


@contextmanager
def visit(browser, origin, **options):
    """A tab that fails the test on any console message, failed load, dialog, referrer or request to another origin."""
    faults = []

    def screen(route):
        if route.request.url.startswith(f"{origin}/") and not route.request.headers.get("referer"):
            return route.continue_()
        faults.append(route.request.url)
        return route.abort()

    with browser.new_context(**options) as context:
        context.route("**/*", screen)
        tab = context.new_page()
        for event in ("console", "pageerror", "dialog", "requestfailed"):
            tab.on(event, lambda fault: faults.append(fault))
        tab.on("response", lambda response: response.ok or faults.append(response.url))
        yield tab
    assert not faults


@pytest.fixture
def served(account):
    with serve(partial(answer, functions=[], web=account.web), 0) as url:
        account.base_url = url
        yield account


@pytest.fixture
def busy(served, small_pages):
    """A site with three feeds and older pages. The newest run of `orders` failed, and `stock` is late."""
    site = served.site()
    bands = [Band(label="the number of rows", value=10_000, low=9000, high=9900, private=False)]
    results = [run(number, feed=("orders", "stock", "addresses")[number % 3], bands=bands) for number in range(12)]
    results += [
        run(12, [Problem(code="unrouted", message="No route matches.")], file=AWKWARD, feed=None),
        rejected(13, value="long" * 40, show_values=True),
    ]
    for result in results:
        site.publish_run(result)
        site.record_run(result, rules())
    site.record_missing("stock", START + timedelta(days=1))
    return site


def listed(tab):
    return tab.locator("tbody tr:visible .file > a")


def test_each_events_link_opens_its_page_and_the_index_leads_to_the_same(browser, served, deliver):
    verdicts = {
        "passed": "Accepted",
        "warned": "Accepted with warnings",
        "failed": "Rejected",
        "unrouted": "Not checked",
    }
    with visit(browser, served.base_url) as tab:
        for name, (status, content) in SENT.items():
            url = deliver(name, content)["data"]["url"]
            tab.goto(url)
            expect(tab.locator("h1")).to_have_text(f"data/{name}")
            expect(tab.locator(".verdict strong")).to_have_text(verdicts[status])
            tab.goto(deliver.cloud.site.index_url)
            listed(tab).first.click()
            expect(tab).to_have_url(url)


def test_a_reader_clicks_through_the_whole_site(browser, served, busy):
    with visit(browser, served.base_url) as tab:
        tab.goto(busy.index_url)
        expect(tab.locator("h1")).to_have_text("2 of 3 feeds need attention")
        expect(tab.locator(".feeds h3")).to_have_text(["orders", "stock", "addresses"])
        expect(tab.locator(".feeds .badge")).to_have_text(["Failed", "Late", "Passed"])

        tab.locator(".feeds").get_by_role("link", name="orders", exact=True).click()
        expect(tab.get_by_role("img", name="the number of rows over time")).to_be_visible()
        expect(tab.locator(".failing")).to_contain_text([COUNTRY])
        tab.locator(".contracts a").click()
        expect(tab.locator(".terms")).to_contain_text([COUNTRY])
        tab.get_by_role("link", name="All feeds").click()

        tab.get_by_role("link", name=AWKWARD).click()
        expect(tab.locator("h1")).to_have_text(AWKWARD)
        expect(tab.get_by_role("link")).to_have_count(0)
        tab.go_back()

        files = listed(tab).all_text_contents()
        while tab.locator("#older").count():
            tab.locator("#older").click()
            tab.wait_for_load_state()
            files += listed(tab).all_text_contents()
        assert len(files) == len(set(files)) == 14
        listed(tab).last.click()
        expect(tab.locator("h1")).to_have_text("data/orders_00000.csv")


def test_search_and_filter_combine_and_the_search_follows_to_older_pages(browser, served, busy):
    with visit(browser, served.base_url) as tab:
        tab.goto(busy.index_url)
        tab.get_by_role("searchbox").fill("ÉTÉ 100%+")
        expect(listed(tab)).to_have_text([AWKWARD])
        tab.get_by_role("radio", name="Failed").check()
        expect(tab.get_by_role("status")).to_have_text("No run on this page matches.")
        tab.get_by_role("searchbox").fill("")
        expect(listed(tab)).to_have_text(["data/orders_00013.csv"])

        tab.get_by_role("searchbox").fill("00005")
        tab.locator("#older").click()
        expect(listed(tab)).to_have_text(["data/orders_00005.csv"])


def test_the_site_needs_no_script(browser, served, busy):
    with visit(browser, served.base_url, java_script_enabled=False) as tab:
        tab.goto(busy.index_url)
        expect(tab.locator("#search")).to_be_hidden()
        tab.get_by_role("radio", name="Failed").check()
        listed(tab).click()
        tab.get_by_text("2 passed").click()
        expect(tab.get_by_text("the number of rows must be at least 1")).to_be_visible()


def test_every_page_fits_a_phone_and_follows_the_colour_scheme(browser, served, busy):
    served.web.upload_blob("report.html", private_report(rejected(value="long" * 40)), content_type="text/html")
    names = [name for name in served.web.list_blob_names() if not name.startswith("runs/")]
    urls = [f"{served.base_url}/{name}" for name in names] + [busy.page_url(run(n).run_id) for n in (12, 13)]
    with visit(browser, served.base_url, viewport={"width": 340, "height": 700}, color_scheme="dark") as tab:
        for url in urls:
            tab.goto(url)
            tab.evaluate("document.querySelectorAll('details').forEach(group => group.open = true)")
            assert tab.evaluate("document.documentElement.scrollWidth") == 340, url
        expect(tab.locator("body")).to_have_css("background-color", "rgb(16, 19, 25)")
        tab.emulate_media(color_scheme="light")
        expect(tab.locator("body")).to_have_css("background-color", "rgb(245, 246, 248)")


def test_print_is_dark_on_white_and_opens_the_folded_groups(browser, served, busy):
    with visit(browser, served.base_url, color_scheme="dark") as tab:
        tab.goto(busy.page_url(run(13).run_id))
        folded = tab.get_by_text("the number of rows must be at least 1")
        assert not folded.evaluate("element => element.checkVisibility()")
        tab.emulate_media(media="print")
        assert folded.evaluate("element => element.checkVisibility()")
        expect(tab.locator("body")).to_have_css("color", "rgb(26, 31, 41)")


def test_the_policy_stops_a_script_and_an_image_that_got_into_a_page(browser, served, busy):
    smuggled = "<script>document.title = 'ran'</script><img src='/pixel.png'></main>"
    served.web.upload_blob("page.html", served.page().replace("</main>", smuggled), content_type="text/html")
    with browser.new_context() as context:
        tab = context.new_page()
        served.requests.clear()
        tab.goto(f"{served.base_url}/page.html")
        assert tab.title() == "Data Docs"
        assert not any("pixel" in request.url for request in served.requests)


def test_the_zip_opens_from_disk(browser, tmp_path):
    with ZipFile(io.BytesIO(site_zip([run(0), rejected(1)], rules().checkpoint.suites))) as archive:
        archive.extractall(tmp_path)
    with visit(browser, tmp_path.as_uri()) as tab:
        tab.goto((tmp_path / "index.html").as_uri())
        listed(tab).first.click()
        expect(tab.locator(".advice")).to_contain_text("Fix 2 problems")
        tab.get_by_role("link", name="All feeds").click()
        tab.locator(".contracts a").click()
        expect(tab.locator(".terms")).to_contain_text([COUNTRY])
