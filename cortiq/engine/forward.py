"""A replay whose window has not ended, and whose decisions take time to arrive."""

from itertools import chain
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
    """A symbol's cycle that fell `due` and was not asked for then, and when its next one was."""

    symbol: str
    due: int
    next_cycle: int | None = None


class Waiting(NamedTuple):
    """A cycle at `bar`, whose actions are to be booked at the bar `acting`, at the time `acts`."""

    cycle: Cycle
    bar: int
    acting: int
    acts: int


def with_open_bar(bars: Bars, time: int) -> CandleStream:
    """With a stand-in for the bar that is forming at `time`. A cycle can fall due at it, and like
    any cycle sees nothing of it. It is never played."""
    last = bars[len(bars) - 1 :]
    flat = Candles.of(time=[time], spread=last.spread, **dict.fromkeys(PRICES, last.close))
    return followed_by(bars, flat)


class ForwardReplay(Replay):
    """Each scenario ends with an open bar at `now`. The trader is consulted only at the times that
    are given to `reach`. A cycle that falls due before one is missed."""

    # That a symbol will have no further bar on a day is known only once its hours are over.
    days_end_with_hours = True

    def __init__(self, scenarios: list[Scenario], ends: int) -> None:
        """`ends` is when the test is to end."""
        super().__init__(scenarios)
        # From then on a cycle's actions would have no bar left to act at.
        self.cycles_end = ends - MINUTE
        self.now: int = self.scenario.bars.time.item(-1)
        # By symbol, in order of time.
        self._missed: dict[str, list[Missed]] = {symbol: [] for symbol in self.symbols}
        # By symbol. Until their bar has closed, these cycles have no results.
        self.waiting: dict[str, Waiting] = {}
        self._until, self._due_then = NEVER, list[SymbolReplay]()
        # By symbol: the bar to which its missed cycle was put off.
        self._put_off: dict[str, int] = {}

    @property
    def missed(self) -> list[Missed]:
        return sorted(chain(*self._missed.values()), key=lambda each: each.due)

    def reach(self, time: int) -> list[SymbolReplay]:
        """Play the minutes before `time`, at most `now`. Returns those that are due just then."""
        self._until = time
        return self._due_then if self.advance() else []

    def stop_at(self, time: int, symbol: str, woken: str) -> None:
        """Make a cycle due where one was asked for. Its minute may since have got no bar."""
        own = self.symbols[symbol]
        scheduler, feed = own.scheduler, own.engine.feed
        woken = scheduler.woken if own in self.reach(time) else woken
        scheduler.force(bar := feed.index(time), woken)
        scheduler.time, self.due = time, [own]
        missed = self._missed[symbol]
        # A market's first bar can only be answered once it has closed, and that is no miss.
        has_just_opened = bar > 1 and feed.times[bar - 2] < time - 2 * MINUTE
        if has_just_opened and missed[-1:] == [Missed(symbol, time - MINUTE)]:
            missed.pop()
        for place in reversed(range(len(missed))):
            if missed[place].next_cycle:
                break
            missed[place] = missed[place]._replace(next_cycle=time)

    def act_after(self, decision: Decision, replied_at: int) -> Cycle:
        """Have the due cycle's actions booked at the first bar that opens after its reply arrived.
        Stops and pending orders work meanwhile."""
        (own,) = self.due
        scheduler, feed = own.scheduler, own.engine.feed
        bar, closes = scheduler.bar, self._closes_flat()
        (cycle,) = self.act(structs.replace(decision, actions=()))
        cycle.decision = decision
        if not decision.actions:
            return cycle
        earliest = max(replied_at, cycle.time) // MINUTE * MINUTE + MINUTE
        acting = feed.index(earliest)
        acts = feed.times[acting] if acting < len(feed.times) else earliest
        if acts >= closes:
            return _too_late(cycle)
        cycle.acts_at = acts
        self.waiting[own.symbol] = Waiting(cycle, bar, acting, acts)
        scheduler.postpone(len(feed.times))
        return cycle

    def finish(self) -> None:
        while self.waiting:
            _too_late(self.waiting.popitem()[1].cycle)
        super().finish()

    def _closes_flat(self) -> int:
        """When the day of the due cycle closes all positions, if it does."""
        session = self.scenario.session
        if not (session.hours and session.ends_days_flat):
            return NEVER
        return session.hours.spans(self.time, self.time + 1)[0][1]

    def _next_stop(self) -> int:
        return min(super()._next_stop(), self._until, *(w.acts for w in self.waiting.values()))

    def _due_now(self, time: int) -> list[SymbolReplay]:
        schedulers = [each.scheduler for each in self._each]
        a_day_ends = any(each.ends_day and each.time == time for each in schedulers)
        due = super()._due_now(time)
        if a_day_ends:
            return []
        if time == self._until:
            self._due_then = due
            # `advance` stops here even if no cycle is due.
            return self._each
        for each in due:
            self._miss(each, time)
        self._book_waiting(time)
        return []

    def _miss(self, own: SymbolReplay, time: int) -> None:
        if time < self.cycles_end and self._put_off.get(own.symbol) != own.scheduler.bar:
            self._missed[own.symbol].append(Missed(own.symbol, time))
        self._put_off[own.symbol] = own.engine.feed.index(self._until)
        own.scheduler.postpone(self._put_off[own.symbol])

    def _book_waiting(self, time: int) -> None:
        """The entries among them are that minute's candidates."""
        acting = [
            (own, self.waiting.pop(own.symbol))
            for own in self._each
            if own.symbol in self.waiting and self.waiting[own.symbol].acts == time
        ]
        if not acting:
            return
        submissions = [(own.engine, w.acting, w.cycle.decision.actions) for own, w in acting]
        booked = self.simulator.play_minute(time, submissions)
        for (own, (cycle, bar, acted, _)), results in zip(acting, booked, strict=True):
            cycle.results, cycle.ignored, scheduler = results, (), own.scheduler
            # The trigger counts from the cycle's own time, but wakes nobody before its actions.
            scheduler.bar = bar
            scheduler.follow(cycle)
            if scheduler.bar <= acted:
                scheduler.postpone(acted + 1)
            elif scheduler.on_trade_event and own.engine.trade_event_time >= cycle.time:
                scheduler.wake_at(acted + 1, WakeReason.TRADE_EVENT)
        self._wake_on_trade_events(time)


def _too_late(cycle: Cycle) -> Cycle:
    cycle.acts_at = None
    cycle.results = tuple(ActionResult(action, TOO_LATE) for action in cycle.decision.actions)
    return cycle
