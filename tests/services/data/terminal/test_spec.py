from dataclasses import replace

import pytest

from cortiq.errors import CortiqError
from cortiq.market.clock import DAY, WEEK
from cortiq.trading.costs import rollovers
from services.data.broker_account import find_account
from services.data.terminal.download import connect, download, take_spec
from tests.builders import MONDAY, walk
from tests.terminals import install_terminal

BARS = walk(2)
GOLD = {"name": "XAUUSD", "digits": 2, "point": 0.01, "trade_tick_size": 0.01, "bid": 2400.0}
GOLD |= {"trade_contract_size": 100.0, "trade_tick_value": 0.1, "currency_base": "XAU"}


@pytest.fixture
def spec_from(home, monkeypatch, tmp_path):
    def take(minima=1, **changes):
        bars = replace(BARS, spread=BARS.spread * 0 + minima)
        install_terminal(monkeypatch, tmp_path, bars, **changes)
        with connect(home) as terminal:
            return take_spec(home, terminal, terminal.symbols[0].removesuffix(".m")).spec

    return take


@pytest.mark.parametrize(("calculates", "leverage"), [(True, 20), (False, 30)])
def test_a_tick_value_that_is_ten_times_too_small_is_not_believed(spec_from, calculates, leverage):
    dollars = {"account": {"currency": "USD"}, "rate": 1}
    spec = spec_from(symbol=GOLD, leverage=20, calculates=calculates, **dollars)
    assert (spec.tick_value, spec.tick_value_currency, spec.leverage) == (1, "USD", leverage)


@pytest.mark.parametrize(
    ("minima", "ticks", "typical"),
    [(1, [1] * 40 + [4] * 100 + [90] * 20, 4), (1, [], 8), (1, [2] * 5, 8), (15, [], 15)],
    ids=["ticks", "minima alone", "too few ticks", "minima above the preset"],
)
def test_the_typical_spread(spec_from, minima, ticks, typical):
    assert spec_from(minima, tick_spreads=ticks).spread == typical


@pytest.mark.parametrize(("day", "nights"), [(3, [1, 1, 3, 1, 1]), (7, [1] * 7)])
def test_a_week_has_seven_nights_of_swap(spec_from, day, nights):
    charged = rollovers(MONDAY, MONDAY + WEEK, spec_from(symbol={"swap_rollover3days": day}))
    assert [count for time, count in charged if MONDAY <= time < MONDAY + WEEK] == nights


def test_the_commission_is_that_of_the_symbols_round_trips(home, spec_from):
    deals = [
        {"position_id": 1, "entry": 0, "volume": 2.0, "commission": -14.0},
        {"position_id": 1, "entry": 1, "volume": 2.0, "commission": 0.0, "type": 1},
        {"position_id": 2, "entry": 0, "volume": 1.0, "commission": -7.0},
        {"position_id": 3, "entry": 0, "volume": 1.0, "commission": -50.0, "symbol": "US30"},
        {"position_id": 3, "entry": 1, "volume": 1.0, "commission": -50.0, "symbol": "US30"},
    ]
    assert spec_from(deals=deals).leverage == 30
    account = find_account(home, "EURUSD")
    assert (account.commission_per_lot, account.stop_out_pct) == (3.5, 20)


def test_a_terminal_that_has_lost_its_broker_is_not_read(spec_from):
    with pytest.raises(CortiqError, match="not connected"):
        spec_from(connected=False)


def test_bars_of_last_prices_are_named(home, monkeypatch, tmp_path):
    install_terminal(monkeypatch, tmp_path, BARS, symbol={"chart_mode": 1})
    with connect(home) as terminal:
        report = download(home, terminal, "EURUSD", MONDAY, MONDAY + DAY, "NY+7")
    assert [warning.code for warning in report.warnings] == ["bars_not_bid"]
