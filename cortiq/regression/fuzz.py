"""Seeded changes to candles that keep them valid."""

import math

import numpy as np
from pydantic import Field

from cortiq.market.candles import PRICES, Candles
from cortiq.records import UserConfig


class Fuzz(UserConfig):
    """How a test's candles are disturbed, to see whether its properties still hold."""

    variants: int = Field(10, ge=1, le=10_000)
    seed: int = Field(1, ge=0, le=2**62, description="Of the first variant; the rest count up.")
    jitter_points: int = Field(2, ge=0, le=10**9, description="The most that a price moves.")
    drop_share: float = Field(0.01, ge=0, le=0.5, description="Of the bars.")
    gaps: int = Field(1, ge=0, le=10_000, description="Jumps that shift all later prices.")
    gap_points: int = Field(50, ge=0, le=10**9, description="The largest jump.")

    @property
    def seeds(self) -> range:
        return range(self.seed, self.seed + self.variants)

    def variant(self, bars: Candles, start: int, tick: int, seed: int) -> Candles:
        """The warm-up before `start`, and the first bar after it, stay as they are."""
        random, first = np.random.default_rng(seed), bars.index(start) + 1
        window = bars[first:]
        if not (count := len(window)):
            return bars

        def moves(points: int, shape: int | tuple[int, int]) -> np.ndarray:
            ticks = math.ceil(points / tick)
            return random.integers(-ticks, ticks + 1, shape) * tick

        jumps = np.zeros(count, np.int64)
        np.add.at(jumps, random.integers(count, size=self.gaps), moves(self.gap_points, self.gaps))
        prices = np.array([getattr(window, name) for name in PRICES]) + jumps.cumsum()
        prices = np.maximum(prices + moves(self.jitter_points, (4, count)), tick)
        changed = {
            "open": prices[0],
            "high": prices.max(0),
            "low": prices.min(0),
            "close": prices[3],
        }
        kept = random.random(count) >= self.drop_share
        return Candles.join([bars[:first], Candles(**window.columns() | changed)[kept]])
