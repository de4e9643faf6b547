"""The one loop: play up to the next cycles, let their decisions in, and schedule the next.

    replay = Replay(scenario).run(trader)

It is deterministic, so the same decisions always give the same trades.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, Self

from cortiq.engine.entry_filter import first_allowed
from cortiq.engine.trader import Trader
from cortiq.engine.triggers import TriggerScheduler
from cortiq.engine.viewer import MarketHistory, Viewer
from cortiq.market.clock import NEVER
from cortiq.market.history import Frame
from cortiq.prompt.decision import Cycle, Decision, WakeReason
from cortiq.prompt.view import View
from cortiq.session.filter import Filter
from cortiq.session.scenario import Scenario
from cortiq.trading.matching import MatchingEngine
from cortiq.trading.simulator import Simulator, Submission

StopReason = Literal["max_cycles", "account_blown", "challenge_passed", "challenge_failed"]
# Like the built-in `map`. A thread pool's sends one minute's calls out together.
MapViews = Callable[[Callable[[View], Decision], list[View]], Iterable[Decision]]


class SymbolReplay:
    """One symbol's part in a replay: its matching, its next cycle and what its trader sees."""

    def __init__(self, engine: MatchingEngine, viewer: Viewer, scheduler: TriggerScheduler) -> None:
        self.engine, self.held, self.viewer, self.scheduler = engine, engine.held, viewer, scheduler
        self.scenario, self.symbol = engine.held.scenario, engine.held.symbol

    @property
    def last_close(self) -> int:
        """In points, as the cycle that is due knows it."""
        return self.engine.feed.close_of(self.scheduler.bar - 1)

    def frames_at(self, time: int) -> list[Frame]:
        return self.viewer.history.frames(self.engine.feed.index(time))


class Replay:
    """A session played over a window on one account, with one scenario for each symbol."""

    # Or else a symbol's day ends with its last bar.
    days_end_with_hours = False

    def __init__(
        self,
        scenarios: Scenario | Sequence[Scenario],
        max_cycles: int | None = None,
        beside: "Replay | None" = None,
    ) -> None:
        """`beside` a replay of the same bars and session, it shares that one's indicators."""
        self.scenarios = (scenarios,) if isinstance(scenarios, Scenario) else tuple(scenarios)
        # The first symbol's. The account, the window and the rules are the same in all.
        self.scenario = self.scenarios[0]
        self.simulator = Simulator(self.scenarios)
        self.portfolio = self.simulator.portfolio
        self.symbols: dict[str, SymbolReplay] = {}
        for scenario, engine in zip(self.scenarios, self.simulator.engines, strict=True):
            name = scenario.session.symbol
            history = (
                beside.symbols[name].viewer.history
                if beside
                else MarketHistory(scenario, one_of_several=len(self.scenarios) > 1)
            )
            if beside:
                engine.held.readings = beside.symbols[name].held.readings
            viewer = Viewer(scenario, history, self.portfolio, engine.held)
            scheduler = TriggerScheduler(engine.held, self.days_end_with_hours)
            self.symbols[name] = SymbolReplay(engine, viewer, scheduler)
        self.cycles: list[Cycle] = []
        # The symbols whose cycle `advance` has stopped at, in the session's order.
        self.due: list[SymbolReplay] = []
        self.finished = False
        self.stop_reason: StopReason | None = None
        self._filtered = self.scenario.session.filter != Filter()
        # Whether anything can keep a flat trader from being consulted.
        self._restricted = any(
            (self._filtered, self.simulator.screener, self.portfolio.limits.watches_periods)
        )
        self._each = [*self.symbols.values()]
        self._max_cycles = max_cycles

    @property
    def time(self) -> int:
        """All before it has been played. After `advance`, it is the time of the due cycles."""
        return self.simulator.time

    def run(
        self,
        trader: Trader,
        booked: Callable[[Sequence[Cycle]], object] = lambda cycles: None,
        until: Callable[[], bool] = lambda: False,
        map_views: MapViews = map,
    ) -> Self:
        """Play to the end or, if `until` says so sooner, to a cycle from which it can go on.
        `booked` hears of each minute's cycles."""
        while self.advance() and not until():
            booked(self.act(*map_views(trader.decide, self.views())))
        return self

    def advance(self) -> bool:
        """Play up to the next cycles. False when there are none, and the replay has finished."""
        simulator, portfolio, time = self.simulator, self.portfolio, self._next_stop()
        while not self.finished:
            if simulator.challenge and (end := simulator.challenge.end):
                self._stop("challenge_passed" if end.passed else "challenge_failed")
            elif (event := simulator.next_event) < time:
                simulator.play_minute(event)
                if self._wake_on_trade_events(event):
                    time = self._next_stop()
            elif time == NEVER:
                simulator.play_until(self.scenario.end)
                self.finish()
            else:
                simulator.time = time
                if portfolio.balance <= 0 and not (portfolio.positions or portfolio.pending):
                    self._stop("account_blown")
                elif due := self._due_now(time):
                    self.due = due
                    if self._max_cycles is None or self._keep_to_cap(self._max_cycles):
                        return True
                time = self._next_stop()
        return False

    def views(self) -> list[View]:
        """For each due cycle: all that is known as its bar opens, and nothing later."""
        if not self.due:
            return []
        equity = self.portfolio.equity_before(self.due[0].scheduler.time)
        views = [each.viewer.view(each.scheduler, equity) for each in self.due]
        if progress := self.simulator.challenge_progress(equity):
            return [view._replace(challenge=progress) for view in views]
        return views

    def act(self, *decisions: Decision) -> list[Cycle]:
        """Book a decision for each due cycle, and schedule those symbols' next cycles."""
        time, portfolio = self.simulator.time, self.portfolio
        booked: list[Cycle] = []
        submissions: list[Submission] = []
        for each in self.due:
            decision, scheduler, viewer = decisions[len(booked)], each.scheduler, each.viewer
            cycle = Cycle(
                time,
                each.symbol,
                scheduler.woken,
                decision,
                (),
                (),
                portfolio.balance,
                scheduler.condition,
            )
            booked.append(cycle)
            self.cycles.append(cycle)
            each.held.cycle = len(self.cycles)
            viewer.last_cycle, viewer.events_seen = cycle, len(portfolio.events)
            if decision.notes:
                viewer.notes = decision.notes
            if decision.actions:
                submissions.append((each.engine, scheduler.bar, decision.actions))
            else:
                scheduler.follow(cycle)
        if submissions:
            results = self.simulator.play_minute(time, submissions)
            for cycle in booked:
                if cycle.decision.actions:
                    cycle.results = results.pop(0)
                    self.symbols[cycle.symbol].scheduler.follow(cycle)
            self._wake_on_trade_events(time)
        return booked

    def play_to(self, time: int) -> None:
        """Play the minutes before `time` with no cycle. One that falls due meanwhile waits."""
        simulator = self.simulator
        while (stop := self._next_stop()) <= time or simulator.next_event < time:
            if (event := simulator.next_event) < min(stop, time):
                simulator.play_minute(event)
                self._wake_on_trade_events(event)
                continue
            simulator.time = max(simulator.time, stop)
            stopped = [each for each in self._each if each.scheduler.time == stop]
            if ending := [each for each in stopped if each.scheduler.ends_day]:
                for each in ending:
                    self._end_day(each)
            elif stop == time:
                break
            else:
                for each in stopped:
                    each.scheduler.postpone(each.engine.feed.index(time))
        simulator.play_until(time)

    def finish(self) -> None:
        """End here: at the end of the window, at the cycle cap, or on cancel."""
        for each in self._each:
            self.simulator.close_all(each.engine, "END")
            each.scheduler.stop()
        self.simulator.next_event = NEVER
        self.finished, self.due = True, []

    def _next_stop(self) -> int:
        time = NEVER
        for each in self._each:
            if each.scheduler.time < time:
                time = each.scheduler.time
        return time

    def _due_now(self, time: int) -> list[SymbolReplay]:
        """None yet if a day ends just then: its closes may change who can be consulted."""
        due, day_ended = [], False
        for each in self._each:
            if each.scheduler.time != time:
                continue
            if each.scheduler.ends_day:
                self._end_day(each)
                day_ended = True
            elif not (self._restricted and each.held.flat) or self._may_enter(each):
                due.append(each)
        return [] if day_ended else due

    def _keep_to_cap(self, cap: int) -> bool:
        """Whether any due cycle fits under it. The others wait a bar, so that this minute is
        played before the cap ends the replay."""
        room = cap - len(self.cycles)
        if room <= 0:
            self._stop("max_cycles")
            return False
        for each in self.due[room:]:
            each.scheduler.postpone(each.scheduler.bar + 1)
        del self.due[room:]
        return True

    def _may_enter(self, symbol: SymbolReplay) -> bool:
        """If not, its cycle waits until the limits, the screen and the filter let it through."""
        scheduler, screener = symbol.scheduler, self.simulator.screener
        if (resume := self.portfolio.limits.entries_resume) > scheduler.time:
            scheduler.wake_at(symbol.engine.feed.index(resume), WakeReason.TRADING_STARTS)
            return False
        if screener and not screener.lets_through(symbol.symbol, scheduler.time):
            scheduler.wake_at(symbol.engine.feed.index(screener.day_end), WakeReason.TRADING_STARTS)
            return False
        if not self._filtered:
            return True
        stop = scheduler.day.stop if scheduler.day else scheduler.bar
        allowed = first_allowed(symbol.held, scheduler.bar, stop)
        if allowed == scheduler.bar:
            return True
        scheduler.wake_at(allowed, WakeReason.FILTER)
        return False

    def _wake_on_trade_events(self, time: int) -> bool:
        """Of the minute that has just been played. True if any cycle comes sooner for it."""
        woken = False
        for each in self._each:
            if each.scheduler.on_trade_event and each.engine.trade_event_time == time:
                each.scheduler.wake_at(each.engine.feed.index(time + 1), WakeReason.TRADE_EVENT)
                woken = True
        return woken

    def _end_day(self, symbol: SymbolReplay) -> None:
        day = symbol.scheduler.day
        symbol.scheduler.next_day()
        if day and self.scenario.session.ends_days_flat and day.closes <= self.scenario.end:
            self.simulator.close_all(symbol.engine, "SESSION_END")
            # The next day starts with a clean slate, so its prompts do not depend on this one.
            symbol.held.last_ticket = 0
            symbol.viewer.forget()
            symbol.scheduler.wake_at(day.stop, WakeReason.TRADING_STARTS)
        if symbol.held.flat:
            symbol.viewer.notes = ""

    def _stop(self, reason: StopReason) -> None:
        self.stop_reason = reason
        self.finish()
