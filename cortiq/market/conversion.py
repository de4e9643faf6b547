"""Exchange rates, in units of the account's currency for one of the symbol's profit currency."""

from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

import numpy as np

from cortiq.market.candles import Floats, Ints, in_batches
from cortiq.market.clock import DAY
from cortiq.market.stream import Bars
from cortiq.market.symbol import SymbolSpec

# The oldest that each may be. Both outlast Easter, the longest closure.
STALE_CANDLE, STALE_REFERENCE = 5 * DAY, 7 * DAY

# By the day of their publication.
ReferenceRates = Mapping[date, float]


class ConvertingPair(NamedTuple):
    """The candles of the two currencies; `inverted` where the account's is their base."""

    candles: Bars
    digits: int
    inverted: bool


def is_cross(spec: SymbolSpec, currency: str) -> bool:
    return currency not in (spec.currency_profit, spec.currency_base)


def for_account(spec: SymbolSpec, currency: str) -> SymbolSpec:
    """A terminal gives some swaps in its own account's currency, which may not be this one.
    Those are restated in the profit currency, at the rate that its tick value implies."""
    if spec.swap_mode != "account_currency" or spec.tick_value_currency in (None, currency):
        return spec
    rate = spec.tick_size * spec.contract_size / spec.tick_value
    return spec.replace(
        swap_mode="profit_currency",
        swap_long=spec.swap_long * rate,
        swap_short=spec.swap_short * rate,
    )


def conversion_rates(
    times: Ints,
    pair: ConvertingPair | None,
    reference: ReferenceRates | None,
    stated: float | None,
) -> Floats | None:
    """The rate as each bar opens, from the first source that has one; NaN where none has."""
    if not (pair or reference or stated):
        return None
    rates = np.full(len(times), stated or np.nan)
    published = _published(reference) if reference else None
    for first, part in in_batches(times):
        sources = (
            _published_before(part, *published) if published else None,
            _quoted(part, pair) if pair else None,
        )
        for found in sources:
            if found is not None:
                np.copyto(rates[first : first + len(part)], found, where=~np.isnan(found))
    return rates


def _quoted(times: Ints, pair: ConvertingPair) -> Floats | None:
    if not len(times):
        return None
    candles = pair.candles[
        pair.candles.index(times[0] - STALE_CANDLE) : pair.candles.index(times[-1] + 1)
    ]
    if not len(candles):
        return None
    latest = np.maximum(candles.time.searchsorted(times, "right") - 1, 0)
    age = times - candles.time[latest]
    # Of the same minute's candle only the open is known yet.
    price = np.where(age == 0, candles.open[latest], candles.close[latest]) / 10**pair.digits
    rate = 1 / price if pair.inverted else price
    return np.where((age >= 0) & (age <= STALE_CANDLE), rate, np.nan)


def _published(reference: ReferenceRates) -> tuple[Ints, Floats]:
    """A rate comes out in the afternoon, so it counts from the next UTC midnight."""
    days = sorted(reference)
    valid_from = np.array([(day - date(1970, 1, 1)).days + 1 for day in days]) * DAY
    return valid_from, np.array([reference[day] for day in days])


def _published_before(times: Ints, valid_from: Ints, rates: Floats) -> Floats:
    latest = np.maximum(valid_from.searchsorted(times, "right") - 1, 0)
    age = times - valid_from[latest]
    return np.where((age >= 0) & (age < STALE_REFERENCE), rates[latest], np.nan)
