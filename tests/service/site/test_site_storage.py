import random
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import count

import pytest
from azure.core.exceptions import ResourceNotFoundError, ServiceRequestError

from blobgate.report.site.listing import INDEX, PAGE, Feed, Listing, page_name
from blobgate.report.site.pages import listing_in
from blobgate.result import Band, Problem
from blobgate.rules import Config, Rules
from blobgate.service.site import Site
from tests.report.made import START, SUITE, rejected, rules, run

ORDERS = Listing.head("orders")
RULES = rules()


def newest_first(numbers):
    return [f"data/orders_{number:05d}.csv" for number in sorted(numbers, reverse=True)]


def rebuild(site, config, seconds=60):
    cursor, slices = site.rebuild(config, None, seconds), 1
    while cursor:
        cursor, slices = site.rebuild(config, cursor, seconds), slices + 1
    return slices


def test_addresses_need_the_secret_and_a_run_page_leads_nowhere(account):
    site, result = account.site(), rejected()
    other = Site(account.web, account.runs, account.base_url, b"another")
    site.publish_run(result)
    site.record_run(result, RULES)

    url = site.page_url(result.run_id)
    assert re.fullmatch(r"https://docs\.example/runs/[0-9a-f]{32}\.html", url)
    assert url != other.page_url(result.run_id) and site.index_url != other.index_url
    page = account.get(url)
    assert re.findall(r'(?:href|src)="([^"]*)"', page) == ["data:,"]
    assert site.index_url.split("/")[-2] not in page
    for blob in account.web.list_blobs():
        assert re.search("[0-9a-f]{32}", blob.name)
        assert blob.content_settings.content_type == "text/html; charset=utf-8"
        assert blob.content_settings.cache_control == "no-cache"


def test_an_arrival_costs_three_requests_of_bounded_size_whatever_the_history(account, small_pages):
    site, costs = account.site(), []
    for number in range(60):
        account.requests.clear()
        site.publish_run(run(number))
        site.record_run(run(number), RULES)
        costs.append((len(account.requests), max(int(r.headers.get("Content-Length", 0)) for r in account.requests)))

    assert {requests for requests, _ in costs[1:]} == {3, 5}  # 5 where both lists start a new page
    assert max(size for _, size in costs[40:]) <= max(size for _, size in costs[20:40]) * 1.01
    assert account.files() == account.files(ORDERS) == newest_first(range(60))


def test_workers_that_overlap_lose_nothing_and_repeat_nothing(account, small_pages):
    sites = [account.site() for _ in range(4)]
    numbers = [*range(48), *range(0, 48, 3)]

    def arrive(turn):
        sites[turn % 4].record_run(run(numbers[turn], feed=f"feed{numbers[turn] % 2}"), RULES)

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(arrive, range(len(numbers))))

    assert account.files() == newest_first(range(48))
    assert account.files(Listing.head("feed1")) == newest_first(range(1, 48, 2))
    assert account.chain()[0].feeds["feed0"].last.file == "data/orders_00046.csv"


def test_runs_in_any_order_end_up_in_order_of_time(account, small_pages):
    site, numbers = account.site(), random.Random(1).sample(range(25), 25)
    for number in numbers:
        site.record_run(run(number, feed=None), Rules())
    assert account.files() == newest_first(numbers)
    assert max(len(page.runs) for page in account.chain()) <= 6


def test_an_older_page_that_splits_never_links_to_itself(account, small_pages):
    """The late runs fall between the two pages, so the second page splits off the very runs that it began with."""
    site = account.site()
    numbers = [0, 1, 2, 3, 10, 11, 12, 4, 5, 6]
    for number in numbers:
        site.record_run(run(number, feed=None), Rules())
    second = listing_in(account.page(listing_in(account.page().encode()).older).encode())
    assert second.older != second.name
    assert account.files() == newest_first(numbers)


@pytest.mark.parametrize("overtaken", [False, True])
@pytest.mark.parametrize("step", range(4))
def test_a_split_survives_an_outage_or_a_rival_at_each_write(account, small_pages, step, overtaken):
    site = account.site()
    for number in range(6):
        site.record_run(run(number), RULES)
    steps = count()

    def interfere(request):
        if next(steps) == step:
            if not overtaken:
                raise ServiceRequestError("away")
            account.site().record_run(run(7), RULES)

    account.before = interfere
    if not overtaken:
        with pytest.raises(ServiceRequestError):
            site.record_run(run(6), RULES)
        for chain in (INDEX, ORDERS):
            assert account.files(chain) in (newest_first(range(6)), newest_first(range(7)))
    site.record_run(run(6), RULES)

    assert account.files() == account.files(ORDERS) == newest_first(range(7 + overtaken))


def test_a_missing_container_is_an_error_at_once(account):
    account.web.delete_container()
    with pytest.raises(ResourceNotFoundError):
        account.site().record_run(run(), RULES)


def test_a_run_checked_again_replaces_its_entry(account):
    site = account.site()
    site.record_run(run(1, [Problem(code="crash", message="It ran out of memory.")]), RULES)
    site.record_run(run(1, at=START + timedelta(hours=1)), RULES)
    index = account.chain()[0]
    assert [entry.status for entry in index.runs] == [mark[2] for mark in index.feeds["orders"].strip] == ["passed"]


def test_a_suite_page_follows_edits_whichever_worker_sees_them(account):
    first, second, name = account.site(), account.site(), page_name("suite", "orders")
    first.record_run(run(1), RULES)
    second.record_run(run(2), rules(suite=SUITE | {"notes": "Edited."}))
    assert "Edited." in account.page(name)
    first.record_run(run(3), RULES)
    assert "One row for each order." in account.page(name)
    assert name in account.page() and name in account.page(ORDERS)


def test_a_late_feed_is_marked_until_its_next_file(account, share):
    site = account.site()
    site.record_run(run(0), RULES)
    site.record_run(run(1, feed="a healthy one"), RULES)
    for _ in range(2):
        site.record_missing("orders", START + timedelta(hours=1))
    for page in (account.page(), account.page(ORDERS)):
        assert page.count(">Late<") == 1 and "2 Jan 2027, 07:12 UTC" in page
    assert account.page().index(">orders<") < account.page().index(">a healthy one<")

    for name in account.everything():
        account.web.delete_blob(name)
    rebuild(site, share)
    assert ">Late<" in account.page()

    account.site().record_run(run(61), RULES)
    assert ">Late<" not in account.page() + account.page(ORDERS)


@pytest.mark.parametrize("seconds", [0, 60])
def test_a_lost_site_is_rebuilt_at_the_same_addresses(account, share, small_pages, monkeypatch, seconds):
    monkeypatch.setattr("blobgate.service.site.rebuild._NAMES_AT_ONCE", 10)
    results = [run(number, feed=("orders", "gone", None)[number % 3]) for number in range(30)]
    for result in results:
        account.store(result)
    account.runs.upload_blob("damaged/result.json", b"{")
    site = account.site(clock=lambda: 0)

    assert (rebuild(site, share, seconds) > 10) == (seconds == 0)

    assert account.files() == newest_first(range(30))
    assert account.files(ORDERS) == newest_first(range(0, 30, 3))
    assert all(result.file in account.get(site.page_url(result.run_id)) for result in results)
    assert {name: feed.retired for name, feed in account.chain()[0].feeds.items()} == {"orders": False, "gone": True}
    assert "Where we ship to." in account.page(page_name("suite", "orders"))
    assert not list(account.runs.list_blob_names(name_starts_with="_site/"))
    before = account.everything()
    rebuild(site, share)
    assert account.everything() == before


def test_a_rebuild_never_blanks_the_site_and_keeps_what_arrives_meanwhile(account, share, small_pages):
    site = account.site(clock=lambda: 0)
    for number in range(15):
        account.store(run(number))
        if number % 2:
            site.record_run(run(number), RULES)
    listed, cursor = set(account.files()), None
    for number in count(15):
        cursor = site.rebuild(share, cursor, 0)
        site.record_run(run(number), RULES)
        assert listed < (listed := set(account.files()))
        if cursor is None:
            break
    assert account.files() == account.files(ORDERS) == newest_first(range(number + 1))


def test_a_rebuild_of_an_empty_history_shows_the_feeds_and_suites(account, share):
    rebuild(account.site(), share)
    assert "No files yet" in account.page() and page_name("suite", "orders") in account.page(ORDERS)


def test_a_rebuild_takes_values_off_the_pages_of_a_route_that_no_longer_shows_them(account, share):
    band = Band(label="the mean of price", value=737373, low=1, high=2)
    site, result = account.site(), rejected(value="MARKED", show_values=True, bands=[band])
    account.store(result)
    (share.folder / "routes.yml").write_text("routes: [{match: 'orders*', suite: orders, show_values: true}]")
    rebuild(site, share)
    assert "MARKED" in account.get(site.page_url(result.run_id)) and "737,373" in account.page(ORDERS)

    (share.folder / "routes.yml").write_text("routes: [{match: 'orders*', suite: orders}]")
    rebuild(site, Config(share.folder))
    assert not re.search("MARKED|737,?373", "".join(account.everything().values()))


def test_a_feed_keeps_chart_data_for_its_charted_runs_alone(account):
    site, band = account.site(), Band(label="the number of rows", value=5, low=1, high=9, private=False)
    for number in range(PAGE + 2):
        site.record_run(run(number, bands=[band]), RULES)
    assert [bool(entry.figures) for entry in account.chain(ORDERS)[0].runs] == [True] * PAGE + [False] * 2
    assert not any(entry.figures for entry in account.chain()[0].runs)


def test_a_run_is_withdrawn_from_an_older_page(account, small_pages):
    site = account.site()
    for number in range(12):
        site.record_run(run(number), RULES)
    site.withdraw_run(run(1))
    assert account.files() == account.files(ORDERS) == newest_first({*range(12)} - {1})


def test_a_late_mark_of_the_first_release_is_kept(account, share):
    assert Feed.model_validate_json('{"due": "2027-01-02T07:12:00Z"}').late
    account.runs.upload_blob(f"_site/late/{ORDERS.removesuffix('html')}json", b'["orders","2027-01-02T07:12:00Z"]')
    rebuild(account.site(), share)
    assert ">Late<" in account.page()
