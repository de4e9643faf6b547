"""The luck test: a run's profit among those of random traders who trade as it does."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from cortiq.analysis.bets import Bet, stakes_if_chasing
from cortiq.analysis.comovement import comovement
from cortiq.analysis.random_entries import random_entry_results
from cortiq.engine.replay import Replay
from cortiq.market.candles import Floats
from cortiq.records import Record
from cortiq.trading.orders import LONG

TRADERS = 1000
SEED = 1
# The traders draw their trades from a stock of this many booked moments, shared among the bets.
MOMENTS, FEWEST_MOMENTS, MOST_MOMENTS = 5000, 3, 50
BINS = 40
_DRAWS_AT_ONCE = 250_000


class Luck(Record):
    """A run among random traders. Money is in the account's currency."""

    net: float
    traders: int
    # Random traders who toss a coin for each side, and how many did at least as well as the run.
    as_good: int
    p_value: float
    # The same among those who buy as often as the run did, and so share any trend that it rode.
    p_value_same_bias: float
    buy_share: float
    # The first group's net profits: their 5th, 50th and 95th percentile, and their histogram.
    low: float
    median: float
    high: float
    edges: list[float]
    counts: list[int]
    # How far luck alone moves the net profit, at 95%, on the side where it moves it further.
    margin: float = 0.0

    @property
    def worse_p_value(self) -> float:
        return max(self.p_value, self.p_value_same_bias)


class _Field(NamedTuple):
    nets: Floats
    as_good: int
    p_value: float


def luck_test(
    replay: Replay,
    bets: list[Bet],
    traders: int = TRADERS,
    moments: int | None = None,
    seed: int = SEED,
) -> Luck:
    """For a finished replay with at least one bet. The same trades always give the same answer."""
    moments = moments or min(max(MOMENTS // len(bets), FEWEST_MOMENTS), MOST_MOMENTS)
    entries = random_entry_results(replay, bets, moments, np.random.default_rng([seed, 0]))
    own = np.array([bet.net for bet in bets]) / 100
    buy_share = sum(bet.side == LONG for bet in bets) / len(bets)
    widening = math.sqrt(comovement(replay, bets))
    stakes = stakes_if_chasing(bets)

    def field(share: float) -> _Field:
        # All groups get the same draws, so they differ only as far as the run leans to one side.
        found = _field(entries, own, share, widening, traders, np.random.default_rng([seed, 1]))
        if stakes is None:
            return found
        # Doubling up gains steadily until the long losing streak comes, and entries with the run's
        # own sizes never meet it. So such a run must also stand out at equal stakes.
        scale = stakes.mean() / stakes
        equal = entries * scale[:, None, None], own * scale
        level = _field(*equal, share, widening, traders, np.random.default_rng([seed, 1]))
        return level._replace(nets=found.nets) if level.p_value > found.p_value else found

    fair, biased = field(0.5), field(buy_share)
    counts, edges = np.histogram(fair.nets, BINS)
    low, median, high = np.percentile(fair.nets, (5, 50, 95)).round(2).tolist()
    margin = np.abs(np.percentile(fair.nets, (2.5, 97.5)) - fair.nets.mean()).max()
    return Luck(
        net=sum(bet.net for bet in bets) / 100,
        traders=traders,
        as_good=fair.as_good,
        p_value=fair.p_value,
        p_value_same_bias=biased.p_value,
        buy_share=round(buy_share, 4),
        low=low,
        median=median,
        high=high,
        edges=edges.round(4).tolist(),
        counts=counts.tolist(),
        margin=round(float(margin), 2),
    )


def _field(
    entries: Floats, own: Floats, buy_share: float, widening: float, traders: int, random: Generator
) -> _Field:
    """The run must stand out both in profit and in profit for the size of its swings: by profit
    alone, a trader who merely picks wild moments would pass too often."""
    count, moments, _ = entries.shape
    expected = entries.mean(axis=1) @ (buy_share, 1 - buy_share)
    surprises = (entries - expected[:, None, None]).ravel()
    firsts = np.arange(count) * moments
    gains, swings = np.empty(traders), np.empty(traders)
    step = max(_DRAWS_AT_ONCE // count, 1)
    for first in range(0, traders, step):
        shape = (min(step, traders - first), count)
        sells = random.random(shape, np.float32) >= buy_share
        drawn = surprises[2 * (firsts + random.integers(moments, size=shape)) + sells]
        gains[first : first + step] = drawn.sum(axis=1) * widening
        swings[first : first + step] = np.sqrt(np.einsum("ij,ij->i", drawn, drawn))
    gain, swing = (own - expected).sum(), math.sqrt(((own - expected) ** 2).sum())
    # A tie counts against the run, also when rounding hides it.
    tie = 1e-6
    by_profit = (gains >= gain - tie).sum()
    by_steadiness = (gains * swing >= (gain - tie) * swings).sum()
    as_good = int(max(by_profit, by_steadiness))
    p_value = (as_good + 1) / (traders + 1)
    if not as_good:
        # Counting can say no more, and the best of many tries needs a smaller p-value than this.
        # Skew fattens one of the two tails and thins the other, so the larger is a safe estimate.
        steadiness = gains / np.maximum(swings, tie)
        tails = _normal_tail(gain, gains), _normal_tail(gain / max(swing, tie), steadiness)
        p_value = min(p_value, max(tails))
    return _Field(gains + expected.sum(), as_good, float(f"{p_value:.5g}"))


def _normal_tail(value: float, sample: Floats) -> float:
    """The share above `value` of a normal distribution that is as wide as the sample, about 0."""
    width = math.sqrt((sample**2).mean())
    return math.erfc(value / width / math.sqrt(2)) / 2 if width else 1.0
