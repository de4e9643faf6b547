"""A replay booked again under other conditions, with its decisions held fixed."""

import math
from dataclasses import replace

import numpy as np
from pydantic import Field

from cortiq.engine.fixed import FixedDecision, book_fixed
from cortiq.engine.replay import Replay
from cortiq.market.clock import MINUTE
from cortiq.prompt.decision import Cycle
from cortiq.records import Record, UserConfig
from cortiq.session.scenario import Scenario
from cortiq.trading.orders import Action

MAX_DELAY_MINUTES = 5
# The search for the break-even spread stops once it is known to within this share.
_CLOSE_ENOUGH = 0.05


class Change(UserConfig):
    """The costs, delay or reading of ambiguous bars with which a run is booked again."""

    spread: int = Field(0, ge=0, le=10**8, description="Points added to the spread.")
    slippage: int = Field(0, ge=0, le=10**8, description="Points added to the slippage.")
    commission: float | None = Field(
        None, ge=0, le=10**9, description="For a lot and side, in place of the session's."
    )
    delay: int = Field(0, ge=0, le=MAX_DELAY_MINUTES, description="Minutes.")
    optimistic: bool = Field(False, description="Ambiguous bars go the trade's way.")


class WhatIfResult(Record):
    """What a run makes under a change. `net_profit` is in the account's currency."""

    change: Change
    net_profit: float
    trades: int
    # Entries that the run made, and that are refused or come too late under the change.
    entries_lost: int


class BreakEven(Record):
    """The added spread, and the added commission, that would each take all of the profit."""

    # Added points, found by booking again.
    spread: int
    # Added money for a lot and side, at the run's own sizes.
    commission: float


def as_played(replay: Replay) -> Scenario:
    """The scenario up to the last bar played, which a cancel or the cycle cap makes earlier."""
    scenario, simulator = replay.scenario, replay.simulator
    if not simulator.cut_short:
        return scenario
    return replace(scenario, end=simulator.timeline.item(simulator.minutes_played))


class WhatIf:
    """Books a finished replay's decisions again under other costs or delays."""

    def __init__(self, replay: Replay) -> None:
        self._replay, self._scenario = replay, as_played(replay)
        # What was dropped stays dropped: the model was told so, and never managed it.
        self._decisions = [
            FixedDecision(cycle.time, cycle.symbol, actions)
            for cycle in replay.cycles
            if (actions := _accepted(cycle))
        ]
        self._results: dict[Change, WhatIfResult] = {}

    def book(self, change: Change) -> Replay:
        session, costs = self._scenario.session, self._scenario.session.costs
        changed = {
            "extra_spread_points": costs.extra_spread_points + change.spread,
            "slippage_points": costs.slippage_points + change.slippage,
            "commission_per_lot": (
                costs.commission_per_lot if change.commission is None else change.commission
            ),
        }
        session = session.model_copy(update={"costs": costs.model_copy(update=changed)})
        again = Replay(replace(self._scenario, session=session, optimistic=change.optimistic))
        delay = change.delay * MINUTE
        return book_fixed(
            again, (each._replace(time=each.time + delay) for each in self._decisions)
        )

    def result(self, change: Change) -> WhatIfResult:
        if change not in self._results:
            again = self.book(change)
            self._results[change] = WhatIfResult(
                change=change,
                net_profit=_net(again),
                trades=len(again.portfolio.trades),
                entries_lost=_entries(self._replay) - _entries(again),
            )
        return self._results[change]

    @property
    def usual_spread(self) -> int:
        """The mean that the trades paid, but at least the symbol's typical spread and a tick."""
        spec, trades = self._scenario.spec, self._replay.portfolio.trades
        mean = round(float(np.mean([trade.spread for trade in trades]))) if trades else 0
        return max(mean, spec.spread, spec.tick)

    def usual_changes(self) -> list[Change]:
        """Each of the three costs adds about one spread to a trade."""
        spread, tick = self.usual_spread, self._scenario.spec.tick
        extra = float(f"{spread * self._point_money() / self._lots() / 2:.2g}")
        commission = round(self._scenario.session.costs.commission_per_lot + extra, 8)
        return [
            Change(spread=spread),
            Change(slippage=math.ceil(spread / 2 / tick) * tick),
            Change(commission=commission),
            Change(delay=1),
            Change(delay=MAX_DELAY_MINUTES),
            *([Change(optimistic=True)] if self._replay.simulator.ambiguous_fills else []),
        ]

    def break_even(self) -> BreakEven | None:
        """None for a run that made no profit."""
        net = _net(self._replay)
        if net <= 0:
            return None

        def gone(points: int) -> bool:
            return self.result(Change.model_construct(spread=points)).net_profit <= 0

        # A wider spread also hits more stops, so this is only where to start looking.
        low, high = 0, math.ceil(net / self._point_money())
        if gone(self.usual_spread):
            high = self.usual_spread
        else:
            low, high = self.usual_spread, max(high, self.usual_spread + 1)
        while not gone(high):
            low, high = high, math.ceil(high * 1.5)
        while high - low > max(high * _CLOSE_ENOUGH, 1):
            middle = (low + high) // 2
            low, high = (low, middle) if gone(middle) else (middle, high)
        return BreakEven(spread=high, commission=float(f"{net / self._lots() / 2:.4g}"))

    def _lots(self) -> float:
        return self._scenario.spec.lots(sum(trade.steps for trade in self._replay.portfolio.trades))

    def _point_money(self) -> float:
        """What one point on every trade comes to."""
        return math.fsum(t.steps * t.point_value for t in self._replay.portfolio.trades)


def _accepted(cycle: Cycle) -> list[Action]:
    if not cycle.results:
        return []
    pairs = zip(cycle.held_fixed(), cycle.results, strict=True)
    return [action for action, result in pairs if not result.dropped]


def _net(replay: Replay) -> float:
    return sum(trade.net for trade in replay.portfolio.trades) / 100


def _entries(replay: Replay) -> int:
    return sum(
        not result.dropped and result.action.type in ("BUY", "SELL")
        for cycle in replay.cycles
        for result in cycle.results
    )
