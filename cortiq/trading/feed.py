"""One symbol's bars with their spreads, a batch at a time. A `bar` is an index into them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from cortiq.market.candles import Ints
from cortiq.session.scenario import Scenario
from cortiq.trading.costs import spreads


class Batch:
    """The bars from `first` up to `stop`. Bids and spreads are in points."""

    def __init__(self, scenario: Scenario, first: int, stop: int) -> None:
        self.first, self.stop = first, stop
        candles = scenario.bars[first:stop]
        self.high, self.low, self.close = candles.high, candles.low, candles.close
        self.spread: Ints = spreads(candles, scenario.spec, scenario.session.costs)
        # Indexing a memoryview gives a plain int, several times faster than indexing an array.
        self.opens, self.highs, self.lows = candles.open.data, self.high.data, self.low.data
        self.closes, self.spreads = self.close.data, self.spread.data


class PriceFeed:
    """One symbol's bars, read one at a time. The current bar's `time` in UTC seconds, and its bids
    and `spread` in points, are its attributes."""

    bar: int
    time: int
    open: int
    high: int
    low: int
    spread: int

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self.times = scenario, scenario.bars.time.data
        # The window's first bar, and the one after its last.
        self.first, self.end = self.index(scenario.start), self.index(scenario.end)
        self._batch = self._earlier_batch = Batch(scenario, 0, 0)

    def index(self, time: int) -> int:
        """The first bar at or after `time`."""
        return bisect_left(self.times, time)

    def seek(self, bar: int) -> None:
        batch = self._batch
        if not batch.first <= bar < batch.stop:
            batch = self.batch(bar)
        row = bar - batch.first
        self.bar = bar
        self.time = self.times[bar]
        self.open = batch.opens[row]
        self.high = batch.highs[row]
        self.low = batch.lows[row]
        self.spread = batch.spreads[row]

    @property
    def close(self) -> int:
        """Read only when asked for, as few rules need it."""
        return self.close_of(self.bar)

    def close_of(self, bar: int) -> int:
        batch = self.batch(bar)
        return batch.closes[bar - batch.first]

    def seek_time(self, time: int) -> bool:
        """Go to the last bar that opens at or before `time`. True if it opens just then."""
        self.seek(bisect_right(self.times, time) - 1)
        return self.time == time

    def batch(self, bar: int) -> Batch:
        """The one that holds a bar. The last two are kept, as work often looks one bar back."""
        if not self._batch.first <= bar < self._batch.stop:
            wanted = self._earlier_batch
            if not wanted.first <= bar < wanted.stop:
                size = self._scenario.batch_size
                first = bar - (bar - self.first) % size
                wanted = Batch(self._scenario, max(first, 0), min(first + size, len(self.times)))
            self._batch, self._earlier_batch = wanted, self._batch
        return self._batch

    def batches(self, first: int, stop: int) -> Iterator[tuple[Batch, slice]]:
        """Each batch with some of the bars from `first` up to `stop`, and its rows of them."""
        while first < stop:
            batch = self.batch(first)
            yield batch, slice(first - batch.first, min(stop, batch.stop) - batch.first)
            first = batch.stop
