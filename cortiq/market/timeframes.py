"""Higher timeframes, built from M1."""

from typing import Any, Literal, TypeVar

import numpy as np

from cortiq.market.candles import Candles, Ints, run_starts
from cortiq.market.clock import DAY, HOUR, MINUTE, WEEK, Clock

Timeframe = Literal["M1", "M5", "M15", "M30", "H1", "H4", "D1", "W1"]
SECONDS: dict[Timeframe, int] = {
    "M1": MINUTE,
    "M5": 5 * MINUTE,
    "M15": 15 * MINUTE,
    "M30": 30 * MINUTE,
    "H1": HOUR,
    "H4": 4 * HOUR,
    "D1": DAY,
    "W1": WEEK,
}

_FIRST_SUNDAY = 3 * DAY
_Times = TypeVar("_Times", int, Ints)


def upper(text: Any) -> Any:
    return text.strip().upper() if isinstance(text, str) else text


def _floor(times: _Times, seconds: int) -> _Times:
    return times - (times - _FIRST_SUNDAY) % seconds


def next_boundary(timeframe: Timeframe, time: int, broker: Clock) -> int:
    """When the candle that holds `time` closes. H4, D1 and W1 follow the broker's day."""
    seconds = SECONDS[timeframe]
    if seconds <= HOUR:
        return _floor(time, seconds) + seconds
    return broker.utc(_floor(broker.wall(time), seconds) + seconds)


def first_bars(times: Ints, timeframe: Timeframe, broker: Clock) -> Ints:
    """The index of the first M1 bar in each candle of a timeframe."""
    return run_starts(times, lambda part: _opening(part, SECONDS[timeframe], broker))


def _opening(times: Ints, seconds: int, broker: Clock) -> Ints:
    """Above an hour, on the broker's clock."""
    return _floor(times if seconds <= HOUR else broker.walls(times), seconds)


def aggregate(bars: Candles, timeframe: Timeframe, broker: Clock) -> tuple[Candles, Ints]:
    """The candles of a timeframe, and the index of the first M1 bar in each."""
    seconds = SECONDS[timeframe]
    if seconds == MINUTE or not len(bars):
        return bars, np.arange(len(bars))
    firsts = first_bars(bars.time, timeframe, broker)
    opens = _opening(bars.time[firsts], seconds, broker)
    lasts = np.append(firsts[1:], len(bars)) - 1
    candles = Candles(
        time=opens if seconds <= HOUR else broker.utcs(opens),
        open=bars.open[firsts],
        high=np.maximum.reduceat(bars.high, firsts),
        low=np.minimum.reduceat(bars.low, firsts),
        close=bars.close[lasts],
        volume=np.add.reduceat(bars.volume, firsts),
        spread=bars.spread[lasts],
    )
    return candles, firsts
