"""The yardstick for cycles: one at each day's opening and each close of a timeframe, which is what
a model gets that names no trigger of its own."""

import numpy as np

from cortiq.engine.days import trading_days
from cortiq.engine.entry_filter import filter_holds
from cortiq.market.candles import Ints
from cortiq.market.timeframes import Timeframe, first_bars
from cortiq.session.filter import Filter
from cortiq.session.scenario import Scenario
from cortiq.trading.holdings import Holdings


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
