"""Indicators by MetaTrader's formulas, which differ from the textbook's for ATR, MACD,
Stochastic and ADX. Keltner and Supertrend use its ATR."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from cortiq.market.candles import Candles, Floats, Ints
from cortiq.market.clock import DAY, HOUR, Clock
from cortiq.market.timeframes import SECONDS, Timeframe
from cortiq.market.trend_stops import parabolic_sar, supertrend

MAX_PERIOD = 1000
# After this many periods an exponential average has forgotten its start to 1 part in 10^12.
_SETTLE = 14
_LONGEST_DAY = DAY + HOUR


def _talib() -> Any:
    import talib  # Slow to import, and reading a session does not need it.

    return talib


def _rolling(function: str, values: Any, period: float) -> Floats:
    floats = np.asarray(values, np.float64)
    if period == 1 or np.isnan(floats).all():
        return floats.copy()
    result: Floats = getattr(_talib(), function)(floats, int(period))
    return result


def _ema(values: Any, period: float) -> Floats:
    """Seeded with the first value, where TA-Lib alone would seed with a mean."""
    lead = int(period) - 1
    return _rolling("EMA", np.concatenate((np.repeat(values[:1], lead), values)), period)[lead:]


def _ratio(part: Any, whole: Any, otherwise: float) -> Floats:
    """In percent."""
    result = np.full(len(part), otherwise, np.float64)
    np.divide(100 * part, whole, out=result, where=whole != 0)
    return result


def _previous(values: Any) -> Any:
    return np.concatenate((values[:1], values[:-1]))


def _true_range(c: Candles) -> Any:
    return np.maximum(c.high, _previous(c.close)) - np.minimum(c.low, _previous(c.close))


def _atr(c: Candles, period: float) -> Floats:
    return _rolling("SMA", _true_range(c), period)


def _rsi(c: Candles, period: float) -> list[Floats]:
    rsi = _rolling("RSI", c.close, max(period, 2))
    unmoved = np.cumsum(c.close != _previous(c.close)) == 0
    return [np.where(unmoved, 50.0, rsi)]


def _macd(c: Candles, fast: float, slow: float, signal: float) -> list[Floats]:
    main = _ema(c.close, fast) - _ema(c.close, slow)
    return [main, _rolling("SMA", main, signal)]


def _bollinger(c: Candles, period: float, deviations: float) -> list[Floats]:
    middle = _rolling("SMA", c.close, period)
    # Sums of whole points are exact, so the result does not depend on where the series starts.
    total = _rolling("SUM", c.close, period)
    squares = _rolling("SUM", c.close.astype(np.float64) ** 2, period)
    width = deviations * np.sqrt(np.maximum(squares * period - total**2, 0)) / period
    return [middle + width, middle, middle - width]


def _stochastic(c: Candles, k: float, d: float, slowing: float) -> list[Floats]:
    lowest, highest = _rolling("MIN", c.low, k), _rolling("MAX", c.high, k)
    rise, span = (_rolling("SUM", top - lowest, slowing) for top in (c.close, highest))
    main = _ratio(rise, span, 100)
    return [main, _rolling("SMA", main, d)]


def _adx(c: Candles, period: float) -> list[Floats]:
    up = np.maximum(c.high - _previous(c.high), 0)
    down = np.maximum(_previous(c.low) - c.low, 0)
    plus = _ema(_ratio(up * (up > down), _true_range(c), 0), period)
    minus = _ema(_ratio(down * (down > up), _true_range(c), 0), period)
    return [_ema(_ratio(abs(plus - minus), plus + minus, 0), period), plus, minus]


def _cci(c: Candles, period: float) -> list[Floats]:
    if period == 1 or not len(c):
        return [np.zeros(len(c))]
    # Three times the typical price is whole, so a flat market has a deviation of exactly 0.
    tripled = (c.high + c.low + c.close).astype(np.float64)
    return [_talib().CCI(tripled, tripled, tripled, int(period))]


def _donchian(c: Candles, period: float) -> list[Floats]:
    upper, lower = _rolling("MAX", c.high, period), _rolling("MIN", c.low, period)
    return [upper, (upper + lower) / 2, lower]


def _keltner(c: Candles, period: float, atr_period: float, multiple: float) -> list[Floats]:
    middle, width = _ema(c.close, period), multiple * _atr(c, atr_period)
    return [middle + width, middle, middle - width]


def _vwap(c: Candles, days: Ints) -> list[Floats]:
    """Of the typical price, from the start of each day. Until a day has any volume, its candles
    weigh the same."""
    typical, line = (c.high + c.low + c.close) / 3, np.empty(len(c))
    for first, stop in pairwise([0, *(np.flatnonzero(np.diff(days)) + 1), len(c)]):
        prices, volumes, day = typical[first:stop], c.volume[first:stop], line[first:stop]
        day[:] = prices.cumsum() / np.arange(1, len(prices) + 1)
        traded = volumes.cumsum()
        np.divide((prices * volumes).cumsum(), traded, out=day, where=traded > 0)
    return [line]


# "percent" stands for any plain number, such as an oscillator's.
Unit = Literal["price", "distance", "percent"]


class _Argument(NamedTuple):
    """What an indicator takes, and its range."""

    name: str
    least: float
    most: float

    def allows(self, value: float) -> bool:
        return self.least <= value <= self.most and (self is not _PERIOD or value.is_integer())


_PERIOD = _Argument("periods", 1, MAX_PERIOD)
_WIDTH = _Argument("a width", 0.001, MAX_PERIOD)
# Beyond these, a line takes too long to forget where it started.
_MULTIPLE = _Argument("a multiple", 0.1, 10)
_STEP = _Argument("steps", 0.001, 1)
_BANDS = ("upper", "middle", "lower")


@dataclass(frozen=True)
class _Formula:
    defaults: tuple[float, ...]
    lines: tuple[str, ...]
    unit: Unit
    compute: Callable[..., list[Floats]]
    candles_needed: Callable[..., float]
    settling: Callable[..., float] = lambda *_: 0
    # What its arguments are, where they are not all periods.
    takes: tuple[_Argument, ...] = ()
    # It starts afresh each broker's day, and `compute` is given each candle's.
    daily: bool = False


FORMULAS = {
    "SMA": _Formula((20,), ("",), "price", lambda c, n: [_rolling("SMA", c.close, n)], lambda n: n),
    "EMA": _Formula(
        (20,), ("",), "price", lambda c, n: [_ema(c.close, n)], lambda n: n, lambda n: n
    ),
    "RSI": _Formula((14,), ("",), "percent", _rsi, lambda n: max(n, 2) + 1, lambda n: 2 * n),
    "ATR": _Formula((14,), ("",), "distance", lambda c, n: [_atr(c, n)], lambda n: n + 1),
    "MACD": _Formula(
        (12, 26, 9),
        ("main", "signal"),
        "distance",
        _macd,
        lambda fast, slow, signal: max(fast, slow) + signal - 1,
        lambda fast, slow, _: max(fast, slow),
    ),
    "Bollinger": _Formula(
        (20, 2), _BANDS, "price", _bollinger, lambda n, _: n, takes=(_PERIOD, _WIDTH)
    ),
    "Stochastic": _Formula(
        (5, 3, 3), ("main", "signal"), "percent", _stochastic, lambda k, d, s: k + d + s - 2
    ),
    "ADX": _Formula(
        (14,), ("main", "+DI", "-DI"), "percent", _adx, lambda n: 2 * n, lambda n: 2 * n
    ),
    "CCI": _Formula((14,), ("",), "percent", _cci, lambda n: n),
    "VWAP": _Formula((), ("",), "price", _vwap, lambda: 1, daily=True),
    "Donchian": _Formula((20,), _BANDS, "price", _donchian, lambda n: n),
    "Keltner": _Formula(
        (20, 10, 2),
        _BANDS,
        "price",
        _keltner,
        lambda n, atr, _: max(n, atr + 1),
        lambda n, *_: n,
        takes=(_PERIOD, _PERIOD, _WIDTH),
    ),
    "Supertrend": _Formula(
        (10, 3),
        ("",),
        "price",
        lambda c, n, multiple: [supertrend(c, multiple * _atr(c, n))],
        lambda n, _: n + 1,
        # A walk takes about the square of a distance to cover it.
        lambda _, multiple: 10 + 4 * multiple**2,
        takes=(_PERIOD, _MULTIPLE),
    ),
    "SAR": _Formula(
        (0.02, 0.2),
        ("",),
        "price",
        lambda c, step, maximum: [parabolic_sar(c, step, maximum)],
        lambda *_: 2,
        lambda *steps: 10 + 0.5 / min(steps),
        takes=(_STEP, _STEP),
    ),
}
_SPELLINGS = {name.lower(): name for name in FORMULAS} | {
    "bb": "Bollinger",
    "bands": "Bollinger",
    "bbands": "Bollinger",
    "stoch": "Stochastic",
    "psar": "SAR",
}
_LONG_NAMES = re.compile(r"parabolic ?(?=sar)| channels?\b|(?<=bollinger) bands", re.IGNORECASE)


def with_short_names(text: str) -> str:
    """`Parabolic SAR` is `SAR`, and `Keltner channel` is `Keltner`."""
    return _LONG_NAMES.sub("", text)


@dataclass(frozen=True)
class Indicator:
    """A formula with its arguments, such as `EMA(20)`. Periods are in candles."""

    name: str
    arguments: tuple[float, ...]

    def __str__(self) -> str:
        arguments = ",".join(f"{argument:g}" for argument in self.arguments)
        return f"{self.name}({arguments})" if arguments else self.name

    @property
    def unit(self) -> Unit:
        return FORMULAS[self.name].unit

    @property
    def candles_needed(self) -> int:
        """Closed candles that the first value takes."""
        return int(FORMULAS[self.name].candles_needed(*self.arguments))

    def warm_up(self, timeframe: Timeframe) -> int:
        """Candles after which the values no longer depend on where the history starts."""
        formula = FORMULAS[self.name]
        if formula.daily:
            return _LONGEST_DAY // SECONDS[timeframe] + 1
        return self.candles_needed + _SETTLE * int(formula.settling(*self.arguments))

    def check_suits(self, timeframe: Timeframe) -> None:
        if FORMULAS[self.name].daily and SECONDS[timeframe] >= DAY:
            raise ValueError(f"{self} starts afresh each day, so it needs a timeframe under D1")

    def compute(self, candles: Candles, broker: Clock) -> dict[str, Floats]:
        """Each line by its label, in points or percent; NaN while it is unavailable."""
        formula = FORMULAS[self.name]
        arguments = [broker.walls(candles.time) // DAY] if formula.daily else self.arguments
        lines = formula.compute(candles, *arguments)
        for line in lines:
            line[: self.candles_needed - 1] = np.nan
        labels = [f"{self} {line}".strip() for line in formula.lines]
        return dict(zip(labels, lines, strict=True))


@cache
def indicator(text: str) -> Indicator:
    """Read `EMA(20)`, `macd(12, 26, 9)`, or a bare name for MetaTrader's defaults."""
    found = re.fullmatch(
        r"\s*([A-Za-z]+)\s*(?:\(((?:[,\s]*+\d++(?:\.\d++)?(?![.]))*+)\s*\))?\s*",
        with_short_names(text),
    )
    if not found or found[1].lower() not in _SPELLINGS:
        known = ", ".join(str(Indicator(name, f.defaults)) for name, f in FORMULAS.items())
        raise ValueError(f"{text!r} is not an indicator. Use {known}")
    name = _SPELLINGS[found[1].lower()]
    defaults = FORMULAS[name].defaults
    given = tuple(map(float, (found[2] or "").replace(",", " ").split()))
    takes = FORMULAS[name].takes or (_PERIOD,) * len(defaults)
    if len(given) > len(takes) or not all(map(_Argument.allows, takes, given)):
        ranges = [f"{each.name} from {each.least:g} to {each.most:g}" for each in takes]
        allowed = " and ".join(dict.fromkeys(ranges)) or "no arguments"
        raise ValueError(f"Write {text!r} like {Indicator(name, defaults)}, with {allowed}")
    return Indicator(name, given + defaults[len(given) :])
