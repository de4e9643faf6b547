import pytest

from cortiq.market.clock import DAY, HOUR, MINUTE
from cortiq.market.splits import adjusted, find_splits
from tests.builders import MONDAY, candles

CLOSE = MONDAY + 20 * HOUR


def across(after, pause):
    return candles(400, 400, after, times=[CLOSE - MINUTE, CLOSE, CLOSE + pause])


@pytest.mark.parametrize(
    ("after", "pause", "shares"),
    [
        (102, 17 * HOUR, (4, 1)),
        (272, 17 * HOUR, (3, 2)),
        (321, 3 * DAY, (5, 4)),
        (3900, 17 * HOUR, (1, 10)),
        (200, 40 * DAY, (2, 1)),
        (340, 17 * HOUR, None),
        (310, 17 * HOUR, None),
        (270, 40 * DAY, None),
        (100, MINUTE, None),
    ],
)
def test_which_jumps_look_like_splits(after, pause, shares):
    assert [split.shares for split in find_splits(across(after, pause))] == [shares] * bool(shares)


def test_a_hole_hides_no_split_from_the_daily_candles_in_it():
    days = candles(400, 400, 100, 100, 100, times=[MONDAY + n * DAY for n in range(5)])
    (split,) = find_splits(across(100, 4 * DAY), {"D1": days})
    assert split.time == MONDAY + 2 * DAY


def test_a_jump_across_a_hole_is_none_for_what_never_splits():
    assert not find_splits(across(100, 40 * DAY), across_holes=False)


def test_adjusting_leaves_the_later_candles():
    bars = across(101, DAY)
    assert adjusted(bars, CLOSE + DAY, 4) == candles(100, 100, 101, times=bars.time)
