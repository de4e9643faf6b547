"""Whether a difference between trades is more than noise."""

import math

import numpy as np

from cortiq.market.candles import Floats, Ints
from cortiq.market.clock import DAY
from cortiq.market.gaps import Flags

SHUFFLES = 1000
_DRAWS_AT_ONCE = 250_000


def episodes(opened: Ints, closed: Ints) -> Ints:
    """For each position, the number of its episode: those that were open together share one.

    An account that is never flat would have one episode, so an episode also ends after a day, or
    after several holding times where those are longer.
    """
    order = opened.argsort(kind="stable")
    opens, flat_from = opened[order], np.maximum.accumulate(closed[order])
    longest = max(DAY, 3 * int(np.percentile(closed - opened, 90)))
    begins = (opens[1:] >= flat_from[:-1]) | (np.diff(opens // longest) > 0)
    numbers = np.zeros(len(opened), np.int64)
    numbers[order[1:]] = begins.cumsum()
    return numbers


def p_value_of_gain(gains: Floats, episode: Ints) -> float:
    """The chance of a total this high, if each episode might as well have lost what it gained."""
    totals = np.bincount(episode, gains)
    swing = math.sqrt(totals @ totals)
    return math.erfc(totals.sum() / swing / math.sqrt(2)) / 2 if swing > 1e-9 else 1.0


def p_values_by_shuffling(nets: Floats, groups: Flags, seed: int = 1) -> Floats:
    """For each group, a row of flags over the positions: the chance that any of the groups is as
    far from the mean when the results are dealt out at random."""
    sizes, count = groups.sum(axis=1), len(nets)
    weights = (groups / np.sqrt(sizes * (count - sizes))[:, None]).T
    surprises, random = nets - nets.mean(), np.random.default_rng(seed)
    step, furthest = max(_DRAWS_AT_ONCE // count, 1), []
    for done in range(0, SHUFFLES, step):
        dealt = random.permuted(np.tile(surprises, (min(step, SHUFFLES - done), 1)), axis=1)
        furthest.append(np.abs(dealt @ weights).max(axis=1))
    # A tie counts as noise, also when rounding hides it.
    as_far = np.concatenate(furthest)[:, None] >= np.abs(surprises @ weights) - 1e-9
    p_values: Floats = (as_far.sum(axis=0) + 1) / (SHUFFLES + 1)
    return p_values
