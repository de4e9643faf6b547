import numpy as np
import pytest

from cortiq.market.candles import Candles
from cortiq.market.clock import DAY, HOUR, clock
from cortiq.market.gaps import Gap, TradingHours, coverage_by_day, find_gaps
from cortiq.market.timeframes import aggregate
from tests import builders


def at(text):
    return int(np.datetime64(text, "s").astype(np.int64))


def market(first, stop, opens_at=0, zone="NY+7"):
    """Monday to Friday on a broker's clock."""
    walls = np.arange(at(first), at(stop), 60)
    return clock(zone).utcs(walls[((walls // DAY + 3) % 7 < 5) & (walls % DAY >= opens_at * HOUR)])


def without(times, first, stop):
    return times[(times < at(first)) | (times >= at(stop))]


def all_gaps(times):
    return find_gaps(times, int(times[0]), int(times[-1]) + 60)


@pytest.mark.parametrize("zone", ["NY+7", "Europe/Athens"])
def test_weekends_and_daily_breaks_are_no_gaps_across_clock_changes(zone):
    assert all_gaps(market("2024-01-08", "2024-06-01", opens_at=1, zone=zone)) == []


@pytest.mark.parametrize("stop", ["2024-03-06", "2024-03-09", "2024-05-01"])
def test_a_hole_in_trading_hours_is_a_gap_however_short_the_history(stop):
    times = without(market("2024-03-05", stop), "2024-03-05T10:00", "2024-03-05T12:00")
    assert all_gaps(times) == [Gap(at("2024-03-05T10:00"), at("2024-03-05T12:00"))]
    assert all_gaps(times)[0].minutes == 120


def test_a_few_tickless_minutes_are_no_gap():
    times = without(market("2024-03-04", "2024-03-09"), "2024-03-05T02:00", "2024-03-05T02:09")
    assert all_gaps(times) == []


def test_a_gap_leaves_out_the_weekend_inside_it():
    times = without(market("2024-01-08", "2024-03-01"), "2024-02-02T12:00", "2024-02-05T06:00")
    assert all_gaps(times) == [
        Gap(at("2024-02-02T12:00"), at("2024-02-02T22:00")),
        Gap(at("2024-02-04T22:00"), at("2024-02-05T06:00")),
    ]


def test_christmas_is_no_gap():
    times = without(market("2023-12-04", "2024-01-20"), "2023-12-22T22:00", "2023-12-26T06:00")
    assert all_gaps(times) == []


def test_thanksgiving_closes_gold_early_but_not_currencies():
    hole = "2023-11-23T18:00", "2023-11-23T22:00"
    assert all_gaps(without(market("2023-11-06", "2023-12-09", opens_at=1), *hole)) == []
    assert len(all_gaps(without(market("2023-11-06", "2023-12-09"), *hole))) == 1


def test_a_market_that_never_closes_has_gaps_at_weekends():
    times = without(np.arange(at("2024-03-01"), at("2024-03-30"), 60), "2024-03-16", "2024-03-17")
    assert all_gaps(times) == [Gap(at("2024-03-16"), at("2024-03-17"))]


def test_the_part_of_a_window_beyond_the_candles_is_a_gap():
    times = market("2024-02-05", "2024-02-14")
    expected = [Gap(at("2024-02-13T22:00"), at("2024-02-15"))]
    assert find_gaps(times, at("2024-02-12"), at("2024-02-15")) == expected
    assert find_gaps(times[:0], at("2024-02-13T22:00"), at("2024-02-15")) == expected


def test_days_are_full_partial_or_closed():
    times = without(market("2024-02-05", "2024-03-01"), "2024-02-15T23:00", "2024-02-16T00:30")
    days = coverage_by_day(times, at("2024-02-14"), at("2024-02-18"))
    assert [(day.bars, day.missing_minutes, day.closed) for day in days] == [
        (1440, 0, False),
        (1380, 60, False),
        (1290, 30, False),
        (0, 0, True),
    ]
    assert TradingHours(times).is_closed(at("2024-02-17"), at("2024-02-18"))
    assert not TradingHours(times).is_closed(at("2024-02-16"), at("2024-02-17"))


def test_good_friday_is_no_gap():
    times = without(market("2024-03-11", "2024-04-13"), "2024-03-28T21:00", "2024-03-31T21:00")
    assert all_gaps(times) == []


def exchange(zone, hours, first, stop, closed):
    """A night session's hours run past 24."""
    days = np.setdiff1d(np.arange(at(first), at(stop), DAY), [*map(at, closed)])
    minutes = np.concatenate([np.arange(int(a * HOUR), int(b * HOUR), 60) for a, b in hours])
    return clock(zone).utcs((days[(days // DAY + 3) % 7 < 5, None] + minutes).ravel())


TOKYO_CLOSED = ["2024-04-29", "2024-05-03", "2024-05-06", "2024-07-15"]


@pytest.mark.parametrize(
    ("zone", "hours", "closed", "missing"),
    [
        ("Asia/Tokyo", [(9, 11.5), (12.5, 15)], TOKYO_CLOSED, "2024-07-04"),
        ("Asia/Tokyo", [(8.75, 15.25), (16.5, 30)], TOKYO_CLOSED, "2024-07-09"),
        ("America/New_York", [(4, 20)], ["2024-05-27", "2024-06-19", "2024-07-04"], "2024-07-09"),
        ("Europe/Berlin", [(9, 22)], ["2024-05-01"], "2024-07-09"),
        ("Europe/London", [(8, 16.5)], ["2024-05-06", "2024-05-27"], "2024-05-01"),
        ("America/New_York", [(9.5, 16)], ["2024-05-27", "2024-06-19", "2024-07-04"], "2024-05-01"),
    ],
)
def test_a_market_keeps_its_own_holidays_and_no_others(zone, hours, closed, missing):
    period = "2024-04-08", "2024-07-27"
    assert all_gaps(exchange(zone, hours, *period, closed)) == []
    gaps = all_gaps(exchange(zone, hours, *period, [*closed, missing]))
    assert {(clock(zone).wall(gap.start) - 3 * HOUR) // DAY for gap in gaps} == {at(missing) // DAY}


def test_working_in_batches_changes_no_gap_and_no_candle(monkeypatch):
    bars = builders.walk(10)
    bars = Candles.join([bars[:699], bars[800:]])

    def found():
        end = builders.MONDAY + 11 * builders.DAY
        return find_gaps(bars.time, builders.MONDAY, end), aggregate(bars, "H4", clock("NY+7"))[0]

    whole = found()
    for size in (698, 699, len(bars) - 1):
        monkeypatch.setattr("cortiq.market.candles._BATCH", size)
        assert found() == whole and len(whole[0]) == 2
