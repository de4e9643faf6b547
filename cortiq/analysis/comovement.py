"""How far an account's positions were one and the same bet, on whatever symbols."""

from statistics import median

import numpy as np

from cortiq.analysis.bets import Bet, by_symbol, overlap
from cortiq.engine.replay import Replay
from cortiq.market.candles import Floats, Ints
from cortiq.trading.feed import PriceFeed

# Related markets follow each other loosely from minute to minute, so moves are taken over spans
# of up to this many minutes, of which a usual position lasts at least `_SPANS_HELD`.
_LONGEST_SPAN, _SPANS_HELD = 15, 4


def comovement(replay: Replay, bets: list[Bet]) -> float:
    """How many times the variance of independent bets these have.

    Over several symbols it is measured: the account's squared gains, span by span, over the sum of
    each position's own. Ten equal buys of ten copies of a symbol give 10, and of unrelated ones 1.
    """
    groups = by_symbol(bets)
    if len(groups) == 1:
        return overlap(bets)
    usual = median(bet.parts[-1].bars for bet in bets)
    span = int(min(max(usual // _SPANS_HELD, 1), _LONGEST_SPAN))
    minutes = replay.simulator.timeline[: replay.simulator.minutes_played]
    ends = np.append(minutes[span - 1 : -1 : span], minutes[-1])
    together, apart = np.zeros(len(ends)), 0.0
    for symbol, places in groups.items():
        feed = replay.symbols[symbol].held.feed
        times = np.asarray(feed.times)
        moves = _moves(feed, times.searchsorted(ends, "right") - 1)
        for bet in (bets[place] for place in places):
            lasts = [min(bet.bar + max(part.bars, 1), len(times)) - 1 for part in bet.parts]
            held = minutes.searchsorted([times[bet.bar], *(times[lasts] + 1)])
            # To the nearest span, so that one position never shares a span with its successor.
            first, *stops = ((held + span // 2) // span).tolist()
            gains = np.zeros(max(stops) - first)
            for part, stop in zip(bet.parts, stops, strict=True):
                gains[: stop - first] += part.steps * moves[first:stop]
            gains *= bet.side * bet.point_value
            together[first : first + len(gains)] += gains
            apart += float(gains @ gains)
    return max(round(float(together @ together) / apart, 6), 1.0) if apart else 1.0


def _moves(feed: PriceFeed, bars: Ints) -> Floats:
    """In points, up to the close of each of these bars from that of the one before it."""
    bars = np.maximum(np.append(feed.first - 1, bars), 0)
    closes = np.empty(len(bars))
    for batch, _ in feed.batches(bars.item(0), bars.item(-1) + 1):
        inside = slice(*bars.searchsorted((batch.first, batch.stop)))
        closes[inside] = batch.close[bars[inside] - batch.first]
    return np.diff(closes)
