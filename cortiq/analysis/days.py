"""A replay's days, each reduced to what it would do to an account on any other day."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import median

import numpy as np

from cortiq.analysis.metrics import closed_positions
from cortiq.engine.replay import Replay
from cortiq.market.clock import DAY, Clock
from cortiq.records import Record
from cortiq.trading.equity import Marks


class Day(Record):
    """One of the broker's days. Amounts are shares of the equity that it began with."""

    change: float
    # The lowest and the highest change at a minute's worst price, as a challenge counts them.
    low: float = 0.0
    high: float = 0.0
    # The highest change at a minute's close, and the deepest fall from such a peak.
    peak: float = 0.0
    fall: float = 0.0
    # The profit that was open as it began. A daily loss counts from the balance, without it.
    floating: float = 0.0
    # Whether an entry filled.
    traded: bool = True
    # For each position that closed, in order: whether it lost.
    losses: tuple[bool, ...] = ()


def days_of(replay: Replay) -> list[Day]:
    """Up to the day on which equity is gone. The stub of a day, as at either end of the period, is
    left out unless something happened in it."""
    broker, portfolio = replay.scenario.session.broker, replay.portfolio
    filled = {broker.wall(each.time) // DAY for each in portfolio.events if each.kind == "filled"}
    banked: dict[int, int] = defaultdict(int)
    for trade in portfolio.trades:
        banked[broker.wall(trade.close_time) // DAY] += trade.net
    losses = defaultdict(list)
    for parts in closed_positions(replay):
        losses[broker.wall(parts[-1].close_time) // DAY].append(sum(t.net for t in parts) < 0)
    days, equity, balance = [], replay.scenario.capital, replay.scenario.capital
    minutes = []
    for number, marks in _by_day(replay.simulator.marks(), broker):
        if equity <= 0:
            break
        booked = {
            "floating": 1 - balance / equity,
            "traded": number in filled,
            "losses": tuple(losses[number]),
        }
        days.append(day_of(marks, equity).model_copy(update=booked))
        minutes.append(len(marks.time))
        equity, balance = marks.close.item(-1), balance + banked[number] / 100
    stub = median(minutes or [0]) / 2
    return [day for day, n in zip(days, minutes, strict=True) if n >= stub or day.change or day.low]


def day_of(marks: Marks, opening: float) -> Day:
    """From its minutes, and the equity that it began with."""
    close, worst = marks.close / opening - 1, marks.worst / opening - 1
    peaks = np.maximum.accumulate(np.append(0, close))
    return Day(
        change=close[-1],
        low=worst.min(),
        high=worst.max(),
        peak=peaks[-1],
        fall=max((peaks[:-1] - worst).max(), 0),
    )


def _by_day(batches: Iterable[Marks], broker: Clock) -> Iterator[tuple[int, Marks]]:
    """Each day's number and minutes. A batch's last day may go on in the next."""
    rest: Marks | None = None
    for batch in batches:
        marks = Marks._make(map(np.concatenate, zip(rest, batch, strict=True))) if rest else batch
        cuts = np.flatnonzero(np.diff(broker.walls(marks.time) // DAY)) + 1
        *whole, rest = map(Marks, *(np.split(column, cuts) for column in marks))
        yield from ((broker.wall(day.time.item(0)) // DAY, day) for day in whole)
    if rest:
        yield broker.wall(rest.time.item(0)) // DAY, rest
