"""The equity curve, reduced to what figures and charts need."""

from dataclasses import dataclass

import numpy as np

from cortiq.engine.replay import Replay
from cortiq.market.candles import Floats, Ints
from cortiq.market.clock import DAY
from cortiq.trading.equity import with_drawdown

CURVE_POINTS = 3000


@dataclass(frozen=True)
class Curve:
    max_drawdown: float
    max_drawdown_pct: float
    # At the close of each of the broker's days.
    days: Ints
    daily_equity: Floats
    # At most CURVE_POINTS bars; each drawdown is the deepest since the point before.
    bars: Ints
    equity: Floats
    drawdown: Floats


def equity_curve(replay: Replay) -> Curve:
    scenario, simulator = replay.scenario, replay.simulator
    first, count = simulator.first, simulator.bar - simulator.first
    # The spacing follows the whole window, so the points stay put as a run grows.
    spacing = -(-(simulator.end - first) // CURVE_POINTS) or 1
    points = np.minimum(np.arange(spacing, count + spacing, spacing), count) + first - 1
    days, day_ends = _broker_days(replay)
    equity, drawdown = np.empty(len(points)), np.zeros(len(points))
    daily, deepest_share = np.empty(len(days)), 0.0
    for (rows, close, worst), peaks in with_drawdown(simulator.marks(), scenario.capital):
        for bars, values in ((points, equity), (day_ends, daily)):
            inside = slice(*bars.searchsorted((rows.start, rows.stop)))
            values[inside] = close[bars[inside] - rows.start]
        falls = peaks - worst
        a, b = (rows.start - first) // spacing, (rows.stop - 1 - first) // spacing + 1
        starts = np.maximum(np.arange(a, b) * spacing + first - rows.start, 0)
        np.maximum(drawdown[a:b], np.maximum.reduceat(falls, starts), out=drawdown[a:b])
        deepest_share = max(deepest_share, float((falls / peaks).max()))
    deepest = float(drawdown.max(initial=0))
    return Curve(deepest, 100 * deepest_share, days, daily, points, equity, drawdown)


def _broker_days(replay: Replay) -> tuple[Ints, Ints]:
    """The days with bars played, as midnights on the broker's clock, and each one's last bar."""
    first, broker = replay.simulator.first, replay.scenario.session.broker
    times = replay.scenario.bars.time[first : replay.simulator.bar]
    if not len(times):
        return times, times
    days = (
        np.arange(broker.wall(times.item(0)) // DAY, broker.wall(times.item(-1)) // DAY + 1) * DAY
    )
    stops = times.searchsorted(broker.utcs(days + DAY))
    traded = np.diff(stops, prepend=0) > 0
    return days[traded], stops[traded] + first - 1
