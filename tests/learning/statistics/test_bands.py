"""Bands around figures that are free of chance, so that only their course has a say."""

import pytest

from blobgate.learning.statistics.bands import Chance, Share, band, ratio_band, share_band

EXACT = Chance(0, 0)
RISING = [10, 20, 30, 40, 50, 60]


def test_a_constant_figure_gets_the_floor_alone():
    found = band([5] * 6, EXACT, floor=2, follow=True)
    assert (found.low, found.usual, found.high, found.trend) == (3, 5, 7, 0)


def test_a_band_that_follows_expects_the_next_step_of_a_trend():
    found = band(RISING, EXACT, floor=1, follow=True)
    assert (found.usual, found.trend) == pytest.approx((70, 10))
    assert not found.holds(RISING[0])


def test_a_band_for_all_files_holds_every_sample_and_lets_a_trend_run():
    found = band(RISING, EXACT, floor=1, follow=False)
    assert all(map(found.holds, [*RISING, 250]))
    assert not found.holds(0)


def test_a_falling_trend_makes_no_room_for_a_halving():
    found = ratio_band([100, 95, 90, 86, 81, 77], EXACT, floor=0.1, follow=False)
    assert found.trend < 0
    assert not found.holds(77 / 2)


def test_a_share_of_a_small_file_has_more_room_but_stays_a_share():
    earlier = [Share(100, 1000)] * 5
    small = share_band(earlier, 10, floor=0.1, follow=True)
    large = share_band(earlier, 10_000, floor=0.1, follow=True)
    assert 0 <= small.low < large.low < 0.1 < large.high < small.high <= 1
