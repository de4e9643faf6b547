"""Candles that are read as they are needed."""

from collections.abc import Callable, Iterator

import numpy as np

from cortiq.market.candles import Candles, Ints

_PIECE_BARS = 30_000


class CandleStream:
    """M1 bars of which only the times are held in memory. Slicing reads the prices."""

    def __init__(self, time: Ints, read: Callable[[int, int], Candles]) -> None:
        """`read(first, stop)` gives the bars at `time[first:stop]`."""
        self.time, self._read = time, read

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice) -> Candles:
        first, stop, _ = rows.indices(len(self))
        return self._read(first, stop) if first < stop else Candles.of()

    def index(self, time: int) -> int:
        """The first bar at or after `time`."""
        return int(self.time.searchsorted(time))

    def between(self, start: int, end: int, warm_up_bars: int = 0) -> "CandleStream":
        skipped = max(self.index(start) - warm_up_bars, 0)
        return CandleStream(
            self.time[skipped : self.index(end)],
            lambda first, stop: self._read(skipped + first, skipped + stop),
        )


# One symbol's M1 bars, all in memory or streamed.
Bars = Candles | CandleStream


def followed_by(bars: Bars, later: Candles) -> CandleStream:
    def read(first: int, stop: int) -> Candles:
        rest = slice(max(first - len(bars), 0), max(stop - len(bars), 0))
        return Candles.join([bars[first:stop], later[rest]])

    return CandleStream(np.concatenate([bars.time, later.time]), read)


def buffered(bars: Bars, size: int) -> CandleStream:
    """For many short reads that move forward: at least `size` bars are read at once, and held.
    Threads may share it."""
    latest = 0, Candles.of()

    def read(first: int, stop: int) -> Candles:
        nonlocal latest
        begins, held = latest
        if first < begins or stop > begins + len(held):
            latest = begins, held = first, bars[first : stop + size]
        return held[first - begins : stop - begins]

    return CandleStream(bars.time, read)


def pieces(bars: Bars) -> Iterator[Candles]:
    """All of the bars, about a month at a time."""
    return (bars[first : first + _PIECE_BARS] for first in range(0, len(bars), _PIECE_BARS))


def price_range(bars: Bars) -> tuple[int, int]:
    """The lowest and the highest bid, in points."""
    lows, highs = zip(*((p.low.min(), p.high.max()) for p in pieces(bars)), strict=True)
    return int(min(lows)), int(max(highs))
