"""The spread of bars that record none: the symbol's typical one, wider around the rollover."""

from dataclasses import replace

import numpy as np

from cortiq.market.candles import Candles, Ints
from cortiq.market.clock import DAY, HOUR, MINUTE, clock
from cortiq.market.stream import Bars, CandleStream
from cortiq.market.symbol import SymbolSpec

ROLLOVER_CLOCK, ROLLOVER_TIME = "America/New_York", 17 * HOUR
# A raw account does record a spread of 0, but not for a whole day of bars.
_DAY_OF_BARS = 1440


def rollover_days(start: int, end: int) -> tuple[Ints, Ints]:
    """Every date around a period, as its midnight, and the time of its rollover."""
    days = np.arange(start // DAY - 1, end // DAY + 1) * DAY
    return days, clock(ROLLOVER_CLOCK).utcs(days + ROLLOVER_TIME)


def widen_around_rollovers(spread: Ints, bars: Candles, spec: SymbolSpec) -> None:
    """Add the symbol's rollover widening to `spread`, on the bars that record no spread.

    The shape is that of brokers' recorded spreads of EURUSD and gold.
    """
    if not (spec.rollover_extra_spread and len(bars)):
        return
    rollovers = rollover_days(int(bars.time[0]), int(bars.time[-1]))[1]
    reopens = spec.rollover_break_minutes
    for first_minute, end_minute, share in (
        (-5, 0, 1 / 3),
        (0, reopens + 3, 3),
        (reopens + 3, reopens + 7, 1.5),
        (reopens + 7, reopens + 60, 1),
        (reopens + 60, reopens + 120, 1 / 3),
    ):
        extra = round(share * spec.rollover_extra_spread / spec.tick) * spec.tick
        firsts = bars.time.searchsorted(rollovers + first_minute * MINUTE)
        ends = bars.time.searchsorted(rollovers + end_minute * MINUTE)
        for rows in map(slice, firsts.tolist(), ends.tolist()):
            spread[rows][bars.spread[rows] == 0] += extra


def with_missing_spreads_filled(bars: Bars, spec: SymbolSpec) -> CandleStream:
    """The typical spread stands in wherever the last day of bars has recorded none."""

    def read(first: int, stop: int) -> Candles:
        earlier = min(first, _DAY_OF_BARS)
        return _filled(bars[first - earlier : stop], spec)[earlier:]

    return CandleStream(bars.time, read)


def _filled(bars: Candles, spec: SymbolSpec) -> Candles:
    recorded_so_far = np.cumsum(bars.spread > 0, dtype=np.int64)
    recorded_lately = recorded_so_far.copy()
    recorded_lately[_DAY_OF_BARS:] -= recorded_so_far[:-_DAY_OF_BARS]
    typical = np.full(len(bars), spec.spread)
    widen_around_rollovers(typical, bars, spec)
    return replace(bars, spread=np.where(recorded_lately > 0, bars.spread, typical))
