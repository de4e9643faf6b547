"""What conditions and levels read: each value as it was known when a bar opened."""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cortiq.market.candles import Candles, Floats, Ints, first_true
from cortiq.market.clock import DAY, MINUTE, WEEK, Clock
from cortiq.market.conditions import CandleValue, Comparison, Condition, MarketValue, Value
from cortiq.market.gaps import Flags
from cortiq.market.history import History, LongerHistory
from cortiq.market.levels import Level, pivots, so_far, swings, timeframe_of
from cortiq.market.stream import Bars
from cortiq.market.timeframes import SECONDS, Timeframe, first_bars

SPAN_BARS = 100_000
# About five years, after which even a D1 EMA(200) has settled.
MOST_WARM_UP_BARS = 2_000_000
# A swing is looked for this many candles back.
SWING_REACH = 200

_OPERATORS = {">": operator.gt, "<": operator.lt, ">=": operator.ge, "<=": operator.le}

# Each time that a named range opens and closes around a period, from its start and end.
RangeSpans = Callable[[int, int], Sequence[tuple[int, int]]]


@dataclass(frozen=True, eq=False)
class Market:
    """One symbol's candles, and the clocks by which they are read."""

    bars: Bars
    # Gives up to so many of the bars that precede `bars`.
    earlier: Callable[[int], Candles]
    longer: LongerHistory
    # Points in one unit of price.
    scale: int
    broker: Clock
    # The prompt's clock.
    local: Clock
    ranges: Mapping[str, RangeSpans]


class _Steps(NamedTuple):
    """Each value is known from its bar on. The first is NaN, for before any is known."""

    bars: Ints
    values: Floats


class Readings:
    """Works each value out for a span of bars at a time, from earlier bars only. Prices and
    distances are in points, and NaN is unavailable. Threads may share one."""

    def __init__(self, market: Market) -> None:
        self._market, self._times = market, market.bars.time
        # How many bars from before `market.bars` have been drawn on.
        self.earlier_bars_read = 0
        self._steps = lru_cache(maxsize=64)(self._work_out)
        self._closes = lru_cache(maxsize=16)(self._find_closes)

    def value(self, value: MarketValue, bar: int) -> float:
        return float(self._at(value, np.array([bar]))[0])

    def latest(self, value: MarketValue, bar: int, count: int) -> list[float]:
        """Its last few values, oldest first."""
        steps = self._steps(value, bar // SPAN_BARS)
        known = steps.values[: steps.bars.searchsorted(bar, "right") + 1][-count:]
        return [float(each) for each in known if not np.isnan(each)]

    def first_holding(self, condition: Condition, first: int, stop: int) -> int | None:
        """The first bar from `first` up to `stop` at which a condition is tested and holds."""
        for a, b in _by_span(first, min(stop, len(self._times))):
            tests = self._tests(condition, a // SPAN_BARS)
            tests = tests[slice(*tests.searchsorted((a, b)))]
            if len(tests) and (hit := first_true(self._true_at(condition, tests))) >= 0:
                return tests.item(hit)
        return None

    def holding(self, condition: Condition, first: int, stop: int) -> Flags:
        """For each bar from `first` up to `stop`, whether a condition held at its latest test.
        A time of day holds on its own bar alone."""
        parts = []
        for a, b in _by_span(first, stop):
            bars, tests = np.arange(a, b), self._tests(condition, a // SPAN_BARS)
            if condition.at is not None:
                parts.append(np.isin(bars, tests))
            else:
                latest = tests.searchsorted(bars, "right") - 1
                if untested := int((latest < 0).sum()):
                    parts.append(np.full(untested, self._held_before(condition, a // SPAN_BARS)))
                if untested < len(bars):
                    parts.append(self._true_at(condition, tests[latest[untested:]]))
        return np.concatenate(parts)

    def _held_before(self, condition: Condition, span: int) -> bool:
        """At its last test before a span, or else as the bars begin."""
        last = self._tests(condition, span - 1)[-1:] if span else np.array([0])
        return bool(self._true_at(condition, last)[0])

    def _true_at(self, condition: Condition, bars: Ints) -> Flags:
        true = np.ones(len(bars), bool)
        for each in condition.comparisons:
            left, right = self._side(each, each.left, bars), self._side(each, each.right, bars)
            true &= _OPERATORS[each.operator](left, right)
        return true

    def _side(self, of: Comparison, value: Value, bars: Ints) -> Floats | float:
        if not isinstance(value, float):
            return self._at(value, bars)
        return value if of.unit == "percent" else round(value * self._market.scale, 6)

    def _at(self, value: MarketValue, bars: Ints) -> Floats:
        """At bars of one span."""
        steps = self._steps(value, bars.item(0) // SPAN_BARS)
        return steps.values[steps.bars.searchsorted(bars, "right")]

    def _tests(self, condition: Condition, span: int) -> Ints:
        return self._closes(condition.timeframe if condition.at is None else condition.at, span)

    def _find_closes(self, period: Timeframe | int, span: int) -> Ints:
        """A span's bars that are the first at or after a candle's close, or a time of day."""
        before = max(span * SPAN_BARS - 1, 0)
        times = self._times[before : (span + 1) * SPAN_BARS]
        if not isinstance(period, int):
            return first_bars(times, period, self._market.broker)[1:] + before
        local = self._market.local
        days = np.arange(times.item(0) // DAY - 1, times.item(-1) // DAY + 2) * DAY
        bars = np.unique(times.searchsorted(local.utcs(days + period)))
        return bars[(bars > 0) & (bars < len(times))] + before

    def _work_out(self, value: MarketValue, span: int) -> _Steps:
        first = span * SPAN_BARS - min(_warm_up_bars(value), MOST_WARM_UP_BARS)
        bars = self._market.bars[max(first, 0) : (span + 1) * SPAN_BARS]
        if first < 0:
            earlier = self._market.earlier(-first)
            self.earlier_bars_read = max(self.earlier_bars_read, len(earlier))
            bars, first = Candles.join([earlier, bars]), -len(earlier)
        if isinstance(value, Level) and value.kind in ("today", "range"):
            known_from, values = self._running(value, bars)
        else:
            known_from, values = self._of_closed_candles(value, bars)
        # Rounded, so that where a span begins cannot tip a comparison of equal values.
        return _Steps(known_from + first, np.append(np.nan, values).round(6))

    def _of_closed_candles(self, value: MarketValue, bars: Candles) -> tuple[Ints, Ints | Floats]:
        market = self._market
        timeframe = value.timeframe if isinstance(value, CandleValue) else timeframe_of(value)
        candles, closed_at = History(bars, timeframe, market.broker, (), market.longer).closed()
        if isinstance(value, CandleValue) and value.indicator:
            lines = value.indicator.compute(candles, market.broker)
            return closed_at, lines[f"{value.indicator} {value.part}".strip()]
        if isinstance(value, Level) and value.kind == "pivot":
            return closed_at, pivots(candles, value.part)
        if isinstance(value, Level) and value.kind == "swing":
            prices, confirming = swings(candles, value.part)
            return closed_at[confirming], prices
        return closed_at, getattr(candles, value.part)

    def _running(self, level: Level, bars: Candles) -> tuple[Ints, Ints | Floats]:
        """Today's level is unavailable as the day begins. A range's stands until its next."""
        if level.kind == "today":
            days = self._market.broker.walls(bars.time) // DAY
            values = so_far(bars, days, level.part).astype(np.float64)
            values[:-1][np.diff(days) > 0] = np.nan
            return np.arange(1, len(bars) + 1), values
        spans = self._market.ranges[level.of](bars.time.item(0), bars.time.item(-1) + 1)
        # An odd place among the openings and closings is inside a range.
        places = np.array(spans, np.int64).ravel().searchsorted(bars.time, "right")
        inside = np.flatnonzero(places % 2)
        return inside + 1, so_far(bars[inside], places[inside], level.part)


def _warm_up_bars(value: MarketValue) -> int:
    """Enough however many minutes are missing."""
    if isinstance(value, CandleValue):
        candles = value.indicator.warm_up(value.timeframe) + 2 if value.indicator else 2
        return candles * SECONDS[value.timeframe] // MINUTE + 2 * DAY // MINUTE
    if value.kind == "swing":
        return SWING_REACH * SECONDS[timeframe_of(value)] // MINUTE
    return 2 * (WEEK if value.kind == "last week" else DAY) // MINUTE


def _by_span(first: int, stop: int) -> Iterator[tuple[int, int]]:
    while first < stop:
        end = min((first // SPAN_BARS + 1) * SPAN_BARS, stop)
        yield first, end
        first = end
