"""When the trader is consulted next."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence

from cortiq.engine.days import TradingDay, trading_days
from cortiq.market.candles import first_true
from cortiq.market.clock import DAY, MINUTE, NEVER
from cortiq.market.conditions import Condition
from cortiq.market.timeframes import next_boundary
from cortiq.prompt.decision import Cycle, WakeReason
from cortiq.trading.holdings import Holdings
from cortiq.trading.watches import Watch

LONGEST_WAIT = DAY
_LONGEST_WAIT_MINUTES = LONGEST_WAIT // MINUTE
# Looking up a member of an enum is slow enough to show in a year's cycles.
_LONGEST_WAIT_PASSED, _AFTER_MINUTES = WakeReason.LONGEST_WAIT.value, WakeReason.AFTER_MINUTES.value


class TriggerScheduler:
    """One symbol's next stop, at `time`: its next cycle or, if that comes first, its day's end."""

    time: int
    ends_day: bool
    # The bar at which the next cycle is due, and why.
    bar: int
    woken: str
    # The one that makes it due, if any does.
    condition: Condition | None
    on_trade_event: bool

    def __init__(self, held: Holdings, days_end_with_hours: bool) -> None:
        self._days_end_with_hours = days_end_with_hours
        scenario, feed, self._held = held.scenario, held.feed, held
        self._feed, self._times, self._bars = feed, feed.times, len(feed.times)
        self._smallest, self._broker = scenario.session.package.smallest, scenario.session.broker
        self._later_days = trading_days(scenario)[::-1]
        # The trading day that is under way or comes next.
        self.day: TradingDay | None = self._later_days.pop() if self._later_days else None
        # The very first bar has nothing before it to show.
        self.wake_at(max(feed.first, 1), WakeReason.TRADING_STARTS)

    def wake_at(self, bar: int, why: str) -> None:
        self.woken, self.on_trade_event, self.condition = why, False, None
        self.move_to(bar)

    def move_to(self, bar: int) -> None:
        """The next cycle keeps its reason. Outside the session's hours, it waits for them."""
        self.bar = bar
        if (day := self.day) is None:
            self.time, self.ends_day = NEVER, False
        elif bar < day.first:
            self.wake_at(day.first, WakeReason.TRADING_STARTS)
        elif bar < day.stop:
            self.time, self.ends_day = self._times[bar], False
        elif self._days_end_with_hours:
            self.time, self.ends_day = day.closes, True
        else:
            self.time, self.ends_day = self._times[day.stop - 1] + MINUTE, True

    def postpone(self, bar: int) -> None:
        """For a cycle that is due already, which no trade event can bring forward."""
        self.on_trade_event = False
        self.move_to(bar)

    def force(self, bar: int, why: str) -> None:
        """Make a cycle due at a bar, even outside the session's hours."""
        if why is not WakeReason.CONDITION:
            self.condition = None
        self.bar, self.woken, self.on_trade_event = bar, why, False
        self.time, self.ends_day = self._times[bar], False

    def next_day(self) -> None:
        self.day = self._later_days.pop() if self._later_days else None
        self.move_to(self.bar)

    def stop(self) -> None:
        self._later_days, self.day = [], None
        self.move_to(self.bar)

    def follow(self, cycle: Cycle) -> None:
        """Set the next cycle after this one, and note in it what of its trigger was ignored."""
        trigger, now = cycle.decision.trigger, cycle.time
        minutes, timeframe, watches = trigger.after_minutes, trigger.candle_close, None
        if trigger.price_above is not None or trigger.price_below is not None:
            watches = self._price_watches(cycle)
        if minutes is not None and 0 <= minutes <= _LONGEST_WAIT_MINUTES:
            time, why = now + math.ceil(minutes * MINUTE), _AFTER_MINUTES
        else:
            time, why = now + LONGEST_WAIT, _LONGEST_WAIT_PASSED
            if minutes is not None and minutes < 0:
                minutes = None
                cycle.ignored += ("afterMinutes was ignored: it is negative.",)
            if not (minutes or timeframe or watches or trigger.on_trade_event or trigger.when):
                timeframe = self._smallest
        if timeframe and (close := next_boundary(timeframe, now, self._broker)) <= time:
            time, why = close, WakeReason.CANDLE_CLOSED.format(timeframe)
        # The fill that the trader waits for will never come.
        in_vain = trigger.on_trade_event and cycle.entry_dropped
        if in_vain and (close := next_boundary(self._smallest, now, self._broker)) < time:
            time, why = close, WakeReason.CANDLE_CLOSED.format(self._smallest)

        # Bars are at least a minute apart, which bounds the search and mostly ends it.
        due = self.bar + ((time - now + MINUTE - 1) // MINUTE or 1)
        if due > self._bars or self._times[due - 1] >= time:
            due = bisect_left(self._times, time, self.bar + 1, min(due, self._bars))
        self.woken, self.on_trade_event, self.condition = why, trigger.on_trade_event, None
        if watches or trigger.when:
            due = self._sooner(watches or (), trigger.when, due)
        self.move_to(due)

    def _sooner(
        self, watches: Iterable[tuple[Watch, str]], conditions: Sequence[Condition], due: int
    ) -> int:
        """A price or a condition that comes no later than `due` gives the bar and the reason."""
        for watch, reason in watches:
            if (touched := self._first_touch(watch, self.bar, due)) is not None:
                due, self.woken = touched + 1, reason
        for condition in reversed(conditions):
            holds = self._held.readings.first_holding(condition, self.bar + 1, due + 1)
            if holds is not None:
                due, self.woken, self.condition = holds, WakeReason.CONDITION, condition
        return due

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
