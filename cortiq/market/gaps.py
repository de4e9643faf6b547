"""Missing candles, told apart from the times at which the market is closed.

No source states an instrument's trading hours, so they are learned from its own candles.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cortiq.market.candles import Ints, in_batches, run_starts
from cortiq.market.clock import (
    BROKER_CLOCK,
    DAY,
    HOUR,
    MINUTE,
    SATURDAY,
    Clock,
    clock,
    naive,
    weekdays,
)
from cortiq.market.exchanges import EXCHANGES, Exchange
from cortiq.market.holidays import exchange_holidays, world_holidays

Flags = NDArray[np.bool_]

# A quiet market goes some minutes without a tick, and so without a bar.
MIN_GAP_MINUTES = 15

_SLOT = 5 * MINUTE
_SLOTS_A_DAY = DAY // _SLOT
# Breaks follow American, European or no daylight saving. On all three the week starts on Monday.
_CLOCKS = (BROKER_CLOCK, "Europe/Athens", "UTC+2")
# The markets whose holidays stop or shorten metals, indices and futures that trade overnight.
_WESTERN_MARKETS = ("XNYS", "XCME", "XECB", "XETR")


@dataclass(frozen=True)
class Gap:
    """A span with no candles while the market is normally open, in UTC seconds."""

    start: int
    end: int

    @property
    def minutes(self) -> int:
        return (self.end - self.start) // MINUTE


@dataclass(frozen=True)
class DayCoverage:
    """How complete the candles of one UTC day are."""

    start: int
    bars: int
    missing_minutes: int
    closed: bool


class TradingHours:
    """When an instrument is normally open, going by the candles at `times`."""

    def __init__(self, times: Ints) -> None:
        traded = times[run_starts(times, lambda part: part // _SLOT)]
        traded -= traded % _SLOT
        self._traded, weekend = traded, 0
        for _, part in in_batches(traded):
            walls = clock(BROKER_CLOCK).walls(part)
            # Two hours in from either end, so that a week that runs late does not count.
            days = np.minimum(weekdays(walls - 2 * HOUR), weekdays(walls + 2 * HOUR))
            weekend += int((days >= SATURDAY).sum())
        self._every_day = weekend > len(traded) / 50
        self._breaks = {name: _usual_breaks(traded, clock(name)) for name in _CLOCKS}
        midweek = self._breaks[BROKER_CLOCK][2]
        self._on_exchange = bool(midweek.sum() * _SLOT >= 45 * MINUTE)
        # One day shows no pattern, so allow for the commonest break: an hour from 17:00 New York.
        if len(traded) and traded[-1] - traded[0] < 2 * DAY and not self._every_day:
            self._breaks[BROKER_CLOCK][:, : HOUR // _SLOT] = True

    def is_open(self, times: Ints) -> Flags:
        is_open = np.ones(len(times), bool)
        for name, breaks in self._breaks.items():
            walls = clock(name).walls(times)
            is_open &= ~breaks[weekdays(walls), walls % DAY // _SLOT]
        if len(times) and not self._every_day:
            walls = clock(BROKER_CLOCK).walls(times)
            is_open &= (weekdays(walls) < SATURDAY) & ~self._on_holiday(times, walls)
        return is_open

    def is_closed(self, start: int, end: int) -> bool:
        """Whether all of a span, such as a day, is weekend, holiday or break."""
        return not self.is_open(np.arange(start, end, _SLOT)).any()

    def _on_holiday(self, times: Ints, walls: Ints) -> Flags:
        years = _years(walls)
        world = world_holidays(years)
        # After Christmas and New Year, many brokers reopen only with the European morning.
        closed = np.isin(walls // DAY, world) | np.isin((walls - 10 * HOUR) // DAY, world)
        for market, zone in self._calendars if self._on_exchange else ():
            local, days = clock(zone).walls(times), exchange_holidays(market, years)
            closed |= np.isin(local // DAY, days)
            if zone != BROKER_CLOCK:
                # With the day goes its night session, which runs into the next morning.
                closed |= np.isin((local - 7 * HOUR) // DAY, days)
        return closed

    @cached_property
    def _calendars(self) -> list[tuple[str, str]]:
        """The markets whose holidays the instrument keeps, each with the clock of its days."""
        listed: dict[tuple[str, str], int] = {}
        further = [(market, BROKER_CLOCK) for market in _WESTERN_MARKETS]
        for exchange in EXCHANGES:
            share, days = _in_session(self._traded, exchange)
            # Extended hours cover those of many other markets, so they single out none.
            regular = exchange.closes - exchange.opens < 12 * HOUR
            for market in exchange.calendars if len(days) else ():
                kept = _closures_kept(market, days)
                if regular and share >= 0.7:
                    listed[market, exchange.zone] = kept
                # One missing day is some market's holiday by chance.
                elif share >= 0.95 or kept >= 3:
                    further.append((market, exchange.zone))
        return [max(listed, key=listed.__getitem__)] if listed else further


def find_gaps(times: Ints, start: int, end: int) -> list[Gap]:
    """The stretches of [start, end) in which the market was open and candles are missing.

    The further `times` reaches beyond the window, the better the trading hours are known.
    """
    return _gaps(times, start, end, TradingHours(times))


def coverage_by_day(times: Ints, start: int, end: int) -> list[DayCoverage]:
    """Each UTC day that [start, end) touches."""
    hours = TradingHours(times)
    edges = np.arange(start // DAY, math.ceil(end / DAY) + 1) * DAY
    bars = np.diff(times.searchsorted(edges))
    missing = np.zeros(len(bars), np.int64)
    for gap in _gaps(times, start, end, hours):
        missing += np.diff(edges.clip(gap.start, gap.end)) // MINUTE
    slots = np.arange(edges[0], edges[-1], _SLOT)
    opens = hours.is_open(slots).reshape(-1, _SLOTS_A_DAY).sum(axis=1)
    return [
        DayCoverage(int(day), int(count), int(minutes), not (is_open or count))
        for day, count, minutes, is_open in zip(edges, bars, missing, opens, strict=False)
    ]


def _gaps(times: Ints, start: int, end: int, hours: TradingHours) -> list[Gap]:
    first, stop = math.ceil(start / MINUTE), math.ceil(end / MINUTE)
    inside = times[times.searchsorted(start) : times.searchsorted(end)]
    found = [inside[:0]]
    for index, part in in_batches(inside):
        before = [first - 1] if index == 0 else []
        after = [stop] if index + len(part) == len(inside) else []
        bounds = np.concatenate((before, part // MINUTE, after)).astype(np.int64)
        holes = np.flatnonzero(np.diff(bounds) > MIN_GAP_MINUTES)
        if len(holes):
            absent = (
                np.concatenate([np.arange(bounds[i] + 1, bounds[i + 1]) for i in holes]) * MINUTE
            )
            found.append(absent[hours.is_open(absent)])
    missing = np.concatenate(found)
    runs = np.split(missing, np.flatnonzero(np.diff(missing) > MINUTE) + 1)
    return [Gap(int(run[0]), int(run[-1]) + MINUTE) for run in runs if len(run) >= MIN_GAP_MINUTES]


def _usual_breaks(traded: Ints, on: Clock) -> Flags:
    """By weekday and slot, whether it is empty on most of the days that have candles."""
    breaks = np.zeros((7, _SLOTS_A_DAY), bool)
    if not len(traded):
        return breaks
    first, last = (on.wall(traded.item(end)) // _SLOT for end in (0, -1))
    days = np.arange(first // _SLOTS_A_DAY - 1, last // _SLOTS_A_DAY + 2)
    filled = np.zeros((len(days), _SLOTS_A_DAY), bool)
    for _, part in in_batches(traded):
        filled.flat[on.walls(part) // _SLOT - days[0] * _SLOTS_A_DAY] = True
    days, filled = days[filled.any(axis=1)], filled[filled.any(axis=1)]
    known = np.ones_like(filled)
    known[0, : first % _SLOTS_A_DAY] = known[-1, last % _SLOTS_A_DAY + 1 :] = False

    def mostly_empty(chosen: Flags) -> Flags:
        samples = known[chosen].sum(axis=0)
        empty: Flags = (samples >= 2) & (2 * filled[chosen].sum(axis=0) < samples)
        return empty

    day_of_week = weekdays(days * DAY)
    breaks[:SATURDAY] = mostly_empty(day_of_week < SATURDAY)
    for weekday in range(7):
        breaks[weekday] |= mostly_empty(day_of_week == weekday)
    # Even one weekend shows that the week starts late, if those hours trade on no other day.
    mondays = day_of_week == 0
    late = np.logical_and.accumulate(known[mondays].any(axis=0) & ~filled[mondays].any(axis=0))
    if 2 * (late & filled.any(axis=0)).sum() < late.sum():
        breaks[0] |= late
    return breaks


def _in_session(traded: Ints, exchange: Exchange) -> tuple[float, Ints]:
    """The share of some times that fall in an exchange's session, and the days on which they do."""
    # Every third slot is enough to tell, and a long history has many.
    walls = clock(exchange.zone).walls(traded[::3])
    inside = walls[(walls % DAY >= exchange.opens) & (walls % DAY < exchange.closes)]
    days = inside // DAY
    return len(inside) / len(walls), days[np.diff(days, prepend=-1) != 0]


def _closures_kept(market: str, traded_days: Ints) -> int:
    """How many of a market's own closures had no trading, less twice those that had."""
    years = _years(traded_days * DAY)
    days = np.setdiff1d(exchange_holidays(market, years, half_days=False), world_holidays(years))
    days = days[(days >= traded_days[0]) & (days <= traded_days[-1])]
    traded = np.isin(days[weekdays(days * DAY) < SATURDAY], traded_days)
    return int((~traded).sum() - 2 * traded.sum())


def _years(walls: Ints) -> range:
    return range(naive(int(walls.min()) - DAY).year, naive(int(walls.max()) + DAY).year + 1)
