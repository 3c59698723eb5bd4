"""Reports with any number of groups, cut into parts anywhere."""

import random

import pytest

from tests.judging import as_if_large, codes, expect, verdict

FILLED = expect("column_values_to_not_be_null", "sales")
LABELS = ["{0},Subtotal,{1}", "{0} Total,,{1}", "Zwischensumme,{0},{1}", ",,{1}"]


def report(rng, groups):
    """Its lines, the places of its rows of data among them, and their sum."""
    label = rng.choice(LABELS)
    lines, places, whole = ["region,shop,sales"], [], 0
    for group in range(groups):
        sales = [rng.randrange(1000, 9999) for _ in range(rng.randint(2, 5))]
        places += range(len(lines), len(lines) + len(sales))
        lines += [f"R{group},S{shop},{amount}" for shop, amount in enumerate(sales)]
        lines.append(label.format(f"R{group}", sum(sales)))
        whole += sum(sales)
    return [*lines, f"Grand total,,{whole}"], places, whole


@pytest.mark.parametrize("seed", range(12))
def test_right_totals_are_skipped_and_a_lost_row_is_noticed(seed):
    rng = random.Random(seed)
    lines, places, whole = report(rng, 250 if seed < 2 else rng.randint(1, 9))
    exact_sum = expect("column_sum_to_be_between", "sales", min_value=whole, max_value=whole)
    lost = rng.choice(places)
    with as_if_large(rng.choice([64, 500, 10**6]) + len(lines)):
        skipped = verdict("\n".join(lines), exact_sum, read={"total_row": "skip"})
        refused = verdict("\n".join(lines), FILLED)
        short = verdict("\n".join(lines[:lost] + lines[lost + 1 :]), FILLED, read={"total_row": "skip"})
    assert (skipped.status, skipped.rows) == ("passed", len(places))
    assert (codes(refused), refused.problems[0].count) == (["ambiguous"], len(lines) - 1 - len(places))
    assert "do not add up" in short.problems[0].message


@pytest.mark.parametrize("part_bytes", [300, 10**6])
def test_a_category_called_total_is_data_in_any_number_of_rows(part_bytes):
    rng = random.Random(0)
    rows = [f"{rng.choice(['Total', 'Shell', 'Esso'])},{rng.uniform(20, 60):.3f}" for _ in range(1000)]
    with as_if_large(part_bytes):
        result = verdict("\n".join(["brand,sales", "Total,41.5", *rows, "Total,50"]), FILLED)
    assert (result.status, result.rows) == ("passed", 1002)
