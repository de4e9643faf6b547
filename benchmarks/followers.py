"""Scripts that follow the starters to the letter, from the text of a prompt alone.

    reply = answer(f"{system}\\n\\n{user}")

With `old_triggers` they use only what Cortiq 0.1.0 has: no conditions and no managed orders. Then
they can answer that version's prompts too. A price that equals a rounded indicator is in doubt,
so they wait, as the instructions say.
"""

import json
import re
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any, NamedTuple

from benchmarks.prompt_reader import Position, Prompt, minutes

Json = dict[str, Any]
NEXT_CANDLE: Json = {"candleClose": "M15"}
NEXT_HOUR: Json = {"candleClose": "H1"}
SLEEP: Json = {"afterMinutes": 1440}


class Setup(NamedTuple):
    """Whether each of a playbook's rules for an entry holds, and that entry, in points."""

    rules: dict[str, bool]
    side: int = 0
    sl: float = 0
    tp: float = 0


class ShortHistoryError(Exception):
    """A candle or a value that the playbook needs is not there."""


class Follower(ABC):
    """One playbook's reading of one prompt."""

    moves_to_break_even = True

    def __init__(self, prompt: Prompt, old_triggers: bool) -> None:
        self.prompt, self.old_triggers = prompt, old_triggers
        self.candles = prompt.candles("M15")
        # What it tells its next call, through the rationale.
        self.memory = ""

    @abstractmethod
    def setup(self) -> Setup: ...

    @abstractmethod
    def must_close(self, side: int) -> bool: ...

    @abstractmethod
    def exit_when(self, side: int) -> list[str]: ...

    @abstractmethod
    def trigger(self, held: Position | None) -> Json: ...

    @abstractmethod
    def old_trigger(self, held: Position | None) -> Json: ...

    def broken_rules(self) -> set[str]:
        rules = {"flat": not self.prompt.position, "candle": self.prompt.just_closed("M15")}
        return {rule for rule, holds in (self.setup().rules | rules).items() if not holds}

    def reply(self) -> Json:
        broken = self.broken_rules()
        actions, held = self._manage() if broken else self._enter(self.setup())
        trigger = self.old_trigger(held) if self.old_triggers else self.trigger(held)
        if self.old_triggers and held:
            trigger = trigger | {"onTradeEvent": True} | self._alert_at_one_r(held)
        said = f"Not met: {', '.join(sorted(broken))}." if broken else "Every rule holds."
        return {"rationale": said + self.memory, "actions": actions, "nextTrigger": trigger}

    def entry_price(self, side: int) -> int:
        return self.prompt.ask if side > 0 else self.prompt.bid

    def last(self, timeframe: str, label: str, count: int = 1) -> list[int]:
        if len(values := self.prompt.prices(timeframe, label)) < count:
            raise ShortHistoryError
        return values[-count:]

    def alerts(self, above: float | None = None, below: float | None = None) -> Json:
        levels = {"priceAbove": above, "priceBelow": below}
        return {name: self._price(level) for name, level in levels.items() if level}

    def alert(self, side: int, level: float) -> Json:
        return self.alerts(above=level) if side > 0 else self.alerts(below=level)

    def _enter(self, setup: Setup) -> tuple[list[Json], Position | None]:
        side = setup.side
        order: Json = {"type": "BUY" if side > 0 else "SELL", "entry": "MARKET"}
        order |= {"sl": self._price(setup.sl), "tp": self._price(setup.tp)}
        if not self.old_triggers:
            order["breakEvenAtR"] = int(self.moves_to_break_even)
            order["exitWhen"] = self.exit_when(side)
        return [order], Position(side, self.entry_price(side), round(setup.sl))

    def _manage(self) -> tuple[list[Json], Position | None]:
        if not (held := self.prompt.position):
            return [], None
        if self.must_close(held.side):
            return [{"type": "CLOSE"}], None
        if (level := self._one_r(held)) and held.side * (self._best_bid(held.side) - level) >= 0:
            move = {"type": "MOVE_SL", "sl": self._price(held.price)}
            return [move], held._replace(sl=held.price)
        return [], held

    def _best_bid(self, side: int) -> int:
        """Or, where its own alert at 1 R has woken it, one that is far enough."""
        touched = f"({'priceAbove' if side > 0 else 'priceBelow'} was touched)"
        return side * 10**12 if touched in self.prompt.section("Now") else self.prompt.bid

    def _one_r(self, held: Position) -> int | None:
        """The bid at which the SL is yet to move to the entry. A sell exits at the ask."""
        if not self.moves_to_break_even or held.sl == held.price:
            return None
        return 2 * held.price - held.sl - (self.prompt.ask - self.prompt.bid) * (held.side < 0)

    def _alert_at_one_r(self, held: Position) -> Json:
        return self.alert(held.side, level) if (level := self._one_r(held)) else {}

    def _price(self, points: float) -> float:
        return round(points) / self.prompt.scale


class AsianRangeBreak(Follower):
    """Trades the first M15 close outside the night's range."""

    def __init__(self, prompt: Prompt, old_triggers: bool) -> None:
        super().__init__(prompt, old_triggers)
        night = [c for c in prompt.candles("H1") if c.day == prompt.day and c.time < 7 * 60]
        if not night:
            raise ShortHistoryError
        self.low, self.high = min(c.low for c in night), max(c.high for c in night)
        self.closes = [c.close for c in self.candles if c.day == prompt.day and c.time >= 7 * 60]
        (self.atr,) = self.last("H1", "ATR(14)")
        self.narrow = self.high - self.low <= prompt.number("at most {} times") * self.atr

    def setup(self) -> Setup:
        *earlier, close = self.closes or [self.low]
        side, sl = self._outside(close), (self.low + self.high) / 2
        rules = {
            "close": side != 0,
            "first": not any(map(self._outside, earlier)),
            "narrow": self.narrow,
            "no chase": max(close - self.high, self.low - close) <= self.atr,
            "time": self.prompt.time <= 11 * 60,
        }
        price = self.entry_price(side)
        return Setup(rules, side, sl, price + self.prompt.number("TP {} times") * (price - sl))

    def must_close(self, side: int) -> bool:
        return self._outside(self.candles[-1].close) != side

    def exit_when(self, side: int) -> list[str]:
        return ["M15 close <= Asia high" if side > 0 else "M15 close >= Asia low"]

    def trigger(self, held: Position | None) -> Json:
        return SLEEP if held or self._day_is_over() else NEXT_CANDLE

    def old_trigger(self, held: Position | None) -> Json:
        beyond = self._outside(self.prompt.bid)
        if held:
            edge = self.high if held.side > 0 else self.low
            return self.alert(-held.side, edge) if beyond == held.side else NEXT_CANDLE
        if self._day_is_over():
            return SLEEP
        return NEXT_CANDLE if beyond else self.alerts(self.high + 1, self.low - 1)

    def _outside(self, price: int) -> int:
        return (price > self.high) - (price < self.low)

    def _day_is_over(self) -> bool:
        broken = any(map(self._outside, self.closes))
        return broken or not self.narrow or self.prompt.time >= 11 * 60


class QuietRangeFade(Follower):
    """Fades a close outside the Bollinger Bands once the next is back inside."""

    moves_to_break_even = False
    ABOVE = "M15 close > M15 Bollinger(20,2) upper"
    BELOW = "M15 close < M15 Bollinger(20,2) lower"

    def __init__(self, prompt: Prompt, old_triggers: bool) -> None:
        super().__init__(prompt, old_triggers)
        self.upper, self.middle, self.lower = (
            self.last("M15", f"Bollinger(20,2) {line}", 4) for line in ("upper", "middle", "lower")
        )
        bands = zip(self.candles[-4:], self.upper, self.lower, strict=True)
        self.outside = [(c.close > upper) - (c.close < lower) for c, upper, lower in bands]
        self.inside = self.lower[-1] < self.candles[-1].close < self.upper[-1]
        self.ranging = _adx(prompt) < prompt.number(r"ADX\(14\) is below {}")

    def setup(self) -> Setup:
        prompt, side = self.prompt, -self.outside[-2] * self.inside
        extreme = min(side * (c.low if side > 0 else c.high) for c in self.candles[-2:])
        sl = side * (extreme - prompt.number("SL {} times") * self.last("M15", "ATR(14)")[0])
        price, tp = self.entry_price(side), self.middle[-1]
        least = max(
            prompt.number("TP is at least {}") * abs(price - sl), 4 * (prompt.ask - prompt.bid)
        )
        rules = {
            "ranging": self.ranging,
            "push": side != 0,
            "no breakout": abs(sum(self.outside[:3])) < 3,
            "reward": not side or side * (tp - price) >= least,
            "time": prompt.minutes_left > 60,
        }
        return Setup(rules, side, sl, tp)

    def must_close(self, side: int) -> bool:
        return self.outside[-1] == -side

    def exit_when(self, side: int) -> list[str]:
        return [self.BELOW if side > 0 else self.ABOVE]

    def trigger(self, held: Position | None) -> Json:
        if _too_late(self.prompt):
            return SLEEP
        return NEXT_CANDLE if self.outside[-1] else {"when": [self.ABOVE, self.BELOW]}

    def old_trigger(self, held: Position | None) -> Json:
        if held:
            return NEXT_CANDLE
        if _too_late(self.prompt):
            return SLEEP
        if not self.ranging:
            return NEXT_HOUR
        # The bands move with each candle, so alerts stand a little inside them, for an hour.
        margin = (self.upper[-1] - self.lower[-1]) / 4
        above, below = round(self.upper[-1] - margin), round(self.lower[-1] + margin)
        if self.outside[-1] or not below < self.prompt.bid < above:
            return NEXT_CANDLE
        return NEXT_HOUR | self.alerts(above, below)


class TrendPullback(Follower):
    """Joins the hourly trend at the first turn after a touch of the M15 average."""

    def __init__(self, prompt: Prompt, old_triggers: bool) -> None:
        super().__init__(prompt, old_triggers)
        (fast,), (self.base,) = self.last("H1", "EMA(20)"), self.last("H1", "EMA(50)")
        self.side = side = 1 if fast > self.base else -1
        self.biased = fast != self.base and side * (prompt.candles("H1")[-1].close - self.base) > 0
        self.trending = self.biased and _adx(prompt) > prompt.number(r"ADX\(14\) is above {}")
        self.average, (self.atr,) = self.last("M15", "EMA(20)", 3), self.last("M15", "ATR(14)")
        loss = self._remembered_loss() if old_triggers else self._todays_loss()
        self.touches = [
            side * ((c.low if side > 0 else c.high) - average) < 0 and c.time >= loss
            for c, average in zip(self.candles[-3:], self.average, strict=True)
        ]

    def setup(self) -> Setup:
        prompt, side, recent = self.prompt, self.side, self.candles[-4:]
        before, last = recent[-2:]
        extreme = min(side * (c.low if side > 0 else c.high) for c in recent)
        sl = side * (extreme - prompt.number("SL {} times") * self.atr)
        price, hurdle = self.entry_price(side), before.high if side > 0 else before.low
        rules = {
            "trend": self.trending,
            "pullback": any(self.touches),
            "no reversal": not self.trending
            or all(side * (c.close - self.base) > 0 for c in recent),
            "turn": side * (last.close - self.average[-1]) > 0 and side * (last.close - hurdle) > 0,
            "near stop": abs(price - sl) <= 3 * self.atr,
            "time": prompt.minutes_left > 60,
        }
        return Setup(rules, side, sl, price + prompt.number("TP {} times") * (price - sl))

    def must_close(self, side: int) -> bool:
        return not self.biased or side != self.side

    def exit_when(self, side: int) -> list[str]:
        ends = "<=" if side > 0 else ">="
        return [f"H1 close {ends} H1 EMA(50)", f"H1 EMA(20) {ends} H1 EMA(50)"]

    def trigger(self, held: Position | None) -> Json:
        if _too_late(self.prompt):
            return SLEEP
        if held:
            return {"onTradeEvent": True}
        touch = "M15 low <= M15 EMA(20) and M15 high >= M15 EMA(20)"
        return NEXT_CANDLE if any(self.touches[1:]) else {"when": [touch]}

    def old_trigger(self, held: Position | None) -> Json:
        if held:
            # The bias can only end as an hour closes.
            return NEXT_HOUR
        if _too_late(self.prompt):
            return SLEEP
        if not self.trending:
            return NEXT_HOUR
        # The average moves toward the price, so the alert stands a little before it, for an hour.
        near = round(self.average[-1] + self.side * self.atr / 2)
        waiting = self.prompt.just_closed("M15") and not any(self.touches[1:])
        if waiting and self.side * (self.prompt.bid - near) > 0:
            return NEXT_HOUR | self.alert(-self.side, near)
        return NEXT_CANDLE

    def _todays_loss(self) -> int:
        """When the last losing trade closed, or 0."""
        losses = re.findall(r"(\d\d:\d\d) .*, -\d+ points", self.prompt.section("Today"))
        return minutes(losses[-1]) if losses else 0

    def _remembered_loss(self) -> int:
        """The same from the events since its last call, and what that call's rationale kept."""
        told = self.prompt.section("Your last reply")
        sides = re.findall(r"(BUY|SELL)(?: done| held)", told)
        fills = re.findall(r"filled at ([\d.]*\d)", told)
        loss = "".join(re.findall(r"Loss at (\d\d:\d\d)", told))
        closed = re.findall(
            r"(\d\d:\d\d) ticket \d+ (?:hit its \w+|was closed) at ([\d.]*\d)", told
        )
        if closed and fills:
            entries = fills[: len(closed)]
            if (float(closed[-1][1]) - float(entries[-1])) * (1 if sides[0] == "BUY" else -1) < 0:
                loss = closed[-1][0]
        if held := self.prompt.position:
            side = "BUY" if held.side > 0 else "SELL"
            self.memory += f" {side} held, filled at {held.price / self.prompt.scale}."
        self.memory += f" Loss at {loss}." if loss else ""
        return minutes(loss) if loss else 0


FOLLOWERS: dict[str, type[Follower]] = {
    "Asian range break": AsianRangeBreak,
    "Quiet range fade": QuietRangeFade,
    "Trend pullback": TrendPullback,
}


def follower(text: str, old_triggers: bool = False) -> Follower | None:
    """That of the playbook which the prompt names. None while the history is too short for it."""
    name = text.partition("\n# Playbook: ")[2].partition("\n")[0]
    with suppress(ShortHistoryError):
        return FOLLOWERS[name](Prompt(text), old_triggers)
    return None


def answer(text: str, old_triggers: bool = False) -> str:
    if reading := follower(text, old_triggers):
        return json.dumps(reading.reply())
    return json.dumps(
        {"rationale": "Too little is known.", "actions": [], "nextTrigger": NEXT_HOUR}
    )


def _adx(prompt: Prompt) -> float:
    if not (values := prompt.readings("H1", "ADX(14) main")):
        raise ShortHistoryError
    return values[-1]


def _too_late(prompt: Prompt) -> bool:
    """The next M15 close falls in the day's last hour."""
    return prompt.minutes_left - (15 - prompt.time % 15) <= 60
