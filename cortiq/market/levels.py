"""Price levels that traders watch: of days and weeks, named ranges, pivots and swings."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cortiq.market.candles import Candles, Floats, Ints
from cortiq.market.timeframes import SECONDS, Timeframe

# Candles on each side that a swing stands out from, as in Bill Williams' fractals.
SWING_CANDLES = 2
PERIOD_PARTS = ("open", "high", "low", "close")
PIVOTS = ("S3", "S2", "S1", "P", "R1", "R2", "R3")

LevelKind = Literal["today", "yesterday", "last week", "range", "pivot", "swing"]

_PERIOD = re.compile(r"(.+?)(?:['’]s?)? (open|high|low|close)")
_PIVOT = re.compile(r"(?:pivot )?([rs][1-3])|pivot(?: p| point)?")
_SWING = re.compile(r"(\w+) swing (high|low)")
_PERIODS: dict[str, LevelKind] = {
    "today": "today",
    "yesterday": "yesterday",
    "previous day": "yesterday",
    "last week": "last week",
    "previous week": "last week",
}


@dataclass(frozen=True)
class Level:
    """A level by its name, such as `yesterday high`, `Asia low`, `pivot R1` or `H1 swing high`."""

    kind: LevelKind
    part: str
    # A range's name, or a swing's timeframe.
    of: str = ""

    def __str__(self) -> str:
        if self.kind == "swing":
            return f"{self.of} swing {self.part}"
        return f"{self.of or self.kind} {self.part}"


def read_level(text: str, ranges: Collection[str]) -> Level | None:
    """`text` is in lower case, with single spaces. `ranges` are the session's, by name."""
    if found := _PIVOT.fullmatch(text):
        return Level("pivot", (found[1] or "p").upper())
    if (found := _SWING.fullmatch(text)) and found[1].upper() in SECONDS:
        return Level("swing", found[2], found[1].upper())
    if found := _PERIOD.fullmatch(text):
        if found[1] in _PERIODS:
            return Level(_PERIODS[found[1]], found[2])
        for name in ranges:
            if found[1] == " ".join(name.lower().split()):
                return Level("range", found[2], name)
    return None


def timeframe_of(level: Level) -> Timeframe:
    """That of the candles which a level is taken from."""
    if level.kind == "swing":
        return next(name for name in SECONDS if name == level.of)
    return "W1" if level.kind == "last week" else "D1"


def pivots(days: Candles, part: str) -> Floats:
    """The classic floor pivots that each day gives the next, in whole points."""
    high, low = days.high, days.low
    pivot = (high + low + days.close) / 3
    levels = {
        "P": pivot,
        "R1": 2 * pivot - low,
        "S1": 2 * pivot - high,
        "R2": pivot + high - low,
        "S2": pivot - high + low,
        "R3": high + 2 * (pivot - low),
        "S3": low - 2 * (high - pivot),
    }
    rounded: Floats = np.rint(levels[part])
    return rounded


def swings(candles: Candles, part: str) -> tuple[Ints, Ints]:
    """Each swing's price, and the index of the candle whose close confirms it."""
    heights = candles.high if part == "high" else -candles.low
    middles = np.arange(SWING_CANDLES, len(heights) - SWING_CANDLES)
    stands_out = np.ones(len(middles), bool)
    for away in range(1, SWING_CANDLES + 1):
        # Of two equal tops, the later one is the swing.
        stands_out &= heights[middles] >= heights[middles - away]
        stands_out &= heights[middles] > heights[middles + away]
    found = middles[stands_out]
    return (candles.high if part == "high" else candles.low)[found], found + SWING_CANDLES


def so_far(bars: Candles, periods: Ints, part: str) -> Ints:
    """For each bar, its period's open, high, low or close up to and including it. `periods`
    numbers each bar's period, and never falls."""
    if part == "close":
        return bars.close
    if part == "open":
        return bars.open[periods.searchsorted(periods)]
    # Each period is lifted clear above the last, so that one running maximum serves all.
    heights = (bars.high if part == "high" else -bars.low).astype(np.int64)
    lift = (periods - periods[:1]) * (np.ptp(heights) + 1 if len(heights) else 0)
    highest: Ints = np.maximum.accumulate(heights + lift) - lift
    return highest if part == "high" else -highest
