"""A replay's positions, each reduced to what a random trader can copy."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from cortiq.engine.replay import Replay
from cortiq.market.candles import Floats
from cortiq.trading.feed import PriceFeed
from cortiq.trading.positions import Event, Trade

# How many times its stake after a win a trader must stake after a loss to count as chasing losses.
CHASING = 1.25


class Part(NamedTuple):
    """A share of a position that was closed at once, and the bars for which it was held."""

    steps: int
    bars: int
    # Ended by the trader: by CLOSE, a moved target or a tightened stop. Else by market or clock.
    chosen: bool


class Bet(NamedTuple):
    """One position. Its partial closes are not separate bets."""

    bar: int
    side: int
    # Points from the fill, as the position opened.
    stop: int | None
    target: int | None
    by_limit: bool
    parts: tuple[Part, ...]
    # In cents.
    net: int
    # Its widest stop as a multiple of the first, and whether it ended there.
    widened: float = 1.0
    stopped: bool = False
    # In cents: what it would have lost there.
    at_risk: float = 0.0
    # The points that it stood at where the trader ended it with CLOSE.
    closed_at: int | None = None

    @property
    def steps(self) -> int:
        return sum(part.steps for part in self.parts)


def bets_of(replay: Replay) -> list[Bet]:
    fills = {event.order: event for event in replay.portfolio.events if event.kind == "filled"}
    closes = defaultdict(list)
    for trade in replay.portfolio.trades:
        closes[trade.order].append(trade)
    widest: dict[int, int] = {}
    for event in replay.portfolio.events:
        if event.sl is None:
            continue
        if event.kind == "filled" or (
            event.order in widest and event.side * (event.sl - widest[event.order]) < 0
        ):
            widest[event.order] = event.sl
    return [
        _bet(replay.symbols[fill.symbol].held.feed, fill, closes[order], widest.get(order))
        for order, fill in fills.items()
        if order in closes
    ]


def _bet(feed: PriceFeed, fill: Event, trades: list[Trade], widest_sl: int | None) -> Bet:
    def distance(level: int | None, way: int) -> int | None:
        return None if level is None else way * fill.side * (level - fill.price)

    def chosen(trade: Trade) -> bool:
        moved = {"SL": trade.sl != widest_sl, "TP": trade.tp != fill.tp}
        return moved.get(trade.reason, trade.reason in ("CLOSE", "STOP_OUT"))

    bar = feed.index(fill.time)
    parts = [Part(t.steps, feed.index(t.held_until) - bar, chosen(t)) for t in trades]
    stop, widest = distance(fill.sl, -1), distance(widest_sl, -1)
    return Bet(
        bar=bar,
        side=fill.side,
        stop=stop,
        target=distance(fill.tp, 1),
        by_limit=fill.note == "LIMIT",
        parts=tuple(parts),
        net=sum(trade.net for trade in trades),
        widened=widest / stop if widest and stop and stop > 0 else 1.0,
        stopped=trades[-1].reason == "SL" and not parts[-1].chosen,
        at_risk=max(widest or 0, 0) * sum(t.gross / t.points for t in trades if t.points),
        closed_at=trades[-1].points if trades[-1].reason == "CLOSE" else None,
    )


def stakes_if_chasing(bets: list[Bet]) -> Floats | None:
    """Each bet's stake, in no unit, for a trader who stakes clearly more after a loss."""
    stops = [bet.stop or 0 for bet in bets]
    stakes = np.array([float(bet.steps) for bet in bets]) * (stops if min(stops) > 0 else 1)
    after_loss, later = np.array([bet.net < 0 for bet in bets[:-1]], bool), np.log(stakes[1:])
    if after_loss.all() or not after_loss.any():
        return None
    raised = np.exp(later[after_loss].mean() - later[~after_loss].mean())
    return stakes if raised > CHASING else None


def overlap(bets: list[Bet]) -> float:
    """How many times the variance of independent bets these have, through being open together.

    Three equal buys held over the same bars are one bet made three times, and give 3.
    """
    rows = [(b.bar, b.bar + part.bars, b.side * part.steps) for b in bets for part in b.parts]
    apart = 0.0
    for bet in bets:
        left, since = bet.steps, 0
        for part in bet.parts:
            apart += left**2 * (part.bars - since)
            left, since = left - part.steps, part.bars
    if not apart:
        return 1.0
    opens, closes, sizes = np.array(rows, np.float64).T
    bars = np.concatenate((opens, closes))
    order = bars.argsort()
    held = np.concatenate((sizes, -sizes))[order].cumsum()
    together = float((held[:-1] ** 2 * np.diff(bars[order])).sum())
    return max(round(together / apart, 6), 1.0)
