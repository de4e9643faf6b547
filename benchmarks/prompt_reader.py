"""The facts in a prompt's text, as this version and 0.1.0 word them. It imports nothing of Cortiq.

Prices are in points, and times in minutes since midnight.
"""

import re
from typing import NamedTuple


class Candle(NamedTuple):
    """One row of a table, with the weekday that it stands under."""

    day: str
    time: int
    open: int
    high: int
    low: int
    close: int


class Position(NamedTuple):
    """An open position. `side` is 1 for a buy and -1 for a sell."""

    side: int
    price: int
    sl: int


def minutes(clock: str) -> int:
    return 60 * int(clock[:2]) + int(clock[3:])


class Prompt:
    """The system text and the user's text of one call, joined by a blank line."""

    def __init__(self, text: str) -> None:
        self.text = text
        sections = (section.partition("\n") for section in text.split("\n\n# ")[1:])
        self._sections = {title.partition(",")[0]: body for title, _, body in sections}
        now = self.section("Now")
        self.day, clock = _found(r"Time: (\w+) (?:\S+ )?(\d\d:\d\d)", now)
        bid, ask = _found(r"Bid ([\d.]+), ask ([\d.]+)", now)
        self.scale = int(10 ** len(bid.partition(".")[2]))
        self.time, self.bid, self.ask = minutes(clock), self.points(bid), self.points(ask)
        self.minutes_left = int(_found(r"trading left: (\d+)", now)[0])
        self.position = None
        if held := re.search(r"Position ticket \d+: (\w+) at ([\d.]+), SL ([\d.]+)", now):
            side = 1 if held[1] == "BUY" else -1
            self.position = Position(side, self.points(held[2]), self.points(held[3]))

    def section(self, title: str) -> str:
        return self._sections.get(title, "")

    def points(self, price: str) -> int:
        return round(float(price) * self.scale)

    def number(self, pattern: str) -> float:
        """The one that stands in the text where the pattern has `{}`."""
        return float(_found(pattern.format(r"(\d+(?:\.\d+)?)"), self.text)[0])

    def candles(self, timeframe: str) -> list[Candle]:
        found, day = [], ""
        for first, *rest in map(str.split, self.section(f"{timeframe} candles").splitlines()):
            if re.fullmatch(r"\d\d:\d\d", first):
                found.append(Candle(day, minutes(first), *map(int, rest[:4])))
            elif first.isalpha():
                day = first
        return found

    def readings(self, timeframe: str, label: str) -> list[float]:
        """An indicator's values as they are written. It has none while it is unavailable."""
        (values,) = _found(rf"{re.escape(label)}: (.*)", self.section(f"{timeframe} candles"))
        return [float(value) for value in values.split() if value != "unavailable"]

    def prices(self, timeframe: str, label: str) -> list[int]:
        return [round(value * self.scale) for value in self.readings(timeframe, label)]

    def just_closed(self, timeframe: str) -> bool:
        return f"{timeframe} " not in self.section("Unfinished candles")


def _found(pattern: str, text: str) -> tuple[str, ...]:
    if not (found := re.search(pattern, text)):
        raise ValueError(f"The prompt has nothing like {pattern!r}.")
    return found.groups()
