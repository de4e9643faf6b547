"""When the trader is consulted next."""

import math
from bisect import bisect_left

from cortiq.engine.days import TradingDay, trading_days
from cortiq.market.candles import first_true
from cortiq.market.clock import DAY, MINUTE, NEVER
from cortiq.market.conditions import Condition
from cortiq.market.timeframes import next_boundary
from cortiq.prompt.decision import Cycle, WakeReason
from cortiq.trading.holdings import Holdings
from cortiq.trading.watches import Watch

LONGEST_WAIT = DAY


class TriggerScheduler:
    """One symbol's next stop, at `time`: its next cycle or, if that comes first, its day's end."""

    time: int
    ends_day: bool
    # The bar at which the next cycle is due, and why.
    bar: int
    woken: str
    on_trade_event: bool

    def __init__(self, held: Holdings) -> None:
        scenario, feed, self._held = held.scenario, held.feed, held
        self._feed, self._times, self._bars = feed, feed.times, len(feed.times)
        self._smallest, self._broker = scenario.session.package.smallest, scenario.session.broker
        self._days_left = trading_days(scenario)[::-1]
        self._condition: Condition | None = None
        # The very first bar has nothing before it to show.
        self.wake_at(max(feed.first, 1), WakeReason.TRADING_STARTS)

    @property
    def day(self) -> TradingDay | None:
        """The trading day that is under way or comes next."""
        return self._days_left[-1] if self._days_left else None

    @property
    def condition(self) -> Condition | None:
        """The one that makes the next cycle due, if any does."""
        return self._condition if self.woken is WakeReason.CONDITION else None

    def wake_at(self, bar: int, why: str, on_trade_event: bool = False) -> None:
        """Outside the session's hours, the cycle waits for them to open."""
        self.bar, self.woken, self.on_trade_event = bar, why, on_trade_event
        if not self._days_left:
            self.time, self.ends_day = NEVER, False
            return
        day = self._days_left[-1]
        if bar < day.first:
            self.bar, self.woken, self.on_trade_event = day.first, WakeReason.TRADING_STARTS, False
        self.ends_day = self.bar >= day.stop
        self.time = self._times[day.stop - 1] + MINUTE if self.ends_day else self._times[self.bar]

    def force(self, bar: int, why: str) -> None:
        """Make a cycle due at a bar, even outside the session's hours."""
        self.bar, self.woken, self.on_trade_event = bar, why, False
        self.time, self.ends_day = self._times[bar], False

    def next_day(self) -> None:
        self._days_left.pop()
        self.wake_at(self.bar, self.woken, self.on_trade_event)

    def stop(self) -> None:
        self._days_left = []
        self.wake_at(self.bar, self.woken)

    def follow(self, cycle: Cycle) -> None:
        """Set the next cycle after this one, and note in it what of its trigger was ignored."""
        minutes, timeframe, above, below, on_trade_event, when = cycle.decision.trigger
        now, bar, watches = cycle.time, self.bar, None
        if above is not None or below is not None:
            watches = self._price_watches(cycle)
        if minutes is not None and minutes < 0:
            minutes = None
            cycle.ignored += ("afterMinutes was ignored: it is negative.",)
        if minutes is None and not (timeframe or watches or on_trade_event or when):
            timeframe = self._smallest

        time, why = now + LONGEST_WAIT, _LONGEST_WAIT_PASSED
        if minutes is not None and (after := now + math.ceil(minutes * MINUTE)) <= time:
            time, why = after, _AFTER_MINUTES
        if timeframe and (close := next_boundary(timeframe, now, self._broker)) <= time:
            time, why = close, WakeReason.CANDLE_CLOSED.format(timeframe)
        # The fill that the trader waits for will never come.
        in_vain = on_trade_event and cycle.entry_dropped
        if in_vain and (close := next_boundary(self._smallest, now, self._broker)) < time:
            time, why = close, WakeReason.CANDLE_CLOSED.format(self._smallest)

        # Bars are at least a minute apart, which bounds the search and mostly ends it.
        due = bar - (now - time) // MINUTE if time > now else bar + 1
        if due > self._bars or self._times[due - 1] >= time:
            due = bisect_left(self._times, time, bar + 1, min(due, self._bars))
        for watch, reason in watches or ():
            if (touched := self._first_touch(watch, bar, due)) is not None:
                due, why = touched + 1, reason
        for condition in when[::-1]:
            if (
                holds := self._held.readings.first_holding(condition, bar + 1, due + 1)
            ) is not None:
                due, why, self._condition = holds, WakeReason.CONDITION, condition
        self.wake_at(due, why, on_trade_event)

    def _price_watches(self, cycle: Cycle) -> list[tuple[Watch, str]]:
        trigger = cycle.decision.trigger
        close, watches = self._feed.close_of(self.bar - 1), []
        for name, level, falls, reason in (
            ("priceAbove", trigger.price_above, False, WakeReason.PRICE_ABOVE),
            ("priceBelow", trigger.price_below, True, WakeReason.PRICE_BELOW),
        ):
            if level is None:
                continue
            watch = Watch(level, falls, at_ask=False)
            if watch.reached(close, close, 0):
                cycle.ignored += (f"{name} was ignored: the last close had reached it.",)
            else:
                watches.append((watch, reason.value))
        return watches

    def _first_touch(self, watch: Watch, first: int, stop: int) -> int | None:
        for batch, rows in self._feed.batches(first, stop):
            if (hit := first_true(watch.reached(batch.low[rows], batch.high[rows], 0))) >= 0:
                return batch.first + int(rows.start) + hit
        return None


_LONGEST_WAIT_PASSED, _AFTER_MINUTES = WakeReason.LONGEST_WAIT.value, WakeReason.AFTER_MINUTES.value
