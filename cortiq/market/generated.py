"""Made-up candles, for the sample session and for calibration."""

import numpy as np

from cortiq.market.candles import Candles, Ints
from cortiq.market.clock import BROKER_CLOCK, DAY, HOUR, MINUTE, SATURDAY, clock, weekdays

_STEPS_PER_BAR = 4


def forex_minutes(start: int, end: int) -> Ints:
    """Every minute of the forex week: Sunday to Friday, 17:00 in New York."""
    times = np.arange(start, end, MINUTE)
    return times.compress(weekdays(clock(BROKER_CLOCK).walls(times)) < SATURDAY)


def random_walk(
    times: Ints, seed: int, price: int = 110_000, volatility: float = 10, spread: int = 0
) -> Candles:
    """Prices with no drift and no memory, livelier in London's and New York's hours.

    `price` is the first open and `volatility` a typical minute's move, both in points.
    """
    random = np.random.default_rng(seed)
    liveliness = 0.65 + 0.85 * np.exp(-(((times % DAY / HOUR - 12.5) / 4) ** 2))
    steps = random.standard_normal((len(times), _STEPS_PER_BAR))
    steps *= (volatility / _STEPS_PER_BAR**0.5 * liveliness)[:, None]
    path = np.rint(price + steps.cumsum()).astype(np.int64).reshape(steps.shape)
    opens = np.concatenate(([price], path[:, -1]))[:-1]
    return Candles.of(
        time=times,
        open=opens,
        high=np.maximum(path.max(axis=1), opens),
        low=np.minimum(path.min(axis=1), opens),
        close=path[:, -1],
        volume=np.rint(20 + 40 * np.abs(steps).sum(axis=1) / volatility),
        spread=np.full(len(times), spread),
    )
