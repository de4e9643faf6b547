from datetime import date

import numpy as np
import pytest

from cortiq.market.clock import from_iso
from cortiq.market.conversion import ConvertingPair, conversion_rates, for_account
from cortiq.session.money import Account
from tests.builders import FOREX, buy, candles, play, reply, scenario

# Monday 10:00 and 10:01, then nothing.
PAIR = candles("2/4/2/4", "5/8/5/8", start=from_iso("2024-03-04T10:00Z"))
REFERENCE = {date(2024, 3, 1): 31.0, date(2024, 3, 4): 34.0, date(2024, 3, 5): 35.0}
SOURCES = {
    "pair": (ConvertingPair(PAIR, 2, inverted=False), None, None),
    "inverted": (ConvertingPair(PAIR, 2, inverted=True), None, None),
    "reference": (None, REFERENCE, None),
    "all": (ConvertingPair(PAIR, 2, inverted=False), REFERENCE, 99.0),
}
RATES = {
    "the same minute gives its open, not its close": ("pair", "04T10:00", 2),
    "the next minute gives its own open": ("pair", "04T10:01", 5),
    "a minute without a candle gives the last close": ("pair", "04T10:02", 8),
    "a later candle is not known yet": ("pair", "04T09:59", None),
    "a candle lasts five days": ("pair", "09T10:01", 8),
    "and no longer": ("pair", "09T10:02", None),
    "a pair quoted the other way is inverted": ("inverted", "04T10:00", 1 / 2),
    "also its last close": ("inverted", "04T10:02", 1 / 8),
    "Monday has Friday's reference rate": ("reference", "04T00:00", 31),
    "all day, also after its own came out": ("reference", "04T23:59", 31),
    "Tuesday has Monday's": ("reference", "05T00:00", 34),
    "no rate is known on the first day of publication": ("reference", "01T23:59", None),
    "a reference rate lasts seven days": ("reference", "12T23:59", 35),
    "and not eight": ("reference", "13T00:00", None),
    "candles come first": ("all", "04T10:00", 2),
    "before them, the reference rate": ("all", "04T09:59", 31),
    "once they are stale, the reference rate": ("all", "09T10:02", 35),
    "once that is stale, the stated rate": ("all", "13T00:00", 99),
}


@pytest.mark.parametrize(("sources", "time", "rate"), RATES.values(), ids=RATES)
def test_the_rate_as_a_bar_opens(sources, time, rate):
    (found,) = conversion_rates(np.array([from_iso(f"2024-03-{time}Z")]), *SOURCES[sources])
    assert np.isnan(found) if rate is None else found == rate


POUNDS = FOREX.replace(currency_profit="GBP", spread=0, swap_long=-10)


@pytest.mark.parametrize(
    ("currency", "rates", "rate"),
    [
        ("USD", {"GBPUSD": 1.25}, 1.25),
        ("USD", {"USDGBP": 0.8}, 1.25),
        ("JPY", {"gbp/jpy": 190}, 190),
        ("USD", {"USDJPY": 150}, None),
        ("EUR", {"EURGBP": 0.85}, None),
        ("GBP", {"GBPGBP": 2}, None),
    ],
)
def test_a_stated_rate_is_read_as_its_pair_is_quoted_and_only_for_a_cross(currency, rates, rate):
    assert Account(currency=currency, rates=rates).stated_rate(POUNDS) == rate


@pytest.mark.parametrize(
    ("mode", "terminal_currency", "restated"),
    [
        ("account_currency", "JPY", ("profit_currency", -2, 0.5)),
        ("account_currency", "USD", ("account_currency", -400, 100)),
        ("account_currency", None, ("account_currency", -400, 100)),
        ("points", "JPY", ("points", -400, 100)),
    ],
)
def test_a_swap_in_another_accounts_currency_is_restated(mode, terminal_currency, restated):
    swaps = {"swap_mode": mode, "swap_long": -400, "swap_short": 100}
    given = POUNDS.replace(tick_value=200, tick_value_currency=terminal_currency, **swaps)
    spec = for_account(given, "USD")
    assert (spec.swap_mode, spec.swap_long, spec.swap_short) == pytest.approx(restated)


def in_yen(*orders, capital=2_000_000):
    """EURGBP overnight on a yen account, while a pound goes from 100 to 150 to 200 yen."""
    times = [from_iso(f"2024-03-04T{time}Z") for time in ("11:59", "12:00", "22:00", "23:00")]
    bars = candles(0.8, 0.8, 0.8, 0.81, spec=POUNDS, times=times)
    options = {"rates": np.array([50.0, 100, 150, 200]), "capital": capital}
    session = {"account": {"currency": "JPY"}, "risk": {"allow_no_stop_loss": True}}
    return play(scenario(bars, POUNDS, options=options, **session), reply(*orders))


def test_profit_converts_at_the_exit_and_swap_at_the_rollover():
    (trade,) = in_yen(buy()).portfolio.trades
    assert (trade.gross / 100, trade.swap / 100) == (1000 * 200, -10 * 150)


def test_size_converts_at_the_entry():
    (trade,) = in_yen(buy(lots=None, sl=0.796)).portfolio.trades
    assert POUNDS.lots(trade.steps) == 20_000 / (400 * 100)


@pytest.mark.parametrize(("capital", "trades"), [(80_000, 1), (79_999, 0)])
def test_margin_converts_at_the_entry(capital, trades):
    assert len(in_yen(buy(), capital=capital).portfolio.trades) == trades
