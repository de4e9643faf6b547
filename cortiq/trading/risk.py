"""The session's risk limits."""

import math
from bisect import bisect_right
from collections.abc import Callable
from typing import NamedTuple

from cortiq.market.clock import Clock
from cortiq.market.symbol import EPSILON, SymbolSpec
from cortiq.market.timeframes import next_boundary
from cortiq.session.money import Risk
from cortiq.trading.orders import DroppedError

# The money that so many lot steps lose at the SL, costs included.
Loss = Callable[[int], float]


class Halt(NamedTuple):
    """A span of time in which a limit stopped all entries."""

    start: int
    end: int
    reason: str


class RiskLimits:
    """The account's limits, and how near it is to them. Balances and results are in cents."""

    def __init__(self, limits: Risk, broker: Clock) -> None:
        self.halts: list[Halt] = []
        self.halted_until = 0
        # Until then no entry can be accepted: trading is halted, or the day's trades are used up.
        self.entries_resume = 0
        self._limits, self._broker = limits, broker
        self._most_open, self._most_a_day = limits.max_open_positions, limits.max_daily_trades
        # From a balance in cents to money. The margin absorbs binary rounding.
        self._risked = limits.risk_per_trade_pct / 10_000 * (1 + 1e-12)
        self._day_end = self._week_end = 0
        self._day_balance = self._week_balance = 0
        self._trades_today = self._losses_in_a_row = 0
        self.watches_periods = any(
            (
                limits.max_daily_trades,
                limits.max_daily_loss_pct,
                limits.max_weekly_loss_pct,
                limits.daily_profit_target_pct,
                limits.weekly_profit_target_pct,
                limits.max_losing_streak,
            )
        )

    def check_room(self, time: int, balance: int, positions: int, pending: int) -> None:
        """Drop an entry that the limits leave no room for."""
        if positions + pending >= (most := self._most_open):
            raise DroppedError(f"[Risk] Open positions and orders are at their limit of {most}.")
        if daily := self._most_a_day:
            self._enter_period(time, balance)
            if self._trades_today + pending >= daily:
                raise DroppedError(f"[Risk] The day's trades are at their limit of {daily}.")

    def today(self, time: int, balance: int) -> tuple[int, int, float]:
        """The day's entries, its losses in a row, and its result in percent."""
        if time >= self._day_end or self._day_balance <= 0:
            return 0, 0, 0.0
        return self._trades_today, self._losses_in_a_row, 100 * (balance / self._day_balance - 1)

    def size(self, spec: SymbolSpec, lots: float | None, loss: Loss | None, balance: int) -> int:
        """An entry's size in lot steps. It has no `loss` if it has no SL."""
        if loss is None:
            if not self._limits.allow_no_stop_loss:
                raise DroppedError("[Risk] An entry needs a stop loss.")
            steps = spec.min_steps if lots is None else spec.steps(lots)
        elif lots is None:
            sizes = range(1, spec.max_steps + 1)
            steps = bisect_right(sizes, balance * self._risked, key=loss)
        elif loss(steps := spec.steps(lots)) > balance * self._risked:
            raise DroppedError(f"[Risk] These lots risk more than {self._share}.")
        if steps < spec.min_steps:
            raise DroppedError("[Risk] The size is under the symbol's minimum.")
        if steps > spec.max_steps:
            raise DroppedError("[Risk] The size is over the symbol's maximum.")
        return steps

    def check_move(self, loss_before: float, loss_after: float, balance: int) -> None:
        """Drop a move that widens the loss at the SL beyond the share for one trade."""
        if loss_after > max(loss_before, balance * self._risked):
            raise DroppedError(f"[Risk] This move would risk more than {self._share}.")

    @property
    def _share(self) -> str:
        return f"{self._limits.risk_per_trade_pct:g}% of the balance"

    def opened(self, time: int, balance: int) -> None:
        self._enter_period(time, balance)
        self._trades_today += 1
        if self._trades_today == self._most_a_day:
            self.entries_resume = max(self.entries_resume, self._day_end)

    def closed(self, time: int, balance: int, net: int) -> bool:
        """Count a trade that is already in the balance, and say whether it starts a halt."""
        self._enter_period(time, balance - net)
        self._losses_in_a_row = self._losses_in_a_row + 1 if net < 0 else 0
        limits = self._limits
        week = (self._week_end, balance - self._week_balance, self._week_balance)
        day = (self._day_end, balance - self._day_balance, self._day_balance)
        for reason, percent, sign, (end, result, start) in (
            ("the weekly loss limit", limits.max_weekly_loss_pct, -1, week),
            ("the weekly profit target", limits.weekly_profit_target_pct, 1, week),
            ("the daily loss limit", limits.max_daily_loss_pct, -1, day),
            ("the daily profit target", limits.daily_profit_target_pct, 1, day),
        ):
            if percent and sign * result >= start * percent / 100 - EPSILON:
                return self._halt(Halt(time, end, f"{reason} was reached"))
        if self._losses_in_a_row >= (limits.max_losing_streak or math.inf):
            return self._halt(Halt(time, self._day_end, "the losing streak limit was reached"))
        return False

    def _halt(self, halt: Halt) -> bool:
        if halt.end <= self.halted_until:
            return False
        self.halts.append(halt)
        self.halted_until = halt.end
        self.entries_resume = max(self.entries_resume, halt.end)
        return True

    def _enter_period(self, time: int, balance: int) -> None:
        if time >= self._day_end:
            self._day_end, self._day_balance = next_boundary("D1", time, self._broker), balance
            self._trades_today = self._losses_in_a_row = 0
        if time >= self._week_end:
            self._week_end, self._week_balance = next_boundary("W1", time, self._broker), balance
