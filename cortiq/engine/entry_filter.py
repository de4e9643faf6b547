"""The session's filter: when a flat trader is worth consulting."""

import numpy as np

from cortiq.market.candles import first_true
from cortiq.market.gaps import Flags
from cortiq.trading.holdings import Holdings

_BARS_AT_ONCE = 1440


def first_allowed(held: Holdings, first: int, stop: int) -> int:
    """The first bar from `first` at which the filter holds, or `stop` if none before it does."""
    # Mostly the cycle that is due can go ahead, so its bar is tried alone.
    end = first + 1
    while first < stop:
        if (hit := first_true(filter_holds(held, first, end))) >= 0:
            return first + hit
        first, end = end, min(end + _BARS_AT_ONCE, stop)
    return stop


def filter_holds(held: Holdings, first: int, stop: int) -> Flags:
    """For each bar from `first` up to `stop`."""
    session, feed = held.scenario.session, held.feed
    allowed = ~held.news_blackout.covers(held.scenario.bars.time[first:stop])
    if conditions := session.filter_conditions:
        holding = [held.readings.holding(condition, first, stop) for condition in conditions]
        allowed &= np.logical_or.reduce(holding)
    if session.filter.max_spread_points is not None:
        # The last closed bar's, as a cycle knows nothing of its own.
        spreads = [batch.spread[rows] for batch, rows in feed.batches(first - 1, stop - 1)]
        allowed &= np.concatenate(spreads) <= session.filter.max_spread_points
    return allowed
