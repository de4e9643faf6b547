import json
from statistics import fmean, stdev

import numpy as np
import pytest

from cortiq.analysis.results import results
from tests.builders import DAY, MONDAY, buy, candles, play, reply, scenario, sell


@pytest.fixture(scope="module")
def traded():
    """A day a bar: a long that makes 2 R, a short that loses 1 R, and a long that makes 1 R."""
    rows = [100, "100/104/97/103", "103/111/103/110", "110/116/110/115", "115/121/115/120"]
    bars = candles(*rows, times=MONDAY + DAY * np.arange(5))
    orders = [
        reply(buy(sl=95, tp=110, lots=10), afterMinutes=1),
        reply(afterMinutes=1),
        reply(sell(sl=115, lots=10), afterMinutes=1),
        reply(buy(sl=110, tp=120, lots=10), afterMinutes=1),
    ]
    return results(play(scenario(bars), *orders))


def test_the_figures_of_three_trades(traded):
    m = traded.metrics
    assert (m.net_profit, m.return_pct, m.trades, m.win_rate) == (100, 1, 3, 66.67)
    assert (m.profit_factor, m.expectancy, m.expectancy_r) == (3, 33.33, 0.6667)
    assert (m.long.net_profit, m.short.net_profit) == (150, -50)
    assert (m.longest_winning_streak, m.longest_losing_streak) == (1, 1)
    assert (m.max_drawdown, m.exposure_pct, m.buy_and_hold_pct) == (50, 80, 20)


def test_sharpe_is_of_daily_returns_marked_to_market(traded):
    equity = [10_000, 10_000, 10_030, 10_100, 10_050, 10_100]
    returns = np.diff(equity) / equity[:-1]
    assert traded.equity.daily_equity == equity[1:]
    expected = fmean(returns) / stdev(returns) * 252**0.5
    assert traded.metrics.sharpe == pytest.approx(expected, abs=1e-4)


def test_each_trade_has_its_best_and_worst_excursion(traded):
    assert [(trade.mfe, trade.mae) for trade in traded.trades] == [(100, -30), (0, -50), (50, 0)]


def test_drawdown_is_measured_at_each_bars_worst_price():
    bars = candles(100, 100, 110, "110/110/91/110")
    assert results(play(scenario(bars), reply(buy(sl=90)))).metrics.max_drawdown == 19


def test_costs_are_itemised():
    costs = {"slippage_points": 10, "commission_per_lot": 1.5}
    paying = scenario(candles(100, 100, spread=30), costs=costs)
    m = results(play(paying, reply(buy(sl=90)))).metrics
    assert (m.spread_cost, m.slippage_cost, m.commission, m.net_profit) == (-0.3, -0.2, -3, -3.5)


def test_an_undefined_figure_is_null():
    figures = json.loads(results(play(scenario(candles(100, 100)))).metrics.model_dump_json())
    for name in ("win_rate", "profit_factor", "expectancy", "expectancy_r", "sharpe", "sortino"):
        assert figures[name] is None
