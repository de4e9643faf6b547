"""The cases of the fill rules, each a fault that users have reported in other backtesters."""

import pytest

from cortiq.market.symbol import SymbolSpec
from tests.builders import FOREX, MONDAY, PLAIN, booked, buy, candles, play, reply, scenario, sell

LOOSE = {"risk_per_trade_pct": 100, "allow_no_stop_loss": True}


def holding(order, at, bar, spread=0):
    """Give the order on a flat bar at a price, and then play the bar."""
    bars = candles(at, at, bar, spread=spread)
    return play(scenario(bars, risk=LOOSE), reply(order, afterMinutes=60))


def test_a_bar_that_touches_both_levels_books_the_sl_as_ambiguous():
    replay = holding(buy(sl=95, tp=105), 100, "100/106/94/101")
    assert booked(replay) == [(100, 95, "SL")]
    assert replay.portfolio.trades[0].ambiguous


def test_a_market_buy_can_be_stopped_on_its_own_bar():
    replay = play(scenario(candles(100, "100/100.5/98.5/99.5")), reply(buy(sl=99)))
    assert booked(replay) == [(100, 99, "SL")]
    assert (
        replay.portfolio.trades[0].open_time == replay.portfolio.trades[0].close_time == MONDAY + 60
    )


def test_a_gap_through_the_sl_fills_at_the_open():
    replay = holding(buy(sl=95, tp=105), 100, "94/106/93/100")
    assert booked(replay) == [(100, 94, "SL")]
    assert not replay.portfolio.trades[0].ambiguous


def test_a_gap_through_the_tp_fills_at_the_open_though_the_sl_is_touched_later():
    assert booked(holding(buy(sl=95, tp=105), 100, "106/107/94/100")) == [(100, 106, "TP")]


def test_a_gap_far_past_a_shorts_sl_takes_the_whole_loss():
    assert booked(holding(sell(sl=105), 100, "200/201/199/200")) == [(100, 200, "SL")]


def test_a_sell_stop_can_fill_and_reach_its_tp_on_one_bar():
    replay = holding(sell(entry="STOP", price=100, sl=103, tp=98), 101, "101/102/97/99")
    assert booked(replay) == [(100, 98, "TP")]
    assert (
        replay.portfolio.trades[0].open_time
        == replay.portfolio.trades[0].close_time
        == MONDAY + 120
    )


def test_a_buy_limit_does_not_take_a_tp_that_may_have_come_before_it():
    replay = holding(buy(entry="LIMIT", price=99, sl=90, tp=101), 100, "100/102/98/98.5")
    assert booked(replay) == [(99, 98.5, "END")]


def test_a_buy_limit_takes_its_tp_when_the_close_has_reached_it():
    replay = holding(buy(entry="LIMIT", price=99, sl=90, tp=101), 100, "100/102/98/101.5")
    assert booked(replay) == [(99, 101, "TP")]


def test_a_gap_past_a_buy_stop_fills_at_the_open():
    replay = holding(buy(entry="STOP", price=160, sl=140), 150, "170/172/165/171")
    assert booked(replay) == [(170, 171, "END")]


def test_a_shorts_sl_watches_the_ask():
    replay = holding(sell(sl=2001), 2000, "2000/2000.80/1999/2000", spread=30)
    assert booked(replay) == [(2000, 2001, "SL")]


def test_a_shorts_tp_watches_the_ask():
    replay = holding(sell(tp=1990), 2000, "1991/1992/1989.90/1991", spread=30)
    assert booked(replay) == [(2000, 1991.30, "END")]


@pytest.mark.parametrize("lots", [0.29, 0.57, 0.58, 1.13])
def test_lots_survive_binary_rounding(lots):
    (trade,) = holding(buy(lots=lots), 100, 100).portfolio.trades
    assert PLAIN.lots(trade.steps) == lots


def test_usdjpy_profit_on_a_usd_account_converts_at_the_exit_price():
    yen = FOREX.model_dump() | {"digits": 3, "tick_size": 0.001, "tick_value": 0.67, "spread": 0}
    spec = SymbolSpec(**yen | {"currency_base": "USD", "currency_profit": "JPY"})
    bars = candles(150, 150, 151, spec=spec)
    (trade,) = play(scenario(bars, spec, risk=LOOSE), reply(buy(), afterMinutes=9)).portfolio.trades
    assert trade.gross == 66225
