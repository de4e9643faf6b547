"""The yardstick for cycles: one at each day's opening and each close of a timeframe, which is what
a model gets that names no trigger of its own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cortiq.engine.days import trading_days
from cortiq.engine.entry_filter import filter_holds
from cortiq.market.candles import Ints
from cortiq.market.clock import DAY
from cortiq.market.timeframes import Timeframe, first_bars
from cortiq.session.filter import Filter
from cortiq.session.scenario import Scenario
from cortiq.trading.holdings import Holdings
from cortiq.trading.ranking import Screener


@dataclass(frozen=True)
class Beats:
    """The cycles of all symbols in order: each one's time, and the number of its symbol."""

    time: Ints
    symbol: Ints

    @staticmethod
    def of(each_symbols: Sequence[Ints]) -> "Beats":
        times = np.concatenate(each_symbols)
        symbols = np.repeat(np.arange(len(each_symbols)), [*map(len, each_symbols)])
        order = times.argsort(kind="stable")
        return Beats(times[order], symbols[order])

    def __len__(self) -> int:
        return len(self.time)

    def first(self, count: int) -> "Beats":
        return Beats(self.time[:count], self.symbol[:count])

    def after(self, count: int) -> "Beats":
        return Beats(self.time[count:], self.symbol[count:])

    def before(self, time: int) -> "Beats":
        return self.first(int(self.time.searchsorted(time)))

    def count(self, symbol: int, start: int, end: int) -> int:
        return int((self.symbol[slice(*self.time.searchsorted([start, end]))] == symbol).sum())


def day_numbers(scenario: Scenario, times: Ints) -> Ints:
    """Equal for times in one trading day. Without hours, days are the broker's."""
    session = scenario.session
    if not session.hours:
        return session.broker.walls(times) // DAY
    opens = [opens for opens, _ in session.hours.spans(scenario.start, scenario.end)]
    return np.searchsorted(opens, times, "right")


def account_beats(scenarios: Sequence[Scenario], timeframe: Timeframe) -> Beats:
    """For a flat account: a symbol outside the screen's top has none that day."""
    due = Beats.of([each.bars.time[beats(each, timeframe)] for each in scenarios])
    if not ((screen := scenarios[0].session.screen) and screen.top):
        return due
    screener = Screener(screen, [*map(Holdings, scenarios)])
    kept, first = np.zeros(len(due), bool), 0
    while first < len(due):
        time = due.time.item(first)
        in_top = np.array([screener.lets_through(each.session.symbol, time) for each in scenarios])
        day = slice(first, first := int(due.time.searchsorted(screener.day_end)))
        kept[day] = in_top[due.symbol[day]]
    return Beats(due.time[kept], due.symbol[kept])


def beats(scenario: Scenario, timeframe: Timeframe) -> Ints:
    """The bars on which those cycles fall for a flat trader: each waits for the filter to hold."""
    due = unfiltered_beats(scenario, timeframe)
    if scenario.session.filter == Filter():
        return due
    held, allowed = Holdings(scenario), np.zeros(len(scenario.bars), bool)
    for day in trading_days(scenario):
        if (first := max(day.first, 1)) < day.stop:
            allowed[first : day.stop] = filter_holds(held, first, day.stop)
    bars = np.flatnonzero(allowed)
    waited = np.unique(bars.searchsorted(due))
    return bars[waited[waited < len(bars)]]


def unfiltered_beats(scenario: Scenario, timeframe: Timeframe) -> Ints:
    bars = scenario.bars
    closes = np.zeros(len(bars), bool)
    closes[first_bars(bars.time, timeframe, scenario.session.broker)] = True
    due = np.zeros(len(bars), bool)
    for day in trading_days(scenario):
        # The very first bar has nothing before it to show.
        first = max(day.first, 1)
        due[first : day.stop] = closes[first : day.stop]
        due[first : min(first + 1, day.stop)] = True
    return np.flatnonzero(due)
