"""Supertrend and Parabolic SAR: stops that follow a trend, and change sides when it breaks them.

Each depends on its own last value, so they are plain loops.
"""

import numpy as np

from cortiq.market.candles import Candles, Floats


def supertrend(candles: Candles, width: Floats) -> Floats:
    """Bands lie `width` around each candle's middle, and only narrow until a close breaks them.
    The line is the lower band in a rising trend, and the upper one in a falling trend."""
    middles = (candles.high + candles.low) / 2
    rows = zip(middles.tolist(), width.tolist(), candles.close.tolist(), strict=True)
    upper, lower, last_close, rising = np.inf, -np.inf, np.nan, False
    line = []
    for middle, away, close in rows:
        if middle + away < upper or last_close > upper:
            upper = middle + away
        if middle - away > lower or last_close < lower:
            lower = middle - away
        rising = close >= lower if rising else close > upper
        last_close = close
        line.append(lower if rising else upper)
    return np.array(line, np.float64)


def parabolic_sar(candles: Candles, step: float, maximum: float) -> Floats:
    """As in MetaTrader, it starts short, and a candle that passes it shows the reversed value."""
    highs, lows = candles.high.tolist(), candles.low.tolist()
    line = np.full(len(highs), np.nan)
    if len(highs) < 2:
        return line
    rising, sar, extreme, speed = False, max(highs[:2]), lows[1], step
    for now in range(1, len(highs)):
        high, low = highs[now], lows[now]
        if rising and low < sar:
            rising, sar, extreme, speed = False, max(extreme, high), low, step
        elif not rising and high > sar:
            rising, sar, extreme, speed = True, min(extreme, low), high, step
        elif high > extreme if rising else low < extreme:
            extreme, speed = high if rising else low, min(speed + step, maximum)
        line[now] = sar
        sar += speed * (extreme - sar)
        sar = min(sar, low, lows[now - 1]) if rising else max(sar, high, highs[now - 1])
    return line
