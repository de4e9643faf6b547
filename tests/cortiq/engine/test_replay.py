import numpy as np
import pytest

from cortiq.market.clock import HOUR, iso
from tests.builders import DAY, FOREX, MONDAY, booked, buy, candles, play, reply, scenario, walk


def minutes(replay):
    return [(cycle.time - MONDAY) // 60 for cycle in replay.cycles]


def test_the_first_cycle_is_at_the_first_bar_that_has_an_earlier_one():
    bars = candles(*[100] * 5)
    assert minutes(play(scenario(bars))) == [1]
    assert minutes(play(scenario(bars, options={"start": MONDAY + 150}))) == [3]


@pytest.mark.parametrize(
    ("trigger", "due"),
    [
        ({"afterMinutes": 5}, 6),
        ({"afterMinutes": 0}, 2),
        ({"afterMinutes": 1.5}, 3),
        ({"afterMinutes": 10}, 14),
        ({"candleClose": "M5"}, 5),
        ({"candleClose": "M5", "afterMinutes": 2}, 3),
        ({"priceAbove": 101}, 2),
        ({"priceBelow": 99}, 8),
        ({"priceAbove": 100}, 15),
        ({}, 15),
    ],
)
def test_the_next_cycle_is_at_the_earliest_that_the_trigger_names(trigger, due):
    rows = [100, "100/101/100/100", *[100] * 5, "100/100/99/100", *[100] * 6]
    times = MONDAY + 60 * np.array([*range(10), 14, 15, 16, 17])
    assert minutes(play(scenario(candles(*rows, times=times)), reply(**trigger))) == [1, due]


def test_a_price_that_the_last_close_had_reached_is_ignored_with_a_warning():
    replay = play(scenario(candles(100, 100)), reply(priceBelow=100))
    assert replay.cycles[0].ignored == ("priceBelow was ignored: the last close had reached it.",)


def test_the_longest_wait_is_a_day():
    replay = play(scenario(walk(3), FOREX), reply(afterMinutes=10**6), reply(onTradeEvent=True))
    assert minutes(replay) == [1, 1441, 2881]


def test_h4_and_d1_close_on_the_brokers_clock():
    replay = play(scenario(walk(1), FOREX), reply(candleClose="H4"), reply(candleClose="D1"))
    assert [iso(cycle.time)[11:16] for cycle in replay.cycles] == ["00:01", "02:00", "22:00"]


def test_a_trade_event_wakes_the_model_on_the_next_bar_and_its_own_entry_does_not():
    bars = candles(100, 100, 100, "100/100/90/90", 90, 90)
    assert minutes(play(scenario(bars), reply(buy(sl=95), onTradeEvent=True))) == [1, 4]


def test_a_trade_event_on_the_cycles_own_bar_counts():
    bars = candles(100, "100/100/90/90", 90, 90)
    assert minutes(play(scenario(bars), reply(buy(sl=95), onTradeEvent=True))) == [1, 2]


def hourly(*rows, **hours):
    bars = candles(*rows, times=MONDAY + HOUR * np.arange(len(rows)))
    return scenario(bars, hours={"start": "07:00", "end": "09:00", "timezone": "UTC"} | hours)


def test_outside_the_hours_a_cycle_waits_while_stops_keep_working():
    rows = [100] * 12 + ["100/100/90/100"] + [100] * 20
    replay = play(hourly(*rows), reply(buy(sl=95), onTradeEvent=True))
    assert booked(replay) == [(100, 95, "SL")]
    assert minutes(replay) == [7 * 60, 31 * 60]


def test_close_at_end_closes_at_the_last_close_and_starts_the_next_day_afresh():
    rows = [100] * 8 + ["100/103/100/102"] + [80] * 24
    orders = reply(buy(sl=95), buy(entry="LIMIT", price=90, sl=85), afterMinutes=1440)
    replay = play(hourly(*rows, close_at_end=True), orders, reply(buy(sl=70), afterMinutes=600))
    assert booked(replay) == [(100, 102, "SESSION_END"), (80, 80, "END")]
    assert [trade.ticket for trade in replay.portfolio.trades] == [1, 1]


def test_hours_may_run_past_midnight_and_keep_to_their_days():
    night = hourly(*[100] * 72, start="23:00", end="01:00", days=["Tuesday"])
    replay = play(night, *[reply(afterMinutes=1)] * 9)
    assert [cycle.time - MONDAY for cycle in replay.cycles] == [2 * DAY - HOUR, 2 * DAY]


def test_the_cycle_cap_ends_the_replay_and_closes_positions():
    bars = candles(100, 100, 101, 102, 103)
    replay = play(scenario(bars), reply(buy(sl=90), afterMinutes=2), max_cycles=1)
    assert replay.stop_reason == "max_cycles"
    assert booked(replay) == [(100, 101, "END")]
