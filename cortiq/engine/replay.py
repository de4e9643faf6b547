"""The loop: play the bars up to the next cycle, let a decision in, and set the next alarm.

    replay = Replay(scenario)
    while replay.advance():
        replay.act(decide(replay.view()))

It is deterministic, so the same decisions always give the same book.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from cortiq.engine.triggers import TriggerScheduler
from cortiq.prompt.decision import ENTRIES, Action, ActionResult, Cycle, Decision
from cortiq.prompt.view import View, Viewer
from cortiq.session.scenario import Scenario
from cortiq.trading.simulator import Simulator

TRADING_STARTS = "trading starts"
TRADE_EVENT = "trade event"


class TradingDay(NamedTuple):
    """The bars of one day's hours inside the window, and when those hours open and close."""

    first: int
    stop: int
    opens: int
    closes: int


def trading_days(scenario: Scenario) -> list[TradingDay]:
    """Days with bars. Without hours, the whole window is one."""
    hours, index = scenario.session.hours, scenario.bars.index
    start, end = scenario.start, scenario.end
    spans = hours.spans(start, end) if hours else [(start, end)]
    days = [TradingDay(index(max(a, start)), index(min(b, end)), a, b) for a, b in spans]
    return [day for day in days if day.first < day.stop]


class Replay:
    def __init__(
        self, scenario: Scenario, max_cycles: int | None = None, beside: "Replay | None" = None
    ) -> None:
        """`beside` a replay of the same bars and session, it shares what that has computed."""
        session = scenario.session
        self.scenario = scenario
        self.simulator: Simulator = Simulator(scenario, beside.simulator.spread if beside else None)
        self.book = self.simulator.book
        self.cycles: list[Cycle] = []
        self.finished = False
        self.stop_reason: Literal["max_cycles", "account_blown"] | None = None
        self.woken = TRADING_STARTS
        if beside:
            self.viewer = beside.viewer
        self._max_cycles = max_cycles
        self._time = scenario.bars.time.data
        self._alarm = TriggerScheduler(scenario.bars, session.package.smallest, session.broker)
        self._days_left = trading_days(scenario)[::-1]
        self._due = max(self.simulator.first, 1)
        self._wake_on_trade_event = False
        self._remembered: Cycle | None = None
        self._events_seen = 0

    @cached_property
    def viewer(self) -> Viewer:
        return Viewer(self.scenario)

    @property
    def time(self) -> int:
        """The time of the cycle that `advance` stopped at."""
        return self._time[self.simulator.bar]

    @property
    def last_close(self) -> int:
        """In points, as the cycle that `advance` stopped at knows it."""
        return self.scenario.bars.close.item(self.simulator.bar - 1)

    def advance(self) -> bool:
        """Play up to the next cycle. False when there is none, and the replay has finished."""
        simulator, book = self.simulator, self.book
        while self._days_left:
            day = self._days_left[-1]
            if self._due < day.first:
                self._wake_at(day.first, TRADING_STARTS)
            if simulator.play_until(min(self._due, day.stop), self._wake_on_trade_event):
                self._wake_at(simulator.bar, TRADE_EVENT)
            elif self._flat and book.balance <= 0:
                self.stop_reason = "account_blown"
                break
            elif self._due >= day.stop:
                self._end_day(day)
            elif self._flat and (opens := book.risk.next_entry_time(self.time)) > self.time:
                self._wake_at(bisect_left(self._time, opens), TRADING_STARTS)
            elif len(self.cycles) == self._max_cycles:
                self.stop_reason = "max_cycles"
                break
            else:
                return True
        if not (self.finished or self.stop_reason):
            simulator.play_until(simulator.end)
        self.finish()
        return False

    def view(self) -> View:
        """All that is known as this cycle's bar opens, and nothing later."""
        closes = self._days_left[-1].closes if self.scenario.session.hours else None
        events = self.book.events[self._events_seen :]
        return self.viewer.view(self.simulator, self.woken, closes, self._remembered, events)

    def act(self, decision: Decision) -> Cycle:
        bar, balance = self._begin_cycle()
        verdicts = self.simulator.play_bar(decision.actions) if decision.actions else ()
        return self._end_cycle(bar, balance, decision, verdicts)

    def rebook(self, past: Cycle) -> Cycle:
        """Book a cycle of earlier rules again as it was booked then, whatever today's say."""
        self.play_to(past.time)
        self.woken = past.woken
        bar, balance = self._begin_cycle()
        accepted = [verdict.action for verdict in past.verdicts if not verdict.dropped]
        booked = iter(self.simulator.play_bar(accepted) if past.verdicts else ())
        verdicts = tuple(verdict if verdict.dropped else next(booked) for verdict in past.verdicts)
        return self._end_cycle(bar, balance, past.decision, verdicts)

    def play_to(self, time: int) -> None:
        """Play the bars before `time`, with no cycle. One that falls due meanwhile waits."""
        bar = min(bisect_left(self._time, time), self.simulator.end)
        while self._days_left and bar >= self._days_left[-1].stop:
            self._play_out_day()
        self.simulator.play_until(bar)
        if self._wake_on_trade_event and self.simulator.trade_event_bar == bar - 1:
            self._wake_at(bar, TRADE_EVENT)
        self._due = max(self._due, bar)

    @property
    def _flat(self) -> bool:
        return not (self.book.positions or self.book.pending)

    def _begin_cycle(self) -> tuple[int, int]:
        self.book.cycle += 1
        self._events_seen = len(self.book.events)
        return self.simulator.bar, self.book.balance

    def _end_cycle(
        self, bar: int, balance: int, decision: Decision, verdicts: tuple[ActionResult, ...]
    ) -> Cycle:
        entry_dropped = any(v.dropped and v.action.type in ENTRIES for v in verdicts)
        due, why, ignored = self._alarm.set(decision.trigger, bar, entry_dropped)
        cycle = Cycle(self._time[bar], self.woken, decision, verdicts, ignored, balance)
        self.cycles.append(cycle)
        self._remembered = cycle
        self._due, self.woken = due, why
        self._wake_on_trade_event = decision.trigger.on_trade_event
        if self._wake_on_trade_event and self.simulator.trade_event_bar == bar:
            self._wake_at(bar + 1, TRADE_EVENT)
        return cycle

    def finish(self) -> None:
        """End here: at the end of the window, at the cycle cap, or on cancel."""
        self.simulator.close_all("END")
        self.finished, self._days_left = True, []

    def book_fixed(self, decisions: Iterable[tuple[int, Sequence[Action]]]) -> None:
        """Book actions at the first bar at or after each time (given in order), whatever the
        triggers say, and play to the end. Actions that fall after their day's end are lost."""
        simulator = self.simulator
        for time, actions in decisions:
            bar = max(bisect_left(self._time, time), simulator.bar)
            while self._days_left and bar >= self._days_left[-1].stop:
                self._play_out_day()
            if not self._days_left:
                break
            balance = self.book.balance
            verdicts = tuple(ActionResult(action, "The day has ended.") for action in actions)
            if bar >= self._days_left[-1].first or not self.scenario.session.ends_days_flat:
                simulator.play_until(bar)
                self.book.cycle += 1
                verdicts = simulator.play_bar(actions)
            decision = Decision(tuple(actions))
            self.cycles.append(
                Cycle(self._time[bar], "held fixed", decision, verdicts, (), balance)
            )
        while self._days_left:
            self._play_out_day()
        self.advance()

    def _wake_at(self, bar: int, why: str) -> None:
        self._due, self.woken, self._wake_on_trade_event = bar, why, False

    def _play_out_day(self) -> None:
        self.simulator.play_until(self._days_left[-1].stop)
        self._end_day(self._days_left[-1])

    def _end_day(self, day: TradingDay) -> None:
        self._days_left.pop()
        if self.scenario.session.ends_days_flat and day.closes <= self.scenario.end:
            self.simulator.close_all("SESSION_END")
            # The next day starts with a clean slate, so its prompts do not depend on this one.
            self.simulator.desk.last_ticket = 0
            self._remembered, self._events_seen = None, len(self.book.events)
            self._wake_at(day.stop, TRADING_STARTS)
