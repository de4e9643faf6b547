"""The small language of conditions, such as `H1 ADX(14) > 25 and M15 close < Asia low`.

It is parsed, never evaluated as code. Numbers are as written: prices, not points.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from cortiq.market.candles import PRICES
from cortiq.market.clock import HOUR, MINUTE
from cortiq.market.indicators import FORMULAS, Indicator, Unit, indicator, with_short_names
from cortiq.market.levels import Level, read_level
from cortiq.market.timeframes import SECONDS, Timeframe

# In one list; characters and comparisons in one condition; and an indicator's longest period.
MAX_CONDITIONS, MAX_CHARACTERS, MAX_COMPARISONS, MAX_PERIOD = 10, 300, 8, 500

Operator = Literal[">", "<", ">=", "<="]

_AT = re.compile(r"at ?([01]?\d|2[0-3]) ?: ?([0-5]\d)")
_COMPARISON = re.compile(r"([^<>=]+)([<>] ?=?)([^<>=]+)")
_NUMBER = re.compile(r"[+-]? ?(?:\d+\.?\d*|\.\d+)")
_OF_CANDLES = re.compile(
    r"([mhdw]\d{1,2}) ?([a-z][a-z ]*?(?:\([^)]*\))?)(?: ?([+-] ?di)| ?(?<=[) ])([a-z]+))?"
)
_OPERATORS: dict[str, Operator] = {">": ">", "<": "<", ">=": ">=", "<=": "<="}


@dataclass(frozen=True)
class CandleValue:
    """A price of a timeframe's last closed candle, or a line of an indicator there."""

    timeframe: Timeframe
    # Open, high, low or close; for an indicator, its line.
    part: str
    indicator: Indicator | None = None

    def __str__(self) -> str:
        part = "" if self.part == "main" else self.part
        return " ".join(str(each) for each in (self.timeframe, self.indicator, part) if each)


MarketValue = CandleValue | Level
Value = MarketValue | float


@dataclass(frozen=True)
class Comparison:
    """Two values of the same unit, of which at most one is a number."""

    left: Value
    operator: Operator
    right: Value
    unit: Unit

    def __str__(self) -> str:
        left, right = (
            f"{Decimal(repr(value)).normalize():f}" if isinstance(value, float) else str(value)
            for value in (self.left, self.right)
        )
        return f"{left} {self.operator} {right}"


@dataclass(frozen=True)
class Condition:
    """Comparisons that must all hold or else `at`, a time of day in seconds."""

    comparisons: tuple[Comparison, ...] = ()
    at: int | None = None

    def __str__(self) -> str:
        if self.at is not None:
            return f"at {self.at // HOUR:02}:{self.at % HOUR // MINUTE:02}"
        return " and ".join(map(str, self.comparisons))

    @property
    def values(self) -> list[MarketValue]:
        sides = (side for each in self.comparisons for side in (each.left, each.right))
        return [side for side in sides if not isinstance(side, float)]

    @property
    def timeframe(self) -> Timeframe:
        """It is tested whenever a candle of this has closed: the smallest that it names."""
        named = (value.timeframe for value in self.values if isinstance(value, CandleValue))
        return min(named, key=SECONDS.__getitem__, default="M1")

    def with_prices(self, convert: Callable[[float], float]) -> "Condition":
        """With each number that is compared with a price converted, as masking needs."""

        def converted(each: Comparison) -> Comparison:
            if each.unit == "price" and isinstance(each.left, float):
                return replace(each, left=convert(each.left))
            if each.unit == "price" and isinstance(each.right, float):
                return replace(each, right=convert(each.right))
            return each

        return replace(self, comparisons=tuple(map(converted, self.comparisons)))


def read_condition(text: str, ranges: Collection[str] = ()) -> Condition:
    """`ranges` are the session's, by name. Raises ValueError, in words that a model can act on."""
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"A condition has at most {MAX_CHARACTERS} characters.")
    plain = " ".join(text.lower().split())
    if found := _AT.fullmatch(plain):
        return Condition(at=int(found[1]) * HOUR + int(found[2]) * MINUTE)
    parts = re.split(r"(?<![a-z])and(?![a-z])", plain)
    if len(parts) > MAX_COMPARISONS:
        raise ValueError(f"A condition has at most {MAX_COMPARISONS} comparisons.")
    return Condition(tuple(_comparison(part.strip(), ranges) for part in parts))


def read_value(text: str, ranges: Collection[str] = ()) -> MarketValue:
    """A value other than a number, such as `H1 ADX(14)` or `yesterday high`."""
    plain = " ".join(text.lower().split())
    if level := read_level(plain, ranges):
        return level
    found = _OF_CANDLES.fullmatch(with_short_names(plain))
    timeframe = next((name for name in SECONDS if found and name == found[1].upper()), None)
    if not (found and timeframe):
        levels = ", ".join(["yesterday high", *(f"{name} high" for name in ranges)])
        raise ValueError(
            f"{text.strip()!r} is not a value. Use a number, a timeframe with open, high, low, "
            f"close or an indicator (M15 close, H1 RSI(14)), or a level ({levels})."
        )
    line = (found[3] or found[4] or "").replace(" ", "")
    if found[2] in PRICES and not line:
        return CandleValue(timeframe, found[2])
    return _indicator_line(timeframe, found[2], line)


def unit_of(value: MarketValue) -> Unit:
    return value.indicator.unit if isinstance(value, CandleValue) and value.indicator else "price"


def _comparison(text: str, ranges: Collection[str]) -> Comparison:
    if not (found := _COMPARISON.fullmatch(text)):
        raise ValueError(
            f"{text!r} is not a comparison of two values by >, <, >= or <=. Join comparisons with "
            '"and"; for "or", list several conditions. "at HH:MM" stands alone.'
        )
    left, right = (_value(found[side].strip(), ranges) for side in (1, 3))
    units = {unit_of(value) for value in (left, right) if not isinstance(value, float)}
    if len(units) != 1:
        raise ValueError(f"{text!r} compares two numbers, or values of different kinds.")
    comparison = Comparison(left, _OPERATORS[found[2].replace(" ", "")], right, units.pop())
    if _leaves_its_own_channel(comparison):
        raise ValueError(
            f"{text!r} can never hold, as a Donchian channel includes the candle that closed. "
            "For a breakout, compare the close with the channel's present value, as a number."
        )
    return comparison


def _leaves_its_own_channel(comparison: Comparison) -> bool:
    sides = (comparison.left, comparison.right)
    higher, lower = sides if comparison.operator == ">" else sides[::-1]
    if "=" in comparison.operator or not (
        isinstance(higher, CandleValue) and isinstance(lower, CandleValue)
    ):
        return False
    return higher.timeframe == lower.timeframe and any(
        not price.indicator and band.indicator and (band.indicator.name, band.part) == edge
        for price, band, edge in (
            (higher, lower, ("Donchian", "upper")),
            (lower, higher, ("Donchian", "lower")),
        )
    )


def _value(text: str, ranges: Collection[str]) -> Value:
    return float(text.replace(" ", "")) if _NUMBER.fullmatch(text) else read_value(text, ranges)


def _indicator_line(timeframe: Timeframe, name: str, line: str) -> CandleValue:
    try:
        found = indicator(name)
        found.check_suits(timeframe)
    except ValueError as error:
        raise ValueError(f"{error}.") from None
    if max(found.arguments, default=0) > MAX_PERIOD:
        raise ValueError(f"In a condition, the periods of {found.name} go up to {MAX_PERIOD}.")
    lines = FORMULAS[found.name].lines
    for known in lines:
        if line == known.lower() or (known, line) == ("main", ""):
            return CandleValue(timeframe, known, found)
    choices = f"one of its lines: {', '.join(lines)}" if len(lines) > 1 else "nothing"
    raise ValueError(f"{timeframe} {found} must be followed by {choices}.")
