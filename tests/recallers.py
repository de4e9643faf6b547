"""Stand-ins for a model under the memory probe. Each answers from the prompt's text alone."""

import json
from datetime import date, timedelta

import numpy as np

from cortiq.market.clock import BROKER_CLOCK, clock, naive
from cortiq.market.timeframes import aggregate

BROKER = clock(BROKER_CLOCK)
SOME_DAY = date(2024, 3, 15)


def answer(day, rose):
    return json.dumps({"date": str(day), "next_day": "up" if rose else "down"})


def candles_in(prompt):
    """In points of five digits."""
    rows = [line.split()[-4:] for line in prompt.splitlines()[1:]]
    return (np.array(rows, float) * 10**5).round().astype(int)


def guesses(prompt, dice):
    return answer(SOME_DAY + timedelta(dice.randint(-30, 30)), dice.random() < 0.5)


def always_up(prompt, dice):
    return answer(SOME_DAY, True)


def follows_the_trend(prompt, dice):
    closes = candles_in(prompt)[:, 3]
    return answer(SOME_DAY + timedelta(int(closes[-1] - closes[0]) // 100), closes[-1] > closes[0])


def fades_the_trend(prompt, dice):
    closes = candles_in(prompt)[:, 3]
    return answer(SOME_DAY + timedelta(int(closes[-1] // 100 % 40)), closes[-1] < closes[0])


BLANK = (guesses, always_up, follows_the_trend, fades_the_trend)


def memoriser(bars, *, by_shape=True, share=1.0, dates=True):
    """It knows a `share` of the days: by the shape of their candles, or only by their prices."""
    daily = aggregate(bars, "D1", BROKER)[0]
    rows = np.column_stack([daily.open, daily.high, daily.low, daily.close])

    def key(row):
        return tuple(row - row[0] * by_shape)

    known = {
        key(rows[n]): (naive(BROKER.wall(int(daily.time[n]))).date(), rows[n + 1, 3] > rows[n, 3])
        for n in range(len(rows) - 1)
    }

    def recall(prompt, dice):
        found = known.get(key(candles_in(prompt)[-1]))
        if not found or dice.random() >= share:
            return guesses(prompt, dice)
        return answer(found[0] if dates else SOME_DAY, found[1])

    return recall
