"""Telling M1 bars from those of higher timeframes."""

import numpy as np

from cortiq.errors import refusal
from cortiq.market.candles import Ints
from cortiq.market.clock import DAY, HOUR, MINUTE, clock
from cortiq.market.timeframes import Timeframe
from services.data.files.candle_file import CandleFile
from services.data.files.cells import Flags

_COARSE_RUN = 8
_OPENING_BELL = 9 * HOUR + 30 * MINUTE


def timeframe_of(file: CandleFile) -> Timeframe:
    """M1, H1 or D1. Any other is refused."""
    walls = file.rows["time"]
    times = _in_order(walls)
    steps = np.diff(times)
    if file.layout.has_ticks or len(steps) < 2 or (step := int(steps.min())) == MINUTE:
        return "M1"
    if longer := longer_timeframe(times):
        return longer
    if 2 * (steps == step).sum() > len(steps) or np.gcd.reduce(steps) >= 5 * MINUTE:
        line = file.rows["line"][(walls == times[steps.argmin() + 1]).argmax()]
        raise refusal(
            "not_m1",
            f"{file.name}, line {line}: the candles are {_duration(step)} apart, not M1.",
            "Export one-minute candles. H1 and D1 are taken too, as longer history.",
        )
    return "M1"


def longer_timeframe(times: Ints) -> Timeframe | None:
    steps = np.diff(times)
    # A session may begin with half an hour, and a change of clocks makes a day of 23 hours.
    if len(steps) and steps.min() >= HOUR / 2 and (steps == HOUR).mean() >= 0.5:
        return "H1"
    if len(steps) and steps.min() >= DAY - HOUR and (steps <= DAY + HOUR).mean() >= 0.5:
        return "D1"
    return None


def bar_seconds(walls: Ints) -> int:
    """How long the bars at these times are, be they in any order."""
    return {"H1": HOUR, "D1": DAY}.get(longer_timeframe(_in_order(walls)) or "M1", MINUTE)


def at_day_start(times: Ints) -> Ints:
    """D1 candles of US stocks may be stamped with the opening bell, which is late in their day."""
    time_of_day = clock("NY").walls(times) % DAY
    return np.where(time_of_day == _OPENING_BELL, times - _OPENING_BELL, times)


def among_coarse_bars(walls: Ints) -> Flags:
    """Bars of a higher timeframe, which MetaTrader puts where its M1 history runs out."""
    times = _in_order(walls)
    coarse = np.zeros(len(walls), bool)
    wide = np.concatenate(([False], np.diff(times) % (5 * MINUTE) == 0, [False]))
    runs = np.flatnonzero(wide[1:] != wide[:-1]).reshape(-1, 2)
    for start, stop in runs[runs[:, 1] - runs[:, 0] >= _COARSE_RUN]:
        # The bar that ends a run is the first of the M1 bars, if any follow.
        last = times[stop] if stop == len(times) - 1 else times[stop - 1]
        coarse |= (walls >= times[start]) & (walls <= last)
    return coarse


def _in_order(walls: Ints) -> Ints:
    if (walls[1:] > walls[:-1]).all():
        return walls
    times = np.sort(walls)
    distinct: Ints = times[np.diff(times, prepend=-1) != 0]
    return distinct


def _duration(seconds: int) -> str:
    unit, size = next(
        u for u in (("day", DAY), ("hour", HOUR), ("minute", MINUTE)) if seconds % u[1] == 0
    )
    return f"{seconds // size} {unit}{'s' if seconds > size else ''}"
