"""Gathers what a cycle knows. Nothing of its own bar, or later, gets into a view."""

from copy import copy
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from cortiq.engine.today import day_so_far
from cortiq.engine.triggers import TriggerScheduler
from cortiq.market.calendar import events_as_of
from cortiq.market.candles import Ints
from cortiq.market.clock import HOUR
from cortiq.market.history import Frame, History, Line
from cortiq.market.levels import PIVOTS, Level
from cortiq.market.readings import SPAN_BARS, Readings
from cortiq.market.stream import buffered
from cortiq.market.timeframes import SECONDS, Timeframe
from cortiq.prompt.decision import Cycle
from cortiq.prompt.view import OpenPosition, View
from cortiq.session.context import DEFAULT_VALID_HOURS, in_force
from cortiq.session.data_package import DataPackage
from cortiq.session.scenario import Scenario
from cortiq.trading.holdings import Holdings
from cortiq.trading.portfolio import Portfolio

SWINGS_SHOWN = 3
# About a week of M1.
_BUFFERED_BARS = 7000
_MOST_BARS_UNBUFFERED = 6 * SPAN_BARS


class IndicatorHistory(NamedTuple):
    """A timeframe's indicators for all of its closed candles. Times are UTC seconds."""

    timeframe: Timeframe
    # When each candle opened, and the time of the first bar that saw it closed.
    opens: Ints
    known_from: Ints
    lines: list[Line]


class MarketHistory:
    """One symbol's timeframes and indicators, worked out for a span of bars at a time. Each span
    has its own warm-up, so no value depends on where a span begins. Threads may share one."""

    def __init__(self, scenario: Scenario, *, one_of_several: bool = False) -> None:
        """A span's M1 bars are some 7 MB, so `one_of_several` symbols holds only the latest, as
        does one with years of them."""
        package = scenario.session.package
        self._scenario, self._warm_up = scenario, package.warm_up_bars
        self._shown = sorted(package.timeframes, key=lambda data: -SECONDS[data.timeframe])
        self._first = scenario.bars.index(scenario.start)
        self._span_bars = max(SPAN_BARS, self._warm_up)
        sparing = one_of_several or len(scenario.bars) > _MOST_BARS_UNBUFFERED
        self._latest_bars = buffered(scenario.bars, _BUFFERED_BARS) if sparing else None
        self._span = lru_cache(maxsize=1 if one_of_several else 2)(self._work_out)
        self.references = {
            each.session.symbol: MarketHistory(each, one_of_several=one_of_several)
            for each in scenario.references
        }

    def frames(self, bar: int) -> list[Frame]:
        """As the bar opens, the largest timeframe first."""
        first, histories = self._span((bar - self._first) // self._span_bars)
        return [
            history.as_of(bar - first, max(data.candles, data.indicator_values))
            for history, data in zip(histories, self._shown, strict=True)
        ]

    def closed_frames(self, time: int) -> list[Frame]:
        """For a reference symbol, which may have no bar at that time."""
        last = self._scenario.bars.index(time) - 1
        _, histories = self._span(max(last - self._first, 0) // self._span_bars)
        return [
            history.closed_by(time, max(data.candles, data.indicator_values))
            for history, data in zip(histories, self._shown, strict=True)
        ]

    def indicators(self) -> list[IndicatorHistory]:
        """Every value that `frames` hands out at some bar, for the timeframes that have any."""
        times = self._scenario.bars.time
        parts: dict[Timeframe, list[IndicatorHistory]] = {
            data.timeframe: [] for data in self._shown if data.indicators
        }
        starts = range(self._first, len(times), self._span_bars) if parts else ()
        for number, begins in enumerate(starts):
            first, histories = self._span(number)
            own_times = times[first : begins + self._span_bars]
            for history, data in zip(histories, self._shown, strict=True):
                if data.indicators:
                    candles, seen_at = history.closed()
                    frame = history.as_of(len(own_times) - 1, len(candles))
                    # Those of the warm-up belong to the span before.
                    start = seen_at.searchsorted(begins - first) if number else 0
                    new = slice(start, len(frame.closed))
                    lines = [line._replace(values=line.values[new]) for line in frame.lines]
                    opens, known_from = candles.time[new], own_times[seen_at[new]]
                    part = IndicatorHistory(data.timeframe, opens, known_from, lines)
                    parts[data.timeframe].append(part)
        return [_joined(each) for each in parts.values() if each]

    def _work_out(self, number: int) -> tuple[int, list[History]]:
        scenario, begins = self._scenario, self._first + number * self._span_bars
        first = max(begins - self._warm_up, 0) if number else 0
        bars, broker = scenario.bars[first : begins + self._span_bars], scenario.session.broker
        histories = [
            History(bars, data.timeframe, broker, data.indicators, scenario.longer_history)
            for data in self._shown
        ]
        if (latest := self._latest_bars) is not None:
            for history in histories:
                history.read_bars_from(lambda a, b: latest[first + a : first + b])
        return first, histories


class Viewer:
    """Makes one symbol's views, and remembers what its trader has been shown."""

    def __init__(
        self, scenario: Scenario, history: MarketHistory, portfolio: Portfolio, held: Holdings
    ) -> None:
        self.history = history
        self.last_cycle: Cycle | None = None
        # How many of the portfolio's events came before that cycle.
        self.events_seen = 0
        self.notes = ""
        self._levels = shown_levels(scenario.session.package)
        self._scenario, self._portfolio, self._held = scenario, portfolio, held
        slowest_first = sorted(scenario.session.context, key=lambda p: -DEFAULT_VALID_HOURS[p.kind])
        self._artifacts = [
            (package, [a for a in scenario.artifacts if a.package == package.name])
            for package in slowest_first
        ]

    def forget(self) -> None:
        self.last_cycle, self.events_seen = None, len(self._portfolio.events)

    def view(self, due: TriggerScheduler, equity: float) -> View:
        """`equity` is the account's, which is the same for all of a minute's cycles."""
        session, portfolio, held = self._scenario.session, self._portfolio, self._held
        package, limits, now = session.package, portfolio.limits, due.time
        calendar = []
        if shown := package.calendar:
            back, ahead = shown.hours_back * HOUR, shown.hours_ahead * HOUR
            calendar = events_as_of(self._scenario.calendar, now, back, ahead)
        latest_trades = (t for t in reversed(portfolio.trades) if t.symbol == held.symbol)
        held.feed.seek(due.bar - 1)
        bid = held.feed.close
        return View(
            symbol=held.symbol,
            time=now,
            woken=due.woken,
            closes=due.day.closes if session.hours and due.day else None,
            bid=bid,
            spread=held.feed.spread,
            frames=self.history.frames(due.bar),
            context=[(p, a) for p, dated in self._artifacts if (a := in_force(dated, now))],
            calendar=calendar,
            positions=[OpenPosition(copy(p), held.profit(p, bid)) for p in held.positions],
            pending=[*map(copy, held.pending)],
            last_cycle=self.last_cycle,
            events=[e for e in portfolio.events[self.events_seen :] if e.symbol == held.symbol],
            halt=limits.halts[-1].reason if now < limits.halted_until else None,
            balance=portfolio.balance / 100,
            equity=equity,
            history=[*islice(latest_trades, package.trade_history)][::-1],
            condition=due.condition,
            notes=self.notes,
            references={
                name: of.closed_frames(now) for name, of in self.history.references.items()
            },
            levels=[(level, level_values(level, held.readings, due.bar)) for level in self._levels],
            today=day_so_far(session, portfolio, now, due.day.opens if due.day else now),
        )


def _joined(parts: list[IndicatorHistory]) -> IndicatorHistory:
    timeframes, opens, known_from, lines = zip(*parts, strict=True)
    whole = [
        pieces[0]._replace(values=np.concatenate([piece.values for piece in pieces]))
        for pieces in zip(*lines, strict=True)
    ]
    return IndicatorHistory(timeframes[0], np.concatenate(opens), np.concatenate(known_from), whole)


def level_values(level: Level, readings: Readings, bar: int) -> list[int]:
    """In points, as a bar opens."""
    count = SWINGS_SHOWN if level.kind == "swing" else 1
    return [*map(round, readings.latest(level, bar, count))]


def shown_levels(package: DataPackage) -> list[Level]:
    """Those that change least come first."""
    levels = []
    for period in ("last week", "yesterday"):
        if period in package.levels:
            levels += [Level(period, part) for part in ("high", "low", "close")]
    if "pivots" in package.levels:
        levels += [Level("pivot", part) for part in PIVOTS]
    levels += [
        Level("range", part, each.name) for each in package.ranges for part in ("high", "low")
    ]
    levels += [Level("swing", part, name) for name in package.swings for part in ("high", "low")]
    if "today" in package.levels:
        levels += [Level("today", part) for part in ("open", "high", "low")]
    return levels
