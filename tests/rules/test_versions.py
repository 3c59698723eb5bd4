"""`rules_version` is stored with each result, so it must follow the rules' files and nothing else."""

import json

import pytest

from blobgate import Gate

ROUTES = "routes: [{match: '*.csv', suite: orders, read: {sep: ;}, parameters: {since: 2027-01-01}}]"
CHECK = {"type": "expect_column_values_to_be_between", "kwargs": {"column": "qty", "min_value": 1, "max_value": 9}}
PINNED = "c8ad9a1cdb092062"


def version(folder, routes=ROUTES, check=CHECK, sizes="small"):
    files = {
        "routes.yml": routes,
        "expectations/orders.json": json.dumps({"name": "orders", "expectations": [check]}),
        "plugins/sizes.txt": sizes,
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return Gate(folder).validate(b"id;qty\n1;5\n", "a.csv").rules_version


def test_the_version_is_the_same_in_every_release(tmp_path):
    """If this fails, `blobgate revalidate` would announce every stored file again after an upgrade."""
    assert version(tmp_path) == PINNED


@pytest.mark.parametrize(
    "edit",
    [
        {"check": {"kwargs": dict(reversed(CHECK["kwargs"].items())), "expectation_type": CHECK["type"]}},
        {"routes": ROUTES.replace("sep: ;", "trim: false, sep: ;")},
        {"routes": ROUTES.replace("suite:", "on_pass: {move_to: clean}, suite:")},
    ],
)
def test_another_spelling_or_destination_is_the_same_version(tmp_path, edit):
    assert version(tmp_path, **edit) == PINNED


@pytest.mark.parametrize(
    "edit",
    [
        {"check": CHECK | {"severity": "warning"}},
        {"check": CHECK | {"kwargs": CHECK["kwargs"] | {"parse_strings_as_datetimes": True}}},
        {"routes": ROUTES.replace("2027-01-01", "'2027-01-01'")},
        {"routes": ROUTES.replace("2027-01-01", "{1: a, b: c}")},
        {"routes": ROUTES + "\nlimits: {max_depth: 3}"},
        {"sizes": "large"},
    ],
)
def test_an_edit_that_could_change_a_verdict_is_a_new_version(tmp_path, edit):
    assert version(tmp_path, **edit) != PINNED
