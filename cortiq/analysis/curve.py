"""The equity curve, reduced to what figures and charts need."""

import math
from dataclasses import dataclass

import numpy as np

from cortiq.engine.replay import Replay
from cortiq.market.candles import Floats, Ints
from cortiq.market.clock import DAY, Clock
from cortiq.trading.equity import with_peaks
from cortiq.trading.feed import PriceFeed

CURVE_POINTS = 3000


@dataclass(frozen=True)
class Curve:
    """Equity and drawdown, in the account's currency."""

    max_drawdown: float
    max_drawdown_pct: float
    # At the close of each of the broker's days.
    days: Ints
    daily_equity: Floats
    # At most CURVE_POINTS minutes; each drawdown is the deepest since the point before.
    time: Ints
    equity: Floats
    drawdown: Floats
    # What 1 became, spread evenly over the symbols with no leverage and no costs.
    buy_and_hold: Floats


def equity_curve(replay: Replay) -> Curve:
    simulator = replay.simulator
    played = simulator.timeline[: simulator.minutes_played]
    # The spacing follows the whole window, so the points stay put as a run grows.
    spacing = max(math.ceil(len(simulator.timeline) / CURVE_POINTS), 1)
    points = np.minimum(np.arange(spacing, len(played) + spacing, spacing), len(played)) - 1
    days, day_ends = broker_days(played, replay.scenario.session.broker)
    equity, drawdown = np.empty(len(points)), np.zeros(len(points))
    daily, growth = np.empty(len(days)), np.zeros(len(points))
    feeds = [engine.feed for engine in simulator.engines]
    first_opens = [*map(_first_open, feeds)]
    first, deepest_share = 0, 0.0
    for (times, close, worst), peaks in with_peaks(simulator.marks(), replay.scenario.capital):
        stop = first + len(times)
        inside = slice(*day_ends.searchsorted((first, stop)))
        daily[inside] = close[day_ends[inside] - first]
        inside = slice(*points.searchsorted((first, stop)))
        equity[inside] = close[points[inside] - first]
        for feed, first_open in zip(feeds, first_opens, strict=True):
            growth[inside] += _growth(feed, first_open, played[points[inside]]) / len(feeds)
        falls = peaks - worst
        # A point's minutes may begin in the batch before, so it keeps the deeper of the two falls.
        touched = np.arange(first // spacing, (stop - 1) // spacing + 1)
        starts = np.maximum(touched * spacing - first, 0)
        drawdown[touched] = np.maximum(drawdown[touched], np.maximum.reduceat(falls, starts))
        falls /= peaks
        deepest_share = max(deepest_share, float(falls.max()))
        first = stop
    return Curve(
        max_drawdown=float(drawdown.max(initial=0)),
        max_drawdown_pct=100 * deepest_share,
        days=days,
        daily_equity=daily,
        time=played[points],
        equity=equity,
        drawdown=drawdown,
        buy_and_hold=growth,
    )


def _first_open(feed: PriceFeed) -> int:
    if feed.first == feed.end:
        return 1
    feed.seek(feed.first)
    return max(feed.open, 1)


def _growth(feed: PriceFeed, first_open: int, times: Ints) -> Floats:
    """The last close at each time over the window's first open; 1 before there is one."""
    bars = np.asarray(feed.times).searchsorted(times, "right") - 1
    growth = np.ones(len(bars))
    if len(bars):
        for batch, _ in feed.batches(max(bars.item(0), feed.first), bars.item(-1) + 1):
            inside = slice(*bars.searchsorted((batch.first, batch.stop)))
            growth[inside] = batch.close[bars[inside] - batch.first] / first_open
    return growth


def broker_days(times: Ints, broker: Clock) -> tuple[Ints, Ints]:
    """The days that hold some times, as midnights on the broker's clock, and each one's last."""
    if not len(times):
        return times, times
    first, last = (broker.wall(times.item(end)) // DAY for end in (0, -1))
    days = np.arange(first, last + 1) * DAY
    stops = times.searchsorted(broker.utcs(days + DAY))
    traded = np.diff(stops, prepend=0) > 0
    return days[traded], stops[traded] - 1
