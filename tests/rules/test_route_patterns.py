"""Finding a name's route takes little work, however many routes there are and whatever the name is."""

import json
import re
from contextlib import suppress
from warnings import catch_warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blobgate.rules import Config, Route, Routing, patterns


def routing_of(key, texts):
    return Routing(routes=[Route(**{key: text}, suite=f"s{number}") for number, text in enumerate(texts)])


@pytest.mark.parametrize(
    ("key", "pattern"),
    [
        ("match", "in/feed{}_*.csv"),
        ("match", "*/feed{}_*.csv"),
        ("regex", r"in/feed{}_(?P<day>\d+)\.csv"),
        ("regex", r"^in/feed{}_\d+\.(csv|txt)"),
    ],
)
def test_one_route_of_2000_is_tried(monkeypatch, key, pattern):
    routing = routing_of(key, map(pattern.format, range(2000)))
    tried = []
    groups = Route.groups
    monkeypatch.setattr(Route, "groups", lambda route, name: tried.append(route.suite) or groups(route, name))
    assert routing.route_of("in/feed1999_01.csv").suite == "s1999"
    assert tried == ["s1999"]


def test_each_regex_is_compiled_once_however_many_there_are():
    routing = routing_of("regex", (rf".*/once{number}\.csv" for number in range(600)))
    before = patterns.compiled.cache_info().misses
    for _ in range(3):
        assert routing.route_of("in/once599.csv").suite == "s599"
    assert patterns.compiled.cache_info().misses - before == 600


def test_a_regex_that_backtracks_is_stopped_and_no_later_route_takes_its_file(tmp_path):
    routes = [{"regex": r"(a|aa)+\.csv", "suite": "first"}, {"match": "*", "suite": "rest"}]
    (tmp_path / "routes.yml").write_text(json.dumps({"routes": routes}))
    config = Config(tmp_path)
    name = "a" * 200 + ".csv.gz"
    fault = config.rules_for(name).fault
    assert (fault.code, config.routing().route_of(name)) == ("config", None)
    assert "`regex` took over 0.1 seconds" in fault.message
    assert config.routing().route_of("aaa.csv").suite == "first"


def test_nested_repeats_give_their_answer():
    routing = routing_of("regex", [r"(\w+_?)+\.csv"])
    assert routing.find("a" * 60 + ".txt") is None
    assert routing.find("été_2027.csv") == (routing.routes[0], {})


def texts(*pieces, most):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


NAMES = st.lists(texts("a", "b", "A", "/", "ß", most=4), min_size=20, max_size=20)


@settings(max_examples=300)
@given(texts("a", "b", "A", "/", "ss", "*", "**/", "?", "[ab]", "[!a]", "[", most=4), NAMES)
def test_no_name_that_a_glob_matches_is_passed_over(glob, names):
    routing = routing_of("match", [glob])
    for name in names:
        assert (routing.find(name) is not None) == patterns.glob_matches(glob, name)


@settings(max_examples=300)
@given(texts("a", "b", "A", "/", "^", "*", "?", "{0}", "|", "(a|b)", "[(]", r"\(", "(?#)", "(?i)", ".", most=5), NAMES)
def test_a_regex_matches_what_pythons_own_would(pattern, names):
    with suppress(re.error), catch_warnings(action="ignore"):
        theirs = re.compile(pattern)
        routing = routing_of("regex", [pattern])
        for name in names:
            assert (routing.find(name) is not None) == (theirs.fullmatch(name) is not None)
