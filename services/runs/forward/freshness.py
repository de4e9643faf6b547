"""Whether a feed with no new candle is stale, or its market closed."""

import numpy as np

from cortiq.market.candles import Ints
from cortiq.market.clock import BROKER_CLOCK, MINUTE, SATURDAY, clock, weekday
from cortiq.market.gaps import Flags, TradingHours

STALE_MINUTES = 3
# About a month of bars shows a market's hours.
_BARS_SEEN = 30_000


class Freshness:
    """Judges by the open times of the candles so far. Times are UTC seconds."""

    def __init__(self, times: Ints) -> None:
        self._last, self._hours = times.item(-1), TradingHours(times[-_BARS_SEEN:])
        self._trades_weekends = weekday(clock(BROKER_CLOCK).wall(self._last)) >= SATURDAY

    @property
    def has_just_closed(self) -> bool:
        """Whether the last candle was the last before a weekend or a break."""
        was_open, is_open = self._open(self._last, self._last + 2 * MINUTE)
        return bool(was_open and not is_open)

    def is_closed(self, now: float) -> bool:
        return not self._open(int(now), int(now) + 1).any()

    def is_stale(self, now: float) -> bool:
        return int(self._open(self._last + MINUTE, int(now) - MINUTE).sum()) >= STALE_MINUTES

    def _open(self, start: int, end: int) -> Flags:
        minutes = np.arange(start, end, MINUTE)
        return self._hours.is_open(minutes) | self._trades_weekends
