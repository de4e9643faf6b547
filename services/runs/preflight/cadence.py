"""The yardstick for cycles: one at each day's opening and each close of a timeframe, which is what
a model gets that names no trigger of its own."""

import numpy as np

from cortiq.engine.days import trading_days
from cortiq.market.candles import Ints
from cortiq.market.timeframes import Timeframe, first_bars
from cortiq.session.scenario import Scenario


def beats(scenario: Scenario, timeframe: Timeframe) -> Ints:
    """The bars on which those cycles fall."""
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
