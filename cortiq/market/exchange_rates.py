"""The European Central Bank's daily reference rates, from the CurrencyConverter package."""

import math
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from typing import Any

from cortiq.errors import RefusedError, refusal
from cortiq.market.clock import naive
from cortiq.market.conversion import STALE_REFERENCE, is_cross
from cortiq.market.symbol import SymbolSpec


def reference_rates(spec: SymbolSpec, currency: str, start: int, end: int) -> dict[date, float]:
    """Those that can convert a symbol's profit in a period; none if it needs no converting."""
    first, last = naive(start - STALE_REFERENCE).date(), naive(end).date()
    rates = all_reference_rates(spec, currency)
    return {day: rate for day, rate in rates.items() if first <= day <= last}


def all_reference_rates(spec: SymbolSpec, currency: str) -> dict[date, float]:
    """Oldest first."""
    return _history(spec.currency_profit, currency) if is_cross(spec, currency) else {}


def from_dollars(amount: float, currency: str, time: int) -> float | None:
    """By the last rate published up to that day. None for a currency that has none."""
    if currency == "USD":
        return amount
    rates, today = _history("USD", currency), naive(time).date()
    latest = max((day for day in rates if day <= today), default=None)
    return amount * rates[latest] if latest else None


def usual_capital(currency: str, dollars: float) -> float:
    """Roughly what 10,000 dollars are worth, say: 10,000 euros, but a million yen."""
    rates = _history("USD", currency) if currency != "USD" else {}
    zeros = round(math.log10(rates[max(rates)])) if rates else 0
    return dollars * 10.0**zeros


def no_rate(spec: SymbolSpec, currency: str, period: str = "") -> RefusedError:
    profit = spec.currency_profit
    return refusal(
        "no_exchange_rate",
        f"account: profit is in {profit}, and no rate converts it to {currency}{period}.",
        f"Import candles of the pair of {profit} and {currency}, or state what 1 {profit} is worth "
        f"in {currency} under the account's rates: `rates = {{ {profit}{currency} = … }}`.",
    )


@cache
def _history(source: str, target: str) -> dict[date, float]:
    from currency_converter import RateNotFoundError

    bank, rates = _bank(), {}
    if {source, target} <= bank.currencies:
        first, last = bank.bounds[source]
        for day in (first + timedelta(days) for days in range((last - first).days + 1)):
            # Nothing is published at weekends and on holidays.
            with suppress(RateNotFoundError):
                rates[day] = float(f"{bank.convert(1, source, target, day):.10g}")
    return rates


@cache
def _bank() -> Any:
    from currency_converter import CurrencyConverter

    return CurrencyConverter()
