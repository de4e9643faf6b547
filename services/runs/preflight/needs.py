"""What a verdict is likely to take."""

import math

from cortiq.analysis.inference import trades_to_detect
from cortiq.analysis.verdict import FEWEST_TRADES, MODEST_WIN_RATE
from cortiq.records import Record


class Need(Record):
    """So many trades, the trading days that they take, and their likely cost in USD."""

    trades: int
    days: int
    cost: float | None


class VerdictNeeds(Record):
    """For any verdict at all, and to find a modest edge four times in five."""

    any_verdict: Need
    modest_edge: Need
    trades_a_day: float
    # False where the pace of trades is assumed, as no earlier run has shown it.
    measured: bool


def verdict_needs(trades_a_day: float, cost_a_day: float | None, measured: bool) -> VerdictNeeds:
    def need(trades: int) -> Need:
        days = math.ceil(trades / trades_a_day)
        return Need(trades=trades, days=days, cost=cost_a_day and round(days * cost_a_day, 4))

    return VerdictNeeds(
        any_verdict=need(FEWEST_TRADES),
        modest_edge=need(round(trades_to_detect(MODEST_WIN_RATE), -1)),
        trades_a_day=round(trades_a_day, 3),
        measured=measured,
    )
