import pytest

from cortiq.engine.replay import Replay
from cortiq.engine.trader import decision_in
from cortiq.market.calendar import CalendarEvent
from cortiq.market.candles import Candles
from tests.builders import MONDAY, buy, candles, play, reply, scenario

# The M5 candles close at 100, 103, 100 and 103.
BARS = candles(100, 100, 103, 100, 100, *[103] * 5, *[100] * 5, *[103] * 5, 100, 100)


def minutes(replay):
    return [(cycle.time - MONDAY) // 60 for cycle in replay.cycles]


@pytest.mark.parametrize(
    ("trigger", "due"),
    [
        ({"when": ["M1 close > 102"]}, [3]),
        ({"when": ["M5 close > 102"]}, [10]),
        ({"when": ["M5 close > 103"]}, []),
        ({"when": ["M5 close >= 103"]}, [10]),
        ({"when": ["M5 high > 102"]}, [5]),
        ({"when": ["M5 high > 102 and M1 close > 102"]}, [6]),
        ({"when": ["M5 close > 102", "at 00:07"]}, [7]),
        ({"when": ["M5 close > 102"], "afterMinutes": 8}, [9]),
        ({"when": ["M1 close < 101"]}, [2]),
        ({"when": ["M5 SMA(9) > 60"]}, []),
        ({"when": ["M5 ATR(1) > 2.5"]}, [10]),
        ({"when": ["M5 ATR(1) > 3"]}, []),
    ],
)
def test_a_condition_wakes_the_trader_when_its_candle_has_closed(trigger, due):
    assert minutes(play(scenario(BARS), reply(**trigger))) == [1, *due]


def test_a_masked_price_in_a_condition_or_a_target_is_unmasked():
    masked = scenario(BARS, options={"mask_offset": 1000})
    order = buy(sl=105, trail=2, targets=[{"price": 113, "fraction": 0.5}])
    replay = play(masked, reply(order, when=["M5 close > 112 and M5 RSI(2) >= 0"]))
    rules = replay.cycles[0].decision.actions[0].management
    assert (rules.trail, rules.targets[0].price) == (200, 10_300)
    assert str(replay.cycles[1].condition) == "M5 close > 102 and M5 RSI(2) >= 0"


@pytest.mark.parametrize(
    "text",
    [
        reply(when=["M5 close > 10200"]),
        reply(when=["M5 close > Asia high"]),
        reply(when=["M1 close > 100"] * 11),
        reply(buy(sl=95, exitWhen=["soon"])),
        reply(buy(sl=95, trail=200)),
        reply(buy(sl=95, trail=-1)),
        reply(buy(sl=95, targets=[{"price": 10_300, "fraction": 0.5}])),
        reply({"type": "MOVE_SL", "sl": 99, "trail": 2}),
    ],
)
def test_a_rule_that_cannot_be_followed_makes_the_reply_unreadable(text):
    assert decision_in(text, "complete", scenario(BARS), 10_000).error


def test_the_filter_keeps_a_flat_trader_waiting_and_not_one_with_a_position():
    filtered = scenario(BARS, filter={"when": ["M5 close > 102"]})
    waits = [reply(afterMinutes=3)] * 9
    assert minutes(play(filtered, *waits)) == [10, 13, 20]
    assert minutes(play(filtered, reply(buy(sl=90), afterMinutes=3), *waits)) == [10, 13, 16, 19]


@pytest.mark.parametrize(
    ("impact", "asked"), [("High", [1, 5, 13, 17, 21]), ("Medium", [1, 5, 9, 13, 17, 21])]
)
def test_a_flat_trader_is_not_asked_near_high_impact_news(impact, asked):
    news = {"calendar": [CalendarEvent(MONDAY + 600, "USD", impact, "Payrolls")]}
    filtered = scenario(BARS, options=news, filter={"news_minutes": 2})
    assert minutes(play(filtered, *[reply(afterMinutes=4)] * 9)) == asked


def test_entries_are_dropped_near_news_and_at_a_wide_spread():
    bars = candles(*[100] * 8)
    bars = Candles.of(**bars.columns() | {"spread": [0, 0, 5, 6, 0, 0, 0, 0]})
    news = {"calendar": [CalendarEvent(MONDAY + 360, "USD", "High", "Payrolls")]}
    limits = {"news_minutes": 1, "max_spread_points": 5}
    played = scenario(bars, options=news, filter=limits, risk={"max_open_positions": 9})
    replay = play(played, *[reply(buy(sl=95), afterMinutes=1)] * 7)
    opened = [cycle.outcome == "Opened" for cycle in replay.cycles]
    assert opened == [True, True, False, True, False, False, False]


def test_a_flat_trader_waits_for_a_bar_that_closed_within_the_spread_limit():
    bars = Candles.of(**candles(*[100] * 5).columns() | {"spread": [9, 9, 5, 9, 9]})
    assert minutes(play(scenario(bars, filter={"max_spread_points": 5}))) == [3]


@pytest.mark.parametrize(("close_at_end", "next_day"), [(True, ""), (False, "Second")])
def test_notes_last_until_they_are_replaced_or_a_day_ends_flat(close_at_end, next_day):
    bars = candles(*[100] * 28, times=[MONDAY + 3600 * hour for hour in range(28)])
    played = scenario(bars, hours={"start": "01:00", "end": "05:00", "close_at_end": close_at_end})
    replay, seen = Replay(played), []
    for notes in ("First", "", "Second", "", ""):
        replay.advance()
        seen.append(replay.views()[0].notes)
        text = reply(buy(sl=90), afterMinutes=60)[:-1] + f', "notes": "{notes}"}}'
        replay.act(decision_in(text, "complete", played, 10_000))
    assert seen == ["", "First", "First", "Second", next_day]
