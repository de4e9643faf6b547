"""A prop firm's rules. Each test holds 100 lots, so a move of 1.00 is 1% of the capital."""

import numpy as np
import pytest

from cortiq.engine.replay import Replay
from cortiq.engine.trader import decision_in
from cortiq.market.clock import HOUR
from tests.builders import MONDAY, buy, candles, play, reply, scenario

LOOSE = {"risk_per_trade_pct": 100}
DAILY, TOTAL, TARGET = "max_daily_loss_pct", "max_total_loss_pct", "profit_target_pct"


def every_six_hours(*bars, **rules):
    """The broker's day ends between the bars at 18:00 and at 00:00."""
    bars = candles(100, 100, *bars, times=MONDAY + 6 * HOUR * np.arange(len(bars) + 2))
    return scenario(bars, risk=LOOSE, challenge=rules)


def ending(replay):
    end = replay.simulator.challenge.end
    return end and (end.rule, (end.time - MONDAY) // (6 * HOUR) - 2)


@pytest.mark.parametrize(
    ("rules", "bars", "end"),
    [
        ({TOTAL: 10}, [99, "99/99/90/99", 99], ("total loss", 1)),
        ({TOTAL: 10}, [99, "99/99/90.01/99", 99], None),
        ({TOTAL: 10}, [106, 104, "104/104/96/99"], None),
        ({TOTAL: 10, "trailing": True}, [106, 104, "104/104/96/99"], ("total loss", 2)),
        ({TOTAL: 10, "trailing": True}, [106, 104, "104/104/96.01/99"], None),
        ({DAILY: 5}, ["100/100/95/100"], ("daily loss", 0)),
        ({DAILY: 5}, ["100/100/95.01/100"], None),
        ({DAILY: 5}, [97, 97, 97, 95], ("daily loss", 3)),
        ({TARGET: 8}, ["100/109/100/109", "109/109/108/109", 80], ("profit target", 1)),
        ({TARGET: 8}, ["100/109/100/109", "109/109/107.99/109"], None),
        ({TARGET: 8, "min_trading_days": 2}, [109, 109, 109, 109], None),
    ],
)
def test_equity_at_the_minutes_worst_price_decides(rules, bars, end):
    replay = play(every_six_hours(*bars, **rules), reply(buy(sl=50, lots=100), afterMinutes=1440))
    assert ending(replay) == end
    reason = end and ("challenge_passed" if end[0] == "profit target" else "challenge_failed")
    assert replay.stop_reason == reason
    if end:
        assert replay.portfolio.trades[-1].close_time == replay.simulator.challenge.end.time


@pytest.mark.parametrize(("wait", "end"), [(1, ("daily loss", 1)), (720, None)])
def test_the_daily_loss_counts_from_the_balance_as_the_day_began(wait, end):
    played = every_six_hours("100/100/97/100", "100/100/98/100", "100/100/98/100", **{DAILY: 5})
    first = reply(buy(sl=97, lots=100), afterMinutes=719 + wait)
    assert ending(play(played, first, reply(buy(sl=90, lots=100), afterMinutes=1440))) == end


def test_a_target_that_was_reached_early_passes_with_the_last_trading_day():
    played = every_six_hours("100/110/100/110", 110, 110, 110, **{TARGET: 8, "min_trading_days": 2})
    first = reply(buy(sl=90, tp=110, lots=100), afterMinutes=1080)
    assert ending(play(played, first, reply(buy(sl=100, lots=1)))) == ("profit target", 2)


def test_the_view_says_where_the_account_stands():
    played = every_six_hours(104, 102, 102, **{DAILY: 5, TOTAL: 10, "trailing": True})
    replay = Replay(played)
    replay.advance()
    replay.act(
        decision_in(reply(buy(sl=50, lots=100), afterMinutes=1080), "complete", played, 10_000)
    )
    replay.advance()
    assert replay.views()[0].challenge == pytest.approx((2, 7, 8, 1))
