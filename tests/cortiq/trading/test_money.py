import numpy as np
import pytest

from cortiq.analysis.results import results
from cortiq.market.clock import HOUR, from_iso
from tests.builders import (
    DAY,
    FOREX,
    MONDAY,
    PLAIN,
    booked,
    buy,
    candles,
    play,
    reply,
    scenario,
    sell,
)

LOOSE = {"risk_per_trade_pct": 100, "allow_no_stop_loss": True}
SHARES = PLAIN.replace(volume_step=1, volume_min=1, volume_max=100_000)
PER_SHARE = {"profile": "per-share"}


@pytest.mark.parametrize(
    ("costs", "price", "shares", "cents"),
    [
        ({"commission_per_lot": 3.5}, 10, 2, -1400),
        ({"commission_bps": 10}, 50, 100, -1000),
        (PER_SHARE, 10, 1000, -700),
        (PER_SHARE, 10, 10, -70),
        (PER_SHARE, 0.10, 1000, -200),
    ],
    ids=["per lot", "basis points", "per share", "the minimum", "the cap"],
)
def test_commission_is_paid_on_each_side(costs, price, shares, cents):
    paying = scenario(candles(price, price), SHARES, risk=LOOSE, costs=costs)
    (trade,) = play(paying, reply(buy(lots=shares))).portfolio.trades
    assert (trade.gross, trade.commission, trade.net) == (0, cents, cents)


@pytest.mark.parametrize(
    ("opened", "closed", "nights"),
    [
        ("2024-03-04T12:00Z", "2024-03-04T21:59Z", 0),
        ("2024-03-04T12:00Z", "2024-03-04T22:00Z", 1),
        ("2024-03-04T22:00Z", "2024-03-05T12:00Z", 0),
        ("2024-03-06T12:00Z", "2024-03-07T12:00Z", 3),
        ("2024-03-08T12:00Z", "2024-03-11T12:00Z", 1),
        ("2024-03-11T12:00Z", "2024-03-11T21:00Z", 1),
        ("2024-03-04T12:00Z", "2024-03-11T12:00Z", 7),
    ],
)
def test_swap_is_charged_at_17_new_york_and_tripled_on_its_day(opened, closed, nights):
    spec = FOREX.replace(swap_long=-7, spread=0)
    times = [from_iso(opened) - 60, from_iso(opened), from_iso(closed)]
    bars = candles(1.1, 1.1, 1.1, spec=spec, times=times)
    (trade,) = play(scenario(bars, spec, risk=LOOSE), reply(buy())).portfolio.trades
    assert trade.swap == -700 * nights


def test_a_cross_converts_by_the_other_pair_and_else_by_the_stored_tick_value():
    spec = FOREX.replace(currency_profit="GBP", tick_value=1.2, spread=0)
    bars = candles(0.85, 0.85, 0.86, spec=spec)

    def gross(rates):
        cross = scenario(bars, spec, risk=LOOSE, options={"rates": rates})
        return play(cross, reply(buy())).portfolio.trades[0].gross

    assert gross(np.array([1.1, 1.1, 1.3])) == 130_000
    assert gross(None) == 120_000


def test_an_entry_needs_free_margin():
    bars = candles(1.1, 1.1, spec=FOREX)
    replay = play(scenario(bars, FOREX, risk=LOOSE), reply(buy(lots=9), buy(lots=0.2)))
    assert [v.dropped for v in replay.cycles[0].results] == [
        None,
        "[Risk] There is not enough free margin.",
    ]


def test_a_pending_order_needs_free_margin_when_it_triggers():
    bars = candles(1.1, 1.1, "1.1/1.102/1.1/1.1", spec=FOREX)
    orders = reply(buy(lots=6, entry="STOP", price=1.101), buy(lots=6))
    replay = play(scenario(bars, FOREX, risk=LOOSE), orders)
    assert len(replay.portfolio.trades) == 1
    assert "order_rejected" in [warning.code for warning in results(replay).warnings]


def test_a_cash_account_has_no_leverage_and_no_shorts():
    cash = scenario(candles(100, 100), SHARES, risk=LOOSE, account={"kind": "cash"})
    verdicts = play(cash, reply(sell(), buy(lots=101), buy(lots=100))).cycles[0].results
    assert [bool(verdict.dropped) for verdict in verdicts] == [True, True, False]


def test_stop_out_closes_the_worst_position_first_at_the_bars_worst_price():
    spec = FOREX.replace(spread=0)
    bars = candles(1, 1, "1/1/0.99/0.995", 0.995, spec=spec)
    orders = reply(buy(lots=1), buy(lots=7), afterMinutes=60)
    replay = play(scenario(bars, spec, risk=LOOSE), orders)
    assert booked(replay) == [(1, 0.99, "STOP_OUT"), (1, 0.995, "END")]
    assert replay.portfolio.trades[0].steps == 700


def losing_every_hour(hours, **limits):
    times = MONDAY + np.arange(hours) * HOUR
    bars = candles(*["100/100/90/100"] * hours, times=times)
    orders = [reply(buy(sl=95, lots=None), afterMinutes=1)] * hours
    return play(scenario(bars, risk=limits), *orders)


@pytest.mark.parametrize(
    ("limits", "each_day"),
    [({"max_daily_loss_pct": 2.5}, 3), ({"max_losing_streak": 2}, 2)],
)
def test_a_halt_lasts_to_the_brokers_midnight_and_calls_no_model(limits, each_day):
    replay = losing_every_hour(40, **limits)
    hours = [(cycle.time - MONDAY) // HOUR for cycle in replay.cycles]
    assert hours == [*range(1, 1 + each_day), *range(22, 22 + each_day)]
    assert [warning.code for warning in results(replay).warnings] == ["risk_halt"] * 2


def test_a_weekly_halt_lasts_to_the_next_week():
    replay = losing_every_hour(7 * 24, max_weekly_loss_pct=1.5)
    assert [(cycle.time - MONDAY) // DAY for cycle in replay.cycles] == [0, 0, 5, 5]


def test_the_days_trades_are_limited():
    replay = losing_every_hour(24, max_daily_trades=2)
    assert [(trade.open_time - MONDAY) // HOUR for trade in replay.portfolio.trades] == [
        1,
        2,
        22,
        23,
    ]


def test_a_profit_target_cancels_pending_orders_and_leaves_positions_to_be_managed():
    bars = candles(100, 100, "100/111/100/110", 110, 110)
    first = reply(
        buy(sl=95, tp=110, lots=20), buy(sl=50), buy(entry="LIMIT", price=80, sl=70), afterMinutes=2
    )
    replay = play(
        scenario(bars, risk={"daily_profit_target_pct": 2}),
        first,
        reply(buy(sl=100), {"type": "CLOSE"}, afterMinutes=1),
    )
    assert replay.cycles[1].drop_reason.startswith("[Risk halt]")
    assert booked(replay) == [(100, 110, "TP"), (100, 110, "CLOSE")]
    assert "cancelled" in [event.kind for event in replay.portfolio.events]
    assert len(replay.cycles) == 2
