"""What a cycle knows. The prompt builder gets this and nothing else, so it cannot look ahead."""

from copy import copy
from typing import NamedTuple

from cortiq.market.calendar import CalendarEvent, events_as_of
from cortiq.market.clock import HOUR
from cortiq.market.history import Frame, History
from cortiq.market.timeframes import SECONDS
from cortiq.prompt.decision import Cycle
from cortiq.session.context import DEFAULT_VALID_HOURS, Artifact, ContextPackage, in_force
from cortiq.session.scenario import Scenario
from cortiq.trading.positions import Event, Order, Trade
from cortiq.trading.simulator import Simulator


class Holding(NamedTuple):
    order: Order
    since: int
    profit: float


class View(NamedTuple):
    time: int
    woken: str
    # When today's hours end.
    closes: int | None
    bid: int
    spread: int
    # The largest timeframe first.
    frames: list[Frame]
    context: list[tuple[ContextPackage, Artifact]]
    calendar: list[CalendarEvent]
    positions: list[Holding]
    pending: list[Order]
    last_cycle: Cycle | None
    # Since the last cycle, with their times.
    events: list[tuple[int, Event]]
    halt: str | None
    balance: float
    equity: float
    # The latest closed trades, with their closing times.
    history: list[tuple[int, Trade]]


class Viewer:
    def __init__(self, scenario: Scenario) -> None:
        session = scenario.session
        self._scenario = scenario
        shown = sorted(session.package.timeframes, key=lambda data: -SECONDS[data.timeframe])
        bars, longer = scenario.bars, scenario.longer_history
        self._histories = [
            (
                History(bars, data.timeframe, session.broker, data.indicators, longer),
                max(data.candles, data.indicator_values),
            )
            for data in shown
        ]
        slowest_first = sorted(session.context, key=lambda p: -DEFAULT_VALID_HOURS[p.kind])
        self._artifacts = [
            (package, [a for a in scenario.artifacts if a.package == package.name])
            for package in slowest_first
        ]

    def frames(self, bar: int) -> list[Frame]:
        return [history.as_of(bar, depth) for history, depth in self._histories]

    def view(
        self,
        simulator: Simulator,
        woken: str,
        closes: int | None,
        last_cycle: Cycle | None,
        events: list[Event],
    ) -> View:
        scenario, book, bar = self._scenario, simulator.book, simulator.bar
        package, time_of = scenario.session.package, scenario.bars.time.item
        now, last = time_of(bar), bar - 1
        bid, spread = scenario.bars.close.item(last), simulator.spread.item(last)
        calendar = []
        if shown := package.calendar:
            back, ahead = shown.hours_back * HOUR, shown.hours_ahead * HOUR
            calendar = events_as_of(scenario.calendar, now, back, ahead)
        trades = book.trades[-package.trade_history :] if package.trade_history else []
        return View(
            time=now,
            woken=woken,
            closes=closes,
            bid=bid,
            spread=spread,
            frames=self.frames(bar),
            context=[(p, a) for p, dated in self._artifacts if (a := in_force(dated, now))],
            calendar=calendar,
            positions=[
                Holding(copy(p), time_of(p.bar), book.floating(p, last, bid, bid + spread))
                for p in book.positions
            ],
            pending=[*map(copy, book.pending)],
            last_cycle=last_cycle,
            events=[(time_of(event.bar), event) for event in events],
            halt=book.risk.halts[-1].reason if now < book.risk.halted_until else None,
            balance=book.balance / 100,
            equity=book.equity(last, bid, bid + spread),
            history=[(time_of(trade.close_bar), trade) for trade in trades],
        )
