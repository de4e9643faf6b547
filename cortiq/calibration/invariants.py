"""What holds on any prices."""

from dataclasses import replace

import numpy as np

from cortiq.analysis.results import results
from cortiq.calibration.rig import (
    RuleTrader,
    bar_of,
    bracketing,
    expect,
    keeps_to_sides,
    random_sides,
    scenario,
    trade,
    walk,
)
from cortiq.engine.replay import Replay
from cortiq.market.candles import PRICES, Candles


def idle(seed: int) -> None:
    """Never trading keeps equity constant."""
    replay = trade(
        scenario(walk(seed, 200, spread=3), commission_per_lot=5), keeps_to_sides([0] * 200)
    )
    expect(set(results(replay).equity.equity), {10**6}, "Equity")


def scaling(seed: int) -> None:
    """Scaling all prices, and the capital, leaves returns unchanged."""
    bars, factor = walk(seed, spread=3), 2 + seed % 9
    scaled = {name: getattr(bars, name) * factor for name in (*PRICES, "spread")}
    one = trade(scenario(bars), bracketing(seed))
    other = trade(
        scenario(Candles(**bars.columns() | scaled), 10**6 * factor), bracketing(seed, factor)
    )
    expect(
        [t.net for t in other.portfolio.trades],
        [t.net * factor for t in one.portfolio.trades],
        "Nets",
    )
    expect(results(other).metrics.return_pct, results(one).metrics.return_pct, "The return")


def mirroring(seed: int) -> None:
    """Mirroring every position mirrors gross and keeps the costs."""
    costly, sides = scenario(walk(seed), commission_per_lot=3.5), random_sides(seed)
    one, other = (
        trade(costly, keeps_to_sides([way * s for s in sides])).portfolio.trades for way in (1, -1)
    )
    mirrored = [(-t.gross, t.commission) for t in one]
    expect([(t.gross, t.commission) for t in other], mirrored, "Gross and commission")


def turnover(seed: int) -> None:
    """More turnover never costs less, and holding for longer costs no more."""
    costly = scenario(walk(seed, 240, spread=2), commission_per_lot=3.5)
    for every in (240, 60, 20, 6):
        sides = [int(bar % every != 0) for bar in range(240)]
        found = results(trade(costly, keeps_to_sides(sides))).metrics
        rounds = 240 // every
        expect(found.commission + found.spread_cost, -9.0 * rounds, f"Costs of {rounds} trades")


def appending(seed: int) -> None:
    """Appending bars changes nothing earlier."""
    bars, cut = walk(seed, spread=3), 100 + seed % 400
    short, long = (trade(scenario(each), bracketing(seed)) for each in (bars[:cut], bars))
    ended = [each for each in short.portfolio.trades if each.reason != "END"]
    expect(
        [t for t in long.portfolio.trades if bar_of(t.close_time) < cut], ended, "Earlier trades"
    )
    expect(long.cycles[: len(short.cycles)], short.cycles, "Earlier cycles")


def no_look_ahead(seed: int) -> None:
    """Rewriting the future changes no earlier prompt."""
    bars, before, after = walk(seed, spread=3), list[str](), list[str]()
    cycles = trade(scenario(bars), bracketing(seed), before).cycles
    kept = 1 + seed % len(cycles)
    cut = bars.index(cycles[kept - 1].time)
    rewritten = Candles.join([bars[:cut], walk(seed + 1, spread=9).shifted(500)[cut:]])
    trade(scenario(rewritten), bracketing(seed), after)
    expect(after[:kept], before[:kept], "Prompts up to the change")


def independence(seed: int) -> None:
    """Batch size, pausing and earlier runs change nothing."""
    played = scenario(walk(seed, spread=3), commission_per_lot=3.5)
    first = trade(played, bracketing(seed))
    trade(scenario(walk(seed + 1)), bracketing(seed + 1))
    batched = trade(replace(played, batch_size=1 + seed % 50), bracketing(seed))
    expect(results(batched), results(first), "Results in other batches, after another run")
    resumed, trader = Replay(played), RuleTrader(played, bracketing(seed))
    resumed.run(trader, until=lambda: len(resumed.cycles) == seed % len(first.cycles))
    # A paused run is looked at before it goes on.
    results(resumed)
    resumed.run(trader)
    expect(results(resumed), results(first), "Results after a pause")
    expect(bool(np.ptp(results(first).equity.equity)), True, "The trader traded")


INVARIANTS = (idle, scaling, mirroring, turnover, appending, no_look_ahead, independence)
