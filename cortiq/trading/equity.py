"""Equity at every bar, worked out from the few bars at which the book changed."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from cortiq.market.candles import Candles, Floats, Ints
from cortiq.trading.costs import Pricing
from cortiq.trading.positions import Exposure


class Marks(NamedTuple):
    """For a batch of bars: equity at the close, and at the worst price."""

    rows: slice
    close: Floats
    worst: Floats


class Marker:
    def __init__(self, bars: Candles, spread: Ints, pricing: Pricing) -> None:
        self._bars, self._spread, self._pricing = bars, spread, pricing

    def worst(self, rows: slice, holding: Any) -> Floats:
        """`holding` is an Exposure without its bar; each item may have a value for each row."""
        at_low, at_high = (
            self._at(p[rows], rows, holding) for p in (self._bars.low, self._bars.high)
        )
        return np.minimum(at_low, at_high, out=at_low)

    def marks(
        self, exposures: list[Exposure], settled: dict[int, float], stop: int, batch_size: int
    ) -> Iterator[Marks]:
        """From the first exposure's bar up to `stop`. `settled` holds the balance at the bars
        whose close ended every position."""
        table = np.array([*zip(*exposures, strict=True)], np.float64)
        starts = table[0].astype(np.int64)
        settled_bars = np.fromiter(settled, np.int64)
        balances = np.fromiter(settled.values(), np.float64)
        for first in range(exposures[0].bar, stop, batch_size):
            rows = slice(first, min(first + batch_size, stop))
            a, b = starts.searchsorted((rows.start, rows.stop - 1), "right")
            lengths = np.diff(np.concatenate(([rows.start], starts[a:b], [rows.stop])))
            holding = np.repeat(table[1:, a - 1 : b], lengths, axis=1)
            close = self._at(self._bars.close[rows], rows, holding)
            worst = self.worst(rows, holding)
            ended = slice(*settled_bars.searchsorted((rows.start, rows.stop)))
            close[settled_bars[ended] - first] = balances[ended]
            yield Marks(rows, close, np.minimum(worst, close, out=worst))

    def _at(self, bids: Ints, rows: slice, holding: Any) -> Floats:
        cash, long_steps, long_cost, short_steps, short_cost = holding
        bid = bids.astype(np.float64)
        ask = bid + self._spread[rows]
        equity: Floats = (long_steps * bid - long_cost) * self._pricing.point_value(rows, bid)
        equity += (short_cost - short_steps * ask) * self._pricing.point_value(rows, ask)
        equity += cash
        return equity


def with_drawdown(marks: Iterator[Marks], capital: float) -> Iterator[tuple[Marks, Floats]]:
    """Each batch with the peak before each bar; the drawdown is that less the worst equity."""
    peak = capital
    for batch in marks:
        peaks = np.maximum.accumulate(np.concatenate(([peak], batch.close)))
        peak = peaks[-1]
        yield batch, peaks[:-1]
