"""How an account stands in a prop firm's challenge."""

from typing import Literal, NamedTuple

import numpy as np

from cortiq.market.candles import Floats, first_true
from cortiq.market.clock import Clock
from cortiq.market.gaps import Flags
from cortiq.market.timeframes import next_boundary
from cortiq.session.challenge import Challenge
from cortiq.trading.equity import Marks
from cortiq.trading.portfolio import Portfolio

ChallengeRule = Literal["total loss", "daily loss", "profit target"]
# Absorbs binary rounding: to touch a limit is to reach it.
_TOUCH = 1e-6


class ChallengeEnd(NamedTuple):
    """The minute that decided a challenge, the rule that did, and the equity at its worst."""

    time: int
    rule: ChallengeRule
    equity: float

    @property
    def passed(self) -> bool:
        return self.rule == "profit target"


class ChallengeProgress(NamedTuple):
    """How far a challenge has come, in percent of the starting capital. A limit that is not set
    leaves None."""

    profit_pct: float
    daily_loss_left_pct: float | None
    total_loss_left_pct: float | None
    trading_days: int


class ChallengeJudge:
    """Follows the account's equity until the challenge is passed or failed. Money is in the
    account's currency."""

    def __init__(self, rules: Challenge, portfolio: Portfolio, broker: Clock) -> None:
        self.end: ChallengeEnd | None = None
        self.trading_days = 0
        self._rules, self._portfolio, self._broker = rules, portfolio, broker
        self._capital = self._peak = self._day_balance = portfolio.balance / 100
        self._day_end = self._last_traded_day = self._events_seen = 0

    def begin_minute(self, time: int) -> None:
        """Before anything is booked in it."""
        if time >= self._day_end:
            self._day_end = next_boundary("D1", time, self._broker)
            self._day_balance = self._portfolio.balance / 100

    def judge(self, marks: Marks) -> None:
        """Minutes that have been played. All but the last were quiet, and decided nothing."""
        events, self._events_seen = (
            self._portfolio.events[self._events_seen :],
            len(self._portfolio.events),
        )
        if self._last_traded_day < self._day_end and any(e.kind == "filled" for e in events):
            self.trading_days, self._last_traded_day = self.trading_days + 1, self._day_end
        for rule, reached in self._reached(marks).items():
            if reached[-1] and not self.end:
                self.end = ChallengeEnd(marks.time.item(-1), rule, round(marks.worst.item(-1), 2))
        self._peak = max(self._peak, float(marks.close.max()))

    def first_decisive(self, marks: Marks) -> int:
        """Among coming minutes in which nothing is booked: its index, or -1."""
        reached = self._reached(marks).values()
        return first_true(np.logical_or.reduce([*reached])) if reached else -1

    def progress(self, time: int, equity: float, peak: float) -> ChallengeProgress:
        """`peak` is the highest equity since the last minute that was judged."""
        rules, percent = self._rules, self._capital / 100
        day_balance = self._day_balance if time < self._day_end else self._portfolio.balance / 100
        top = max(self._peak, peak) if rules.trailing else self._capital
        daily, total = rules.max_daily_loss_pct, rules.max_total_loss_pct
        return ChallengeProgress(
            profit_pct=(equity - self._capital) / percent,
            daily_loss_left_pct=daily and daily + (equity - day_balance) / percent,
            total_loss_left_pct=total and total + (equity - top) / percent,
            trading_days=self.trading_days,
        )

    def _reached(self, marks: Marks) -> dict[ChallengeRule, Flags]:
        rules, percent = self._rules, self._capital / 100
        reached: dict[ChallengeRule, Flags] = {}
        if rules.max_total_loss_pct:
            top: Floats | float = self._capital
            if rules.trailing:
                top = np.maximum.accumulate(np.append(self._peak, marks.close[:-1]))
            reached["total loss"] = marks.worst <= top - rules.max_total_loss_pct * percent + _TOUCH
        if rules.max_daily_loss_pct:
            today = marks.time < self._day_end
            began = np.where(today, self._day_balance, self._portfolio.balance / 100)
            floor = began - rules.max_daily_loss_pct * percent
            reached["daily loss"] = marks.worst <= floor + _TOUCH
        if rules.profit_target_pct and self.trading_days >= rules.min_trading_days:
            target = self._capital + rules.profit_target_pct * percent
            reached["profit target"] = marks.worst >= target - _TOUCH
        return reached
