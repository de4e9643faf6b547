"""Equity at every minute, worked out from the few bars at which the holdings changed."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cortiq.market.candles import Floats, Ints
from cortiq.trading.feed import Batch
from cortiq.trading.holdings import Holdings
from cortiq.trading.orders import LONG

# Of a row of the log: cash, then steps and steps × price, long and then short.
_COLUMNS = 5


class Marks(NamedTuple):
    """The account's equity in some minutes: at their close, and at their worst price."""

    time: Ints
    close: Floats
    worst: Floats


class EquityLog:
    """One symbol's share of the account's equity, in the account's currency."""

    def __init__(self, held: Holdings, capital: int) -> None:
        """`capital` is in cents. One symbol carries it, so that the shares add up."""
        self._held, self._capital = held, capital
        self.clear()

    def clear(self) -> None:
        self._bars = [0]
        # What is held from each of those bars on, one row after another.
        self._rows = [self._capital / 100, 0, 0, 0, 0]
        # The bars at whose close every position was closed, and the cash after it.
        self._closed_bars: list[int] = []
        self._closed_cash: list[float] = []

    def record(self, bar: int) -> None:
        """What is held now is held from this bar on."""
        cash = (self._capital + self._held.realized) / 100
        long_steps = long_cost = short_steps = short_cost = 0
        for position in self._held.positions:
            cash += position.commission + position.swap
            if position.side == LONG:
                long_steps += position.steps
                long_cost += position.steps * position.price
            else:
                short_steps += position.steps
                short_cost += position.steps * position.price
        self._bars.append(bar)
        self._rows += (cash, long_steps, long_cost, short_steps, short_cost)

    def record_closed_at_close(self, bar: int) -> None:
        self.record(bar + 1)
        self._closed_bars.append(bar)
        self._closed_cash.append(self._rows[-_COLUMNS])

    def marks(self, start: int, end: int) -> Marks:
        """For the symbol's own bars from time `start` up to `end`, of which there must be some."""
        feed = self._held.feed
        first, stop = feed.index(start), feed.index(end)
        parts = [self._marks(batch, rows) for batch, rows in feed.batches(first, stop)]
        close, worst = (
            parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        )
        return Marks(np.asarray(feed.times[first:stop]), close, worst)

    def spread_over(self, times: Ints) -> Marks:
        """For the account's minutes. Where the symbol has no bar, its last close stands."""
        feed, untraded = self._held.feed, np.full(len(times), self._capital / 100)
        start = feed.times[max(feed.index(times.item(0) + 1) - 1, 0)]
        if start > times[-1]:
            return Marks(times, untraded, untraded)
        own = self.marks(start, times.item(-1) + 1)
        # The account's minutes include the symbol's, so as many from the same start are the same.
        if start == times[0] and len(own.time) == len(times):
            return own
        latest = own.time.searchsorted(times, "right") - 1
        close = np.where(latest < 0, untraded, own.close[latest])
        return Marks(times, close, np.where(own.time[latest] == times, own.worst[latest], close))

    def _marks(self, batch: Batch, rows: slice) -> tuple[Floats, Floats]:
        bars = slice(batch.first + rows.start, batch.first + rows.stop)
        a, b = bisect_right(self._bars, bars.start), bisect_left(self._bars, bars.stop)
        edges = np.array([bars.start, *self._bars[a:b], bars.stop])
        lengths = edges[1:] - edges[:-1]
        flat = self._rows[(a - 1) * _COLUMNS : b * _COLUMNS]
        table = np.fromiter(flat, np.float64, len(flat)).reshape(-1, _COLUMNS).T
        cash: Floats = table[0].repeat(lengths)
        longs = table[1:3].repeat(lengths, axis=1) if table[1].any() else None
        shorts = table[3:5].repeat(lengths, axis=1) if table[3].any() else None
        point_value = self._held.pricing.point_value

        def equity_at(bids: Ints) -> Floats:
            bid = bids[rows]
            equity = cash
            if longs is not None:
                equity = _plus_value(equity, longs[0] * bid, longs[1], point_value(bars, bid))
            if shorts is not None:
                ask = bid + batch.spread[rows]
                equity = _plus_value(equity, shorts[0] * ask, shorts[1], -point_value(bars, ask))
            return equity

        close = equity_at(batch.close)
        a, b = bisect_left(self._closed_bars, bars.start), bisect_left(self._closed_bars, bars.stop)
        if a < b:
            close[np.array(self._closed_bars[a:b]) - bars.start] = self._closed_cash[a:b]
        worst = close
        for side, bids in ((longs, batch.low), (shorts, batch.high)):
            if side is not None:
                at_bids = equity_at(bids)
                worst = np.minimum(worst, at_bids, out=at_bids)
        return close, worst


def _plus_value(equity: Floats, worth: Floats, cost: Floats, point_value: Floats) -> Floats:
    """In place of `worth`, since a new array for each step would double the time."""
    worth -= cost
    worth *= point_value
    worth += equity
    return worth


def account_marks(logs: Sequence[EquityLog], times: Ints) -> Marks:
    """Each symbol at its own worst price of the minute, as their order in it is unknown."""
    _, close, worst = logs[0].spread_over(times)
    for log in logs[1:]:
        share = log.spread_over(times)
        close, worst = close + share.close, worst + share.worst
    return Marks(times, close, worst)


def with_peaks(marks: Iterator[Marks], capital: float) -> Iterator[tuple[Marks, Floats]]:
    """Each batch with the peak before each minute; the drawdown is that less the worst equity."""
    peak = capital
    for batch in marks:
        if batch.close.max() <= peak:
            # Most batches set no new peak, and a running maximum is the slowest step here.
            yield batch, np.broadcast_to(peak, len(batch.close))
            continue
        peaks = np.concatenate(([peak], batch.close))
        np.fmax.accumulate(peaks, out=peaks)
        peak = peaks[-1]
        yield batch, peaks[:-1]
