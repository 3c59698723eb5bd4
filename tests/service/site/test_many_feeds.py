"""With many feeds, a file that passes leaves the index to the sweep."""

import pytest
from service_rig import BAD, GOOD, Cut, at, cut

from blobgate.report.site.listing import Listing, page_name
from blobgate.report.site.pages import listing_in


def add_routes(rig, count, **options):
    routes = [{"match": f"feed{n}_*.csv", "suite": "orders", "name": f"feed{n}"} | options for n in range(count)]
    rig.write("routes.yml", {"routes": routes})


def page(rig, name):
    return rig.page(rig.cloud.site.index_url.replace("index.html", name))


def listed(rig, name="index.html"):
    files = []
    while name:
        listing = listing_in(page(rig, name).encode())
        files += [run.file.removeprefix("data/") for run in listing.runs]
        name = listing.older
    return files


def test_an_arrival_among_2000_feeds_sends_no_more_than_one_among_few(rig, wire, monkeypatch):
    monkeypatch.setattr("blobgate.rules.share._FRESH_SECONDS", 3600)

    def cost(name, feeds):
        add_routes(rig, feeds)
        rig.cloud = rig.worker()

        def add_cards(index):
            for number in range(feeds):
                index.health(f"feed{number}")

        rig.cloud.site._pages.file(None, [], add_cards)
        rig.arrive(f"{name}_first.csv", GOOD)
        rig.put(f"{name}_second.csv", GOOD)
        wire.seen.clear()
        rig.trigger(f"{name}_second.csv")
        return len(wire.seen), sum(int(request.headers.get("Content-Length", 0)) for request in wire.seen)

    calls_among_few, bytes_among_few = cost("feed1", 3)
    calls, sent = cost("feed1999", 2000)
    assert calls == calls_among_few
    assert sent <= bytes_among_few


@pytest.fixture
def crowded(rig, monkeypatch):
    monkeypatch.setattr("blobgate.service.runs.delivery._MANY_ROUTES", 2)
    add_routes(rig, 3)
    return rig


def test_a_failure_is_on_the_index_at_once_and_each_pass_after_the_next_sweep(crowded, small_pages, monkeypatch):
    monkeypatch.setattr("blobgate.service.site.backlog._BATCH", 9)
    passed = [f"feed1_{number}.csv" for number in range(12)]
    for name in passed:
        crowded.arrive(name, GOOD)
    crowded.arrive("feed0_bad.csv", BAD)
    assert (listed(crowded), listed(crowded, Listing.head("feed1"))) == (["feed0_bad.csv"], passed[::-1])
    crowded.sweep()
    assert listed(crowded) == ["feed0_bad.csv", *passed[::-1]]
    assert crowded.names("runs", "_site/backlog/") == []


def test_a_sweep_that_cannot_write_the_index_loses_no_run(crowded, wire):
    crowded.arrive("feed1_a.csv", GOOD)
    at(wire, "PUT", "index.html", cut)
    with pytest.raises(Cut):
        crowded.sweep()
    crowded.sweep()
    assert listed(crowded) == ["feed1_a.csv"]
    assert "qty" in page(crowded, page_name("suite", "orders"))


def test_the_index_learns_that_a_run_which_waited_shows_values(crowded):
    add_routes(crowded, 3, show_values=True)
    crowded.arrive("feed1_a.csv", GOOD)
    crowded.sweep()
    assert listing_in(page(crowded, "index.html").encode()).showing == ["feed1_*.csv"]
