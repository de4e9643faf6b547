"""The symbol that a session's cases are drawn for. They need its spec, but none of its candles."""

from functools import cache, partial

from cortiq.checks.stage import Instrument
from cortiq.errors import refusal
from cortiq.market.conversion import is_cross
from cortiq.market.exchange_rates import all_reference_rates, no_rate, usual_capital
from cortiq.market.presets import find_preset
from cortiq.market.symbol import SymbolSpec
from cortiq.session.money import DEFAULT_CAPITAL, Account
from cortiq.session.session import Session
from services.data.holdout import last_open_candle
from services.store.home import Home
from services.store.market import StoredSymbol, find_symbol, list_symbols

# With no candles to go by: 1.10000 at five digits, 110.000 at three, 1100.00 at two.
USUAL_TICKS = 110_000


def instrument(home: Home, session: Session) -> Instrument:
    of_symbol = cache(partial(_instrument, home, session))
    return of_symbol(session.all_symbols[0])._replace(of_symbol=of_symbol)


def _instrument(home: Home, session: Session, symbol: str) -> Instrument:
    spec, usual_price = _spec_and_price(home, symbol)
    balance = usual_capital(session.account.currency, DEFAULT_CAPITAL)
    if not is_cross(spec, session.account.currency):
        return Instrument(spec, usual_price, usual_balance=balance)
    rates = all_reference_rates(spec, session.account.currency)
    usual_rate = session.account.stated_rate(spec) or (
        _rough(rates[max(rates)]) if rates else _imported_rate(home, spec, session.account)
    )
    return Instrument(spec, usual_price, rates, usual_rate, balance)


def _imported_rate(home: Home, spec: SymbolSpec, account: Account) -> float:
    for pair in list_symbols(home):
        base, quote = pair.spec.currency_base, pair.spec.currency_profit
        if pair.months and {base, quote} == {spec.currency_profit, account.currency}:
            price = _last_price(home, pair)
            return 1 / price if base == account.currency else price
    raise no_rate(spec, account.currency)


def _rough(number: float) -> float:
    """Two digits, so that newer data seldom changes a prompt."""
    return float(f"{number:.2g}")


def _last_price(home: Home, symbol: StoredSymbol) -> float:
    last = last_open_candle(home, symbol).close[-1]
    return _rough(last / symbol.spec.scale)


def _spec_and_price(home: Home, symbol: str) -> tuple[SymbolSpec, int]:
    stored = find_symbol(home, symbol)
    if stored and stored.months:
        return stored.spec, stored.spec.points(_last_price(home, stored))
    if known := stored or find_preset(symbol):
        return known.spec, USUAL_TICKS * known.spec.tick
    raise refusal(
        "unknown_symbol",
        f"symbol: the digits and the contract of {symbol!r} are not known.",
        f"Import some of its candles: `cortiq data import FILE --symbol {symbol}`.",
    )
