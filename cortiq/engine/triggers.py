"""When the model is consulted next."""

import math
from bisect import bisect_left

from cortiq.market.candles import Candles, first_true
from cortiq.market.clock import DAY, MINUTE, Clock
from cortiq.market.timeframes import Timeframe, next_boundary
from cortiq.prompt.decision import Trigger

LONGEST_WAIT = DAY


class TriggerScheduler:
    def __init__(self, bars: Candles, smallest: Timeframe, broker: Clock) -> None:
        self._bars, self._smallest, self._broker = bars, smallest, broker
        self._time, self._close = bars.time.data, bars.close.data

    def set(
        self, trigger: Trigger, bar: int, entry_dropped: bool
    ) -> tuple[int, str, tuple[str, ...]]:
        """The bar at which a trigger set on `bar` is due (trade events aside), why, and what in
        the trigger had to be ignored."""
        minutes, timeframe, above, below, on_trade_event = trigger
        now = self._time[bar]
        ignored: tuple[str, ...] = ()
        if above is not None and above <= self._close[bar - 1]:
            above, ignored = None, ("priceAbove was ignored: the last close had reached it.",)
        if below is not None and below >= self._close[bar - 1]:
            below = None
            ignored += ("priceBelow was ignored: the last close had reached it.",)
        if minutes is not None and minutes < 0:
            minutes = None
            ignored += ("afterMinutes was ignored: it is negative.",)
        if minutes is above is below is None and not on_trade_event:
            timeframe = timeframe or self._smallest

        time, why = now + LONGEST_WAIT, "24 hours passed"
        if minutes is not None and (after := now + math.ceil(minutes * MINUTE)) <= time:
            time, why = after, "afterMinutes passed"
        if timeframe and (close := next_boundary(timeframe, now, self._broker)) <= time:
            time, why = close, f"{timeframe} candle closed"
        if on_trade_event and entry_dropped:
            # The fill that the model waits for will never come.
            close = next_boundary(self._smallest, now, self._broker)
            if close < time:
                time, why = close, f"{self._smallest} candle closed"
        # Bars are at least a minute apart, which bounds the search, and mostly ends it.
        due = min(bar + max(-((now - time) // MINUTE), 1), len(self._time))
        if self._time[due - 1] >= time:
            due = bisect_left(self._time, time, bar + 1, due)

        if above is not None and (hit := first_true(self._bars.high[bar:due] >= above)) >= 0:
            due, why = bar + hit + 1, "priceAbove was touched"
        if below is not None and (hit := first_true(self._bars.low[bar:due] <= below)) >= 0:
            due, why = bar + hit + 1, "priceBelow was touched"
        return due, why, ignored
