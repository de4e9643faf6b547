"""Series with answers that are known on paper."""

import math
from collections.abc import Callable

import numpy as np

from cortiq.calibration.rig import (
    PRICE,
    bar_of,
    expect,
    gross,
    keeps_to_sides,
    market,
    net,
    path,
    random_sides,
    scenario,
    trade,
    walk,
)
from cortiq.engine.fixed import FixedDecision, book_fixed
from cortiq.engine.replay import Replay
from cortiq.market.candles import Candles
from cortiq.prompt.decision import Decision, Trigger
from cortiq.prompt.view import View
from cortiq.trading.orders import Action

# An honest rule passes this many standard errors about once in 30,000 seeds.
STANDARD_ERRORS = 4


def flat(seed: int) -> None:
    """Flat prices: gross is exactly 0, and net exactly the costs."""
    sides = random_sides(seed)[:200]
    entries = sum(
        now not in (0, before) for before, now in zip([0, *sides[1:]], sides[1:], strict=False)
    )
    replay = trade(scenario(path([0] * 200), commission_per_lot=3.5), keeps_to_sides(sides))
    expect((gross(replay), net(replay)), (0, -7.0 * entries), "Gross and net")
    replay = trade(scenario(path([0] * 200, spread=4), slippage_points=1), keeps_to_sides(sides))
    expect(net(replay), -6.0 * entries, "Net with spread and slippage")


def step(seed: int) -> None:
    """One step: only a position that is open across it captures it."""
    at = 10 + seed % 10
    bars = path([0] * at + [50] * (30 - at))
    for first, stop, share in ((2, at, 0), (at, at + 1, 1), (at + 1, 28, 0), (2, 28, 1)):
        for side in (1, -1):
            sides = [side * (first <= bar < stop) for bar in range(30)]
            found = gross(trade(scenario(bars), keeps_to_sides(sides)))
            expect(found, side * 50 * share, f"Side {side:+} from bar {first} to {stop}")


def ramp(seed: int) -> None:
    """A ramp: holding earns the whole rise, less one round of costs."""
    slope = 1 + seed % 7
    bars = path(slope * np.arange(101), spread=3)
    for side in (1, -1):
        replay = trade(scenario(bars, commission_per_lot=2), keeps_to_sides([side] * 101))
        expect(net(replay), side * 100 * slope - 3 - 4, f"Net of side {side:+}")


def sawtooth(seed: int) -> None:
    """A sawtooth: turning at each tip earns every leg."""
    leg = 3 + seed % 5
    sides = [0, *([1] * leg + [-1] * leg) * 6]
    replay = trade(scenario(path(5 * np.cumsum(sides))), keeps_to_sides(sides))
    expect([t.gross for t in replay.portfolio.trades], [500 * leg] * 12, "Each leg, in cents")


def both_levels(seed: int) -> None:
    """A minute that touches the SL and the TP is booked at the SL."""
    reach, bars = 10 + seed % 20, path([0] * 4)
    spike = np.array([0, 0, reach, 0])
    bars = Candles.of(**bars.columns() | {"high": bars.high + spike, "low": bars.low - spike})
    for side in (1, -1):
        order = market(side, sl=PRICE - side * 5, tp=PRICE + side * 8)
        replay = book_fixed(
            Replay(scenario(bars)), [FixedDecision(bars.time.item(1), "KNOWN", [order])]
        )
        booked = [(t.reason, t.gross, t.ambiguous) for t in replay.portfolio.trades]
        expect(booked, [("SL", -500, True)], f"The exit of side {side:+}")


def random_walk(seed: int) -> None:
    """A driftless walk: no rule on the past makes money, and one that peeks is caught."""
    bars = walk(seed, 2500)

    def last_move(view: View, candles: int) -> int:
        return view.bid - int(view.frames[-1].closed.open[-candles:][:1].sum() or view.bid)

    def next_move(view: View) -> int:
        bar = bar_of(view.time)
        return int(bars.close[bar] - bars.open[bar])

    honest: dict[str, Callable[[View], int]] = {
        "Following the last candle": lambda view: last_move(view, 1),
        "Fading the last six": lambda view: -last_move(view, 6),
    }
    for name, rule in honest.items():
        expect(abs(_score(bars, rule)) < STANDARD_ERRORS, True, f"{name} is within chance")
    expect(_score(bars, next_move) > STANDARD_ERRORS, True, "A rule that peeks stands out")


def _score(bars: Candles, rule: Callable[[View], int]) -> float:
    """The mean trade, in standard errors."""

    def trader(view: View) -> Decision:
        closing = [Action("CLOSE")] * len(view.positions)
        return Decision((*closing, market(1 if rule(view) > 0 else -1)), Trigger(2))

    points = np.array([each.points for each in trade(scenario(bars), trader).portfolio.trades])
    return float(points.mean() / points.std() * math.sqrt(len(points)))


SERIES = (flat, step, ramp, sawtooth, both_levels, random_walk)
