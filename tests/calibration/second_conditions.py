"""The clocks and conditions of the second engine. It imports nothing of Cortiq."""

import operator
import re
from datetime import datetime, timedelta
from fractions import Fraction

from tests.calibration.second_account import broker_time, period

MINUTES = {"M1": 1, "M5": 5, "M15": 15, "M30": 30, "H1": 60, "H4": 240, "D1": 1440, "W1": 10080}
OPERATORS = {">": operator.gt, "<": operator.lt, ">=": operator.ge, "<=": operator.le}
PERIODS = {"yesterday": "D1", "last week": "W1"}


def candle(timeframe, time):
    """Something that is the same for all the minutes of one candle."""
    if timeframe in ("D1", "W1"):
        return period("day" if timeframe == "D1" else "week", time)
    if timeframe == "H4":
        return period("day", time), broker_time(time).hour // 4
    return time // (60 * MINUTES[timeframe])


def part_of(bars, part):
    return {
        "open": bars[0].open,
        "high": max(bar.high for bar in bars),
        "low": min(bar.low for bar in bars),
        "close": bars[-1].close,
    }[part]


class Conditions:
    """Is told of each bar as it opens, and reads only the bars before it."""

    def __init__(self, snap, zone):
        self.snap, self.zone = snap, zone
        self.bar = self.previous = None
        self.closed = {name: [] for name in MINUTES}
        self.forming = {name: [] for name in MINUTES}

    def open(self, bar):
        self.previous, self.bar = self.bar, bar
        for name in MINUTES if self.previous else ():
            self.forming[name].append(self.previous)
            if candle(name, bar.time) != candle(name, self.previous.time):
                self.closed[name].append(self.forming[name])
                self.forming[name] = []

    def holds(self, text):
        """True or False where it is tested at this bar, and else None."""
        if text.startswith("at "):
            return self.passed(int(text[3:5]), int(text[6:]))
        named = [word for word in text.split() if word in MINUTES]
        if self.forming[min(named, key=MINUTES.get, default="M1")]:
            return None
        return all(self.compare(part) for part in text.split(" and "))

    def any_holds(self, texts):
        return any(self.holds(text) for text in texts)

    def passed(self, hour, minute):
        before = self.previous.time if self.previous else self.bar.time
        day = datetime.fromtimestamp(before, self.zone).replace(hour=hour, minute=minute, fold=0)
        return any(before < (day + timedelta(days=n)).timestamp() <= self.bar.time for n in (0, 1))

    def compare(self, text):
        left, sign, right = re.split(r" ([<>]=?) ", text)
        left, right = self.value(left), self.value(right)
        return left is not None and right is not None and OPERATORS[sign](left, right)

    def value(self, text):
        """In points, or None while it is unavailable."""
        if text[0].isdigit():
            return self.snap(text)
        name, part = text.rsplit(" ", 1)
        if name == "today":
            return part_of(self.forming["D1"], part) if self.forming["D1"] else None
        closed = self.closed[PERIODS.get(name, name)]
        if part.startswith("SMA"):
            count = int(part[4:-1])
            closes = [bars[-1].close for bars in closed[-count:]]
            return Fraction(sum(closes), count) if len(closes) == count else None
        return part_of(closed[-1], part) if closed else None
