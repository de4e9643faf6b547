"""The session's risk limits."""

import math
from bisect import bisect_right
from collections.abc import Callable
from typing import NamedTuple

from cortiq.market.clock import Clock
from cortiq.market.symbol import EPSILON, SymbolSpec
from cortiq.market.timeframes import next_boundary
from cortiq.session.money import Risk

# The money that so many lot steps lose at the SL, costs included.
Loss = Callable[[int], float]


class DroppedError(Exception):
    """An action cannot be applied. The model reads the reason, so it holds no price or money."""


class Halt(NamedTuple):
    start: int
    end: int
    reason: str


class RiskLimits:
    """Balances and results are in cents."""

    def __init__(self, limits: Risk, spec: SymbolSpec, broker: Clock) -> None:
        self.halts: list[Halt] = []
        self.halted_until = 0
        self._limits, self._spec, self._broker = limits, spec, broker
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

    def check_halt(self, time: int) -> None:
        if time < self.halted_until:
            raise DroppedError(f"[Risk halt] Trading is stopped: {self.halts[-1].reason}.")

    def admit(self, time: int, balance: int, positions: int, pending: int) -> None:
        """Drop an entry that the limits leave no room for."""
        limits = self._limits
        if positions + pending >= limits.max_open_positions:
            most = limits.max_open_positions
            raise DroppedError(f"[Risk] Open positions and orders are at their limit of {most}.")
        if daily := limits.max_daily_trades:
            self._enter_period(time, balance)
            if self._trades_today + pending >= daily:
                raise DroppedError(f"[Risk] The day's trades are at their limit of {daily}.")

    def next_entry_time(self, time: int) -> int:
        """The first time from `time` on at which a flat account could enter."""
        daily = self._limits.max_daily_trades
        used_up = daily is not None and self._trades_today >= daily
        return max(time, self.halted_until, self._day_end if used_up else 0)

    def size(self, lots: float | None, loss: Loss | None, balance: int) -> int:
        """An entry's size in lot steps. It has no `loss` if it has no SL."""
        spec = self._spec
        if loss is None:
            if not self._limits.allow_no_stop_loss:
                raise DroppedError("[Risk] An entry needs a stop loss.")
            steps = spec.min_steps if lots is None else spec.steps(lots)
        elif lots is None:
            sizes = range(1, spec.max_steps + 1)
            steps = bisect_right(sizes, self._most_to_lose(balance), key=loss)
        elif loss(steps := spec.steps(lots)) > self._most_to_lose(balance):
            raise DroppedError(f"[Risk] These lots risk more than {self._share}.")
        if steps < spec.min_steps:
            raise DroppedError("[Risk] The size is under the symbol's minimum.")
        if steps > spec.max_steps:
            raise DroppedError("[Risk] The size is over the symbol's maximum.")
        return steps

    def check_move(self, loss_before: float, loss_after: float, balance: int) -> None:
        """Drop a move that widens the loss at the SL beyond the share for one trade."""
        if loss_after > max(loss_before, self._most_to_lose(balance)):
            raise DroppedError(f"[Risk] This move would risk more than {self._share}.")

    @property
    def _share(self) -> str:
        return f"{self._limits.risk_per_trade_pct:g}% of the balance"

    def _most_to_lose(self, balance: int) -> float:
        return balance * self._limits.risk_per_trade_pct / 10_000 * (1 + 1e-12)

    def opened(self, time: int, balance: int) -> None:
        self._enter_period(time, balance)
        self._trades_today += 1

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
        return True

    def _enter_period(self, time: int, balance: int) -> None:
        if time >= self._day_end:
            self._day_end, self._day_balance = next_boundary("D1", time, self._broker), balance
            self._trades_today = self._losses_in_a_row = 0
        if time >= self._week_end:
            self._week_end, self._week_balance = next_boundary("W1", time, self._broker), balance
