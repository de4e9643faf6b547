"""Whether a run is still worth paying for: Wald's sequential test, with its lower boundary alone.

It asks whether the closed positions come from a trader with a real edge or from a losing one. It
never stops a run that is ahead, so it adds no false passes.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from cortiq.analysis.bets import Bet, Part, overlap
from cortiq.analysis.verdict import FEWEST_TRADES
from cortiq.market.clock import MINUTE
from cortiq.trading.portfolio import Portfolio
from cortiq.trading.positions import Trade

# The two traders that are told apart, by their mean result in R.
WORTH_FINDING, LOSING = 0.15, -0.2
# How many times likelier the losing one must be. The other gets there once in as many runs, or so.
ODDS = 20


@dataclass(slots=True)
class Amounts:
    """Running sums of positive amounts of money."""

    count: int = 0
    total: float = 0.0
    squares: float = 0.0

    def add(self, amount: float) -> None:
        if amount > 0:
            self.count += 1
            self.total += amount
            self.squares += amount**2

    @property
    def mean(self) -> float:
        return self.total / self.count if self.count else 0.0

    @property
    def large(self) -> float:
        """Their mean if they are all alike, and more the fewer and the more uneven they are."""
        if not self.count:
            return 0.0
        by_size = self.squares / self.total
        return by_size * (1 + 2 * (by_size / self.mean - 1) / math.sqrt(self.count))


class Tally:
    """Sums over closed positions. Money is in any one unit."""

    def __init__(self) -> None:
        self.positions = 0
        self._wins, self._losses, self._risks = Amounts(), Amounts(), Amounts()

    def add(self, net: float, risked: float) -> None:
        """`risked` is the loss at its first stop, or 0 if it had none."""
        self.positions += 1
        self._wins.add(net)
        self._losses.add(-net)
        self._risks.add(risked)

    def futile(self, shared: float = 1.0) -> bool:
        """`shared` positions count as one, where they were open together."""
        count, wins, losses, risks = self.positions, self._wins, self._losses, self._risks
        net = wins.total - losses.total
        if count / shared < FEWEST_TRADES or net >= 0:
            return False
        # With no stop, or one that is seldom reached, the usual result stands in for 1 R.
        usual = math.sqrt((wins.squares + losses.squares) / count)
        one_r = min(risks.mean, usual) if risks.count else usual
        edge, losing = WORTH_FINDING * one_r, LOSING * one_r
        # A bad streak understates the variance of a trader whose rare wins are large. So it is at
        # least that of one who reaches the edge with wins and losses of these sizes.
        with_edge = (max(wins.large, 2 * edge) - edge) * (losses.mean + edge)
        variance = shared * max(usual**2 - (net / count) ** 2, with_edge)
        return (edge - losing) * ((edge + losing) / 2 * count - net) / variance >= math.log(ODDS)


class FutilityTest:
    """Follows a portfolio. Its answer depends on nothing but the positions closed so far."""

    def __init__(self, portfolio: Portfolio) -> None:
        self._portfolio, self._trades_seen = portfolio, 0
        self._partly_closed: dict[int, list[Trade]] = {}
        self._bets: list[Bet] = []
        self._tally, self._futile = Tally(), False

    def futile(self) -> bool:
        if len(self._portfolio.trades) > self._trades_seen:
            self._take_new_trades()
            # Overlap is slow to work out, and can only speak against stopping.
            self._futile = self._tally.futile() and self._tally.futile(overlap(self._bets))
        return self._futile

    @property
    def message(self) -> str:
        return (
            f"Stopped early: after {self._tally.positions:,} closed positions, the session is so "
            "far behind that it can hardly end up passing."
        )

    def _take_new_trades(self) -> None:
        trades = self._portfolio.trades
        for trade in trades[self._trades_seen :]:
            self._partly_closed.setdefault(trade.order, []).append(trade)
        self._trades_seen = len(trades)
        still_open = {position.id for position in self._portfolio.positions}
        for order in sorted(self._partly_closed.keys() - still_open):
            parts = self._partly_closed.pop(order)
            bet = _bet(parts)
            self._bets.append(bet if len(self._portfolio.holdings) == 1 else _in_step(bet))
            risked = sum((part.risk or 0) * part.steps * part.point_value for part in parts)
            self._tally.add(bet.net / 100, risked)


def _in_step(bet: Bet) -> Bet:
    """Sides and sizes on different symbols do not compare, so all that is open together is taken
    to move together. That errs towards playing on."""
    return bet._replace(side=1, parts=(bet.parts[-1]._replace(steps=1),))


def _bet(parts: Sequence[Trade]) -> Bet:
    """As much of it as its overlap with others goes by. Minutes stand in for bars."""
    opened = parts[0].open_time // MINUTE
    held = tuple(Part(t.steps, t.held_until // MINUTE - opened, chosen=False) for t in parts)
    net = sum(part.net for part in parts)
    return Bet(opened, parts[0].side, stop=None, target=None, by_limit=False, parts=held, net=net)
