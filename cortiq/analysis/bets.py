"""A replay's positions, each reduced to what a random trader can copy."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from cortiq.analysis.copied_rules import Entry
from cortiq.engine.replay import Replay
from cortiq.market.candles import Floats
from cortiq.trading.feed import PriceFeed
from cortiq.trading.management import Management
from cortiq.trading.orders import LONG
from cortiq.trading.positions import Event, Trade

# How many times its stake after a win a trader must stake after a loss to count as chasing losses.
CHASING = 1.25


class Part(NamedTuple):
    """A share of a position that was closed at once, and the bars for which it was held."""

    steps: int
    bars: int
    # Ended by the trader: by CLOSE, a moved TP or a stop that it tightened. Else by the market,
    # the clock or the entry's managed rules.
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
    # Its managed rules, and the entry that their prices belong to.
    managed: tuple[Management, Entry] | None = None
    ended_by_condition: bool = False
    # For a stop order that filled within its bar: the points from the opening quote to the fill.
    past_open: int = 0
    # Its bars and points are this symbol's.
    symbol: str = ""
    # What a point on one lot step was worth, in the account's currency.
    point_value: float = 1.0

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
        return not trade.rule and moved.get(trade.reason, trade.reason in ("CLOSE", "STOP_OUT"))

    bar = feed.index(fill.time)
    parts = [Part(t.steps, feed.index(t.held_until) - bar, chosen(t)) for t in trades]
    stop, widest = distance(fill.sl, -1), distance(widest_sl, -1)
    last, rules = trades[-1], trades[-1].fill.management
    bid = fill.price - last.fill.spread if fill.side == LONG else fill.price
    feed.seek(bar)
    by_stop = fill.note == "STOP" and not last.fill.at_open
    return Bet(
        bar=bar,
        side=fill.side,
        stop=stop,
        target=distance(fill.tp, 1),
        by_limit=fill.note == "LIMIT",
        parts=tuple(parts),
        net=sum(trade.net for trade in trades),
        widened=widest / stop if widest and stop and stop > 0 else 1.0,
        stopped=last.reason == "SL" and last.sl == widest_sl,
        at_risk=max(widest or 0, 0) * sum(t.gross / t.points for t in trades if t.points),
        closed_at=last.points if last.reason == "CLOSE" and not last.rule else None,
        managed=(rules, Entry(fill.side, fill.price, bid)) if rules else None,
        past_open=fill.side * (bid - feed.open) if by_stop else 0,
        ended_by_condition=last.rule == "EXIT_WHEN",
        symbol=fill.symbol,
        point_value=last.point_value,
    )


def by_symbol(bets: list[Bet]) -> dict[str, list[int]]:
    """The places in the list of each symbol's bets."""
    places = defaultdict(list)
    for place, bet in enumerate(bets):
        places[bet.symbol].append(place)
    return places


def stakes_if_chasing(bets: list[Bet]) -> Floats | None:
    """Each bet's stake, in no unit, for a trader who stakes clearly more after a loss.

    A trader sees one symbol's trades, so each bet is set against the others on its symbol.
    """
    stops = [bet.stop or 0 for bet in bets]
    stakes = np.array([float(bet.steps) for bet in bets]) * (stops if min(stops) > 0 else 1)
    earlier, following = [], []
    for places in by_symbol(bets).values():
        stakes[places] /= np.exp(np.log(stakes[places]).mean())
        earlier += places[:-1]
        following += places[1:]
    after_loss = np.array([bets[place].net < 0 for place in earlier], bool)
    later = np.log(stakes[following])
    if after_loss.all() or not after_loss.any():
        return None
    raised = np.exp(later[after_loss].mean() - later[~after_loss].mean())
    return stakes if raised > CHASING else None


def overlap(bets: list[Bet]) -> float:
    """How many times the variance of independent bets one symbol's have, by being open together.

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
