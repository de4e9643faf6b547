import random

import numpy as np
import pytest

from cortiq.analysis.curve import equity_curve
from cortiq.analysis.days import Day, days_of
from cortiq.analysis.outlook import challenge_ends, challenge_odds, outlook
from cortiq.market.clock import DAY
from cortiq.session.challenge import Challenge
from tests import traders
from tests.builders import FOREX, scenario, walk


def day(change, low=None, high=None, **more):
    """In percent."""
    low, high = min(change, 0) if low is None else low, max(change, 0) if high is None else high
    shares = {"change": change, "low": low, "high": high, "peak": high, "fall": -low}
    flags = {name: more.pop(name) for name in ("traded", "losses") if name in more}
    return Day(**{name: value / 100 for name, value in (shares | more).items()}, **flags)


def in_order(days, **rules):
    draws = (np.array([number]) for number in range(len(days)))
    return next(iter(challenge_ends(days, Challenge(**rules), draws)), None)


@pytest.mark.parametrize(
    ("days", "rules", "end"),
    [
        ([day(1, high=10)], {}, ("profit target", 1)),
        ([day(1, high=9.99)], {}, None),
        ([day(5), day(4.77)], {}, ("profit target", 2)),
        ([day(1, low=-10)], {}, ("total loss", 1)),
        ([day(1, low=-9.99)], {}, None),
        ([day(1, low=-10, high=10)], {}, ("total loss", 1)),
        ([day(1, low=-5)], {"max_daily_loss_pct": 5}, ("daily loss", 1)),
        ([day(-4), day(-4)], {"max_daily_loss_pct": 5}, None),
        ([day(-11)], {"max_daily_loss_pct": 5}, ("daily loss", 1)),
        ([day(-4), day(-4), day(-6)], {"max_daily_loss_pct": 5}, ("total loss", 3)),
        # A daily loss counts from the balance, which holds no open profit or loss.
        ([day(-3, floating=-2)], {"max_daily_loss_pct": 5}, ("daily loss", 1)),
        ([day(-6, floating=2)], {"max_daily_loss_pct": 5}, None),
        ([day(8), day(-9.5)], {}, None),
        ([day(8), day(-9.5)], {"trailing": True}, ("total loss", 2)),
        ([day(0, low=-3, high=7, fall=10)], {"trailing": True}, ("total loss", 1)),
        ([day(0, low=-3, high=7, fall=7)], {"trailing": True}, None),
        ([day(11), day(0, traded=False), day(0)], {"min_trading_days": 2}, ("profit target", 3)),
        ([day(11), day(-2, high=-2)], {"min_trading_days": 2}, None),
        ([day(-100)], {"max_total_loss_pct": None}, ("total loss", 1)),
    ],
)
def test_what_ends_a_challenge(days, rules, end):
    assert in_order(days, **{"profit_target_pct": 10, "max_total_loss_pct": 10} | rules) == end


@pytest.mark.parametrize(
    "rules",
    [
        {"profit_target_pct": 0.3, "max_total_loss_pct": 0.6},
        {"max_daily_loss_pct": 0.4},
        {"max_total_loss_pct": 0.6, "trailing": True},
        {"profit_target_pct": 0.1, "min_trading_days": 2, "max_total_loss_pct": 0.9},
    ],
)
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_days_in_their_own_order_end_a_challenge_as_the_simulator_does(rules, seed):
    def run(**changes):
        played = scenario(walk(5), FOREX, options={"batch_size": 1000}, **changes)
        return traders.trade(played, traders.brackets, random.Random(seed))

    free, end = run(), run(challenge=rules).simulator.challenge.end
    numbers = (equity_curve(free).days // DAY).tolist()
    expected = end and (
        end.rule,
        numbers.index(free.scenario.session.broker.wall(end.time) // DAY) + 1,
    )
    assert in_order(days_of(free), **rules) == expected


def test_the_days_add_up_to_the_run():
    played = scenario(walk(5), FOREX, options={"batch_size": 700})
    replay = traders.trade(played, traders.scales_out, random.Random(1))
    days, curve = days_of(replay), equity_curve(replay)
    assert 10_000 * np.cumprod([1 + d.change for d in days]) == pytest.approx(curve.daily_equity)
    assert sum(len(d.losses) for d in days) == len({t.order for t in replay.portfolio.trades})


def test_a_drawdown_counts_the_low_within_a_day():
    ahead = outlook([day(1, low=-4)] * 10, horizon=5, futures=50)
    assert (ahead.max_drawdown_pct.median, ahead.losing_pct) == (pytest.approx(4, abs=0.05), 0)
    assert ahead.return_pct[-1].median == 5.1


@pytest.mark.parametrize(
    ("losses", "streak"),
    [((True, True), 6), ((True, False, True, True), 3), ((False, True, True, False), 2), ((), 0)],
)
def test_a_losing_streak_goes_on_from_day_to_day(losses, streak):
    ahead = outlook([day(-1, losses=losses)] * 10, horizon=3, futures=50)
    assert (ahead.losing_trades.high, ahead.losing_days.low) == (streak, 3)


def test_a_short_run_leaves_the_future_more_open_than_a_long_one():
    short, long = (outlook([day(1), day(-1)] * n, futures=2000).return_pct[-1] for n in (5, 500))
    assert short.high - short.low > 2 * (long.high - long.low)


def test_with_no_edge_even_barriers_are_passed_half_the_time():
    days, even = [day(1.5), day(-0.5)] * 50, Challenge(profit_target_pct=10, max_total_loss_pct=10)
    assert challenge_odds(days, even).passed > 99
    assert challenge_odds(days, even, edge=False).passed == pytest.approx(50, abs=2)
