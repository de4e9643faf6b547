"""What could happen next: a run's days, drawn again at random into many futures."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from cortiq.analysis.days import Day
from cortiq.errors import refusal
from cortiq.market.candles import Floats, Ints
from cortiq.records import Record
from cortiq.session.challenge import Challenge
from cortiq.trading.challenge import ChallengeRule
from cortiq.wording import counted

FUTURES = 10_000
FEWEST_DAYS = 10
# In trading days. A challenge has no time limit, so it is followed for the longest.
USUAL_HORIZON, LONGEST_HORIZON = 60, 1000
# Absorbs binary rounding: to touch a limit is to reach it.
_TOUCH = 1e-10


class Range(Record):
    """The 5th, 50th and 95th percentile over the futures."""

    low: float
    median: float
    high: float


class Outlook(Record):
    """Futures of `horizon` trading days, drawn from `days` played. `_pct` is in percent."""

    days: int
    horizon: int
    futures: int
    # The return so far, at the close of each coming day.
    return_pct: list[Range]
    # The share of the futures that end below their start.
    losing_pct: float
    max_drawdown_pct: Range
    # The longest streaks. A day with no change neither ends a streak nor adds to it.
    losing_days: Range
    losing_trades: Range


class ChallengeOdds(Record):
    """How the futures end a challenge, each in percent of them."""

    passed: float
    daily_loss: float
    total_loss: float
    # Still open after the longest horizon.
    undecided: float
    # The median among those that pass, in trading days.
    days_to_pass: int | None


def outlook(
    days: Sequence[Day],
    horizon: int = USUAL_HORIZON,
    *,
    edge: bool = True,
    futures: int = FUTURES,
    seed: int = 1,
) -> Outlook:
    """Without `edge`, the days keep their swings and their mean is known to be zero."""
    if not 1 <= horizon <= LONGEST_HORIZON:
        raise refusal("invalid_field", f"Look 1 to {LONGEST_HORIZON:,} trading days ahead.")
    days = days if edge else _without_edge(days)
    table = _table(days)
    equity, peak, drawdown = np.ones(futures), np.ones(futures), np.zeros(futures)
    by_day = _Streaks([(day.change < 0,) if day.change else () for day in days], futures)
    by_trade = _Streaks([day.losses for day in days], futures)
    returns = []
    for drawn in _draws(len(days), (horizon, futures), seed, known_mean=not edge):
        change, low, _, top, fall, _, _ = table[:, drawn]
        # The fall within the day is from its peak at the highest.
        deepest = np.maximum(1 - equity * (1 + low) / peak, fall / (1 + top))
        drawdown = np.maximum(drawdown, np.minimum(deepest, 1))
        peak, equity = np.maximum(peak, equity * (1 + top)), equity * np.maximum(1 + change, 0)
        by_day.add(drawn)
        by_trade.add(drawn)
        returns.append(_range(100 * (equity - 1)))
    return Outlook(
        days=len(days),
        horizon=horizon,
        futures=futures,
        return_pct=returns,
        losing_pct=round(100 * float((equity < 1 - _TOUCH).mean()), 1),
        max_drawdown_pct=_range(100 * drawdown),
        losing_days=_range(by_day.longest),
        losing_trades=_range(by_trade.longest),
    )


def challenge_odds(
    days: Sequence[Day],
    rules: Challenge,
    *,
    edge: bool = True,
    futures: int = FUTURES,
    seed: int = 1,
) -> ChallengeOdds:
    draws = _draws(len(days), (LONGEST_HORIZON, futures), seed, known_mean=not edge)
    ends = challenge_ends(days if edge else _without_edge(days), rules, draws)
    counts = Counter(rule for rule, _ in ends)
    passes = sorted(day for rule, day in ends if rule == "profit target")
    return ChallengeOdds(
        passed=round(100 * len(passes) / futures, 1),
        daily_loss=round(100 * counts["daily loss"] / futures, 1),
        total_loss=round(100 * counts["total loss"] / futures, 1),
        undecided=round(100 * (futures - len(ends)) / futures, 1),
        days_to_pass=passes[len(passes) // 2] if passes else None,
    )


def challenge_ends(
    days: Sequence[Day], rules: Challenge, draws: Iterator[NDArray[np.int16]]
) -> list[tuple[ChallengeRule, int]]:
    """The rule and the day, from 1, that end each future that does end. `draws` gives every
    future's day, one day after another. A day that both fails and passes has failed."""
    table, ends = _table(days), list[tuple[ChallengeRule, int]]()
    target, daily, total = (
        (share or np.inf) / 100 - _TOUCH
        for share in (rules.profit_target_pct, rules.max_daily_loss_pct, rules.max_total_loss_pct)
    )
    for number, drawn in enumerate(draws, 1):
        if number == 1:
            live, (equity, peak) = np.arange(len(drawn)), np.ones((2, len(drawn)))
            trading_days = np.zeros(len(drawn))
        change, low, high, top, fall, floating, traded = table[:, drawn[live]]
        trading_days = trading_days + traded
        lowest = equity * (1 + low)
        lost = np.maximum(peak - lowest, equity * fall) if rules.trailing else 1 - lowest
        # Of two limits in one day, the one that was passed by more came first.
        past_total, past_daily = lost - total, equity * (1 - floating) - lowest - daily
        failed = (np.maximum(past_total, past_daily) >= 0) | (lowest <= 0)
        by_daily = failed & (past_daily > past_total)
        passed = (equity * (1 + high) - 1 >= target) & (trading_days >= rules.min_trading_days)
        ends += [("daily loss", number)] * by_daily.sum()
        ends += [("total loss", number)] * (failed & ~by_daily).sum()
        ends += [("profit target", number)] * (passed & ~failed).sum()
        going = ~(failed | passed)
        peak, equity = np.maximum(peak, equity * (1 + top))[going], (equity * (1 + change))[going]
        live, trading_days = live[going], trading_days[going]
        if not len(live):
            break
    return ends


def check_enough(days: Sequence[Day]) -> None:
    if len(days) < FEWEST_DAYS:
        played = counted(len(days), "trading day")
        message = f"The run covers {played}, and looking ahead takes at least {FEWEST_DAYS}."
        raise refusal("too_few_days", message, "Run a longer period.")


def _without_edge(days: Sequence[Day]) -> list[Day]:
    """The same swings with the mean day taken out. An extreme comes at midday on average, by when
    half of that has built up."""
    drift = fmean(day.change for day in days)

    def levelled(day: Day) -> Day:
        change = day.change - drift
        low, peak = min(day.low - drift / 2, change), max(day.peak - drift / 2, change, 0)
        moved = {"change": change, "low": low, "high": day.high - drift / 2, "peak": peak}
        return day.model_copy(update=moved | {"fall": max(day.fall, -low, peak - change)})

    return [*map(levelled, days)]


def _draws(
    count: int, shape: tuple[int, int], seed: int, *, known_mean: bool
) -> Iterator[NDArray[np.int16]]:
    """For each coming day, which of `count` days every future gets.

    A plain bootstrap takes the days' mean for the truth, and is far too sure of a short run. So
    a future also draws from its own draws so far, which is the Bayesian bootstrap.
    """
    horizon, futures = shape
    random, each = np.random.default_rng(seed), np.arange(futures)
    drawn = np.zeros((horizon, futures), np.int16)
    for day in range(horizon):
        picks = random.integers(count if known_mean else count + day, size=futures)
        drawn[day] = np.where(picks < count, picks, drawn[np.maximum(picks - count, 0), each])
        yield drawn[day]


class _Streaks:
    """Each future's longest run of losses, which goes on from one day into the next."""

    def __init__(self, losses: Sequence[Sequence[bool]], futures: int) -> None:
        self._days = np.array(
            [
                (
                    sum(takewhile(bool, day)),
                    max((sum(run) for _, run in groupby(day)), default=0),
                    sum(takewhile(bool, reversed(day))),
                    all(day),
                )
                for day in losses
            ]
        ).T
        self._current = self.longest = np.zeros(futures, np.int64)

    def add(self, drawn: NDArray[np.int16]) -> None:
        leading, within, trailing, unbroken = self._days[:, drawn]
        self.longest = np.maximum.reduce([self.longest, self._current + leading, within])
        self._current = self._current * unbroken + trailing


def _table(days: Sequence[Day]) -> Floats:
    return np.array(
        [(d.change, d.low, d.high, d.peak, d.fall, d.floating, d.traded) for d in days]
    ).T


def _range(values: Floats | Ints) -> Range:
    low, median, high = np.percentile(values, (5, 50, 95), method="nearest").round(2).tolist()
    return Range(low=low, median=median, high=high)
