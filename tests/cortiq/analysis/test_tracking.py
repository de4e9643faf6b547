import pytest

from cortiq.analysis.days import Day
from cortiq.analysis.outlook import Range
from cortiq.analysis.tracking import Expected, Pace, expected_of, track

PACE = Pace(trades=1, cycles=10, cost=0.1, r=0.2)
WIDENING = [Range(low=-day, median=0, high=day) for day in (1, 2, 3)]


@pytest.mark.parametrize(
    ("equity", "place", "left_on_day"),
    [
        ([], "inside", None),
        ([99], "inside", None),
        ([98.99], "below", 1),
        ([100, 102], "inside", None),
        ([100, 102.01], "above", 2),
        ([100, 97, 98], "inside", 2),
    ],
)
def test_each_day_is_held_to_its_own_range(equity, place, left_on_day):
    found = track(Expected(backtest="a", pace=PACE, return_pct=WIDENING), PACE, equity, 100)
    assert (found.place, found.left_on_day) == (place, left_on_day)


def test_the_range_comes_from_the_backtests_days():
    expected = expected_of("a", [Day(change=0.01), Day(change=-0.01)] * 10, PACE)
    assert track(expected, PACE, [99, 100], 100).left_on_day is None
    assert track(expected, PACE, [99, 97], 100).message == (
        "After 2 trading days the return of -3.00% is below the backtest's range of "
        "-1.99% to +2.01%."
    )
