"""Profit by the hour and the weekday at which trades were opened."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cortiq.analysis.rows import TradeRow
from cortiq.market.candles import Ints
from cortiq.market.clock import DAY, HOUR, WEEKDAYS, Clock
from ui.presenters.trade_list import positions_of


class Bucket(NamedTuple):
    """The positions of one hour or weekday: their net profit in account currency, and count."""

    label: str
    net: float
    trades: int


class Breakdown(NamedTuple):
    """A run's profit, grouped in two ways by when its positions opened."""

    by_hour: list[Bucket]
    by_weekday: list[Bucket]


def breakdown(trades: Sequence[TradeRow], clock: Clock) -> Breakdown:
    """By position. Saturday and Sunday are left out unless they have any."""
    trades = [position.total for position in positions_of(trades)]
    opened = clock.walls(np.array([trade.open_time for trade in trades], np.int64))
    nets = [trade.net for trade in trades]

    def buckets(labels: Sequence[str], places: Ints) -> list[Bucket]:
        sums = np.bincount(places, nets, len(labels)).round(2).tolist()
        return [*map(Bucket, labels, sums, np.bincount(places, minlength=len(labels)).tolist())]

    days = buckets([day[:3] for day in WEEKDAYS], (opened // DAY + 3) % 7)
    return Breakdown(
        buckets([f"{hour:02}" for hour in range(24)], opened % DAY // HOUR),
        days[:5] + [day for day in days[5:] if day.trades],
    )
