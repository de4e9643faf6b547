"""Whether a feed with no new candle is stale, or its market closed."""

import numpy as np

from cortiq.market.candles import Ints, first_true
from cortiq.market.clock import BROKER_CLOCK, MINUTE, SATURDAY, clock, weekday
from cortiq.market.gaps import Flags, TradingHours

STALE_MINUTES, QUIET_BEFORE_A_BREAK = 3, 5
# About a month of bars shows a market's hours.
_BARS_SEEN = 30_000


class Freshness:
    """Judges by the open times of the candles so far. Times are UTC seconds."""

    def __init__(self, times: Ints) -> None:
        self._times = times[-_BARS_SEEN:].copy()
        self._last, self._hours = times.item(-1), TradingHours(self._times)
        self._trades_weekends = weekday(clock(BROKER_CLOCK).wall(self._last)) >= SATURDAY

    def followed_by(self, times: Ints) -> "Freshness":
        return Freshness(np.concatenate([self._times, times]))

    @property
    def has_just_closed(self) -> bool:
        """Whether the last candle was the last before a weekend or a break."""
        was_open, is_open = self._open(self._last, self._last + 2 * MINUTE)
        return bool(was_open and not is_open)

    def first_lacking(self, start: int, end: int) -> int | None:
        """The first minute of a span with no candles in which one is to be expected. The last
        few before a break often have no tick."""
        is_open = self._open(start, end) if start < end else np.zeros(0, bool)
        if not is_open.any() or (not is_open[-1] and is_open.sum() <= QUIET_BEFORE_A_BREAK):
            return None
        return start + first_true(is_open) * MINUTE

    def is_closed(self, now: float) -> bool:
        return not self._open(int(now), int(now) + 1).any()

    def is_stale(self, now: float) -> bool:
        return int(self._open(self._last + MINUTE, int(now) - MINUTE).sum()) >= STALE_MINUTES

    def _open(self, start: int, end: int) -> Flags:
        minutes = np.arange(start, end, MINUTE)
        return self._hours.is_open(minutes) | self._trades_weekends
