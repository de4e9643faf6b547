"""The market as it was known at a given bar."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cortiq.market.candles import Candles, Floats, Ints
from cortiq.market.clock import DAY, HOUR, Clock
from cortiq.market.indicators import Unit, indicator
from cortiq.market.timeframes import SECONDS, Timeframe, aggregate, next_boundary

# H1 and D1 candles that reach further back than the M1 bars. No order is filled on them.
LongerHistory = Mapping[Timeframe, Candles]
NO_LONGER_HISTORY: LongerHistory = MappingProxyType({})
_THIS_CENTURY = 10**9


class Candle(NamedTuple):
    """One bid candle. `time` is its open in UTC seconds, and prices are in points."""

    time: int
    open: int
    high: int
    low: int
    close: int
    volume: float


class Line(NamedTuple):
    """An indicator's values for the closed candles; NaN where it is unavailable."""

    label: str
    unit: Unit
    values: Floats


class Frame(NamedTuple):
    """One timeframe as it was known at a bar: its candles and its indicators."""

    timeframe: Timeframe
    closed: Candles
    unfinished: Candle | None
    lines: tuple[Line, ...]


class History:
    """One timeframe with its indicators, computed once. Each value depends on earlier bars only,
    and `as_of` hands out nothing later. The `longer` history stands in where `bars` are lacking."""

    _candles: Candles
    _firsts: memoryview
    _summed_bars: Callable[[int, int, int], Candle | None]

    def __init__(
        self,
        bars: Candles,
        timeframe: Timeframe,
        broker: Clock,
        indicators: Sequence[str] = (),
        longer: LongerHistory = NO_LONGER_HISTORY,
    ) -> None:
        self._timeframe, self._broker = timeframe, broker
        self._summed_bars = partial(_summed, bars)
        # The shorter timeframe that this one is built from, where that is not M1.
        self._parts: History | None = None
        if shorter := [name for name in longer if _divides(name, timeframe, broker)]:
            self._parts = History(bars, max(shorter, key=SECONDS.__getitem__), broker, (), longer)
        parts = self._parts._candles if self._parts else bars
        self._candles, firsts = aggregate(parts, timeframe, broker)
        if timeframe in longer:
            late = parts.time[firsts] > self._candles.time
            given = _on_boundaries(longer[timeframe], timeframe, broker, bars)
            self._candles = _filled(self._candles, late, given)
        if self._parts or timeframe in longer:
            firsts = bars.time.searchsorted(self._candles.time)
        self._firsts = firsts.data
        self._lines = [
            Line(label, formula.unit, values)
            for formula in map(indicator, indicators)
            for label, values in formula.compute(self._candles, broker).items()
        ]

    def read_bars_from(self, read: Callable[[int, int], Candles]) -> None:
        """Let go of the M1 bars. Those of an unfinished candle come from `read(first, stop)`."""
        self._summed_bars = partial(_read_and_summed, read)
        if self._parts:
            self._parts.read_bars_from(read)

    def as_of(self, bar: int, depth: int) -> Frame:
        """The last `depth` closed candles as a bar opens, and the one that is still forming."""
        current = bisect_right(self._firsts, bar) - 1
        closed = slice(max(current - depth, 0), current)
        lines = tuple(Line(label, unit, values[closed]) for label, unit, values in self._lines)
        return Frame(self._timeframe, self._candles[closed], self._unfinished(current, bar), lines)

    def closed_by(self, time: int, depth: int) -> Frame:
        """The last `depth` candles whose time is up, whether or not there is a bar just then."""
        count = self._candles.index(time)
        if count:
            latest = self._candles.time.item(count - 1)
            count -= next_boundary(self._timeframe, latest, self._broker) > time
        closed = slice(max(count - depth, 0), count)
        lines = tuple(Line(label, unit, values[closed]) for label, unit, values in self._lines)
        return Frame(self._timeframe, self._candles[closed], None, lines)

    def closed(self) -> tuple[Candles, Ints]:
        """Every candle but the last, each with the first bar that sees it closed."""
        return self._candles[:-1], np.asarray(self._firsts)[1:]

    def _unfinished(self, current: int, bar: int) -> Candle | None:
        opens = self._candles.time.item(current)
        if not (parts := self._parts):
            return self._summed_bars(opens, self._firsts[current], bar)
        part = bisect_right(parts._firsts, bar) - 1
        head = _summed(parts._candles, opens, parts._candles.index(opens), part)
        tail = parts._unfinished(part, bar)
        if not (head and tail):
            return head or (tail and tail._replace(time=opens))
        high, low = max(head.high, tail.high), min(head.low, tail.low)
        return Candle(opens, head.open, high, low, tail.close, head.volume + tail.volume)


def _read_and_summed(
    read: Callable[[int, int], Candles], time: int, first: int, stop: int
) -> Candle | None:
    return _summed(read(first, stop), time, 0, stop - first) if first < stop else None


def _summed(parts: Candles, time: int, first: int, stop: int) -> Candle | None:
    if first >= stop:
        return None
    return Candle(
        time,
        parts.open.item(first),
        int(parts.high[first:stop].max()),
        int(parts.low[first:stop].min()),
        parts.close.item(stop - 1),
        float(parts.volume[first:stop].sum()),
    )


def _divides(part: Timeframe, whole: Timeframe, broker: Clock) -> bool:
    """On a clock such as India's, the broker's day ends in the middle of an H1 candle."""
    return SECONDS[part] < SECONDS[whole] and (
        part == "D1" or not broker.offset(_THIS_CENTURY) % HOUR
    )


def _on_boundaries(given: Candles, timeframe: Timeframe, broker: Clock, bars: Candles) -> Candles:
    """Each candle in the place of the one that holds most of it, as its source may begin its hours
    or days at another time. It is left out if a bar would see it there before it has closed."""
    seconds = SECONDS[timeframe]
    closes = given.time + seconds
    if timeframe == "D1":
        # A change of clocks makes a day an hour longer or shorter.
        following = np.append(given.time[1:], closes[-1:])
        closes = np.where(abs(following - closes) <= HOUR, following, closes)
    middles = replace(given, time=given.time + seconds // 2 - 1)
    placed, firsts = aggregate(middles, timeframe, broker)
    closes = np.maximum.reduceat(closes, firsts)
    ends = broker.utcs(broker.walls(placed.time) + DAY) if timeframe == "D1" else placed.time + HOUR
    return placed[bars.time.searchsorted(ends) >= bars.time.searchsorted(closes)]


def _filled(own: Candles, late: NDArray[np.bool_], given: Candles) -> Candles:
    """`given` candles where `own` has none, and where it has only part of one: the candle in which
    it begins `late`, and the one in which it breaks off."""
    lacking = ~np.isin(given.time, own.time)
    begins = np.append(True, lacking[:-1]) & np.isin(given.time, own.time[late])
    taken = given[lacking | begins | np.append(lacking[1:], False)]
    joined = Candles.join([own[~np.isin(own.time, taken.time)], taken])
    return joined[joined.time.argsort()]
