"""What every chart works out alike: in the window, in the HTML report and for the model."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np


class LinearScale(NamedTuple):
    """Takes values from `low` to `high` to pixels from `start` to `end`, one or an array."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: Any) -> Any:
        return self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start)


class CandleShapes(NamedTuple):
    """The pixel rows at which each candle's wick and body end, and whether it rose."""

    wick_top: Any
    body_top: Any
    body_bottom: Any
    wick_bottom: Any
    rising: Any


def candle_shapes(prices: Any, y: LinearScale) -> CandleShapes:
    """`prices` has four rows: the opens, the highs, the lows and the closes."""
    opens, highs, lows, closes = np.asarray(prices)
    return CandleShapes(
        wick_top=y(highs),
        body_top=y(np.maximum(opens, closes)),
        body_bottom=y(np.minimum(opens, closes)),
        wick_bottom=y(lows),
        rising=closes >= opens,
    )


def round_step(least: float) -> float:
    """The smallest step of 1, 2 or 5 times a power of ten that is at least this large."""
    power = 10.0 ** math.floor(math.log10(least))
    return next((n * power for n in (1, 2, 5) if n * power >= least), 10 * power)


def multiples(step: float, low: float, high: float) -> list[float]:
    """Where an axis from `low` to `high` has its ticks."""
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def spaced(wanted: Sequence[float], height: float, top: float, bottom: float) -> list[float]:
    """The middle row of each tag of a height: near its wanted row, clear of the other tags, and
    between `top` and `bottom` if they all fit."""
    rows, order = list(wanted), sorted(range(len(wanted)), key=wanted.__getitem__)
    row = top - height / 2
    for place, index in enumerate(order):
        lowest = bottom - (len(order) - place - 0.5) * height
        rows[index] = row = max(min(wanted[index], lowest), row + height)
    return rows


def would_flatten(curve: Any, other: Any) -> bool:
    """Whether one scale for both would leave a curve that moves less than half of the height."""
    return len(curve) > 0 and bool(0 < 2 * np.ptp(curve) < np.ptp(np.append(curve, other)))


def tick_label(value: float, step: float, least_decimals: int = 0) -> str:
    """With as many decimals as tell it from its neighbours."""
    decimals = max(-math.floor(math.log10(step) + 1e-9), least_decimals)
    return f"{value:z,.{decimals}f}"
