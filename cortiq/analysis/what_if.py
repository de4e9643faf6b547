"""A replay booked again under other conditions, with its decisions held fixed."""

import math
from collections import defaultdict
from dataclasses import replace
from statistics import fmean

from pydantic import Field

from cortiq.engine.fixed import FixedDecision, book_fixed
from cortiq.engine.replay import Replay
from cortiq.market.clock import MINUTE
from cortiq.prompt.decision import Cycle
from cortiq.records import Record, UserConfig
from cortiq.session.scenario import Scenario
from cortiq.trading.orders import Action
from cortiq.wording import counted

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
    # Points differ from one symbol to the next, so several are changed by a share.
    spread_pct: int = Field(0, ge=0, le=10**8, description="Of each symbol's usual spread, added.")
    slippage_pct: int = Field(0, ge=0, le=10**8, description="The same, added to the slippage.")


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
    # With several symbols, `spread` is in percent of each one's usual spread.
    spread_in_pct: bool = False

    @property
    def added_spread(self) -> str:
        return f"{self.spread:,}%" if self.spread_in_pct else counted(self.spread, "point")


def as_played(replay: Replay, symbol: str | None = None) -> Scenario:
    """A symbol's scenario, by default the first's, up to the last bar played. A cancel, the cycle
    cap or a challenge makes that earlier."""
    scenario = replay.symbols[symbol].scenario if symbol else replay.scenario
    simulator = replay.simulator
    if not simulator.cut_short:
        return scenario
    return replace(scenario, end=simulator.timeline.item(simulator.minutes_played))


class WhatIf:
    """Books a finished replay's decisions again under other costs or delays."""

    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._scenarios = {symbol: as_played(replay, symbol) for symbol in replay.symbols}
        self._several = len(self._scenarios) > 1
        # In points, by symbol.
        self.usual_spreads = self._usual_spreads()
        # What was dropped stays dropped: the model was told so, and never managed it.
        self._decisions = [
            FixedDecision(cycle.acts_at or cycle.time, cycle.symbol, actions)
            for cycle in replay.cycles
            if (actions := _accepted(cycle))
        ]
        self._results: dict[Change, WhatIfResult] = {}

    def book(self, change: Change) -> Replay:
        again = Replay([self._changed(symbol, change) for symbol in self._scenarios])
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

    def usual_changes(self) -> list[Change]:
        """Each of the three costs adds about one spread to a trade."""
        extra = float(f"{self._spread_money() / self._lots() / 2:.2g}")
        commission = round(self._replay.scenario.session.costs.commission_per_lot + extra, 8)
        slips = Change(slippage_pct=50)
        if not self._several:
            slips = Change(
                slippage=self._points(self._replay.scenario.session.symbol, 50, in_ticks=True)
            )
        return [
            self._wider(self._one_spread),
            slips,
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

        def gone(added: int) -> bool:
            return self.result(self._wider(added)).net_profit <= 0

        # A wider spread also hits more stops, so this is only where to start looking.
        usual = self._one_spread
        guess = math.ceil(net * usual / self._spread_money())
        low, high = (0, usual) if gone(usual) else (usual, max(guess, usual + 1))
        while not gone(high):
            low, high = high, math.ceil(high * 1.5)
        while high - low > max(high * _CLOSE_ENOUGH, 1):
            middle = (low + high) // 2
            low, high = (low, middle) if gone(middle) else (middle, high)
        commission = float(f"{net / self._lots() / 2:.4g}")
        return BreakEven(spread=high, commission=commission, spread_in_pct=self._several)

    @property
    def _one_spread(self) -> int:
        """As `_wider` counts: in points for one symbol, and in percent for several."""
        return 100 if self._several else self.usual_spreads[self._replay.scenario.session.symbol]

    def _wider(self, added: int) -> Change:
        return Change().model_copy(update={"spread_pct" if self._several else "spread": added})

    def _changed(self, symbol: str, change: Change) -> Scenario:
        scenario = self._scenarios[symbol]
        costs = scenario.session.costs
        spread = change.spread + self._points(symbol, change.spread_pct)
        slippage = change.slippage + self._points(symbol, change.slippage_pct, in_ticks=True)
        changed = {
            "extra_spread_points": costs.extra_spread_points + spread,
            "slippage_points": costs.slippage_points + slippage,
            "commission_per_lot": (
                costs.commission_per_lot if change.commission is None else change.commission
            ),
        }
        # It ends where the run did, whatever a challenge would now say.
        terms = {"costs": costs.model_copy(update=changed), "challenge": None}
        session = scenario.session.model_copy(update=terms)
        return replace(scenario, session=session, optimistic=change.optimistic)

    def _points(self, symbol: str, percent: int, *, in_ticks: bool = False) -> int:
        """That share of a symbol's usual spread, rounded up."""
        step = self._scenarios[symbol].spec.tick if in_ticks else 1
        return math.ceil(self.usual_spreads[symbol] * percent / 100 / step) * step

    def _usual_spreads(self) -> dict[str, int]:
        """The mean that its trades paid, but at least a symbol's typical spread and a tick."""
        paid = defaultdict(list)
        for trade in self._replay.portfolio.trades:
            paid[trade.symbol].append(trade.spread)
        return {
            name: max(round(fmean(paid[name] or [0])), each.spec.spread, each.spec.tick)
            for name, each in self._scenarios.items()
        }

    def _lots(self) -> float:
        trades = self._replay.portfolio.trades
        return math.fsum(self._scenarios[t.symbol].spec.lots(t.steps) for t in trades)

    def _spread_money(self) -> float:
        """What one usual spread on every trade comes to."""
        trades, usual = self._replay.portfolio.trades, self.usual_spreads
        return math.fsum(t.steps * t.point_value * usual[t.symbol] for t in trades)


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
