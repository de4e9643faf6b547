"""A replay whose window has not ended, and whose decisions take time to arrive."""

from typing import NamedTuple

from msgspec import structs

from cortiq.engine.replay import Replay, SymbolReplay
from cortiq.market.candles import PRICES, Candles
from cortiq.market.clock import MINUTE, NEVER
from cortiq.market.stream import Bars, CandleStream, followed_by
from cortiq.prompt.decision import Cycle, Decision, WakeReason
from cortiq.session.scenario import Scenario
from cortiq.trading.orders import ActionResult

TOO_LATE = "The reply came too late: trading had ended before the next bar opened."


class Missed(NamedTuple):
    """A cycle that fell `due` and was not asked for then, and when the next one was, if any."""

    due: int
    next_cycle: int | None = None


def with_open_bar(bars: Bars, time: int) -> CandleStream:
    """With a stand-in for the bar that is forming at `time`. A cycle can fall due at it, and like
    any cycle sees nothing of it. It is never played."""
    last = bars[len(bars) - 1 :]
    flat = Candles.of(time=[time], spread=last.spread, **dict.fromkeys(PRICES, last.close))
    return followed_by(bars, flat)


class ForwardReplay(Replay):
    """One symbol, whose scenario ends with an open bar at `now`. The trader is consulted only at
    the times that are given to `reach`. A cycle that falls due before one is missed."""

    def __init__(self, scenario: Scenario, ends: int) -> None:
        """`ends` is when the test is to end."""
        super().__init__(scenario)
        # From then on a cycle's actions would have no bar left to act at.
        self.cycles_end = ends - MINUTE
        (self.own,) = self.symbols.values()
        self.now: int = scenario.bars.time.item(-1)
        self.missed: list[Missed] = []
        # The cycle whose actions wait for their bar to close. It is not among `cycles` yet.
        self.waiting: Cycle | None = None
        self._until, self._is_due = NEVER, False

    def reach(self, time: int) -> bool:
        """Play the minutes before `time`, at most `now`. True if a cycle is due just then."""
        self._until = time
        return not self.finished and self.advance() and self._is_due

    def stop_at(self, time: int, woken: str) -> None:
        """Make a cycle due where one was asked for. Its minute may since have got no bar."""
        scheduler = self.own.scheduler
        woken = scheduler.woken if self.reach(time) else woken
        bar = self.own.engine.feed.index(time)
        scheduler.force(bar, woken)
        scheduler.time = time
        # A market's first bar can only be answered once it has closed, and that is no miss.
        times, last = self.own.engine.feed.times, self.missed[-1:]
        if last == [(time - MINUTE, None)] and bar > 1 and times[bar - 2] < time - 2 * MINUTE:
            self.missed.pop()
        for index in reversed(range(len(self.missed))):
            if self.missed[index].next_cycle:
                break
            self.missed[index] = Missed(self.missed[index].due, time)

    def act_after(self, decision: Decision, replied_at: int) -> Cycle:
        """Book the due cycle's actions at the first bar that opens after its reply arrived. Stops
        and pending orders work meanwhile."""
        scheduler, feed = self.own.scheduler, self.own.engine.feed
        bar, closes = scheduler.bar, self._closes_flat()
        (cycle,) = self.act(structs.replace(decision, actions=()))
        cycle.decision = decision
        if not decision.actions:
            return cycle
        earliest = max(replied_at, cycle.time) // MINUTE * MINUTE + MINUTE
        acting = feed.index(earliest)
        acts_at = feed.times[acting] if acting < len(feed.times) else earliest
        if acts_at >= closes:
            return _too_late(cycle)
        scheduler.postpone(len(feed.times))
        self.own.held.cycle -= 1
        self.waiting = self.cycles.pop()
        self.reach(min(acts_at, self.now))
        if acts_at < self.now and self.waiting:
            self._book(cycle, bar, acting)
        return cycle

    def finish(self) -> None:
        if self.waiting:
            self.cycles.append(_too_late(self.waiting))
            self.waiting = None
        super().finish()

    def _book(self, cycle: Cycle, bar: int, acting: int) -> None:
        scheduler, engine = self.own.scheduler, self.own.engine
        self.cycles.append(cycle)
        self.waiting, self.own.held.cycle = None, len(self.cycles)
        cycle.acts_at, cycle.ignored = engine.feed.times[acting], ()
        submission = (engine, acting, cycle.decision.actions)
        (cycle.results,) = self.simulator.play_minute(cycle.acts_at, [submission])
        # The trigger counts from the cycle's own time, but wakes nobody before its actions.
        scheduler.bar = bar
        scheduler.follow(cycle)
        if scheduler.bar <= acting:
            scheduler.postpone(acting + 1)
        elif scheduler.on_trade_event and engine.trade_event_time >= cycle.time:
            scheduler.wake_at(acting + 1, WakeReason.TRADE_EVENT)

    def _closes_flat(self) -> int:
        """When the day of the due cycle closes all positions, if it does."""
        session = self.scenario.session
        if not (session.hours and session.ends_days_flat):
            return NEVER
        return session.hours.spans(self.time, self.time + 1)[0][1]

    def _next_stop(self) -> int:
        return min(self.own.scheduler.time, self._until)

    def _due_now(self, time: int) -> list[SymbolReplay]:
        scheduler = self.own.scheduler
        if time < self._until:
            if super()._due_now(time):
                if time < self.cycles_end:
                    self.missed.append(Missed(time))
                scheduler.postpone(self.own.engine.feed.index(self._until))
            return []
        # A day whose hours go on has not ended, even if no further bar came.
        if scheduler.ends_day and scheduler.day and scheduler.day.closes > time:
            self._is_due = False
        else:
            self._is_due = bool(super()._due_now(time))
            if not self._is_due and scheduler.time == time:
                return []
        return [self.own]


def _too_late(cycle: Cycle) -> Cycle:
    cycle.results = tuple(ActionResult(action, TOO_LATE) for action in cycle.decision.actions)
    return cycle
